/* Whether k configs can keep every problem within a limit is a set cover problem: a config's set
 * holds the problems that it serves within that limit. try_limit answers it greedily, and if
 * that fails, by branch and bound. It branches on the problem that the fewest configs serve, and
 * prunes configs that are dominated or that cannot cover enough.
 *
 * With a goal of `within`, k is lowered for as long as a cover exists. Then bisection over the
 * costs finds the lowest limit that k configs can keep. Last, single configs are swapped while
 * that helps the other problems. The work is counted and capped, so the result does not depend
 * on the machine's speed. */
#include "analysis/setcover.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/cancel.h"
#include "base/stats.h"

/* These cap the work, in words of bit sets read, for one limit and for all of them. */
enum { LIMIT_EFFORT = 40000000, TOTAL_EFFORT = 200000000 };

typedef struct {
    const CostMatrix *costs;
    size_t words;   /* in a set */
    uint64_t *sets; /* by config */
    GArray *path, *chosen;
    int64_t spent, allowed;
    bool exact;
} Solver;

typedef struct {
    guint32 config, gain;
} Candidate;

static double cost_of(const CostMatrix *costs, size_t config, size_t problem)
{
    return costs->costs[config * costs->problems + problem];
}

static uint64_t *set_of(const Solver *solver, size_t config)
{
    return solver->sets + config * solver->words;
}

static bool has(const uint64_t *set, size_t problem)
{
    return set[problem / 64] >> (problem % 64) & 1;
}

static guint32 count_common(Solver *solver, const uint64_t *a, const uint64_t *b)
{
    guint32 count = 0;
    for (size_t i = 0; i < solver->words; i++)
        count += __builtin_popcountll(a[i] & b[i]);
    solver->spent += (int64_t)solver->words;
    return count;
}

static void take(Solver *solver, guint32 config, const uint64_t *uncovered, uint64_t *rest)
{
    for (size_t i = 0; i < solver->words; i++)
        rest[i] = uncovered[i] & ~set_of(solver, config)[i];
    g_array_append_val(solver->path, config);
}

static int by_gain(const void *a, const void *b)
{
    const Candidate *x = a, *y = b;
    return x->gain != y->gain ? (int)y->gain - (int)x->gain : (int)x->config - (int)y->config;
}

/* Copies the candidates of `from` that serve an uncovered problem, best first, and returns their
 * count. */
static size_t rank_by_gain(Solver *solver, const Candidate *from, size_t count,
                           const uint64_t *uncovered, Candidate *to)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        guint32 gain =
            from[i].gain ? count_common(solver, set_of(solver, from[i].config), uncovered) : 0;
        if (gain)
            to[kept++] = (Candidate){from[i].config, gain};
    }
    qsort(to, kept, sizeof *to, by_gain);
    solver->spent += (int64_t)(kept * g_bit_storage(kept));
    return kept;
}

