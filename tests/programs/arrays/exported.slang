// Exported functions take arrays and plain values, and give either.
import arrays;

// run: --entry softmax
// set x = [0, 0.6931472, 1.0986123, 1.3862944]
// expect result = [0.1, 0.2, 0.3, 0.4] within 1e-6

// run: --entry softmax
// set x = []
// expect result = []
export NDArray<float, 1> softmax(NDArray<float, 1> x) {
    let e = exp(x - max(x));
    return e / sum(e);
}

// run: --entry rowSums
// set a = [[1, 2, 3], [40, 50, 60]]
// expect result = [6, 150]

// run: --entry rowSums
// set a = [[], []]
// expect result = [0, 0]
export NDArray<float, 1> rowSums(NDArray<float, 2> a) {
    return tabulate(a.size(0), (int i) => sum(tabulate(a.size(1), (int j) => a[i, j])));
}

// run: --entry weighted
// set x = [1, 2, 3]
// set weight = 0.5
// expect result = [3]
export double weighted(NDArray<double, 1> x, double weight) { return sum(x * weight); }

// run: --entry same
// set x = [7, 8]
// expect result = [7, 8]
export NDArray<int, 1> same(NDArray<int, 1> x) { return x; }

struct Parts {
    NDArray<int, 1> odd;
    NDArray<int, 1> even;
    int total;
}

// run: --entry split
// set x = [1, 2, 3, 4, 5]
// expect result.odd = [1, 3, 5]
// expect result.even = [2, 4]
// expect result.total = [15]
export Parts split(NDArray<int, 1> x) { return { filter(x, x % 2 == 1), filter(x, x % 2 == 0), sum(x) }; }

// run: --entry join
// set parts.odd = [1, 3]
// set parts.even = [2]
// set parts.total = 10
// expect result = [11, 13, 12]
export NDArray<int, 1> join(Parts parts) { return concat(parts.odd, parts.even) + parts.total; }

struct Particle {
    float3 position;
    bool alive;
    int age;
}

// run: --entry age
// set particles = [{"position": [1, 2, 3], "alive": true, "age": 4}, {"position": [0, 0, 0], "alive": false, "age": 9}]
// expect result = [{"position": [2, 4, 6], "alive": true, "age": 5}]
export NDArray<Particle, 1> age(NDArray<Particle, 1> particles) {
    return map(filter(particles, (Particle p) => p.alive), (Particle p) => Particle(2 * p.position, true, p.age + 1));
}

// run: --entry shifted
// set x = [1, 2]
// expect result = [7, 8]

// run: --entry shifted
// set x = [1, 2]
// set by = 10
// expect result = [11, 12]
export NDArray<int, 1> shifted(NDArray<int, 1> x, int by = 2 * 3) { return x + by; }
