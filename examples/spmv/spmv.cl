/* y = A x, where A is in compressed sparse rows. LANES work-items share each row. */
__kernel void spmv(int n, __global const int *rows, __global const int *cols,
                   __global const float *values, __global const float *x, __global float *y)
{
    __local float sums[BLOCK];
    int item = get_local_id(0), lane = item % LANES;
    int row = get_global_id(0) / LANES;

    float sum = 0;
    if (row < n) {
        for (int at = rows[row] + lane; at < rows[row + 1]; at += LANES)
            sum += values[at] * x[cols[at]];
    }
    sums[item] = sum;
    for (int step = LANES / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            sums[item] += sums[item + step];
    }
    if (row < n && lane == 0)
        y[row] = sums[item];
}