/* Drops each candidate whose set is a subset of an earlier one's. */
static size_t drop_dominated(Solver *solver, Candidate *candidates, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *set = set_of(solver, candidates[i].config);
        bool within = false;
        for (size_t j = 0; j < kept && !within && solver->spent < solver->allowed; j++)
            within = count_common(solver, set, set_of(solver, candidates[j].config)) ==
                     candidates[i].gain;
        if (!within)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

/* Drops the candidates that cannot cover `left` problems even together with the best others. */
static size_t drop_weak(const Candidate *candidates, size_t count, size_t most_configs, size_t left)
{
    size_t others = 0;
    for (size_t i = 0; i + 1 < MIN(most_configs, count); i++)
        others += candidates[i].gain;
    while (count && others + candidates[count - 1].gain < left)
        count--;
    return count;
}

/* Returns the uncovered problem that the fewest candidates serve. */
static size_t find_scarcest(Solver *solver, const Candidate *candidates, size_t count,
                            const uint64_t *uncovered)
{
    size_t scarcest = 0, fewest = SIZE_MAX;
    for (size_t problem = 0; problem < solver->costs->problems && fewest; problem++) {
        if (!has(uncovered, problem))
            continue;
        size_t serving = 0, i = 0;
        for (; i < count && serving < fewest; i++)
            serving += has(set_of(solver, candidates[i].config), problem);
        solver->spent += (int64_t)i;
        if (serving < fewest) {
            fewest = serving;
            scarcest = problem;
        }
    }
    return scarcest;
}

static bool branch(Solver *solver, const Candidate *from, size_t count, const uint64_t *uncovered,
                   size_t most_configs)
{
    size_t left = count_common(solver, uncovered, uncovered);
    if (!left || !most_configs || !count)
        return !left;
    g_autofree Candidate *candidates = g_new(Candidate, count);
    g_autofree uint64_t *rest = g_new0(uint64_t, solver->words);
    count = drop_weak(candidates, rank_by_gain(solver, from, count, uncovered, candidates),
                      most_configs, left);
    size_t problem = find_scarcest(solver, candidates, count, uncovered);
    for (size_t i = 0; i < count && solver->spent < solver->allowed; i++) {
        if (!has(set_of(solver, candidates[i].config), problem))
            continue;
        take(solver, candidates[i].config, uncovered, rest);
        candidates[i].gain = 0; /* every choice that holds it is tried now */
        if (branch(solver, candidates, count, rest, most_configs - 1))
            return true;
        g_array_set_size(solver->path, solver->path->len - 1);
    }
    return false;
}

static bool take_greedily(Solver *solver, const Candidate *from, size_t count, const uint64_t *all,
                          size_t most_configs)
{
    g_autofree Candidate *candidates = g_memdup2(from, count * sizeof *from);
    g_autofree uint64_t *uncovered = g_memdup2(all, solver->words * sizeof *all);
    for (; most_configs && count; most_configs--) {
        take(solver, candidates[0].config, uncovered, uncovered);
        count = rank_by_gain(solver, candidates, count, uncovered, candidates);
    }
    return !count_common(solver, uncovered, uncovered);
}

/* Builds each config's set for `limit`, and marks the problems to cover: all that some config
 * serves at any cost. */
static void make_sets(Solver *solver, double limit, uint64_t *uncovered)
{
    const CostMatrix *costs = solver->costs;
    memset(solver->sets, 0, costs->configs * solver->words * sizeof *solver->sets);
    for (size_t config = 0; config < costs->configs; config++) {
        for (size_t problem = 0; problem < costs->problems; problem++) {
            double cost = cost_of(costs, config, problem);
            set_of(solver, config)[problem / 64] |= (uint64_t)(cost <= limit) << (problem % 64);
            uncovered[problem / 64] |= (uint64_t)(cost < INFINITY) << (problem % 64);
        }
    }
}

/* Returns whether `most_configs` configs can keep every problem within `limit`. If so, they
 * become the choice. */
static bool try_limit(Solver *solver, double limit, size_t most_configs)
{
    if (cancel_asked())
        return false;
    size_t count = solver->costs->configs;
    g_autofree uint64_t *uncovered = g_new0(uint64_t, solver->words);
    g_autofree Candidate *candidates = g_new(Candidate, count);
    make_sets(solver, limit, uncovered);
    for (size_t i = 0; i < count; i++)
        candidates[i] = (Candidate){i, 1};
    count = rank_by_gain(solver, candidates, count, uncovered, candidates);
    solver->allowed = MIN(solver->spent + LIMIT_EFFORT, TOTAL_EFFORT);
    g_array_set_size(solver->path, 0);
    bool found = take_greedily(solver, candidates, count, uncovered, most_configs);
    if (!found) {
        g_array_set_size(solver->path, 0);
        found = branch(solver, candidates, drop_dominated(solver, candidates, count), uncovered,
                       most_configs);
        solver->exact &= found || solver->spent < solver->allowed;
    }
    if (found) {
        g_array_set_size(solver->chosen, 0);
        g_array_append_vals(solver->chosen, solver->path->data, solver->path->len);
    }
    return found;
}

/* Returns each problem's least cost among the chosen configs, leaving out the one at `skip`. */
static double *least_costs(const Solver *solver, size_t skip)
{
    double *least = g_new(double, solver->costs->problems);
    for (size_t problem = 0; problem < solver->costs->problems; problem++) {
        least[problem] = INFINITY;
        for (size_t i = 0; i < solver->chosen->len; i++) {
            guint32 config = g_array_index(solver->chosen, guint32, i);
            if (i != skip)
                least[problem] = MIN(least[problem], cost_of(solver->costs, config, problem));
        }
    }
    return least;
}

/* Bisects the costs for the lowest limit that `most_configs` configs can keep. */
static void minimise_worst(Solver *solver, size_t most_configs)
{
    size_t low = 0, high = solver->costs->configs * solver->costs->problems;
    g_autofree double *limits = g_memdup2(solver->costs->costs, high * sizeof(double));
    stats_sort(limits, high);
    while (high && isinf(limits[high - 1]))
        high--;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (try_limit(solver, limits[middle], most_configs))
            high = middle;
        else
            low = middle + 1;
    }
}

