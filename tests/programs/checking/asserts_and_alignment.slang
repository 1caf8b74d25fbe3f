// run: --threads 4 --zeros words=16
// devices: check
RWStructuredBuffer<uint> words;

[numthreads(4, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    assert(i < 2, "too large"); // finding: 2 times, first in thread (2, 0, 0)
    Span<uint> all = words;
    words[i] = all.slice(4 * i).align<16>().length;
    words[i] += all.slice(i).align<16>().length; // finding: misaligned view
}
