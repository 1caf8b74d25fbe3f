//! Several small numbers in one word, the first in its lowest bits.

typealias uint8_t4_packed = uint;
typealias int8_t4_packed = uint;

uint4 unpackUint4x8ToUint32(uint word) { return (uint4(word) >> uint4(0, 8, 16, 24)) & 0xFFu; }
int4 unpackInt4x8ToInt32(uint word) { return (int4(int(word)) << int4(24, 16, 8, 0)) >> 24; }
uint16_t4 unpackUint4x8ToUint16(uint word) { return uint16_t4(unpackUint4x8ToUint32(word)); }
int16_t4 unpackInt4x8ToInt16(uint word) { return int16_t4(unpackInt4x8ToInt32(word)); }

uint packUint4x8<T : __BuiltinIntegerType>(vector<T, 4> values)
{
    uint4 bytes = uint4(values) & 0xFFu;
    return bytes.x | (bytes.y << 8) | (bytes.z << 16) | (bytes.w << 24);
}

uint packInt4x8<T : __BuiltinIntegerType>(vector<T, 4> values) { return packUint4x8(values); }
uint packUint4x8Clamp(int4 values) { return packUint4x8(clamp(values, 0, 255)); }
uint packInt4x8Clamp(int4 values) { return packUint4x8(clamp(values, -128, 127)); }

uint4 unpack_u8u32(uint word) { return unpackUint4x8ToUint32(word); }
int4 unpack_s8s32(uint word) { return unpackInt4x8ToInt32(word); }
uint16_t4 unpack_u8u16(uint word) { return unpackUint4x8ToUint16(word); }
int16_t4 unpack_s8s16(uint word) { return unpackInt4x8ToInt16(word); }
uint pack_u8<T : __BuiltinIntegerType>(vector<T, 4> values) { return packUint4x8(values); }
uint pack_s8<T : __BuiltinIntegerType>(vector<T, 4> values) { return packUint4x8(values); }
uint pack_clamp_u8(int4 values) { return packUint4x8Clamp(values); }
uint pack_clamp_s8(int4 values) { return packInt4x8Clamp(values); }

uint2 __unpackHalves(uint word) { return uint2(word & 0xFFFFu, word >> 16); }
uint __packHalves(uint2 halves) { return (halves.x & 0xFFFFu) | (halves.y << 16); }

float4 unpackUnorm4x8ToFloat(uint word) { return float4(unpackUint4x8ToUint32(word)) / 255.0; }
float2 unpackUnorm2x16ToFloat(uint word) { return float2(__unpackHalves(word)) / 65535.0; }
float2 unpackHalf2x16ToFloat(uint word) { return f16tof32(__unpackHalves(word)); }

float4 unpackSnorm4x8ToFloat(uint word)
{
    return max(float4(unpackInt4x8ToInt32(word)) / 127.0, -1.0);
}

float2 unpackSnorm2x16ToFloat(uint word)
{
    return max(float2((int2(int(word)) << int2(16, 0)) >> 16) / 32767.0, -1.0);
}

half4 unpackUnorm4x8ToHalf(uint word) { return half4(unpackUnorm4x8ToFloat(word)); }
half4 unpackSnorm4x8ToHalf(uint word) { return half4(unpackSnorm4x8ToFloat(word)); }
half2 unpackUnorm2x16ToHalf(uint word) { return half2(unpackUnorm2x16ToFloat(word)); }
half2 unpackSnorm2x16ToHalf(uint word) { return half2(unpackSnorm2x16ToFloat(word)); }
half2 unpackHalf2x16ToHalf(uint word) { return asfloat16(uint16_t2(__unpackHalves(word))); }

// NaN gives zero.
[__elementwise] uint __toSnorm(float x, float steps)
{
    return uint(int(round(__limit(x, 1.0) * steps)));
}

uint packUnorm4x8(float4 values) { return packUint4x8(int4(round(saturate(values) * 255.0))); }
uint packSnorm4x8(float4 values) { return packUint4x8(__toSnorm(values, 127.0)); }
uint packUnorm2x16(float2 values) { return __packHalves(uint2(round(saturate(values) * 65535.0))); }
uint packSnorm2x16(float2 values) { return __packHalves(__toSnorm(values, 32767.0)); }
uint packHalf2x16(float2 values) { return __packHalves(f32tof16(values)); }

int4 D3DCOLORtoUBYTE4(float4 colour) { return int4(colour.zyxw * 255.001953); }

uint dot4add_u8packed(uint x, uint y, uint sum)
{
    return sum + dot(unpackUint4x8ToUint32(x), unpackUint4x8ToUint32(y));
}

int dot4add_i8packed(uint x, uint y, int sum)
{
    return sum + dot(unpackInt4x8ToInt32(x), unpackInt4x8ToInt32(y));
}

float dot2add(half2 x, half2 y, float sum) { return sum + dot(float2(x), float2(y)); }

// Sums of absolute differences between the bytes of `reference` that are not zero, and the four
// bytes of `source` from each of its first four on.
uint4 msad4(uint reference, uint2 source, uint4 sums)
{
    int4 wanted = int4(unpackUint4x8ToUint32(reference));
    [ForceUnroll]
    for (int i = 0; i < 4; i++)
    {
        uint window = (source.x >> (8 * i)) | (source.y << 8 << (24 - 8 * i));
        int4 differences = abs(wanted - int4(unpackUint4x8ToUint32(window)));
        sums[i] += uint(dot(differences, int4(wanted != 0)));
    }
    return sums;
}
