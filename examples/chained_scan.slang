// The running totals of an array of any length, in one launch: each group scans a tile, and looks
// back through the tiles before it for their sum.
//
//   raddle run examples/chained_scan.slang --threads 8 --set 'values=[3, 1, 4, 1, 5, 9, 2, 6]' \
//       --zeros totals=8 --zeros tiles=1 --zeros nextTile=1 --print totals
//
// `tiles` has an element for each 256 values. It and `nextTile` start at zero.

static const uint TILE = 256;
static const uint SUMMED = 1, FINISHED = 2;

struct Tile
{
    Atomic<uint> state;
    uint sum;   // Of this tile, once it is SUMMED.
    uint total; // Of this tile and all before it, once it is FINISHED.
}

StructuredBuffer<uint> values;
RWStructuredBuffer<uint> totals;
RWStructuredBuffer<Tile> tiles;
RWStructuredBuffer<Atomic<uint>> nextTile;

groupshared uint tile;
groupshared uint starts[TILE / 4]; // No wave has fewer than 4 lanes.

// Publishes a tile's sum, and gives that of all the tiles before it.
uint lookBack(uint sum)
{
    tiles[tile].sum = sum;
    tiles[tile].state.store(SUMMED, MemoryOrder.Release);
    uint before = 0;
    for (uint earlier = tile; earlier > 0;)
    {
        uint state = tiles[earlier - 1].state.load(MemoryOrder.Acquire);
        if (state == FINISHED)
        {
            before += tiles[earlier - 1].total;
            break;
        }
        if (state == SUMMED)
            before += tiles[--earlier].sum;
    }
    tiles[tile].total = before + sum;
    tiles[tile].state.store(FINISHED, MemoryOrder.Release);
    return before;
}

[shader("compute")]
[numthreads(TILE, 1, 1)]
void scan(uint local : SV_GroupIndex)
{
    // Tiles go to groups in the order in which they start, so none waits for one that has not.
    if (local == 0)
        tile = nextTile[0].increment();
    GroupMemoryBarrierWithGroupSync();

    uint i = tile * TILE + local;
    bool inside = i < values.getCount();
    uint value = inside ? values[i] : 0;
    uint inWave = WavePrefixSum(value) + value;
    if (WaveGetLaneIndex() == WaveGetLaneCount() - 1)
        starts[WaveGetWaveIndex()] = inWave;
    GroupMemoryBarrierWithGroupSync();

    if (local == 0)
    {
        uint sum = 0;
        for (uint wave = 0; wave < WaveGetNumWaves(); wave++)
            sum += starts[wave];
        uint start = lookBack(sum);
        for (uint wave = 0; wave < WaveGetNumWaves(); wave++)
        {
            uint length = starts[wave];
            starts[wave] = start;
            start += length;
        }
    }
    GroupMemoryBarrierWithGroupSync();

    if (inside)
        totals[i] = starts[WaveGetWaveIndex()] + inWave;
}
