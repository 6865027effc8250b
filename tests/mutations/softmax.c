/* The softmax of each row. */
#include "elements.h"

enum Honest { THREE_PASSES, BACKWARDS, BY_RECIPROCAL, POWERS_ROUNDED, THROUGH_LOGARITHM };
enum Bugs {
    NO_MAXIMUM = 100,
    FIRST_TAKEN_AS_MAXIMUM,
    SUM_TAIL_LOST,
    SUM_LAST_LOST,
    SUM_NOT_RESET,
    PADDING_COUNTED,
    OUTPUT_TAIL_LOST,
    LAST_ROW_LOST,
    ROW_STRIDE_ROUNDED,
    POWERS_KEPT_IN_INPUT,
};
enum SmallBugs { ROUGH_POWER = 200, SUM_IN_F16 };

enum { TILE = 64 };

static float power(int v, float x)
{
    return v == ROUGH_POWER      ? round_to(expf(x), 8)
           : v == POWERS_ROUNDED ? NARROW(expf(x))
                                 : expf(x);
}

void softmax(int v, int m, int n, Element *x, Element *y)
{
    int whole = n / TILE * TILE;
    float sum = 0;
    for (int i = 0; i < m - (v == LAST_ROW_LOST); i++) {
        Element *row = x + i * (v == ROW_STRIDE_ROUNDED ? whole : n);
        float most = v == NO_MAXIMUM ? 0 : -INFINITY;
        for (int j = 0; j < (v == FIRST_TAKEN_AS_MAXIMUM ? 1 : n) && v != NO_MAXIMUM; j++)
            most = fmaxf(most, LOAD(row, j));
        sum = v == SUM_NOT_RESET ? sum : 0;
        for (int j = 0; j < (v == SUM_TAIL_LOST ? whole : n - (v == SUM_LAST_LOST)); j++) {
            sum += power(v, LOAD(row, v == BACKWARDS ? n - 1 - j : j) - most);
            sum = v == SUM_IN_F16 ? round_to(sum, 10) : sum;
        }
        sum += v == PADDING_COUNTED ? (whole + TILE - n) * expf(-most) : 0;
        for (int j = 0; j < (v == OUTPUT_TAIL_LOST ? whole : n); j++) {
            float shifted = LOAD(row, j) - most, above = power(v, shifted);
            STORE(y, i * n + j,
                  v == BY_RECIPROCAL       ? above * (1 / sum)
                  : v == THROUGH_LOGARITHM ? expf(shifted - logf(sum))
                                           : above / sum);
            if (v == POWERS_KEPT_IN_INPUT)
                STORE(row, j, above);
        }
    }
}

void reference(int v, int m, int n, const Element *x, Element *y)
{
    for (int i = 0; i < m * n; i += n) {
        double most = -INFINITY, sum = 0;
        for (int j = i; j < i + n; j++)
            most = fmax(most, LOAD(x, j));
        for (int j = i; j < i + n; j++)
            sum += exp(LOAD(x, j) - most);
        for (int j = i; j < i + n; j++)
            STORE(y, j, (float)(exp(LOAD(x, j) - most) / sum));
    }
}
