kernel void run(global const float *restrict table, global const float *restrict keys,
                global uint *restrict places, uint size, uint n)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    float key = keys[id];
    uint low = 0, high = size;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[id] = low;
}
