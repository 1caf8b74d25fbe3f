import "../language/modules/shapes";

struct Particle { float3 position; float mass; }
struct Particle { int twice; } // error: `Particle` is declared twice

float energy(Particle particle, Sealed sealed)
{
    flaot3 v; // error: `flaot3` is not defined
    float speed = lenght(particle.position); // error: `lenght` is not defined
    int speed; // error: `speed` is declared twice
    particle.mas = 1; // error: `Particle` has no member `mas`
    particle.position.w = 1; // error: `float3` has no component `w`
    product(1, 2); // error: `product` is not visible here
    sealed.inner = 1; // error: `inner` is internal to its module
    sealed.secret = 1; // error: `secret` is private
    geometry.dept(); // error: there is no `dept` in `geometry`
    return Particle.mass; // error: `mass` is not static
}
