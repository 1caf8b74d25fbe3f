// Rays through an image of 10 by 10, with a stencil of four rows at each step. Rays end at different
// times, and in the later cases leave the image at either end.
// run: --threads 21 --zeros sums=21 --set width=10 --set left=0 --set rise=0.5 --allow bounds
// set image = [0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2,
//   3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4,
//   10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10,
//   4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0]
// expect sums = [0, 943, 1886, 2671, 3250, 3953, 0, 815, 1748, 2549, 3350, 4180, 0, 865, 1730,
//   2641, 2938, 3682, 0, 703, 1660]
// run: --threads 21 --zeros sums=21 --set width=10 --set left=0 --set rise=2.5 --allow bounds
// set image = [0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2,
//   3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4,
//   10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10,
//   4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0]
// expect sums = [0, 943, 1808, 2777, 2911, 2911, 0, 815, 1704, 2519, 3000, 3000, 0, 865, 1788,
//   2662, 2830, 2830, 0, 703, 1514]
// run: --threads 21 --zeros sums=21 --set width=10 --set left=-6 --set rise=0.25 --allow bounds
// set image = [0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2,
//   3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4,
//   10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10,
//   4, 0, 15, 15, 0, 4, 10, 1, 11, 6, 3, 2, 3, 6, 11, 1, 10, 4, 0]
// expect sums = [0, 777, 1554, 2331, 2892, 3722, 0, 723, 1604, 2406, 3208, 4131, 0, 691, 1382,
//   2073, 2576, 3260, 0, 644, 1908]
StructuredBuffer<int> image;
RWStructuredBuffer<int> sums;
uniform int width;
uniform float left;
uniform float rise;

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 place = float2(left + 0.25 * id.x, 0);
    int sum = 0;
    for (uint step = 0; step < id.x % 6; step++)
    {
        int corner = int(place.y) * width + int(floor(place.x));
        [unroll] for (int row = 0; row < 4; row++)
            [unroll] for (int column = 0; column < 4; column++)
                sum += (4 * row + column + 1) * image[corner + row * width + column];
        place.y += rise;
    }
    sums[id.x] = sum;
}
