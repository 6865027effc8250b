/* The running sums of each row. A work-group scans a tile in local memory, and carries its sum. */
#include "elements.h"

enum Honest { CARRIED, ONE_LOOP_A_TILE, CARRY_ADDED_FIRST, DESCENDING };
enum Bugs {
    CARRY_LOST = 100,
    CARRY_OF_ONE_TILE,
    CARRY_LACKS_LAST,
    LAST_STEP_LOST,
    EXCLUSIVE,
    TAIL_LOST,
    TAIL_UNMASKED,
    LAST_ROW_LOST,
    RACE_IN_PLACE,
    SCANS_INPUT_TOO,
};
enum SmallBugs { CARRY_IN_F16 = 200 };

enum { TILE = 32 };

__kernel void scan(int v, int m, int n, __global Element *x, __global Element *y)
{
    __local float tile[TILE];
    int t = get_local_id(0), row = get_group_id(0);
    float carry = 0;
    for (int first = 0; first < n; first += TILE) {
        int j = first + t;
        float own = j < n ? LOAD(x, row * n + j) : 0, sum = 0;
        tile[t] = own + (v == CARRY_ADDED_FIRST && t == 0 ? carry : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        bool loops = v == ONE_LOOP_A_TILE || v == DESCENDING;
        for (int i = 0; loops && i <= t; i++)
            sum += tile[v == DESCENDING ? t - i : i];
        for (int step = 1; step < TILE; step *= 2) {
            bool adds = t >= step && !(v == LAST_STEP_LOST && 2 * step == TILE);
            float before = adds ? tile[t - step] : 0;
            if (v == RACE_IN_PLACE)
                tile[t] += before;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (v != RACE_IN_PLACE)
                tile[t] += before;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        carry = v == CARRY_ADDED_FIRST ? 0 : carry;
        sum = (loops ? sum : tile[t]) + carry - (v == EXCLUSIVE ? own : 0);
        bool stores = v == TAIL_LOST ? first + TILE <= n : j < n;
        if ((stores && !(v == LAST_ROW_LOST && row == m - 1)) || v == TAIL_UNMASKED)
            STORE(y, row * n + j, sum);
        if (stores && v == SCANS_INPUT_TOO)
            STORE(x, row * n + j, sum);
        carry = (v == CARRY_OF_ONE_TILE ? 0 : carry) + tile[TILE - 1 - (v == CARRY_LACKS_LAST)];
        carry = v == CARRY_LOST ? 0 : v == CARRY_IN_F16 ? round_to(carry, 10) : carry;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
