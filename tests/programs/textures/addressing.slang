// Each address mode, at a point and filtered, on a row of the texels 10, 20, 30 and 40.
// set row = [[10, 20, 30, 40]]
// set at = [-1.375, -0.375, 0, 0.25, 0.5625, 1, 1.375, 2.125]
// run: --zeros seen=8 --set 'how=point clamp'
// expect seen = [10, 10, 10, 20, 30, 40, 40, 40]
// run: --zeros seen=8 --set 'how=point wrap'
// expect seen = [30, 30, 10, 20, 30, 10, 20, 10]
// run: --zeros seen=8 --set 'how=point mirror'
// expect seen = [30, 20, 10, 20, 30, 40, 30, 10]
// run: --zeros seen=8 --set 'how=point mirror_once'
// expect seen = [40, 20, 10, 20, 30, 40, 40, 40]
// run: --zeros seen=8
// expect seen = [10, 10, 10, 15, 27.5, 40, 40, 40]
// run: --zeros seen=8 --set how=wrap
// expect seen = [30, 30, 25, 15, 27.5, 25, 20, 10]
// run: --zeros seen=8 --set how=mirror
// expect seen = [30, 20, 10, 15, 27.5, 40, 30, 10]
// run: --zeros seen=8
// set how = {"address_u": "border", "border": [2, 0, 0, 0]}
// expect seen = [2, 2, 6, 15, 27.5, 21, 2, 2]
// run: --zeros seen=8 --set 'how=point wrap' -D OFFSET=-7
// expect seen = [40, 40, 20, 30, 40, 20, 30, 20]
// run: --zeros seen=8 --set how=wrapped
// fails: "wrapped" is not point, linear
#ifndef OFFSET
#define OFFSET 0
#endif
Texture2D<float> row;
SamplerState how;
StructuredBuffer<float> at;
RWStructuredBuffer<float> seen;

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    seen[id.x] = row.SampleLevel(how, float2(at[id.x], 0.5), 0, int2(OFFSET, 0));
}
