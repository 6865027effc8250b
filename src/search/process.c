#include "search/process.h"

#include <math.h>

/* Candidates are worked on so many at a time: one row fits the registers, and all the cache. */
enum { TILE = 32 };

typedef struct {
    int rows, width; /* how much is up to date */
    float means[TILE], explained[TILE];
    float whitened[MOST_ROWS][TILE]; /* the inverse factor times the likeness to the rows */
} Tile;

struct Process {
    const Likeness *likeness;
    GPtrArray *tiles;
    double best, amplitude;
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
        tile->rows = 0;
        memset(tile->explained, 0, sizeof tile->explained);
    }
    for (; tile->rows < process->factor.count; tile->rows++) {
        int row = tile->rows;
        float alike[TILE] = {0}, known[TILE], scale = 1 / process->lower[row][row];
        likeness_row(process->likeness, &process->factor.codes[row], candidates, width, alike);
        combine(tile, process->lower[row], row, known);
        for (int i = 0; i < TILE; i++) {
            float news = (alike[i] - known[i]) * scale;
            tile->whitened[row][i] = news;
            tile->explained[i] += news * news;
        }
    }
}

static void whiten_scores(Process *process, const double *scores, float *weights)
{
    double whitened[MOST_ROWS] = {0}, squares = 0;
    int known = 0;
    process->best = INFINITY;
    for (int i = 0; i < process->factor.count; i++) {
        double expected = factor_expect(&process->factor, i, whitened);
        double score = isnan(scores[i]) ? expected : scores[i];
        whitened[i] = (score - expected) / process->factor.lower[i][i];
        weights[i] = (float)whitened[i];
        squares += whitened[i] * whitened[i];
        known += !isnan(scores[i]);
        process->best = fmin(process->best, score);
    }
    process->amplitude = squares > 1e-9 ? squares / known : 1;
}

void process_update(Process *process, const double *scores, const Code *candidates, int count)
{
    float weights[MOST_ROWS] = {0};
    whiten_scores(process, scores, weights);
    for (int first = 0; first < count; first += TILE) {
        if (first / TILE == (int)process->tiles->len)
            g_ptr_array_add(process->tiles, g_new0(Tile, 1));
        Tile *tile = process->tiles->pdata[first / TILE];
        catch_up(process, tile, candidates + first, MIN(TILE, count - first));
        combine(tile, weights, tile->rows, tile->means);
    }
}

double process_promise(const Process *process, int candidate, double least)
{
    static const double peak = 0.3989422804014327; /* of the normal density */
    const Tile *tile = process->tiles->pdata[candidate / TILE];
    double unexplained = 1 - tile->explained[candidate % TILE];
    double spread = sqrt(process->amplitude * MAX(unexplained, 1e-6));
    double lead = (process->best - tile->means[candidate % TILE]) / spread, half = lead * lead / 2;
    /* Mills' bound, with the start of exp's series, spares most candidates the slow functions. */
    if (lead < 0 &&
        spread * peak < least * (1 + 2 * half) * (1 + half * (1 + half * (0.5 + half * 0.16))))
        return 0;
    return spread * (lead * erfc(-lead / G_SQRT2) / 2 + peak * exp(-half));
}
