/* Each work-group adds up a share of x. The host, or a second kernel, adds up the GROUPS results. */
__kernel void sum(int n, __global const float *x, __global float *partial)
{
    __local float sums[BLOCK];
    int item = get_local_id(0);

    float total = 0;
    for (int start = get_global_id(0) * RUN; start < n; start += GROUPS * BLOCK * RUN) {
        for (int i = start; i < min(start + RUN, n); i++)
            total += x[i];
    }
    sums[item] = total;
    for (int step = BLOCK / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            sums[item] += sums[item + step];
    }
    if (item == 0)
        partial[get_group_id(0)] = sums[0];
}
