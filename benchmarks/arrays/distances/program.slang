import arrays;

export NDArray<float, 2> distances(NDArray<float, 2> a, NDArray<float, 2> b) {
    return tabulate(a.size(0), b.size(0), (int i, int j) => {
        let offset = a.row(i) - b.row(j);
        return sqrt(sum(offset * offset));
    });
}
