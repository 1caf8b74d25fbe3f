#define RUN 512

kernel void run(global uint *restrict keys, uint n)
{
    local uint held[RUN];
    uint id = get_global_id(0), lid = get_local_id(0);
    uint key = id < n ? keys[id] : 0xFFFFFFFF;
    for (uint size = 2; size <= RUN; size <<= 1)
        for (uint stride = size >> 1; stride > 0; stride >>= 1) {
            held[lid] = key;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint other = held[lid ^ stride];
            key = ((lid & size) == 0) == ((lid & stride) == 0) ? min(key, other) : max(key, other);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    if (id < n)
        keys[id] = key;
}
