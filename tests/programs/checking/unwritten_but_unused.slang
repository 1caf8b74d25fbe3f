// An unwritten value may be copied, passed, shuffled or left aside.
// run: --threads 4 --zeros out=4
// expect out = [43, 44, 45, 42]
struct Pair { int set; bool flag; double spare; };

RWStructuredBuffer<int> out;
groupshared int tile[5];
groupshared Pair pairs[4];

[noinline] Pair pass(Pair pair) { return pair; }

[numthreads(4, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
    Pair pair;
    pair.set = 2;
    pairs[i] = pass(pair);
    tile[i] = i;
    GroupMemoryBarrierWithGroupSync();
    int next = tile[i + 1];
    Pair copies[2];
    copies[i % 2] = WaveReadLaneAt(pairs[3 - i], 1);

    int64_t leader;
    if (WaveIsFirstLane())
        leader = 40;
    out[i] = int(WaveReadLaneFirst(leader)) + copies[i % 2].set + select(i < 3, next, 0);
}
