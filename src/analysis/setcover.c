#include "analysis/setcover.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/cancel.h"
#include "base/stats.h"

/* In words of bits read: for one question, and for all of them. */
enum { QUESTION_EFFORT = 40000000, TOTAL_EFFORT = 200000000 };

/* Each question is a set cover: a config's set is the problems that it serves under a limit. */
typedef struct {
    const Costs *costs;
    size_t words;   /* in a set */
    uint64_t *sets; /* by config */
    GArray *path, *chosen;
    int64_t spent, allowed;
    bool exact;
} Solver;

typedef struct {
    guint32 config, gain;
} Offer;

static double cost_of(const Costs *costs, size_t config, size_t problem)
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

static void take(Solver *solver, guint32 config, const uint64_t *open, uint64_t *rest)
{
    for (size_t i = 0; i < solver->words; i++)
        rest[i] = open[i] & ~set_of(solver, config)[i];
    g_array_append_val(solver->path, config);
}

static int by_gain(const void *a, const void *b)
{
    const Offer *x = a, *y = b;
    return x->gain != y->gain ? (int)y->gain - (int)x->gain : (int)x->config - (int)y->config;
}

/* Those of `from` that serve an open problem, the best first. Returns how many. */
static size_t appraise(Solver *solver, const Offer *from, size_t count, const uint64_t *open,
                       Offer *to)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        guint32 gain =
            from[i].gain ? count_common(solver, set_of(solver, from[i].config), open) : 0;
        if (gain)
            to[kept++] = (Offer){from[i].config, gain};
    }
    qsort(to, kept, sizeof *to, by_gain);
    solver->spent += (int64_t)(kept * g_bit_storage(kept));
    return kept;
}

/* Drops each offer whose set lies within an earlier one's. */
static size_t drop_dominated(Solver *solver, Offer *offers, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *set = set_of(solver, offers[i].config);
        bool within = false;
        for (size_t j = 0; j < kept && !within && solver->spent < solver->allowed; j++)
            within = count_common(solver, set, set_of(solver, offers[j].config)) == offers[i].gain;
        if (!within)
            offers[kept++] = offers[i];
    }
    return kept;
}

/* Drops the offers that fall short of `left` problems even beside the best others. */
static size_t drop_weak(const Offer *offers, size_t count, size_t slots, size_t left)
{
    size_t others = 0;
    for (size_t i = 0; i + 1 < MIN(slots, count); i++)
        others += offers[i].gain;
    while (count && others + offers[count - 1].gain < left)
        count--;
    return count;
}

/* The open problem that the fewest offers serve. */
static size_t find_scarcest(Solver *solver, const Offer *offers, size_t count, const uint64_t *open)
{
    size_t scarcest = 0, fewest = SIZE_MAX;
    for (size_t problem = 0; problem < solver->costs->problems && fewest; problem++) {
        if (!has(open, problem))
            continue;
        size_t serving = 0, i = 0;
        for (; i < count && serving < fewest; i++)
            serving += has(set_of(solver, offers[i].config), problem);
        solver->spent += (int64_t)i;
        if (serving < fewest) {
            fewest = serving;
            scarcest = problem;
        }
    }
    return scarcest;
}

static bool branch(Solver *solver, const Offer *from, size_t count, const uint64_t *open,
                   size_t slots)
{
    size_t left = count_common(solver, open, open);
    if (!left || !slots || !count)
        return !left;
    g_autofree Offer *offers = g_new(Offer, count);
    g_autofree uint64_t *rest = g_new0(uint64_t, solver->words);
    count = drop_weak(offers, appraise(solver, from, count, open, offers), slots, left);
    size_t problem = find_scarcest(solver, offers, count, open);
    for (size_t i = 0; i < count && solver->spent < solver->allowed; i++) {
        if (!has(set_of(solver, offers[i].config), problem))
            continue;
        take(solver, offers[i].config, open, rest);
        offers[i].gain = 0; /* every choice that holds it is tried now */
        if (branch(solver, offers, count, rest, slots - 1))
            return true;
        g_array_set_size(solver->path, solver->path->len - 1);
    }
    return false;
}

static bool take_greedily(Solver *solver, const Offer *from, size_t count, const uint64_t *all,
                          size_t slots)
{
    g_autofree Offer *offers = g_memdup2(from, count * sizeof *from);
    g_autofree uint64_t *open = g_memdup2(all, solver->words * sizeof *all);
    for (; slots && count; slots--) {
        take(solver, offers[0].config, open, open);
        count = appraise(solver, offers, count, open, offers);
    }
    return !count_common(solver, open, open);
}

