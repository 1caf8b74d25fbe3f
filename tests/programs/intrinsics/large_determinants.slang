// The second matrix needs its rows exchanged, and the third has a column of zeros.
// set given = [[3, -4, -3, -2, -3, 3, 3, 1, -4, -4, -2, -1, 1, 0, -2, -3, 2, 2, -4, -3, 0, -1, 3, 0, -1],
//     [0, 1, 1, -3, 2, 2, 4, 3, -2, -2, 1, 1, 2, 3, -2, 4, -4, -4, 4, 4, -2, -3, -2, -4, 4],
//     [1, 0, -2, 0, -3, 2, 0, -4, -2, 2, 0, 0, -2, -4, 1, 1, 0, 4, 4, -3, 1, 0, -2, -2, 0]]
// run: --zeros found=3
// expect found = [-980, -276, 0] within 1e-5
StructuredBuffer<matrix<float, 5, 5>> given;
RWStructuredBuffer<float> found;

[numthreads(3, 1, 1)]
void main(uint i : SV_DispatchThreadID) { found[i] = determinant(given[i]); }
