// Solves Kepler's equation by Newton's method: doubles, sines and cosines.
StructuredBuffer<double> means;
StructuredBuffer<double> eccentricities;
RWStructuredBuffer<double> anomalies;
uniform uint n;

[shader("compute")]
[numthreads(128, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= n)
        return;
    double mean = means[id.x], e = eccentricities[id.x];
    double anomaly = mean;
    for (int i = 0; i < 20; i++)
    {
        double change = (anomaly - e * sin(anomaly) - mean) / (1.0l - e * cos(anomaly));
        anomaly -= change;
        if (abs(change) < 1e-12l)
            break;
    }
    anomalies[id.x] = anomaly;
}
