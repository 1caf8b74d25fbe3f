// A kernel's thread can tabulate and reduce.
// run: --threads 2 --zeros norms=2
// set points = [3, 4, 5, 12]
// expect norms = [5, 13]
import arrays;

StructuredBuffer<float> points;
RWStructuredBuffer<float> norms;

[numthreads(2, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    let point = reshape(asArray(points), -1, 2).row(id.x);
    norms[id.x] = sqrt(sum(point * point));
}
