// What Slang's C++ output leaves to its host: sharing out the groups, and sampling textures.
#include "kernel.cpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

extern "C" void launch(void *globals, uint32_t nx, uint32_t ny, uint32_t nz) {
    uint32_t groups = nx * ny * nz;
#pragma omp parallel for schedule(dynamic, groups / 256 + 1)
    for (uint32_t i = 0; i < groups; i++) {
        uint32_t x = i % nx, y = i / nx % ny, z = i / nx / ny;
        ComputeVaryingInput range = {{x, y, z}, {x + 1, y + 1, z + 1}};
        computeMain(&range, nullptr, globals);
    }
}

typedef float Colour __attribute__((vector_size(16)));
typedef int32_t Channels __attribute__((vector_size(16)));

// One level of 8-bit RGBA, filtered linearly and clamped to the edge.
struct Bilinear final : ITexture {
    const int32_t *texels;
    int width, height;

    Bilinear(const int32_t *texels, int width, int height) : texels(texels), width(width), height(height) {}

    Colour texel(int at) const {
        return __builtin_convertvector((texels[at] >> Channels{0, 8, 16, 24}) & 255, Colour);
    }

    static int locate(float at, int size, float &weight) {
        float x = std::min(std::max(at * size - 0.5f, 0.0f), size - 1.0f);
        int first = std::min(int(x), size - 2);
        weight = x - first;
        return first;
    }

    void SampleLevel(SamplerState, const float *uv, float, void *out, size_t) override {
        float fx, fy;
        int at = locate(uv[1], height, fy) * width + locate(uv[0], width, fx);
        Colour top = texel(at) + fx * (texel(at + 1) - texel(at));
        Colour bottom = texel(at + width) + fx * (texel(at + width + 1) - texel(at + width));
        Colour colour = (top + fy * (bottom - top)) * (1.0f / 255);
        memcpy(out, &colour, sizeof colour);
    }

    TextureDimensions GetDimensions(int) override { abort(); }
    void Load(const int32_t *, void *, size_t) override { abort(); }
    void Sample(SamplerState, const float *, void *, size_t) override { abort(); }
};

extern "C" ITexture *texture(const int32_t *texels, int width, int height) {
    return new Bilinear(texels, width, height);
}
