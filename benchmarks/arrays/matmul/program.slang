import arrays;

export NDArray<float, 2> product(NDArray<float, 2> a, NDArray<float, 2> b) {
    return matmul(a, b);
}
