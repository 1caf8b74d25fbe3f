// One step of particles that fall, slow and bounce: an array of structs, updated in place.
struct Particle
{
    float3 position;
    float age;
    float3 velocity;
    float drag;
};

RWStructuredBuffer<Particle> particles;
uniform float step;
uniform uint n;

[shader("compute")]
[numthreads(64, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= n)
        return;
    Particle p = particles[id.x];
    p.velocity *= 1.0 - step * p.drag * length(p.velocity);
    p.velocity.y -= step * 9.8;
    p.position += step * p.velocity;
    if (p.position.y < 0.0)
    {
        p.position.y = -p.position.y;
        p.velocity.y *= -0.5;
    }
    p.age += step;
    particles[id.x] = p;
}
