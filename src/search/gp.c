#include "search/gp.h"

#include <math.h>

/* CandidatePool are worked on so many at a time: one row fits the registers, and all the cache. */
enum { TILE = 32 };
/* Rows times candidates, for each step that a tile may rest. */
enum { WORK_A_REST = 200000 };
/* A tile rests if it promises less than this share of the best. */
static const double hope = 0.25;
/* Hardware tends to suit powers of two, so any other size starts with a score this much worse. */
static const double handicap = 0.6;
/* A fitted model is surer than it should be, so its deviations are widened by this factor. */
static const double doubt = 1.2;

typedef struct {
    int rows, width; /* how much is up to date */
    uint64_t varying;
    int update; /* the one that `means` are of */
    int rests_until;
    float priors[TILE], means[TILE], explained[TILE];
    float whitened[MOST_ROWS][TILE]; /* the inverse factor times the likeness to the rows */
} Tile;

struct Gp {
    const GpKernel *kernel;
    GPtrArray *tiles;
    const Encoding *candidates;
    int count, updates, last_choice;
    double best, amplitude;
    float weights[MOST_ROWS];          /* the whitened scores */
    float lower[MOST_ROWS][MOST_ROWS]; /* the factor's, as floats */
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

double gp_prior(const Gp *gp, const Encoding *code)
{
    return handicap * features_count_awkward(gp->kernel->features, code);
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

void gp_add_row(Gp *gp, const Encoding *code)
{
    int row = gp->factor.count;
    cholesky_append(&gp->factor, gp->kernel, code);
    for (int i = 0; i <= row; i++)
        gp->lower[row][i] = (float)gp->factor.lower[row][i];
}

typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));

/* The weighted sum of the tile's first rows. Nearly all the time goes here. */
static void combine(const Tile *tile, const float *weights, int rows, float *out)
{
    Four sums[TILE / 4] = {0};
    for (int row = 0; row < rows; row++) {
        const Four *parts = (const Four *)tile->whitened[row];
#pragma GCC unroll 8
        for (int i = 0; i < TILE / 4; i++)
            sums[i] += weights[row] * parts[i];
    }
    memcpy(out, sums, sizeof sums);
}

static void catch_up(const Gp *gp, Tile *tile, const Encoding *candidates, int width)
{
    if (tile->width != width) {
        tile->width = width;
        tile->rows = tile->rests_until = 0;
        tile->varying = features_varying(gp->kernel->features, candidates, width);
        for (int i = 0; i < width; i++)
            tile->priors[i] = (float)gp_prior(gp, &candidates[i]);
        memset(tile->explained, 0, sizeof tile->explained);
    }
    for (; tile->rows < gp->factor.count; tile->rows++) {
        int row = tile->rows;
        float alike[TILE] = {0}, known[TILE], scale = 1 / gp->lower[row][row];
        gp_kernel_row(gp->kernel, &gp->factor.codes[row], candidates, width, tile->varying, alike);
        combine(tile, gp->lower[row], row, known);
        for (int i = 0; i < TILE; i++) {
            float news = (alike[i] - known[i]) * scale;
            tile->whitened[row][i] = news;
            tile->explained[i] += news * news;
        }
    }
}

static void whiten_scores(Gp *gp, const double *scores)
{
    double whitened[MOST_ROWS] = {0}, squares = 0;
    int known = 0;
    gp->best = INFINITY;
    for (int i = 0; i < gp->factor.count; i++) {
        double expected =
            gp_prior(gp, &gp->factor.codes[i]) + cholesky_expect(&gp->factor, i, whitened);
        double score = isnan(scores[i]) ? expected : scores[i];
        whitened[i] = (score - expected) / gp->factor.lower[i][i];
        gp->weights[i] = (float)whitened[i];
        squares += whitened[i] * whitened[i];
        known += !isnan(scores[i]);
        gp->best = fmin(gp->best, score);
    }
    gp->amplitude = squares > 1e-9 ? doubt * doubt * squares / known : 1;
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
    catch_up(gp, tile, gp->candidates + first, MIN(TILE, gp->count - first));
    combine(tile, gp->weights, tile->rows, tile->means);
    for (int i = 0; i < TILE; i++)
        tile->means[i] += tile->priors[i];
    tile->update = gp->updates;
}

/* The expected improvement on the best row, or 0 if it is clearly under `least`. */
static double promise_of(const Gp *gp, const Tile *tile, int index, double least)
{
    static const double peak = 0.3989422804014327; /* of the normal density */
    double spread = sqrt(gp->amplitude * MAX(1 - tile->explained[index], 1e-6));
    double lead = (gp->best - tile->means[index]) / spread, half = lead * lead / 2;
    /* Mills' bound, with the start of exp's series, spares most candidates the slow functions. */
    if (lead < 0 &&
        spread * peak < least * (1 + 2 * half) * (1 + half * (1 + half * (0.5 + half * 0.16))))
        return 0;
    return spread * (lead * erfc(-lead / G_SQRT2) / 2 + peak * exp(-half));
}

/* A tile with nothing near the best so far is left alone for a few steps: the more of them, the
 * more work a step is. The start is the last step's tile, so that the best is high from the first.
 */
int gp_choose(Gp *gp, const bool *eligible, bool may_skip)
{
    int best = -1, tiles = (gp->count + TILE - 1) / TILE, start = gp->last_choice / TILE;
    int rest = gp->factor.count * gp->count / WORK_A_REST;
    double most = 0;
    for (int turn = 0; turn < tiles; turn++) {
        int first = (start + turn) % tiles * TILE;
        Tile *tile = gp->tiles->pdata[first / TILE];
        if (may_skip && best >= 0 && tile->width && gp->updates < tile->rests_until)
            continue;
        bool hopeful = false;
        for (int i = first; i < MIN(first + TILE, gp->count); i++) {
            if (!eligible[i])
                continue;
            refresh(gp, tile, first);
            double promise = promise_of(gp, tile, i - first, hopeful ? most : most * hope);
            hopeful |= promise >= most * hope;
            if (best < 0 || promise > most) {
                best = i;
                most = promise;
            }
        }
        if (may_skip && !hopeful)
            tile->rests_until = gp->updates + rest;
    }
    gp->last_choice = may_skip ? MAX(best, 0) : gp->last_choice;
    return best;
}
