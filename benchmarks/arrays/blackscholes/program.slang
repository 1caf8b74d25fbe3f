import arrays;

typealias Floats = NDArray<float, 1>;

static const float rate = 0.02;
static const float volatility = 0.3;

Floats normal(Floats d) {
    let k = 1.0 / (1.0 + 0.2316419 * abs(d));
    let series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    let tail = 0.39894228 * exp(-0.5 * d * d) * series;
    return select(d > 0.0, 1.0 - tail, tail);
}

export Floats blackscholes(Floats spot, Floats strike, Floats years) {
    let spread = volatility * sqrt(years);
    let d1 = (log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
    return spot * normal(d1) - strike * exp(-rate * years) * normal(d1 - spread);
}
