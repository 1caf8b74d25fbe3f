// Byte addresses, counters, spans and pointers.
// run: --groups 1 --zeros results=9 --zeros queue=2
// set bytes = [1, 2, 3, "0x00050004"]
// set values = [10, 20, 30, 40]
// expect results = [3, 5, 6, 2, 30, 4, 40, 2, 8]
// expect values = [10, 20, 31, 40]
// expect queue = [8, 9]
struct Halves { uint16_t low, high; }

RWByteAddressBuffer bytes;
RWStructuredBuffer<uint> values, results;
AppendStructuredBuffer<int> queue;

uint length(ReadOnlySpan<uint> span) { return span.length; }

[numthreads(1, 1, 1)]
void main()
{
    results[0] = bytes.Load2(4).y;
    results[1] = bytes.Load<Halves>(12).high;
    bytes.Store<uint16_t>(2, 6);
    results[2] = bytes.Load(0) >> 16;

    Span<uint> middle = Span<uint>(values).slice(1, 2);
    results[3] = length(middle);
    results[4] = middle[1]++;
    results[5] = middle.cast<uint16_t>().length;

    uint* start = &values[0];
    uint* end = (uint*)(uint64_t(start) + 12);
    results[6] = *end;
    results[7] = uint(end - (start + 1));

    uint local[3] = { 7, 8, 9 };
    results[8] = Span<uint>(local).slice(1)[0];
    queue.Append(8);
    queue.Append(9);
}
