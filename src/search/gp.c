/* Let L be the Cholesky factor of the rows' covariance matrix, y their scores less the prior
 * mean, and k a candidate's covariance with each row. Multiplying by the inverse of L is called
 * whitening. With v the whitened k, and w the whitened y, the candidate's posterior mean is its
 * prior plus v.w, and its variance is the signal variance times its own covariance less v.v.
 *
 * A new row adds one line to L and one element to each v, and changes nothing before them. So
 * every candidate's v is kept and extended, and only w is computed afresh when the scores
 * change. Candidates are held in tiles, which are brought up to date only when they are looked
 * at. A tile whose expected improvement is far below the best is skipped for a few steps.
 * gp_kernel.c has the covariance function. */
#include "search/gp.h"

#include <math.h>

/* A tile has this many candidates, so that one row of it fits in the registers and all of it in
 * the cache. */
enum { TILE = 32 };
/* A tile may be skipped for one step for each WORK_A_SKIP of rows times candidates. */
enum { WORK_A_SKIP = 200000 };
/* A tile is skipped if its expected improvement is under this share of the best. */
static const double contending_share = 0.25;

typedef struct {
    int rows, width; /* how many rows and candidates are up to date */
    uint64_t varying;
    int update; /* the call of gp_update that `means` belong to */
    int skipped_until;
    float priors[TILE], means[TILE], variances[TILE];
    float whitened[GP_MOST_ROWS][TILE]; /* v, for each candidate */
} Tile;

struct Gp {
    const GpKernel *kernel;
    GPtrArray *tiles;
    const Encoding *candidates;
    int count, updates, last_choice;
    double best, signal_variance;
    float weights[GP_MOST_ROWS];             /* w */
    float lower[GP_MOST_ROWS][GP_MOST_ROWS]; /* L, as floats */
    Cholesky factor;
};

Gp *gp_new(const GpKernel *kernel)
{
    Gp *gp = g_new0(Gp, 1);
    gp->kernel = kernel;
    gp->tiles = g_ptr_array_new_with_free_func(g_free);
    return gp;
}

void gp_free(Gp *gp)
{
    g_ptr_array_unref(gp->tiles);
    g_free(gp);
}

void gp_forget_candidates(Gp *gp)
{
    for (guint i = 0; i < gp->tiles->len; i++)
        ((Tile *)gp->tiles->pdata[i])->width = 0;
}

void gp_clear_rows(Gp *gp)
{
    gp->factor.count = 0;
    gp_forget_candidates(gp);
}

void gp_add_row(Gp *gp, const Encoding *encoding)
{
    int row = gp->factor.count;
    cholesky_append(&gp->factor, gp->kernel, encoding);
    for (int i = 0; i <= row; i++)
        gp->lower[row][i] = (float)gp->factor.lower[row][i];
}

typedef float Float4 __attribute__((vector_size(16), aligned(4), may_alias));

/* Sums the tile's first `rows` rows with these weights. Nearly all of the time is spent here. */
static void weighted_sum(const Tile *tile, const float *weights, int rows, float *out)
{
    Float4 sums[TILE / 4] = {0};
    for (int row = 0; row < rows; row++) {
        const Float4 *parts = (const Float4 *)tile->whitened[row];
#pragma GCC unroll 8
        for (int i = 0; i < TILE / 4; i++)
            sums[i] += weights[row] * parts[i];
    }
    memcpy(out, sums, sizeof sums);
}

static void add_new_rows(const Gp *gp, Tile *tile, const Encoding *candidates, int width)
{
    if (tile->width != width) {
        tile->width = width;
        tile->rows = tile->skipped_until = 0;
        tile->varying = features_varying(gp->kernel->features, candidates, width);
        for (int i = 0; i < width; i++) {
            tile->priors[i] = (float)gp_kernel_mean(gp->kernel, &candidates[i]);
            tile->variances[i] = gp_kernel_variance(gp->kernel, &candidates[i]);
        }
    }
    for (; tile->rows < gp->factor.count; tile->rows++) {
        int row = tile->rows;
        float covariance[TILE] = {0}, known[TILE], scale = 1 / gp->lower[row][row];
        gp_kernel_row(gp->kernel, &gp->factor.encodings[row], candidates, width, tile->varying,
                      covariance);
        weighted_sum(tile, gp->lower[row], row, known);
        for (int i = 0; i < TILE; i++) {
            float whitened = (covariance[i] - known[i]) * scale;
            tile->whitened[row][i] = whitened;
            tile->variances[i] -= whitened * whitened;
        }
    }
}

