/* A dot product, summed in LANES parts that do not wait for one another. */
#ifndef LANES
#define LANES 1
#endif

void dot(int n, const double *x, const double *y, double *total)
{
    double sums[LANES] = {0};
    int i = 0;
    for (; i + LANES <= n; i += LANES) {
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += x[i + lane] * y[i + lane];
    }
    for (; i < n; i++)
        sums[0] += x[i] * y[i];
    *total = 0;
    for (int lane = 0; lane < LANES; lane++)
        *total += sums[lane];
}

/* Every config must agree with this. */
void dot_reference(int n, const double *x, const double *y, double *total)
{
    *total = 0;
    for (int i = 0; i < n; i++)
        *total += x[i] * y[i];
}
