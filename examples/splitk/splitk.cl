/* C = A * B for a long K, in two launches. A small C gives too few work-groups to fill a device, so
 * the first launch cuts K into SPLIT ranges and multiplies each apart. The second adds them up. */

__kernel void multiply(int m, int n, int k, __global const float *a, __global const float *b,
                       __global float *partial, __local float *a_tile, __local float *b_tile)
{
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1), part = get_global_id(2);
    int length = (k + SPLIT - 1) / SPLIT, end = min(k, (part + 1) * length);
    float sum = 0;
    for (int start = part * length; start < end; start += TS) {
        a_tile[y * TS + x] = row < m && start + x < end ? a[row * k + start + x] : 0;
        b_tile[y * TS + x] = column < n && start + y < end ? b[(start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TS; i++)
            sum += a_tile[y * TS + i] * b_tile[i * TS + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        partial[(part * m + row) * n + column] = sum;
}

__kernel void add_parts(int m, int n, __global const float *partial, __global float *c)
{
    int i = get_global_id(0);
    if (i >= m * n)
        return;
    float sum = 0;
    for (int part = 0; part < SPLIT; part++)
        sum += partial[part * m * n + i];
    c[i] = sum;
}
