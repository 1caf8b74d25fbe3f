#define TILE 64

// Tiled for the cache: whole rows are written, from columns that are gathered.
task void tile(uniform const float source[], uniform float transposed[], uniform int n)
{
    uniform int left = taskIndex0 * TILE, top = taskIndex1 * TILE;
    for (uniform int y = top; y < min(top + TILE, n); y++)
        foreach (x = left ... min(left + TILE, n))
            transposed[y * n + x] = source[x * n + y];
}

export void run(uniform const float source[], uniform float transposed[], uniform int n)
{
    uniform int tiles = (n + TILE - 1) / TILE;
    launch[tiles, tiles] tile(source, transposed, n);
}
