// Every kind of memory reports the index and the length. Reads give zero and writes are dropped.
// run: --threads 4 --zeros out=4 --zeros raw=2 --zeros short=2
// set values = [1, 2, 3]
// expect out = [11, 12, 3, 0]
// expect short = [5, 5]
StructuredBuffer<int> values;
RWStructuredBuffer<int> out;
RWStructuredBuffer<int> short;
ByteAddressBuffer raw;
groupshared int tile[3];
static const int table[2] = { 10, 10 };

[noinline] int fetch(int i)
{
    return values[i]; // finding: index 3, length 3
}

[numthreads(4, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
    int local[3] = { 0, 0, 0 };
    int3 vector = 0;
    int sum = fetch(i);
    sum += table[i];          // finding: index 2, length 2
    sum += local[i - 1];      // finding: (-1 if signed), length 3
    sum += vector[i];         // finding: index 3, length 3
    sum += raw.Load(4 * i);   // finding: index 2, length 2
    sum += raw.Load<int2>(8 * i).y; // finding: index 1, length 1
    tile[i] = sum;            // finding: index 3, length 3
    short[i] = 5;             // finding: found 2 times
    out[i] = sum;
}
