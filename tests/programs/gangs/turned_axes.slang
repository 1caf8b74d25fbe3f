// Memory runs along z, so gangs do too, and yet each thread has its own ids.
// run: --groups 4,1,1 --zeros ids=96 --set height=3 --set depth=4
// expect ids = [0, 6000, 12000, 18000, 2001, 8001, 14001, 20001, 4002, 10002, 16002, 22002, 1010,
//   7010, 13010, 19010, 3011, 9011, 15011, 21011, 5012, 11012, 17012, 23012, 120, 6120, 12120,
//   18120, 2121, 8121, 14121, 20121, 4122, 10122, 16122, 22122, 1130, 7130, 13130, 19130, 3131,
//   9131, 15131, 21131, 5132, 11132, 17132, 23132, 240, 6240, 12240, 18240, 2241, 8241, 14241,
//   20241, 4242, 10242, 16242, 22242, 1250, 7250, 13250, 19250, 3251, 9251, 15251, 21251, 5252,
//   11252, 17252, 23252, 360, 6360, 12360, 18360, 2361, 8361, 14361, 20361, 4362, 10362, 16362,
//   22362, 1370, 7370, 13370, 19370, 3371, 9371, 15371, 21371, 5372, 11372, 17372, 23372]
RWStructuredBuffer<uint> ids;
uniform uint height;
uniform uint depth;

[numthreads(2, 3, 4)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint index : SV_GroupIndex)
{
    ids[(id.x * height + id.y) * depth + id.z] = 1000 * index + 100 * group.x + 10 * id.x + id.y;
}
