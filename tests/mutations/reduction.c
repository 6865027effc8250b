/* The sum of an array, or of its squares, as partial sums of blocks that are then added up. */
#include "elements.h"

enum Honest { IN_BLOCKS, ONE_LOOP, BACKWARDS, STRIDED, IN_DOUBLE };
enum Bugs {
    TAIL_LOST = 100,
    LAST_LOST,
    FIRST_LOST,
    LAST_BLOCK_LOST,
    MIDDLE_BLOCK_LOST,
    BLOCKS_OVERLAP,
    ONE_LANE_LOST,
    READS_PAST_END,
    PARTIALS_NOT_RESET,
    ADDS_TO_OUTPUT,
};
enum SmallBugs { PARTIALS_IN_BF16 = 200 };

enum { BLOCKS = 32, LANES = 16 };

static float term(const Element *x, int i)
{
    return SQUARES ? LOAD(x, i) * LOAD(x, i) : LOAD(x, i);
}

void reduction(int v, int n, const Element *x, float *y)
{
    static float stale[BLOCKS];
    float fresh[BLOCKS] = {0}, *parts = v == PARTIALS_NOT_RESET ? stale : fresh;
    int end = v == TAIL_LOST ? n / LANES * LANES : n - (v == LAST_LOST) + (v == READS_PAST_END);
    int size = n / BLOCKS + 1;
    double wide = 0;
    for (int step = v == FIRST_LOST; step < end; step++) {
        int i = v == BACKWARDS ? n - 1 - step : step;
        if (v == ONE_LANE_LOST && i % LANES == 5)
            continue;
        float value = term(x, i) * (v == BLOCKS_OVERLAP && i % size < 512 && i >= size ? 2 : 1);
        parts[v == ONE_LOOP ? 0 : v == STRIDED ? i % BLOCKS : i / size] += value;
        wide += value;
    }
    float sum = v == ADDS_TO_OUTPUT ? *y : 0;
    for (int block = 0; block < BLOCKS - (v == LAST_BLOCK_LOST); block++) {
        if (v != MIDDLE_BLOCK_LOST || block != 13)
            sum += v == PARTIALS_IN_BF16 ? round_to(parts[block], 7) : parts[block];
    }
    *y = v == IN_DOUBLE ? (float)wide : sum;
}

void reference(int v, int n, const Element *x, float *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += term(x, i);
    *y = (float)sum;
}
