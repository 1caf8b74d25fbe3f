// Walks of a tree with a stack for each thread, which a gang takes as a packet while it can.
// Each result is a hash of the nodes in the order in which that thread met them.
// run: --threads 70 -D WALK=popFirst -D ROOM=12 --set spread=1 --zeros hashes=70
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [72, 72, 72, 72, 101, 101, 101, 101, 101, 101, 101, 101, 101, 101, 101, 101, 101,
//   101, 101, 101, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954, 954,
//   543, 543, 543, 543, 164, 164, 164, 164, 164, 164, 164, 164, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
//   1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
// run: --threads 70 -D WALK=popFirst -D ROOM=12 --set spread=11 --zeros hashes=70
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [72, 164, 1, 101, 1, 1, 954, 1, 101, 1, 1, 954, 1, 1, 543, 1, 101, 1, 1, 954, 1,
//   1, 164, 1, 101, 1, 1, 954, 1, 72, 164, 1, 101, 1, 1, 954, 1, 101, 1, 1, 954, 1, 1, 543, 1, 101,
//   1, 1, 954, 1, 1, 164, 1, 101, 1, 1, 954, 1, 72, 164, 1, 101, 1, 1, 954, 1, 101, 1, 1, 954]
// run: --threads 70 -D WALK=popFirst -D ROOM=3 --set spread=1 --zeros hashes=70 --allow bounds
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [5, 5, 5, 5, 545, 545, 545, 545, 545, 545, 545, 545, 545, 545, 545, 545, 545,
//   545, 545, 545, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379, 379,
//   368, 368, 368, 368, 310, 310, 310, 310, 310, 310, 310, 310, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
//   1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
// run: --threads 70 -D WALK=pushEach -D ROOM=12 --set spread=1 --zeros hashes=70 --gang 16
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [181, 181, 181, 181, 964, 964, 964, 964, 612, 612, 612, 612, 612, 612, 612, 612,
//   680, 680, 680, 680, 888, 888, 888, 888, 613, 613, 613, 613, 357, 357, 357, 357, 771, 771, 771,
//   771, 309, 309, 309, 309, 97, 97, 97, 97, -1, -1, -1, -1, 62, 62, 62, 62, 420, 420, 420, 420,
//   145, 145, 145, 145, 145, 145, 145, 145, 201, 201, 201, 201, 201, 201]
// run: --threads 70 -D WALK=nearFirst -D ROOM=12 --set spread=1 --zeros hashes=70 --gang 16
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [894, 894, 894, 894, 533, 533, 533, 533, 719, 719, 719, 719, 719, 719, 719, 719,
//   719, 719, 719, 719, 354, 354, 354, 354, 354, 354, 354, 354, 912, 912, 912, 912, 418, 418, 418,
//   418, 879, 879, 879, 879, 172, 172, 172, 172, 172, 172, 172, 172, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
//   1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
// run: --threads 70 -D WALK=nearFirst -D ROOM=12 --set spread=11 --zeros hashes=70 --gang 16
// set reach = [20, 11, 25, 16, 30, 21, 12, 26, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20,
//   11, 2, 16, 7, 21, 12, 3, 17, 8]
// expect hashes = [894, 172, 1, 719, 1, 1, 418, 1, 533, 1, 1, 354, 1, 1, 879, 1, 719, 1, 1, 354, 1,
//   1, 172, 1, 719, 1, 1, 912, 1, 894, 172, 1, 719, 1, 1, 418, 1, 533, 1, 1, 354, 1, 1, 879, 1,
//   719, 1, 1, 354, 1, 1, 172, 1, 719, 1, 1, 912, 1, 894, 172, 1, 719, 1, 1, 418, 1, 533, 1, 1,
//   354]
StructuredBuffer<uint> reach;
RWStructuredBuffer<int> hashes;
uniform uint spread;

int popFirst(uint want)
{
    uint stack[ROOM] = {};
    uint depth = 0, hash = 0;
    stack[depth++] = 1;
    while (depth > 0)
    {
        uint node = stack[--depth];
        hash = (hash * 3 + node) % 1000;
        if (reach[node] < want || node >= 16 || node == 0)
            continue;
        stack[depth++] = 2 * node;
        stack[depth++] = 2 * node + 1;
    }
    return hash;
}

// Threads put different nodes in one place, and some leave early.
int pushEach(uint want)
{
    uint stack[ROOM];
    uint depth = 0, hash = 0;
    stack[depth++] = 1;
    while (depth > 0)
    {
        uint node = stack[--depth];
        hash = (hash * 3 + node) % 1000;
        if (reach[node] == want)
            return -int(hash);
        if (node >= 16)
            continue;
        if (reach[2 * node] > want)
            stack[depth++] = 2 * node;
        if (reach[2 * node + 1] > want)
            stack[depth++] = 2 * node + 1;
    }
    return hash;
}

// The node is carried, and threads take the children in their own order.
int nearFirst(uint want)
{
    uint stack[ROOM];
    uint node = 1, depth = 0, hash = 0;
    while (true)
    {
        hash = (hash * 3 + node) % 1000;
        if (node < 16 && reach[node] >= want)
        {
            node = 2 * node + (want < reach[2 * node] ? 1 : 0);
            stack[depth++] = node ^ 1;
        }
        else if (depth == 0)
            return hash;
        else
            node = stack[--depth];
    }
}

[shader("compute")]
[numthreads(32, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x < 70)
        hashes[id.x] = WALK((spread == 1 ? id.x / 4 : id.x * spread) % 29);
}