/* Lower is better, and the first member counts most. */
typedef struct {
    size_t unserved;
    double worst, sum;
} Score;

static Score score_with(const CostMatrix *costs, const double *least, size_t config)
{
    Score score = {0};
    for (size_t problem = 0; problem < costs->problems; problem++) {
        double cost = least[problem];
        if (config < costs->configs)
            cost = MIN(cost, cost_of(costs, config, problem));
        if (isinf(cost)) {
            score.unserved++;
            continue;
        }
        score.worst = MAX(score.worst, cost);
        score.sum += cost;
    }
    return score;
}

static bool is_better(Score a, Score b)
{
    if (a.unserved != b.unserved)
        return a.unserved < b.unserved;
    return a.worst != b.worst ? a.worst < b.worst : a.sum < b.sum;
}

/* Puts the best config in `slot`, which may be one past the last. Returns whether that helped. */
static bool improve_slot(Solver *solver, size_t slot)
{
    const CostMatrix *costs = solver->costs;
    GArray *chosen = solver->chosen;
    g_autofree double *least = least_costs(solver, slot);
    size_t first = slot < chosen->len ? g_array_index(chosen, guint32, slot) : costs->configs;
    size_t best = first;
    Score best_score = score_with(costs, least, first);
    for (size_t config = 0; config < costs->configs; config++) {
        Score score = score_with(costs, least, config);
        if (is_better(score, best_score)) {
            best = config;
            best_score = score;
        }
    }
    if (best == first)
        return false;
    g_array_set_size(chosen, MAX(chosen->len, slot + 1));
    g_array_index(chosen, guint32, slot) = best;
    return true;
}

/* Many choices share the lowest worst cost. This moves to one that also suits the other
 * problems. */
static void improve_by_swaps(Solver *solver, size_t most_configs)
{
    bool moved = true;
    for (int round = 0; moved && round < 4; round++) {
        moved = false;
        for (size_t slot = 0; slot < most_configs && slot <= solver->chosen->len && !cancel_asked();
             slot++)
            moved |= improve_slot(solver, slot);
    }
}

GArray *setcover_choose(const CostMatrix *costs, size_t most, double within, bool *exact)
{
    GArray *chosen = g_array_new(false, false, sizeof(guint32));
    *exact = true;
    if (!costs->problems || !costs->configs)
        return chosen;
    size_t words = (costs->problems + 63) / 64, most_configs = MIN(most, costs->problems);
    g_autofree uint64_t *sets = g_new(uint64_t, words * costs->configs);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint32));
    Solver solver = {costs, words, sets, path, chosen, .exact = true};
    for (size_t fewer = most_configs; within > 0 && fewer && try_limit(&solver, within, fewer);) {
        most_configs = chosen->len;
        fewer = most_configs ? most_configs - 1 : 0;
    }
    /* A search that gives up must not trade a choice that is within the limit for a worse one. */
    g_autoptr(GArray) first = g_array_copy(chosen);
    g_autofree double *before = least_costs(&solver, SIZE_MAX);
    minimise_worst(&solver, most_configs);
    g_autofree double *after = least_costs(&solver, SIZE_MAX);
    if (is_better(score_with(costs, before, SIZE_MAX), score_with(costs, after, SIZE_MAX)))
        g_array_append_vals(g_array_set_size(chosen, 0), first->data, first->len);
    improve_by_swaps(&solver, most_configs);
    *exact = solver.exact;
    return chosen;
}
