import arrays;

export NDArray<float, 2> kmeans(NDArray<float, 2> points, NDArray<float, 2> centres, int steps) {
    let k = centres.size(0);
    for (int step = 0; step < steps; step++) {
        let nearest = tabulate(points.size(0), (int i) => argmin(tabulate(k, (int c) => {
            return sum(tabulate(points.size(1), (int d) => {
                let offset = points[i, d] - centres[c, d];
                return offset * offset;
            }));
        })));
        let sums = histogram(k, nearest, points);
        let counts = histogram(k, nearest);
        centres = tabulate(k, points.size(1), (int c, int d) => sums[c, d] / max(counts[c], 1));
    }
    return centres;
}
