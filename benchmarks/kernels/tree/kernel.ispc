#define ROWS 8

struct Box { float left, top, right, bottom; };

// A packet: the gang walks the tree together, with one stack, and enters a node if any lane would.
task void band(uniform const Box boxes[], uniform int counts[], uniform int leaves, uniform int size,
               uniform float radius)
{
    uniform int first = taskIndex * ROWS;
    foreach_tiled (y = first ... min(first + ROWS, size), x = 0 ... size) {
        float px = (x + 0.5f) / size, py = (y + 0.5f) / size;
        uniform int stack[24], depth = 0;
        int count = 0;
        stack[depth++] = 1;
        while (depth > 0) {
            uniform int node = stack[--depth];
            uniform Box box = boxes[node];
            float dx = max(max(box.left - px, px - box.right), 0.0f);
            float dy = max(max(box.top - py, py - box.bottom), 0.0f);
            bool near = dx * dx + dy * dy <= radius * radius;
            if (node >= leaves)
                count += near ? 1 : 0;
            else if (any(near)) {
                stack[depth++] = 2 * node;
                stack[depth++] = 2 * node + 1;
            }
        }
        counts[y * size + x] = count;
    }
}

export void run(uniform const Box boxes[], uniform int counts[], uniform int leaves, uniform int size,
                uniform float radius)
{
    launch[(size + ROWS - 1) / ROWS] band(boxes, counts, leaves, size, radius);
}
