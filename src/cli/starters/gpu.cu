// Adds two vectors. Each thread takes ITEMS elements, a block's width apart.
extern "C" __global__ void add(int n, const float *x, const float *y, float *sum)
{
    int i = blockIdx.x * BLOCK * ITEMS + threadIdx.x;
    for (int item = 0; item < ITEMS && i < n; item++, i += BLOCK)
        sum[i] = x[i] + y[i];
}
