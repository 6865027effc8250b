/* The layer norm of each row, with a gain and a bias. */
#include "elements.h"

enum Honest { TWO_PASSES, ONE_PASS, WELFORD, BACKWARDS, ROUNDED_BEFORE_GAIN };
enum Bugs {
    MEAN_LEFT_IN = 100,
    MEAN_TAIL_LOST,
    VARIANCE_TAIL_LOST,
    VARIANCE_LAST_LOST,
    NO_EPSILON,
    NO_ROOT,
    BIAS_LOST,
    GAIN_OF_FIRST_TILE,
    FIRST_ROW_FOR_ALL,
    WRITES_BEFORE_START,
};
enum SmallBugs { DIVIDED_BY_N_MINUS_1 = 200, DIVIDED_BY_PADDED_N, LARGER_EPSILON };

enum { TILE = 64 };

static void measure(int v, int n, const Element *x, float *mean, float *variance)
{
    int whole = n / TILE * TILE;
    float sum = 0, squares = 0, running = 0;
    for (int j = 0; j < (v == MEAN_TAIL_LOST ? whole : n); j++)
        sum += LOAD(x, v == BACKWARDS ? n - 1 - j : j);
    *mean = v == MEAN_LEFT_IN ? 0 : sum / n;
    for (int j = 0; j < (v == VARIANCE_TAIL_LOST ? whole : n - (v == VARIANCE_LAST_LOST)); j++) {
        float value = LOAD(x, j), step = value - running;
        running += step / (j + 1);
        squares += v == ONE_PASS  ? value * value
                   : v == WELFORD ? step * (value - running)
                                  : (value - *mean) * (value - *mean);
    }
    *variance =
        squares / (v == DIVIDED_BY_PADDED_N ? whole + TILE : n - (v == DIVIDED_BY_N_MINUS_1));
    *variance -= v == ONE_PASS ? *mean * *mean : 0;
}

void norm(int v, int m, int n, const Element *x, const Element *gain, const Element *bias,
          Element *y)
{
    for (int i = 0; i < m * n; i += n) {
        float mean, variance;
        measure(v, n, v == FIRST_ROW_FOR_ALL ? x : x + i, &mean, &variance);
        variance += v == NO_EPSILON ? 0 : v == LARGER_EPSILON ? 1e-3F : 1e-5F;
        float scale = 1 / (v == NO_ROOT ? variance : sqrtf(variance));
        for (int j = 0; j < n; j++) {
            float unit = (LOAD(x, i + j) - mean) * scale;
            unit = v == ROUNDED_BEFORE_GAIN ? NARROW(unit) : unit;
            unit *= LOAD(gain, v == GAIN_OF_FIRST_TILE ? j % TILE : j);
            STORE(y, i + j, unit + (v == BIAS_LOST ? 0 : LOAD(bias, j)));
        }
    }
    if (v == WRITES_BEFORE_START)
        y[-1] = 0;
}

void reference(int v, int m, int n, const Element *x, const Element *gain, const Element *bias,
               Element *y)
{
    for (int i = 0; i < m * n; i += n) {
        double mean = 0, variance = 0;
        for (int j = 0; j < n; j++)
            mean += (double)LOAD(x, i + j) / n;
        for (int j = 0; j < n; j++)
            variance += (LOAD(x, i + j) - mean) * (LOAD(x, i + j) - mean) / n;
        for (int j = 0; j < n; j++)
            STORE(y, i + j,
                  (float)((LOAD(x, i + j) - mean) / sqrt(variance + 1e-5) * LOAD(gain, j) +
                          LOAD(bias, j)));
    }
}
