kernel void run(global const double *restrict means, global const double *restrict eccentricities,
                global double *restrict anomalies, uint n)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    double mean = means[id], e = eccentricities[id], anomaly = mean;
    for (int i = 0; i < 20; i++) {
        double change = (anomaly - e * sin(anomaly) - mean) / (1.0 - e * cos(anomaly));
        anomaly -= change;
        if (fabs(change) < 1e-12)
            break;
    }
    anomalies[id] = anomaly;
}