static void whiten_scores(Gp *gp, const double *scores)
{
    double whitened[GP_MOST_ROWS] = {0}, squares = 0;
    int known = 0;
    gp->best = INFINITY;
    for (int i = 0; i < gp->factor.count; i++) {
        double expected = gp_kernel_mean(gp->kernel, &gp->factor.encodings[i]) +
                          cholesky_predict(&gp->factor, i, whitened);
        double score = isnan(scores[i]) ? expected : scores[i];
        whitened[i] = (score - expected) / gp->factor.lower[i][i];
        gp->weights[i] = (float)whitened[i];
        squares += whitened[i] * whitened[i];
        known += !isnan(scores[i]);
        gp->best = fmin(gp->best, score);
    }
    gp->signal_variance = squares > 1e-9 ? squares / known : 1;
}

void gp_update(Gp *gp, const double *scores, const Encoding *candidates, int count)
{
    whiten_scores(gp, scores);
    gp->candidates = candidates;
    gp->count = count;
    gp->updates++;
    while ((int)gp->tiles->len * TILE < count)
        g_ptr_array_add(gp->tiles, g_new0(Tile, 1));
}

/* A tile is brought up to date only when asked about, and most steps ask about few. */
static void refresh(const Gp *gp, Tile *tile, int first)
{
    if (tile->update == gp->updates)
        return;
    add_new_rows(gp, tile, gp->candidates + first, MIN(TILE, gp->count - first));
    weighted_sum(tile, gp->weights, tile->rows, tile->means);
    for (int i = 0; i < TILE; i++)
        tile->means[i] += tile->priors[i];
    tile->update = gp->updates;
}

static double deviation_of(const Gp *gp, const Tile *tile, int index)
{
    return sqrt(gp->signal_variance * MAX(tile->variances[index], 1e-5));
}

/* Returns the expected improvement on the best row for each unit of expense, or 0 if that is
 * clearly under `least`. */
static double expected_improvement(const Gp *gp, const Tile *tile, int index, double expense_slope,
                                   double least)
{
    static const double peak = 0.3989422804014327; /* of the normal density */
    double deviation = deviation_of(gp, tile, index);
    double z = (gp->best - tile->means[index]) / deviation, half = z * z / 2;
    /* Mills' inequality, with the first terms of the series of exp, rules out most candidates
     * without calling the slow functions. */
    if (z < 0 &&
        deviation * peak < least * (1 + 2 * half) * (1 + half * (1 + half * (0.5 + half * 0.16))))
        return 0;
    double expense = exp(expense_slope * MAX(tile->means[index] - gp->best, 0));
    return deviation * (z * erfc(-z / G_SQRT2) / 2 + peak * exp(-half)) / expense;
}

/* The more work a step is, the more steps a poor tile is skipped for. The scan starts at the
 * tile of the last choice, so that the best value is high from the start. */
int gp_choose(Gp *gp, const bool *eligible, double expense_slope, bool may_skip)
{
    int best = -1, tiles = (gp->count + TILE - 1) / TILE, start = gp->last_choice / TILE;
    int skip = gp->factor.count * gp->count / WORK_A_SKIP;
    double most = 0;
    for (int turn = 0; turn < tiles; turn++) {
        int first = (start + turn) % tiles * TILE;
        Tile *tile = gp->tiles->pdata[first / TILE];
        if (may_skip && best >= 0 && tile->width && gp->updates < tile->skipped_until)
            continue;
        bool contends = false;
        for (int i = first; i < MIN(first + TILE, gp->count); i++) {
            if (!eligible[i])
                continue;
            refresh(gp, tile, first);
            double improvement = expected_improvement(gp, tile, i - first, expense_slope,
                                                      contends ? most : most * contending_share);
            contends |= improvement >= most * contending_share;
            if (best < 0 || improvement > most) {
                best = i;
                most = improvement;
            }
        }
        if (may_skip && !contends)
            tile->skipped_until = gp->updates + skip;
    }
    gp->last_choice = may_skip ? MAX(best, 0) : gp->last_choice;
    return best;
}
