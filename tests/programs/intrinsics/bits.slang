// run: --threads 1 --zeros results=24
// set zero = 0
// expect results = [3, 8, 64, 4, "0xffffffff", 40, 7, "0xffffffff", 3, "0xffffffff", 63,
//     "0x80000000", "0x0f00", "0xb", "0xfffffffb", 0, "0x1234ab78", "0xffffffff",
//     "0x3f800000", "0x3c00", "0x7c00", "0xc0000000", 0, "0x3ff80000"]
RWStructuredBuffer<uint> results;
uniform int zero;

[numthreads(1, 1, 1)]
void main()
{
    uint low, high;
    asuint(asdouble(0, 0x3ff80000 + zero), low, high);
    uint found[] = {
        countbits(zero + 0b10101), countbits(int8_t(zero - 1)), countbits(int64_t(zero - 1)),
        firstbitlow(zero + 48), firstbitlow(zero), firstbitlow(uint64_t(zero + 1) << 40),
        firstbithigh(zero + 255), firstbithigh(zero), firstbithigh(zero - 9), firstbithigh(zero - 1),
        firstbithigh(uint64_t(zero - 1)),
        reversebits(uint(zero + 1)), reversebits(uint16_t(zero + 0xf0)),
        bitfieldExtract(0xabcu + zero, 4, 4), bitfieldExtract(0xabc + zero, 4, 4),
        bitfieldExtract(zero - 1, 4, 0),
        bitfieldInsert(0x12345678 + zero, 0xfab, 8, 8), bitfieldInsert(zero, -1, 0, 32),
        asuint(zero + 1.0), f32tof16(zero + 1.0), f32tof16(zero + 1e6), asuint(f16tof32(0xc000u + zero)),
        low, high
    };
    for (int i = 0; i < 24; i++)
        results[i] = found[i];
}
