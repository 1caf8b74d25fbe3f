kernel void run(global float8 *restrict particles, float step, uint n)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    float8 p = particles[id];
    float3 position = p.s012, velocity = p.s456;
    velocity *= 1.0f - step * p.s7 * sqrt(dot(velocity, velocity));
    velocity.y -= step * 9.8f;
    position += step * velocity;
    if (position.y < 0.0f) {
        position.y = -position.y;
        velocity.y *= -0.5f;
    }
    particles[id] = (float8)(position, p.s3 + step, velocity, p.s7);
}
