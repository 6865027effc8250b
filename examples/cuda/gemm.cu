/* C = A * B, row-major. A block makes one TILE x TILE square of C from squares of A and B that it
 * stages in shared memory. A thread makes ROWS of its elements, and so uses each value of B that
 * it reads ROWS times: more rows mean fewer reads, but more registers and fewer threads. */
template <typename T, int TILE, int ROWS>
__global__ void gemm(int m, int n, int k, const T *a, const T *b, T *c)
{
    constexpr int STEP = TILE / ROWS;
    __shared__ T a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, top = blockIdx.y * TILE, column = blockIdx.x * TILE + x;
    T sums[ROWS] = {};

    for (int start = 0; start < k; start += TILE) {
        /* Zeros beyond the edges let it take any size. */
        for (int y = threadIdx.y; y < TILE; y += STEP) {
            a_tile[y][x] = top + y < m && start + x < k ? a[(top + y) * k + start + x] : 0;
            b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        }
        __syncthreads();
        for (int i = 0; i < TILE; i++) {
            const T shared_factor = b_tile[i][x];
            for (int r = 0; r < ROWS; r++)
                sums[r] += a_tile[threadIdx.y + r * STEP][i] * shared_factor;
        }
        __syncthreads();
    }

    for (int r = 0; r < ROWS; r++) {
        const int row = top + threadIdx.y + r * STEP;
        if (row < m && column < n)
            c[row * n + column] = sums[r];
    }
}
