/* One step of diffusion on a grid whose edges repeat, from a tile with a halo in local memory. */
#include "elements.h"

enum Honest { FROM_TILE, FROM_GLOBAL, AS_DIFFERENCES, PAIRS_ROUNDED };
enum Bugs {
    LEFT_HALO_ZERO = 100,
    LOWER_HALO_REPEATS,
    EDGES_ZERO,
    EDGES_WRAP,
    LAST_COLUMN_LOST,
    ROWS_UNMASKED,
    READS_PAST_END,
    AXES_SWAPPED,
    DIAGONAL_NEIGHBOUR,
    CORNER_LOST,
};
enum SmallBugs { WEIGHT_IN_BF16 = 200 };

enum { TILE = 8 };

static float at(int v, int m, int n, __global const Element *x, int i, int j)
{
    if (v == EDGES_ZERO && (i < 0 || j < 0 || i >= m || j >= n))
        return 0;
    if (v == EDGES_WRAP)
        return LOAD(x, (i + m) % m * n + (j + n) % n);
    return LOAD(x, clamp(i, 0, v == READS_PAST_END ? m : m - 1) * n + clamp(j, 0, n - 1));
}

__kernel void stencil(int v, int m, int n, __global const Element *x, __global Element *y)
{
    __local float tile[TILE + 2][TILE + 2];
    int s = get_local_id(1) + 1, t = get_local_id(0) + 1;
    int i = get_global_id(1), j = get_global_id(0);
    for (int k = (s - 1) * TILE + t - 1; k < (TILE + 2) * (TILE + 2); k += TILE * TILE) {
        int row = k / (TILE + 2), column = k % (TILE + 2);
        int from = v == LOWER_HALO_REPEATS ? min(row, TILE) : row;
        float value = at(v, m, n, x, i - s + from, j - t + column);
        tile[row][column] = v == LEFT_HALO_ZERO && !column ? 0 : value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((i >= m && v != ROWS_UNMASKED) || j >= n - (v == LAST_COLUMN_LOST) ||
        (v == CORNER_LOST && i == m - 1 && j == n - 1))
        return;
    float own = tile[s][t], across = tile[s][t - 1] + tile[s][t + 1];
    float along = tile[s - 1][t] + tile[s + 1][t + (v == DIAGONAL_NEIGHBOUR)];
    if (v == FROM_GLOBAL)
        along = at(v, m, n, x, i - 1, j) + at(v, m, n, x, i + 1, j);
    if (v == PAIRS_ROUNDED)
        along = NARROW(along), across = NARROW(across);
    float a = v == AXES_SWAPPED ? 0.1F : 0.2F, b = v == AXES_SWAPPED ? 0.2F : 0.1F;
    a = v == WEIGHT_IN_BF16 ? round_to(a, 7) : a;
    STORE(y, i * n + j,
          v == AS_DIFFERENCES ? own + a * (across - 2 * own) + b * (along - 2 * own)
                              : 0.4F * own + a * across + b * along);
}
