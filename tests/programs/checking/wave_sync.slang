// A wave barrier orders the lanes of a wave, and nobody else.
// run: --threads 16 --zeros out=16
// devices: check
RWStructuredBuffer<uint> out;
groupshared uint tile[16];

[WaveSize(8)]
[numthreads(16, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    tile[i] = i;
    GroupMemoryBarrierWithWaveSync();
    out[i] = tile[i ^ 7];
    out[i] += tile[i % 8]; // finding: data race on groupshared `tile`
}
