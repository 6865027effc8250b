/* Every config must agree with this. It runs on the CPU, once a problem. */
void add_reference(int n, const float *x, const float *y, float *sum)
{
    for (int i = 0; i < n; i++)
        sum[i] = x[i] + y[i];
}
