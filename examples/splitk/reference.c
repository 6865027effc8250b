/* The right answer, a row of C at a time. It knows nothing of the split. */
void product(int m, int n, int k, const float *a, const float *b, float *c)
{
    for (int row = 0; row < m; row++, a += k, c += n) {
        for (int column = 0; column < n; column++) {
            double dot = 0;
            for (int i = 0; i < k; i++)
                dot += (double)a[i] * b[i * n + column];
            c[column] = (float)dot;
        }
    }
}
