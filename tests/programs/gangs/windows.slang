// Reads at float coordinates, whose lanes lie in one run of memory, in two, in none, or outside it.
// Each thread counts the reads that do not give its index plus one, or zero out of bounds.
// devices: cpu
// run: --threads 64,4 --zeros tally=2 --set pitch=50
// set values = [
//     1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
//     26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50,
//     51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75,
//     76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100,
//     101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124, 125,
//     126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150,
//     151, 152, 153, 154, 155, 156, 157, 158, 159, 160, 161, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172, 173, 174, 175,
//     176, 177, 178, 179, 180, 181, 182, 183, 184, 185, 186, 187, 188, 189, 190, 191, 192, 193, 194, 195, 196, 197, 198, 199, 200]
// set lines = [[0, 1, 0, 0], [3.5, 0.5, 0.2, 0.04], [0, 2, 1, 0], [49, -0.7, 3, -0.05],
//     [0, 0.7, 0, 0.3], [-20, 1, 0, 0], [10, 1, 0.5, 0.01], [0, 3.1, 0, 0]]
// expect tally = [0, 2048]
// run: --threads 64,4 --zeros tally=2 --set pitch=2 --set 'values=[1, 2, 3, 4, 5]' --set 'lines=[[0, 0.1, 0, 0.01]]'
// expect tally = [0, 256]
StructuredBuffer<uint> values;
StructuredBuffer<float4> lines; // Where each starts and its step, in x and then in y.
RWStructuredBuffer<uint> tally;
uniform int pitch;

[numthreads(16, 4, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    let pairs = ReadOnlySpan<uint>(values).cast<uint2>();
    let length = uint(ReadOnlySpan<uint>(values).length);
    uint wrong = 0, seen = 0;
    for (uint i = 0; i < ReadOnlySpan<float4>(lines).length; i++, seen++)
    {
        let line = lines[i];
        let x = int(line.x + line.y * float(id.x));
        let row = (int(line.z + line.w * float(id.x)) + int(id.y)) * pitch;
        uint here = row + x, next = row + min(x + 1, pitch - 1);
        wrong += uint(values[here] != select(here < length, here + 1, 0u));
        wrong += uint(values[next] != select(next < length, next + 1, 0u));
        if (id.x % 16 != 0 && id.x % 5 != 0)
            wrong += uint(any(pairs[here] != select(here < length / 2, 2 * here + uint2(1, 2), uint2(0))));
    }
    InterlockedAdd(tally[0], wrong);
    InterlockedAdd(tally[1], seen);
}