/* A problem that no config serves under `limit` stays open, unless none serves it at all. */
static void make_sets(Solver *solver, double limit, uint64_t *open)
{
    const Costs *costs = solver->costs;
    memset(solver->sets, 0, costs->configs * solver->words * sizeof *solver->sets);
    for (size_t config = 0; config < costs->configs; config++) {
        for (size_t problem = 0; problem < costs->problems; problem++) {
            double cost = cost_of(costs, config, problem);
            set_of(solver, config)[problem / 64] |= (uint64_t)(cost <= limit) << (problem % 64);
            open[problem / 64] |= (uint64_t)(cost < INFINITY) << (problem % 64);
        }
    }
}

/* Whether `slots` configs keep every problem within `limit`. If so, they become the choice. */
static bool ask(Solver *solver, double limit, size_t slots)
{
    if (cancel_asked())
        return false;
    size_t count = solver->costs->configs;
    g_autofree uint64_t *open = g_new0(uint64_t, solver->words);
    g_autofree Offer *offers = g_new(Offer, count);
    make_sets(solver, limit, open);
    for (size_t i = 0; i < count; i++)
        offers[i] = (Offer){i, 1};
    count = appraise(solver, offers, count, open, offers);
    solver->allowed = MIN(solver->spent + QUESTION_EFFORT, TOTAL_EFFORT);
    g_array_set_size(solver->path, 0);
    bool found = take_greedily(solver, offers, count, open, slots);
    if (!found) {
        g_array_set_size(solver->path, 0);
        found = branch(solver, offers, drop_dominated(solver, offers, count), open, slots);
        solver->exact &= found || solver->spent < solver->allowed;
    }
    if (found) {
        g_array_set_size(solver->chosen, 0);
        g_array_append_vals(solver->chosen, solver->path->data, solver->path->len);
    }
    return found;
}

/* Each problem's least cost among the chosen, leaving out the one at `skip`. */
static double *serve(const Solver *solver, size_t skip)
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

/* Bisects the costs for the lowest limit that `slots` configs can keep. */
static void lower_worst(Solver *solver, size_t slots)
{
    size_t low = 0, high = solver->costs->configs * solver->costs->problems;
    g_autofree double *limits = g_memdup2(solver->costs->costs, high * sizeof(double));
    stats_sort(limits, high);
    while (high && isinf(limits[high - 1]))
        high--;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ask(solver, limits[middle], slots))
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

static Score score_with(const Costs *costs, const double *least, size_t config)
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
    const Costs *costs = solver->costs;
    GArray *chosen = solver->chosen;
    g_autofree double *least = serve(solver, slot);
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

/* Many choices share the lowest worst cost: this moves to one that suits the other problems too. */
static void polish(Solver *solver, size_t slots)
{
    bool moved = true;
    for (int round = 0; moved && round < 4; round++) {
        moved = false;
        for (size_t slot = 0; slot < slots && slot <= solver->chosen->len && !cancel_asked();
             slot++)
            moved |= improve_slot(solver, slot);
    }
}

GArray *setcover_choose(const Costs *costs, size_t most, double within, bool *exact)
{
    GArray *chosen = g_array_new(false, false, sizeof(guint32));
    *exact = true;
    if (!costs->problems || !costs->configs)
        return chosen;
    size_t words = (costs->problems + 63) / 64, slots = MIN(most, costs->problems);
    g_autofree uint64_t *sets = g_new(uint64_t, words * costs->configs);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint32));
    Solver solver = {costs, words, sets, path, chosen, .exact = true};
    for (size_t fewer = slots; within > 0 && fewer && ask(&solver, within, fewer);) {
        slots = chosen->len;
        fewer = slots ? slots - 1 : 0;
    }
    /* A search that gives up must not trade a choice that is within the limit for a worse one. */
    g_autoptr(GArray) first = g_array_copy(chosen);
    g_autofree double *before = serve(&solver, SIZE_MAX);
    lower_worst(&solver, slots);
    g_autofree double *after = serve(&solver, SIZE_MAX);
    if (is_better(score_with(costs, before, SIZE_MAX), score_with(costs, after, SIZE_MAX)))
        g_array_append_vals(g_array_set_size(chosen, 0), first->data, first->len);
    polish(&solver, slots);
    *exact = solver.exact;
    return chosen;
}
