#define GROUP 256

kernel void run(global const uint4 *restrict values, global uint4 *restrict totals, uint n)
{
    local uint sums[GROUP];
    uint id = get_global_id(0), lid = get_local_id(0);
    uint4 own = id < n ? values[id] : (uint4)0;
    own.y += own.x;
    own.z += own.y;
    own.w += own.z;
    uint sum = own.w;
    for (uint step = 1; step < GROUP; step <<= 1) {
        sums[lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= step)
            sum += sums[lid - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id < n)
        totals[id] = own + (sum - own.w);
}
