#include "search/process.h"

#include <math.h>

/* Candidates are worked on so many at a time: one row fits the registers, and all the cache. */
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

struct Process {
    const Likeness *likeness;
    GPtrArray *tiles;
    const Code *candidates;
    int count, updates, last_choice;
    double best, amplitude;
    float weights[MOST_ROWS];          /* the whitened scores */
    float lower[MOST_ROWS][MOST_ROWS]; /* the factor's, as floats */
    Factor factor;
};

Process *process_new(const Likeness *likeness)
{
    Process *process = g_new0(Process, 1);
    process->likeness = likeness;
    process->tiles = g_ptr_array_new_with_free_func(g_free);
    return process;
}

void process_free(Process *process)
{
    g_ptr_array_unref(process->tiles);
    g_free(process);
}

double process_prior(const Process *process, const Code *code)
{
    return handicap * coding_count_awkward(process->likeness->coding, code);
}

void process_forget_candidates(Process *process)
{
    for (guint i = 0; i < process->tiles->len; i++)
        ((Tile *)process->tiles->pdata[i])->width = 0;
}

void process_clear_rows(Process *process)
{
    process->factor.count = 0;
    process_forget_candidates(process);
}

void process_add_row(Process *process, const Code *code)
{
    int row = process->factor.count;
    factor_append(&process->factor, process->likeness, code);
    for (int i = 0; i <= row; i++)
        process->lower[row][i] = (float)process->factor.lower[row][i];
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

static void catch_up(const Process *process, Tile *tile, const Code *candidates, int width)
{
    if (tile->width != width) {
        tile->width = width;
        tile->rows = tile->rests_until = 0;
        tile->varying = coding_varying(process->likeness->coding, candidates, width);
        for (int i = 0; i < width; i++)
            tile->priors[i] = (float)process_prior(process, &candidates[i]);
        memset(tile->explained, 0, sizeof tile->explained);
    }
    for (; tile->rows < process->factor.count; tile->rows++) {
        int row = tile->rows;
        float alike[TILE] = {0}, known[TILE], scale = 1 / process->lower[row][row];
        likeness_row(process->likeness, &process->factor.codes[row], candidates, width,
                     tile->varying, alike);
        combine(tile, process->lower[row], row, known);
        for (int i = 0; i < TILE; i++) {
            float news = (alike[i] - known[i]) * scale;
            tile->whitened[row][i] = news;
            tile->explained[i] += news * news;
        }
    }
}

static void whiten_scores(Process *process, const double *scores)
{
    double whitened[MOST_ROWS] = {0}, squares = 0;
    int known = 0;
    process->best = INFINITY;
    for (int i = 0; i < process->factor.count; i++) {
        double expected = process_prior(process, &process->factor.codes[i]) +
                          factor_expect(&process->factor, i, whitened);
        double score = isnan(scores[i]) ? expected : scores[i];
        whitened[i] = (score - expected) / process->factor.lower[i][i];
        process->weights[i] = (float)whitened[i];
        squares += whitened[i] * whitened[i];
        known += !isnan(scores[i]);
        process->best = fmin(process->best, score);
    }
    process->amplitude = squares > 1e-9 ? doubt * doubt * squares / known : 1;
}

void process_update(Process *process, const double *scores, const Code *candidates, int count)
{
    whiten_scores(process, scores);
    process->candidates = candidates;
    process->count = count;
    process->updates++;
    while ((int)process->tiles->len * TILE < count)
        g_ptr_array_add(process->tiles, g_new0(Tile, 1));
}

/* A tile is brought up to date only when asked about, and most steps ask about few. */
static void refresh(const Process *process, Tile *tile, int first)
{
    if (tile->update == process->updates)
        return;
    catch_up(process, tile, process->candidates + first, MIN(TILE, process->count - first));
    combine(tile, process->weights, tile->rows, tile->means);
    for (int i = 0; i < TILE; i++)
        tile->means[i] += tile->priors[i];
    tile->update = process->updates;
}

/* The expected improvement on the best row, or 0 if it is clearly under `least`. */
static double promise_of(const Process *process, const Tile *tile, int index, double least)
{
    static const double peak = 0.3989422804014327; /* of the normal density */
    double spread = sqrt(process->amplitude * MAX(1 - tile->explained[index], 1e-6));
    double lead = (process->best - tile->means[index]) / spread, half = lead * lead / 2;
    /* Mills' bound, with the start of exp's series, spares most candidates the slow functions. */
    if (lead < 0 &&
        spread * peak < least * (1 + 2 * half) * (1 + half * (1 + half * (0.5 + half * 0.16))))
        return 0;
    return spread * (lead * erfc(-lead / G_SQRT2) / 2 + peak * exp(-half));
}

/* A tile with nothing near the best so far is left alone for a few steps: the more of them, the
 * more work a step is. The start is the last step's tile, so that the best is high from the first.
 */
int process_choose(Process *process, const bool *eligible, bool may_skip)
{
    int best = -1, tiles = (process->count + TILE - 1) / TILE, start = process->last_choice / TILE;
    int rest = process->factor.count * process->count / WORK_A_REST;
    double most = 0;
    for (int turn = 0; turn < tiles; turn++) {
        int first = (start + turn) % tiles * TILE;
        Tile *tile = process->tiles->pdata[first / TILE];
        if (may_skip && best >= 0 && tile->width && process->updates < tile->rests_until)
            continue;
        bool hopeful = false;
        for (int i = first; i < MIN(first + TILE, process->count); i++) {
            if (!eligible[i])
                continue;
            refresh(process, tile, first);
            double promise = promise_of(process, tile, i - first, hopeful ? most : most * hope);
            hopeful |= promise >= most * hope;
            if (best < 0 || promise > most) {
                best = i;
                most = promise;
            }
        }
        if (may_skip && !hopeful)
            tile->rests_until = process->updates + rest;
    }
    process->last_choice = may_skip ? MAX(best, 0) : process->last_choice;
    return best;
}
