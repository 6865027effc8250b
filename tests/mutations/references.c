/* The references of the OpenCL kernels. */
#include "elements.h"

void scan(int v, int m, int n, const Element *x, Element *y)
{
    double sum = 0;
    for (int i = 0; i < m * n; i++) {
        sum = (i % n ? sum : 0) + LOAD(x, i);
        STORE(y, i, (float)sum);
    }
}

void stencil(int v, int m, int n, const Element *x, Element *y)
{
    for (int k = 0; k < m * n; k++) {
        int i = k / n, j = k % n;
        double across = (double)LOAD(x, k - (j > 0)) + LOAD(x, k + (j < n - 1));
        double along = (double)LOAD(x, k - n * (i > 0)) + LOAD(x, k + n * (i < m - 1));
        STORE(y, k, (float)(0.4 * LOAD(x, k) + 0.2 * across + 0.1 * along));
    }
}

void spmv(int v, int m, int n, const int *rows, const int *columns, const Element *a,
          const Element *x, Element *y)
{
    for (int i = 0; i < m; i++) {
        double sum = 0;
        for (int k = rows[i]; k < rows[i + 1]; k++)
            sum += (double)LOAD(a, k) * LOAD(x, columns[k]);
        STORE(y, i, (float)sum);
    }
}
