// One value can stand beside arrays in any place, but only if their elements can hold it.
import arrays;

// run: --entry blends
// prints: [1, 2, 3]
// prints: [0, 0.5, 1]
// prints: [0, 2, 6]
// prints: 1.5
// prints: 16
// prints: 1.5
// prints: (1, 2)
export void blends()
{
    let t = linspace(0.0, 1.0, 3);
    print(lerp(1.0, 3.0, t));
    print(smoothstep(0.0, 1.0, t));
    print(mad(2.0, t, 4 * t * t));
    print(sum(t));
    print(sum(full(2, 2, 2, 2, 1)));
    print(sum(t, 0));
    print(int2(1, 2));
}

// run: --entry below --set limit=255
// expect result = [2]
// run: --entry below --set limit=300
// fails: these elements cannot hold 300
export int below(int limit) { return countTrue(astype<uint8_t>(iota(2) * 100) < limit); }

// run: --entry averaged
// fails: `mean` does not take integers
export int averaged() { return mean(iota(3)); }
