// A Gaussian blur. Each group copies a tile and its margin to `groupshared` memory, and blurs that
// along its rows and then down its columns.
//
//   raddle run examples/blur.slang --in source=gyroid.png --zeros blurred=1280x720 \
//       --set sigma=3 --out blurred=blurred.png

Texture2D<float4> source;
RWTexture2D<float4> blurred;
uniform float sigma = 2;

static const int TILE = 16;
static const int RADIUS = 8;
static const int SPAN = TILE + 2 * RADIUS;

groupshared float weights[RADIUS + 1];
groupshared float4 tile[SPAN][SPAN];
groupshared float4 rows[SPAN][TILE];

[shader("compute")]
[numthreads(TILE, TILE, 1)]
void blur(uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID, uint3 id : SV_DispatchThreadID)
{
    int2 size;
    source.GetDimensions(size.x, size.y);
    let corner = int2(group.xy) * TILE - RADIUS;
    for (int y = local.y; y < SPAN; y += TILE)
        for (int x = local.x; x < SPAN; x += TILE)
            tile[y][x] = source[clamp(corner + int2(x, y), 0, size - 1)];
    if (local.y == 0 && local.x <= RADIUS)
        weights[local.x] = exp(-float(local.x * local.x) / (2 * sigma * sigma));
    GroupMemoryBarrierWithGroupSync();

    for (int y = local.y; y < SPAN; y += TILE)
    {
        float4 sum = 0;
        for (int i = -RADIUS; i <= RADIUS; i++)
            sum += weights[abs(i)] * tile[y][local.x + RADIUS + i];
        rows[y][local.x] = sum;
    }
    GroupMemoryBarrierWithGroupSync();

    float4 sum = 0;
    float total = 0;
    for (int i = -RADIUS; i <= RADIUS; i++)
    {
        sum += weights[abs(i)] * rows[local.y + RADIUS + i][local.x];
        total += weights[abs(i)];
    }
    blurred[id.xy] = sum / (total * total);
}
