kernel void run(global const uint *restrict starts, global uint *restrict lengths, uint n)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    uint steps = 0;
    for (uint x = starts[id]; x > 1; steps++)
        x = x % 2 == 0 ? x / 2 : 3 * x + 1;
    lengths[id] = steps;
}
