// Adds two vectors. Each work-item takes ITEMS elements, a work-group's width apart.
__kernel void add(int n, __global const float *x, __global const float *y, __global float *sum)
{
    int i = get_group_id(0) * BLOCK * ITEMS + get_local_id(0);
    for (int item = 0; item < ITEMS && i < n; item++, i += BLOCK)
        sum[i] = x[i] + y[i];
}
