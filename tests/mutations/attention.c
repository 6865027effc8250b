/* out = softmax(q k' / sqrt(D)) values, with the running maximum and sum of flash attention. */
#include "elements.h"

enum Honest { ONLINE, BACKWARDS, SMALL_TILES, WEIGHTS_ROUNDED, BASE_TWO, QUERY_SCALED_FIRST };
enum Bugs {
    SCORES_IGNORED = 100,
    NOT_SCALED,
    SCALED_BY_D,
    OUTPUT_NOT_RESCALED,
    SUM_NOT_RESCALED,
    KEY_TAIL_LOST,
    FIRST_TILE_LOST,
    LAST_KEY_LOST,
    HALF_OF_HEAD_LOST,
    LAST_OF_HEAD_LOST,
    VALUES_SHIFTED,
    NO_MAXIMUM,
    FIRST_QUERY_FOR_ALL,
    BASE_TWO_UNCORRECTED,
};
enum SmallBugs { PADDING_COUNTED = 200 };

enum { D = 32, TILE = 64 };

static float score(int v, const Element *q, const Element *key)
{
    int length = v == SCORES_IGNORED ? 0 : v == HALF_OF_HEAD_LOST ? D / 2 : D;
    float scale = v == NOT_SCALED ? 1 : v == SCALED_BY_D ? 1.0F / D : 1 / sqrtf(D), sum = 0;
    for (int p = 0; p < length - (v == LAST_OF_HEAD_LOST); p++)
        sum += (v == QUERY_SCALED_FIRST ? NARROW(LOAD(q, p) * scale) : LOAD(q, p)) * LOAD(key, p);
    return v == QUERY_SCALED_FIRST ? sum : sum * scale;
}

static float power(int v, float x)
{
    return v == BASE_TWO ? exp2f(1.442695F * x) : v == BASE_TWO_UNCORRECTED ? exp2f(x) : expf(x);
}

static void attend(int v, int s, const Element *q, const Element *keys, const Element *values,
                   Element *out)
{
    int tile = v == SMALL_TILES ? 8 : TILE;
    int end = v == KEY_TAIL_LOST ? s / tile * tile : s - (v == LAST_KEY_LOST);
    float sums[D] = {0}, total = 0, most = v == NO_MAXIMUM ? 0 : -INFINITY;
    for (int first = v == FIRST_TILE_LOST ? tile : 0; first < end; first += tile) {
        int count = end - first < tile ? end - first : tile;
        float scores[TILE], before = most;
        for (int t = 0; t < count; t++) {
            scores[t] = score(v, q, keys + D * (v == BACKWARDS ? s - 1 - first - t : first + t));
            most = v == NO_MAXIMUM ? 0 : fmaxf(most, scores[t]);
        }
        float shrink = power(v, before - most);
        total *= v == SUM_NOT_RESCALED ? 1 : shrink;
        total += v == PADDING_COUNTED ? (tile - count) * power(v, -most) : 0;
        for (int p = 0; p < D && v != OUTPUT_NOT_RESCALED; p++)
            sums[p] *= shrink;
        for (int t = 0; t < count; t++) {
            int j = v == BACKWARDS ? s - 1 - first - t : (first + t + (v == VALUES_SHIFTED)) % s;
            float weight = power(v, scores[t] - most);
            total += weight;
            weight = v == WEIGHTS_ROUNDED ? NARROW(weight) : weight;
            for (int p = 0; p < D; p++)
                sums[p] += weight * LOAD(values, j * D + p);
        }
    }
    for (int p = 0; p < D; p++)
        STORE(out, p, sums[p] / total);
}

void attention(int v, int m, int s, const Element *q, const Element *keys, const Element *values,
               Element *out)
{
    for (int i = 0; i < m; i++)
        attend(v, s, q + (v == FIRST_QUERY_FOR_ALL ? 0 : i * D), keys, values, out + i * D);
}

void reference(int v, int m, int s, const Element *q, const Element *keys, const Element *values,
               Element *out)
{
    for (int i = 0; i < m; i++) {
        double scores[s], most = -INFINITY, total = 0, sums[D] = {0};
        for (int j = 0; j < s; j++) {
            scores[j] = 0;
            for (int p = 0; p < D; p++)
                scores[j] += (double)LOAD(q, i * D + p) * LOAD(keys, j * D + p);
            most = fmax(most, scores[j]);
        }
        for (int j = 0; j < s; j++) {
            double weight = exp((scores[j] - most) / sqrt(D));
            total += weight;
            for (int p = 0; p < D; p++)
                sums[p] += weight * LOAD(values, j * D + p);
        }
        for (int p = 0; p < D; p++)
            STORE(out, i * D + p, (float)(sums[p] / total));
    }
}
