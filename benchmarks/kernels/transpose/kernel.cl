#define TILE 16

kernel void run(global const float *restrict source, global float *restrict transposed, uint n)
{
    local float tile[TILE][TILE + 1];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = source[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    transposed[(left + y) * n + top + x] = tile[x][y];
}
