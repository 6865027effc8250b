/* C = A B for row-major matrices of any size: A is M by K, and B is K by N.
 *
 * A work-group computes one TS by TS tile of C. It walks along K a tile at a time, and stages the
 * tiles of A and B in local memory, so that each value is fetched once and used TS times.
 * A work-item computes WPT values of one column, which lets it use each value of B WPT times. */

#define ROWS (TS / WPT) /* of work-items in a group */

__kernel void gemm(int M, int N, int K, __global const float *A, __global const float *B,
                   __global float *C)
{
    __local float a[TS][TS], b[TS][TS];
    /* Neighbours in x touch neighbouring addresses, so their loads and stores coalesce. */
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_group_id(0) * TS + x, top = get_group_id(1) * TS;
    float sum[WPT] = {0};

    for (int k0 = 0; k0 < K; k0 += TS) {
        /* Zeros pad the edges, so the inner loop needs no test. */
        for (int w = 0; w < WPT; w++) {
            const int r = y + w * ROWS;
            a[r][x] = top + r < M && k0 + x < K ? A[(top + r) * K + k0 + x] : 0;
            b[r][x] = k0 + r < K && column < N ? B[(k0 + r) * N + column] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE); /* the tiles are whole */

        for (int k = 0; k < TS; k++) {
            for (int w = 0; w < WPT; w++)
                sum[w] += a[y + w * ROWS][k] * b[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE); /* everyone is done with them */
    }

    for (int w = 0; w < WPT; w++) {
        const int row = top + y + w * ROWS;
        if (row < M && column < N)
            C[row * N + column] = sum[w];
    }
}
