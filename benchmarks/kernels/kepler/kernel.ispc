#define SPAN 4096

// The library's sine of doubles calls libm a lane at a time, so this has its own: a reduction by
// quarter turns, then Taylor series.
static inline void sineAndCosine(double x, double &sine, double &cosine)
{
    double turns = round(x * 0.6366197723675814d0);
    double r = x - turns * 1.5707963267341256d0 - turns * 6.077100506506192d-11;
    double r2 = r * r;
    double s = 1.0d0, c = 1.0d0;
    #pragma unroll
    for (uniform int k = 16; k > 0; k -= 2) {
        s = 1.0d0 - s * r2 * (1.0d0 / (k * (k + 1)));
        c = 1.0d0 - c * r2 * (1.0d0 / (k * (k - 1)));
    }
    s *= r;
    int quadrant = (int)turns;
    bool swapped = (quadrant & 1) != 0;
    double first = swapped ? c : s, second = swapped ? s : c;
    sine = (quadrant & 2) != 0 ? -first : first;
    cosine = ((quadrant + 1) & 2) != 0 ? -second : second;
}

task void span(uniform const double means[], uniform const double eccentricities[],
               uniform double anomalies[], uniform int n)
{
    uniform int first = taskIndex * SPAN;
    foreach (i = first ... min(first + SPAN, n)) {
        double mean = means[i], e = eccentricities[i];
        double anomaly = mean;
        for (uniform int k = 0; k < 20; k++) {
            double sine, cosine;
            sineAndCosine(anomaly, sine, cosine);
            double change = (anomaly - e * sine - mean) / (1.0d0 - e * cosine);
            anomaly -= change;
            if (all(abs(change) < 1.0d-12))
                break;
        }
        anomalies[i] = anomaly;
    }
}

export void run(uniform const double means[], uniform const double eccentricities[],
                uniform double anomalies[], uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(means, eccentricities, anomalies, n);
}
