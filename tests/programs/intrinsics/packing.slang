// run: --threads 1 --zeros words=8 --zeros integers=4 --zeros reals=4
// set word = "0x80ff7f01"
// expect words = ["0x04030201", "0xff00ff07", "0x7f80ff07", "0xff80ff00", "0x7f008140",
//     "0x8000ffff", "0x80017fff", "0xc0003c00"]
// expect integers = [[1, 127, 255, 128], [1, 127, -1, -128], [1533, -245, 0, 0], [11, 23, 35, 47]]
// expect reals = [[0.003921569, 0.49803922, 1, 0.5019608], [0.007874016, 1, -0.007874016, -1],
//     [0.49611658, 0.5038987, 0.9922483, -0.9922483], [1, -2, 0, 0]] within 1e-6
RWStructuredBuffer<uint> words;
RWStructuredBuffer<int4> integers;
RWStructuredBuffer<float4> reals;
uniform uint word;

[numthreads(1, 1, 1)]
void main()
{
    words[0] = pack_u8(uint4(0x101, 2, 3, 4));
    words[1] = pack_clamp_u8(int4(7, 300, -5, 255));
    words[2] = pack_clamp_s8(int4(7, -1, -300, 300));
    words[3] = packUnorm4x8(float4(-1, 2, 0.5, 1));
    words[4] = packSnorm4x8(float4(0.5, -2, 0, 1));
    words[5] = packUnorm2x16(float2(1, 0.5));
    words[6] = packSnorm2x16(float2(1, -1));
    words[7] = packHalf2x16(float2(1, -2));

    integers[0] = int4(unpack_u8u32(word));
    integers[1] = unpack_s8s32(word);
    integers[2] = int4(dot4add_u8packed(word, 0x04030201, 1), dot4add_i8packed(word, 0x04030201, 15), 0, 0);
    integers[3] = int4(msad4(0x00000201, uint2(0x04030201, 0x08070605), uint4(11, 21, 31, 41)));

    reals[0] = unpackUnorm4x8ToFloat(word);
    reals[1] = unpackSnorm4x8ToFloat(word);
    reals[2] = float4(unpackUnorm2x16ToFloat(word), unpackSnorm2x16ToFloat(word));
    reals[3] = float4(unpackHalf2x16ToFloat(0xc0003c00), 0, 0);
}
