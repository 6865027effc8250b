/* This is the k-median problem. A greedy choice is improved by swapping single configs, and branch
 * and bound then proves it or betters it. A config gains less the more others are chosen, so the
 * sum of the largest single gains bounds what the remaining choices can gain together. */
#include "analysis/weighted_cover.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/cancel.h"

enum { EFFORT = 100000000 }; /* in cells of the matrix that are read */

typedef struct {
    size_t problems, configs, most;
    double *losses;  /* the matrix, with each cell times its problem's share */
    double unserved; /* the loss of a problem with no config, which is more than any total */
    GArray *path, *chosen;
    double total; /* of `chosen` */
    int64_t spent;
} Solver;

typedef struct {
    guint32 config;
    double gain;
} Candidate;

static double gain_of(Solver *solver, size_t config, const double *least)
{
    const double *losses = solver->losses + config * solver->problems;
    double gain = 0;
    for (size_t i = 0; i < solver->problems; i++)
        gain += MAX(least[i] - losses[i], 0);
    solver->spent += (int64_t)solver->problems;
    return gain;
}

/* Sets each problem's least loss among `configs` without the one at `skip`, and returns the sum. */
static double find_least(const Solver *solver, const GArray *configs, size_t skip, double *least)
{
    double total = 0;
    for (size_t problem = 0; problem < solver->problems; problem++) {
        least[problem] = solver->unserved;
        for (size_t i = 0; i < configs->len; i++) {
            size_t cell = g_array_index(configs, guint32, i) * solver->problems + problem;
            if (i != skip)
                least[problem] = MIN(least[problem], solver->losses[cell]);
        }
        total += least[problem];
    }
    return total;
}

/* Puts the best config in `slot`, which may be one past the last. Returns whether that helped. */
static bool improve_slot(Solver *solver, size_t slot)
{
    GArray *chosen = solver->chosen;
    g_autofree double *least = g_new(double, solver->problems);
    find_least(solver, chosen, slot, least);
    double now =
        slot < chosen->len ? gain_of(solver, g_array_index(chosen, guint32, slot), least) : 0;
    Candidate best = {0, now};
    for (guint32 config = 0; config < solver->configs; config++) {
        double gain = gain_of(solver, config, least);
        if (gain > best.gain)
            best = (Candidate){config, gain};
    }
    if (best.gain == now)
        return false;
    g_array_set_size(chosen, MAX(chosen->len, slot + 1));
    g_array_index(chosen, guint32, slot) = best.config;
    solver->total = find_least(solver, chosen, SIZE_MAX, least);
    return true;
}

static int by_gain(const void *a, const void *b)
{
    const Candidate *x = a, *y = b;
    return x->gain != y->gain ? (x->gain < y->gain) - (x->gain > y->gain)
                              : (int)x->config - (int)y->config;
}

static void branch(Solver *solver, const Candidate *from, size_t count)
{
    GArray *path = solver->path;
    g_autofree double *least = g_new(double, solver->problems);
    double total = find_least(solver, path, SIZE_MAX, least);
    solver->spent += (int64_t)(solver->problems * path->len);
    if (total < solver->total) {
        solver->total = total;
        g_array_append_vals(g_array_set_size(solver->chosen, 0), path->data, path->len);
    }
    size_t left = solver->most - path->len;
    if (!left || !count)
        return;
    g_autofree Candidate *candidates = g_new(Candidate, count);
    for (size_t i = 0; i < count; i++)
        candidates[i] = (Candidate){from[i].config, gain_of(solver, from[i].config, least)};
    qsort(candidates, count, sizeof *candidates, by_gain);
    for (size_t i = 0; i < count && solver->spent < EFFORT && !cancel_asked(); i++) {
        double bound = total;
        for (size_t j = i; j < MIN(i + left, count); j++)
            bound -= candidates[j].gain;
        if (bound >= solver->total || candidates[i].gain == 0)
            return;
        g_array_append_val(path, candidates[i].config);
        branch(solver, candidates + i + 1, count - i - 1);
        g_array_set_size(path, path->len - 1);
    }
}

static void weigh(Solver *solver, const CostMatrix *costs, const double *shares)
{
    size_t size = costs->problems * costs->configs;
    double most = 0;
    for (size_t i = 0; i < size; i++) {
        double cost = costs->costs[i];
        solver->losses[i] = isinf(cost) ? cost : (cost - 1) * shares[i % costs->problems];
        most = isinf(cost) ? most : MAX(most, solver->losses[i]);
    }
    solver->unserved = most > 0 ? most * (double)(costs->problems + 1) : 1;
}

GArray *weighted_cover_choose(const CostMatrix *costs, const double *shares, size_t most,
                              bool *exact)
{
    GArray *chosen = g_array_new(false, false, sizeof(guint32));
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint32));
    g_autofree double *losses = g_new(double, costs->problems * costs->configs);
    Solver solver = {costs->problems, costs->configs,   MIN(most, costs->problems), losses,
                     .path = path,    .chosen = chosen, .total = INFINITY};
    weigh(&solver, costs, shares);
    bool moved = true;
    for (int round = 0; moved && round < 8; round++) {
        moved = false;
        for (size_t slot = 0; slot < solver.most && slot <= chosen->len && !cancel_asked(); slot++)
            moved |= improve_slot(&solver, slot);
    }
    g_autofree Candidate *all = g_new(Candidate, costs->configs);
    for (guint32 config = 0; config < costs->configs; config++)
        all[config] = (Candidate){config, 0};
    solver.spent = 0;
    /* With room to spare, no config would gain anything. */
    if (chosen->len == solver.most)
        branch(&solver, all, costs->configs);
    *exact = solver.spent < EFFORT;
    return chosen;
}
