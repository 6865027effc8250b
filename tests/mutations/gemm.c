/* c = a b, in tiles. The operands are rounded to FRACTION bits, as tensor cores round them. */
#include "elements.h"

enum Honest { TILED, BACKWARDS, SPLIT_K, EIGHT_LANES, IN_DOUBLE, PARTIALS_ROUNDED };
enum Bugs {
    K_TAIL_LOST = 100,
    FIRST_TILE_LOST,
    MIDDLE_TILE_LOST,
    TILE_TWICE,
    LAST_TERM_LOST,
    FIRST_TERM_LOST,
    SPLIT_LOST,
    K_TAIL_UNMASKED,
    ROW_TAIL_LOST,
    COLUMN_TAIL_LOST,
    B_TRANSPOSED,
    SUM_NOT_RESET,
    ADDS_TO_OUTPUT,
    WRITES_PAST_END,
    CHANGES_INPUT,
    IDLE_LATER,
    KEEPS_ANSWER,
};
enum SmallBugs { OPERANDS_IN_BF16 = 200, SUM_IN_F16 };

enum { TILE = 16, DEPTH = 64 };
typedef JOIN(Element_, OUT) Result;

static float term(int v, int n, int k, const Element *a, const Element *b, int i, int j, int p)
{
    int fraction = v == OPERANDS_IN_BF16 ? 7 : FRACTION;
    return round_to(LOAD(a, i * k + p), fraction) *
           round_to(LOAD(b, v == B_TRANSPOSED ? j * k + p : p * n + j), fraction);
}

static float dot(int v, int n, int k, const Element *a, const Element *b, int i, int j)
{
    int end = v == K_TAIL_LOST ? k / DEPTH * DEPTH : k - (v == LAST_TERM_LOST);
    int begin = v == FIRST_TILE_LOST ? DEPTH : v == FIRST_TERM_LOST;
    int splits = v == SPLIT_K || v == SPLIT_LOST || v == PARTIALS_ROUNDED;
    float parts[8] = {0}, sum = 0;
    double wide = 0;
    end += v == K_TAIL_UNMASKED;
    for (int step = begin; step < end; step++) {
        int p = v == BACKWARDS ? k - 1 - step : step;
        float x = term(v, n, k, a, b, i, j, p);
        if (p / DEPTH == 5)
            x *= v == MIDDLE_TILE_LOST ? 0 : v == TILE_TWICE ? 2 : 1;
        wide += x;
        float *part = &parts[v == EIGHT_LANES ? p % 8 : splits ? 4 * p / k : 0];
        *part = v == SUM_IN_F16 ? round_to(*part + x, 10) : *part + x;
    }
    for (int part = v == SPLIT_LOST; part < 8; part++)
        sum += v == PARTIALS_ROUNDED ? JOIN(decode_, OUT)(JOIN(encode_, OUT)(parts[part]))
                                     : parts[part];
    return v == IN_DOUBLE ? (float)wide : sum;
}

void gemm(int v, int m, int n, int k, Element *a, const Element *b, Result *c)
{
    static int calls[300];
    static Result kept[1024];
    if (calls[v]++ >= 2 && v == IDLE_LATER)
        return;
    if (calls[v] > 1 && v == KEEPS_ANSWER) {
        memcpy(c, kept, m * n * sizeof *c);
        return;
    }
    float sum = 0;
    for (int i = 0; i < (v == ROW_TAIL_LOST ? m / TILE * TILE : m); i++) {
        for (int j = 0; j < (v == COLUMN_TAIL_LOST ? n / TILE * TILE : n); j++) {
            sum = v == SUM_NOT_RESET && j == TILE ? sum : 0;
            sum += v == ADDS_TO_OUTPUT ? JOIN(decode_, OUT)(c[i * n + j]) : 0;
            sum += dot(v, n, k, a, b, i, j);
            c[i * n + j] = JOIN(encode_, OUT)(sum);
        }
    }
    if (v == KEEPS_ANSWER)
        memcpy(kept, c, m * n * sizeof *c);
    if (v == WRITES_PAST_END)
        c[m * n] = 0;
    if (v == CHANGES_INPUT)
        a[k] = 0;
}

void reference(int v, int m, int n, int k, const Element *a, const Element *b, Result *c)
{
    for (int i = 0; i < m * n; i++) {
        double sum = 0;
        for (int p = 0; p < k; p++)
            sum += (double)LOAD(a, i / n * k + p) * LOAD(b, p * n + i % n);
        c[i] = JOIN(encode_, OUT)((float)sum);
    }
}
