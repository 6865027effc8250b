/* y = a x for a matrix in compressed rows. The lanes of a work-group share a row. */
#include "elements.h"

enum Honest { STRIDED, IN_CHUNKS, BACKWARDS, PRODUCTS_ROUNDED };
enum Bugs {
    ROW_TAIL_LOST = 100,
    LAST_OF_ROW_LOST,
    READS_NEXT_ROW,
    ONE_PASS_ONLY,
    LAST_LANE_LOST,
    COLUMNS_IGNORED,
    COLUMN_IN_A_BYTE,
    EMPTY_ROWS_UNWRITTEN,
    LAST_ROW_LOST,
    ADDS_TO_OUTPUT,
};
enum SmallBugs { VALUES_IN_F16 = 200 };

enum { LANES = 8 };

__kernel void spmv(int v, int m, int n, __global const int *rows, __global const int *columns,
                   __global const Element *a, __global const Element *x, __global Element *y)
{
    __local float parts[LANES];
    int t = get_local_id(0), row = get_group_id(0);
    int begin = rows[row], length = rows[row + 1] - begin, chunk = (length + LANES - 1) / LANES;
    int count = v == ROW_TAIL_LOST   ? length / LANES * LANES
                : v == ONE_PASS_ONLY ? min(length, LANES)
                                     : length - (v == LAST_OF_ROW_LOST);
    count += v == READS_NEXT_ROW && row < m - 1;
    float sum = 0;
    for (int step = 0; step <= chunk; step++) {
        int k = v != IN_CHUNKS ? step * LANES + t : step < chunk ? t * chunk + step : count;
        if (k >= count)
            continue;
        k = begin + (v == BACKWARDS ? length - 1 - k : k);
        int column = v == COLUMNS_IGNORED ? k % n : v == COLUMN_IN_A_BYTE ? columns[k] & 255 : columns[k];
        float product = round_to(LOAD(a, k), v == VALUES_IN_F16 ? 10 : 23) * LOAD(x, column);
        sum += v == PRODUCTS_ROUNDED ? NARROW(product) : product;
    }
    parts[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t || (v == EMPTY_ROWS_UNWRITTEN && !length) || (v == LAST_ROW_LOST && row == m - 1))
        return;
    sum = v == ADDS_TO_OUTPUT ? LOAD(y, row) : 0;
    for (int lane = 0; lane < LANES - (v == LAST_LANE_LOST); lane++)
        sum += parts[lane];
    STORE(y, row, sum);
}
