// An interface value from outside is its conformance's id and its type's bytes.
// run: --groups 1 --zeros results=2 --conform Add:IStep=7 --conform 'Scale<3>:IStep=2' --specialize 10
// set ids = [2, 7]
// expect results = [120, 14]
StructuredBuffer<uint> ids;
RWStructuredBuffer<int> results;

[anyValueSize(8)]
interface IStep { int apply(int x); }
struct Add : IStep { int term; int apply(int x) { return x + term; } }
struct Scale<let N : int> : IStep { int factor; int apply(int x) { return N * factor * x; } }

[numthreads(2, 1, 1)]
void main<let START : int>(uint id : SV_DispatchThreadID)
{
    results[id] = createDynamicObject<IStep>(ids[id], 4).apply(START);
}
