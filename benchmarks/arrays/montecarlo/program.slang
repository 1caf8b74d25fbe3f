import arrays;

float random(uint h) {
    h = (h ^ (h >> 16)) * 0x7feb352du;
    h = (h ^ (h >> 15)) * 0x846ca68bu;
    return int((h ^ (h >> 16)) >> 8) * (1.0 / 16777216.0);
}

export float integral(uint seed, int count) {
    return sum(tabulate(count, (int i) => {
        let x = random(2 * (seed + i));
        let y = random(2 * (seed + i) + 1);
        return exp(-x * x - y * y);
    })) / count;
}
