#define SPAN 8192

// Every lane takes the same number of steps, so the loop needs no mask.
task void span(uniform const float table[], uniform const float keys[], uniform int places[],
               uniform int size, uniform int n)
{
    uniform int first = taskIndex * SPAN;
    foreach (i = first ... min(first + SPAN, n)) {
        float key = keys[i];
        int low = 0;
        for (uniform int left = size; left > 1; left -= left / 2)
            low = select(table[low + left / 2] < key, low + left / 2, low);
        places[i] = low + (table[low] < key ? 1 : 0);
    }
}

export void run(uniform const float table[], uniform const float keys[], uniform int places[],
                uniform int size, uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(table, keys, places, size, n);
}
