import arrays;

static const float dt = 0.05;
static const float softening = 0.01;

export NDArray<float3, 1> nbody(
    NDArray<float3, 1> position, NDArray<float3, 1> velocity, NDArray<float, 1> mass, int steps) {
    for (int step = 0; step < steps; step++) {
        let acceleration = map(position, (float3 own) => sum(map(position, mass, (float3 other, float m) => {
            let offset = other - own;
            let square = dot(offset, offset) + softening;
            return offset * (m / (square * sqrt(square)));
        })));
        velocity = velocity + acceleration * dt;
        position = position + velocity * dt;
    }
    return position;
}
