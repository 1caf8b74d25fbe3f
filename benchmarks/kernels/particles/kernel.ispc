#define SPAN 8192

// The library's transposes turn four floats to a lane into four vectors. A particle is two such
// fours, so even lanes hold positions and odd lanes velocities until they are shuffled apart.
static inline void split(float a, float b, float &even, float &odd)
{
    even = shuffle(a, b, 2 * programIndex);
    odd = shuffle(a, b, 2 * programIndex + 1);
}

static inline void join(float even, float odd, float &a, float &b)
{
    int source = programIndex / 2 + programIndex % 2 * programCount;
    a = shuffle(even, odd, source);
    b = shuffle(even, odd, source + programCount / 2);
}

task void span(uniform float particles[], uniform float step, uniform int n)
{
    uniform int end = min((uniform int)(taskIndex + 1) * SPAN, n);
    for (uniform int i = taskIndex * SPAN; i < end; i += programCount) {
        uniform float *uniform low = particles + 8 * i;
        uniform float *uniform high = low + 4 * programCount;
        float a[4], b[4], x, y, z, age, vx, vy, vz, drag;
        aos_to_soa4(low, &a[0], &a[1], &a[2], &a[3]);
        aos_to_soa4(high, &b[0], &b[1], &b[2], &b[3]);
        split(a[0], b[0], x, vx);
        split(a[1], b[1], y, vy);
        split(a[2], b[2], z, vz);
        split(a[3], b[3], age, drag);
        float slowed = 1.0f - step * drag * sqrt(vx * vx + vy * vy + vz * vz);
        vx *= slowed;
        vy = vy * slowed - step * 9.8f;
        vz *= slowed;
        y += step * vy;
        join(x + step * vx, vx, a[0], b[0]);
        join(abs(y), select(y < 0.0f, -0.5f * vy, vy), a[1], b[1]);
        join(z + step * vz, vz, a[2], b[2]);
        join(age + step, drag, a[3], b[3]);
        soa_to_aos4(a[0], a[1], a[2], a[3], low);
        soa_to_aos4(b[0], b[1], b[2], b[3], high);
    }
}

export void run(uniform float particles[], uniform float step, uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(particles, step, n);
}
