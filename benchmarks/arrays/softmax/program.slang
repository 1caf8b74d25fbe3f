import arrays;

export NDArray<float, 1> softmax(NDArray<float, 1> x) {
    let e = exp(x - max(x));
    return e / sum(e);
}
