/* The right answer for gemm.cu, worked out on the CPU. */
void gemm_ref(int m, int n, int k, const float *a, const float *b, float *c)
{
    for (int row = 0; row < m; row++) {
        for (int column = 0; column < n; column++) {
            double sum = 0;
            for (int i = 0; i < k; i++)
                sum += (double)a[row * k + i] * b[i * n + column];
            c[row * n + column] = (float)sum;
        }
    }
}
