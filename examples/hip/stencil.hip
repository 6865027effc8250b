/* A weighted sum of each element and its RADIUS neighbours on either side. A block stages its
 * stretch of the input in shared memory, so that each element comes from global memory once and
 * not 2 * RADIUS + 1 times. A longer stretch spends less on its halo, but leaves fewer blocks. */
constexpr int STRETCH = THREADS * ITEMS;

__constant__ float weights[2 * RADIUS + 1];

extern "C" __global__ void stencil(int n, const float *in, float *out)
{
    __shared__ float staged[STRETCH + 2 * RADIUS];
    const int first = blockIdx.x * STRETCH;

    for (int i = threadIdx.x; i < STRETCH + 2 * RADIUS; i += THREADS) {
        const int at = first + i - RADIUS;
        staged[i] = at >= 0 && at < n ? in[at] : 0;
    }
    __syncthreads();

    for (int i = threadIdx.x; i < STRETCH && first + i < n; i += THREADS) {
        float sum = 0;
        for (int tap = 0; tap <= 2 * RADIUS; tap++)
            sum += weights[tap] * staged[i + tap];
        out[first + i] = sum;
    }
}
