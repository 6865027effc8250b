/* The search goes in rounds. The first gives each problem a few random configs. In each later one,
 * a forest (forest.c) learns from all problems how far each config is behind its problem's best.
 * That fills in the matrix of costs, and the round then measures three kinds of cell:
 *
 * - Those of the rival cover, which would be best if the forest's doubts turned out well. The cells
 * that look worst come first, so that a poor cover is refuted after a few.
 * - Those that may beat their problem's best, above all where the cover loses most. They bring in
 *   new configs, and they show the true slowdown.
 * - Those of the cover that is expected to be best. They come first when the budget is nearly
 *   spent, since only measured cells can be exported.
 *
 * All that it knows is the costs that it was told, so it resumes by being told them again. */
#include "search/cover_search.h"

#include "base/hash.h"
#include "search/cover_matrix.h"
#include "search/forest.h"

enum { FIRST_CONFIGS = 3, ROUNDS = 64, RESTARTS = 3, MOST_SWEEPS = 4 };

/* A gap is the logarithm of a slowdown, and the forest's score is log(1 + gap). */
static const double failure_gap = 2, widest_gap = 10;
/* Without weights, the sum of this power of the slowdowns stands in for the worst. */
static const double worst_power = 24;
/* How many deviations the rival cover subtracts from a score, and the expected cover adds. */
static const double optimism = 1, caution = 0.5;
static const double least_deviation = 0.02;
/* A cell's promise falls by this power of e for each deviation that it is behind. A problem's grows
 * with the next power of its slowdown. */
static const double promise_slope = 1.5, slowdown_power = 4;

struct CoverSearch {
    CoverRequest request;
    CoverMatrix *matrix;
    GPtrArray *leaders; /* of Point: the configs of the last round's covers */
    int observed;
};

/* What one round knows. Cells are by config, and then by problem. */
typedef struct {
    CoverMatrix *matrix;
    int problems, configs, size;
    double *best;   /* by problem: its least cost, or INFINITY */
    double *shares; /* by problem: how much its slowdown counts; NULL without weights */
    ForestPrediction *predictions;
    GArray *chosen; /* of size_t: the cells to measure */
    uint64_t random;
} Round;

typedef struct {
    size_t cell;
    double urgency;
} Wanted;

CoverSearch *cover_search_new(const CoverRequest *request, GError **error)
{
    CoverMatrix *matrix = cover_matrix_new(request->mesh, request->split, request->problems,
                                           request->screen, request->seed, error);
    if (!matrix)
        return NULL;
    CoverSearch search = {*request, matrix,
                          g_ptr_array_new_with_free_func((GDestroyNotify)point_free), 0};
    return g_memdup2(&search, sizeof search);
}

void cover_search_free(CoverSearch *search)
{
    cover_matrix_free(search->matrix);
    g_ptr_array_unref(search->leaders);
    g_free(search);
}

void cover_search_observe(CoverSearch *search, const Point *point, double cost)
{
    cover_matrix_set(search->matrix, point, isnan(cost) ? INFINITY : cost);
    search->observed++;
}

static size_t cell_of(const Round *round, int config, int problem)
{
    return (size_t)config * round->problems + problem;
}

static int draw(Round *round, int count)
{
    round->random = hash_scramble(round->random);
    return (int)(round->random % count);
}

static bool is_untried(const Round *round, size_t cell)
{
    return cover_matrix_cell(round->matrix, cell) == CELL_UNTRIED;
}

static bool choose_cell(Round *round, size_t cell)
{
    for (guint i = 0; i < round->chosen->len; i++) {
        if (g_array_index(round->chosen, size_t, i) == cell)
            return false;
    }
    g_array_append_val(round->chosen, cell);
    return true;
}

static int count_tried(const Round *round, int problem)
{
    int tried = 0;
    for (int config = 0; config < round->configs; config++)
        tried += cover_matrix_cell(round->matrix, cell_of(round, config, problem)) > 0;
    return tried;
}

/* The model. */

static void survey(Round *round, bool costs_are_ms)
{
    const double *weights = round->matrix->weights;
    bool has_weights = false;
    for (int problem = 0; problem < round->problems; problem++) {
        round->best[problem] = INFINITY;
        for (int config = 0; config < round->configs; config++) {
            double cost = cover_matrix_cell(round->matrix, cell_of(round, config, problem));
            if (cost > 0)
                round->best[problem] = fmin(round->best[problem], cost);
        }
        has_weights |= !isnan(weights[problem]);
    }
    round->shares = has_weights ? g_new(double, round->problems) : NULL;
    for (int i = 0; has_weights && i < round->problems; i++)
        round->shares[i] = (isnan(weights[i]) ? 1 : weights[i]) *
                           (costs_are_ms && isfinite(round->best[i]) ? round->best[i] : 1);
}

static double measured_gap(const Round *round, size_t cell)
{
    double cost = cover_matrix_cell(round->matrix, cell);
    return isinf(cost) ? failure_gap
                       : fmin(log(cost / round->best[cell % round->problems]), widest_gap);
}

static void predict(Round *round)
{
    const CoverMatrix *matrix = round->matrix;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(ForestSample));
    for (size_t cell = 0; cell < matrix->cells->len; cell++) {
        if (cover_matrix_cell(matrix, cell) < 0)
            continue;
        ForestSample sample = {(int)(cell % round->problems), (int)(cell / round->problems),
                               (float)log1p(measured_gap(round, cell))};
        g_array_append_val(samples, sample);
    }
    ForestAxis problems = {matrix->problem_encodings, round->problems, matrix->problem_features};
    ForestAxis configs = {(const Encoding *)matrix->config_encodings->data, round->configs,
                          matrix->features->count};
    round->predictions = forest_predict(problems, configs, (ForestSample *)samples->data,
                                        (int)samples->len, round->random);
}

/* Returns what each cell would add to a cover's total, or INFINITY if it cannot serve. */
static double *find_losses(const Round *round, double deviations)
{
    double *losses = g_new(double, round->matrix->cells->len);
    for (size_t cell = 0; cell < round->matrix->cells->len; cell++) {
        double cost = cover_matrix_cell(round->matrix, cell);
        if (cost == CELL_FORBIDDEN || isinf(cost)) {
            losses[cell] = INFINITY;
            continue;
        }
        ForestPrediction guess = round->predictions[cell];
        double score = guess.mean + deviations * (guess.deviation + least_deviation);
        double gap = cost > 0 ? measured_gap(round, cell) : fmin(expm1(fmax(score, 0)), widest_gap);
        losses[cell] = round->shares ? round->shares[cell % round->problems] * expm1(gap)
                                     : exp(worst_power * gap);
    }
    return losses;
}

/* Covers. They are solved for in every round, on guesses, so a local optimum is enough. */

typedef struct {
    int unserved;
    double loss;
} CoverTotal;

static bool is_lower(CoverTotal a, CoverTotal b)
{
    return a.unserved != b.unserved ? a.unserved < b.unserved : a.loss < b.loss * (1 - 1e-9);
}

/* Returns the cell of the cover that serves the problem best, leaving out the slot `skip`. */
static size_t serving_cell(const Round *round, const double *losses, const int *cover, int problem,
                           int skip)
{
    size_t best = SIZE_MAX;
    for (int slot = 0; slot < round->size; slot++) {
        size_t cell = cell_of(round, cover[slot], problem);
        if (slot != skip && (best == SIZE_MAX || losses[cell] < losses[best]))
            best = cell;
    }
    return best;
}

/* Puts the best config in the slot, and returns the cover's total. */
static CoverTotal fill_slot(const Round *round, const double *losses, int *cover, int slot)
{
    g_autofree double *others = g_new(double, round->problems);
    for (int problem = 0; problem < round->problems; problem++) {
        size_t cell = serving_cell(round, losses, cover, problem, slot);
        others[problem] = cell == SIZE_MAX ? INFINITY : losses[cell];
    }
    CoverTotal least = {G_MAXINT, INFINITY};
    for (int config = 0; config < round->configs; config++) {
        const double *own = losses + cell_of(round, config, 0);
        CoverTotal total = {0, 0};
        for (int i = 0; i < round->problems && is_lower(total, least); i++) {
            double loss = MIN(own[i], others[i]);
            total.unserved += loss == INFINITY;
            total.loss += loss == INFINITY ? 0 : loss;
        }
        if (is_lower(total, least)) {
            least = total;
            cover[slot] = config;
        }
    }
    return least;
}

static CoverTotal improve(const Round *round, const double *losses, int *cover)
{
    CoverTotal total = {G_MAXINT, INFINITY};
    for (int step = 0, idle = 0; idle < round->size && step < MOST_SWEEPS * round->size; step++) {
        CoverTotal now = fill_slot(round, losses, cover, step % round->size);
        idle = is_lower(now, total) ? 1 : idle + 1;
        total = now;
    }
    return total;
}

/* It starts from the first of `leaders`, and then from random configs. */
static int *solve(Round *round, const double *losses, const GPtrArray *leaders)
{
    int *best = NULL;
    CoverTotal least = {0, 0};
    for (int start = 0; start <= RESTARTS; start++) {
        g_autofree int *cover = g_new(int, round->size);
        for (int slot = 0; slot < round->size; slot++)
            cover[slot] = start || slot >= (int)leaders->len
                              ? draw(round, round->configs)
                              : cover_matrix_find_config(round->matrix, leaders->pdata[slot]);
        CoverTotal total = improve(round, losses, cover);
        if (!best || is_lower(total, least)) {
            g_free(best);
            best = g_steal_pointer(&cover);
            least = total;
        }
    }
    return best;
}

/* Choosing what to measure. */

static int by_urgency(const void *left, const void *right)
{
    const Wanted *a = left, *b = right;
    return (a->urgency < b->urgency) - (a->urgency > b->urgency);
}

/* Returns the untried cells that the cover relies on. `expected` gives their urgency. */
static GArray *list_untried(const Round *round, const double *losses, const int *cover,
                            const double *expected)
{
    GArray *wanted = g_array_new(false, false, sizeof(Wanted));
    for (int problem = 0; problem < round->problems; problem++) {
        size_t cell = serving_cell(round, losses, cover, problem, -1);
        if (is_untried(round, cell))
            g_array_append_vals(wanted, &(Wanted){cell, expected[cell]}, 1);
    }
    return wanted;
}

/* Returns each problem's most promising untried cell. The forest takes the best that a problem has
 * shown for its best, so a problem with few tries is the more urgent. */
static GArray *list_promising(const Round *round, const double *expected, const int *cover)
{
    GArray *wanted = g_array_new(false, false, sizeof(Wanted));
    for (int problem = 0; problem < round->problems; problem++) {
        Wanted best = {0, -1};
        for (int config = 0; config < round->configs; config++) {
            size_t cell = cell_of(round, config, problem);
            ForestPrediction guess = round->predictions[cell];
            double deviation = guess.deviation + least_deviation;
            double promise = is_untried(round, cell)
                                 ? deviation * exp(-promise_slope * guess.mean / deviation)
                                 : -1;
            if (promise > best.urgency)
                best = (Wanted){cell, promise};
        }
        if (best.urgency < 0)
            continue;
        best.urgency /= pow(count_tried(round, problem), 2);
        double loss = expected[serving_cell(round, expected, cover, problem, -1)];
        if (isinf(round->best[problem]))
            best.urgency = INFINITY;
        else if (round->shares)
            best.urgency *= round->shares[problem];
        else if (isfinite(loss))
            best.urgency *= pow(loss, slowdown_power / worst_power);
        g_array_append_val(wanted, best);
    }
    return wanted;
}

/* Chooses the most urgent of `wanted`, until the round has `until` cells. */
static void choose_urgent(Round *round, GArray *wanted, int until)
{
    g_array_sort(wanted, by_urgency);
    for (guint i = 0; i < wanted->len && (int)round->chosen->len < until; i++)
        choose_cell(round, g_array_index(wanted, Wanted, i).cell);
}

static void keep_leaders(CoverSearch *search, const Round *round, const int *cover)
{
    for (int slot = 0; slot < round->size; slot++)
        g_ptr_array_add(search->leaders, point_copy(round->matrix->configs->pdata[cover[slot]]));
}

static void choose_by_model(CoverSearch *search, Round *round, int left, int count)
{
    predict(round);
    g_autofree double *expected = find_losses(round, caution);
    g_autofree double *hoped = find_losses(round, -optimism);
    g_autofree int *cover = solve(round, expected, search->leaders);
    g_ptr_array_set_size(search->leaders, 0);
    keep_leaders(search, round, cover);
    g_autofree int *rival = solve(round, hoped, search->leaders);
    keep_leaders(search, round, rival);

    g_autoptr(GArray) of_cover = list_untried(round, expected, cover, expected);
    g_autoptr(GArray) of_rival = list_untried(round, hoped, rival, expected);
    g_autoptr(GArray) promising = list_promising(round, expected, cover);
    bool is_ending = left <= MAX(2 * (int)of_cover->len + count, 2 * round->problems);
    choose_urgent(round, of_cover, is_ending ? count : (count + 7) / 8);
    choose_urgent(round, of_rival, (count + 3) / 4);
    choose_urgent(round, promising, count);
    choose_urgent(round, of_rival, count);
}

/* Returns a random one of the configs that the rules allow on the most problems. */
static int draw_common(Round *round)
{
    int first = draw(round, round->configs), best = first, least = G_MAXINT;
    for (int step = 0; step < round->configs && least; step++) {
        int config = (first + step) % round->configs, forbidden = 0;
        for (int problem = 0; problem < round->problems && forbidden < least; problem++)
            forbidden +=
                cover_matrix_cell(round->matrix, cell_of(round, config, problem)) == CELL_FORBIDDEN;
        best = forbidden < least ? config : best;
        least = MIN(least, forbidden);
    }
    return best;
}

/* Brings each problem up to `each` configs. All begin with the same one where they can, so that
 * even the least budget leaves a cover, unless that config fails. */
static void choose_first(Round *round, int each, int left)
{
    int common = draw_common(round);
    for (int problem = 0; problem < round->problems; problem++) {
        int config = common, tried = count_tried(round, problem);
        for (int step = 0; tried < each && step < round->configs && left > 0; step++) {
            size_t cell = cell_of(round, config, problem);
            bool is_chosen = is_untried(round, cell) && choose_cell(round, cell);
            tried += is_chosen;
            left -= is_chosen;
            config = is_chosen ? draw(round, round->configs) : (config + 1) % round->configs;
        }
    }
}

GPtrArray *cover_search_propose(CoverSearch *search, int budget, int least, GError **error)
{
    CoverMatrix *matrix = search->matrix;
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    int left = budget - search->observed, problems = (int)matrix->problems->len;
    uint64_t seed = hash_mix(search->request.seed, search->observed);
    if (left > 0 && problems && !cover_matrix_refresh(matrix, search->leaders, seed, error))
        return NULL;
    int configs = (int)matrix->configs->len;
    if (left <= 0 || !problems || !configs)
        return g_steal_pointer(&points);
    g_autofree double *best = g_new(double, problems);
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(size_t));
    Round round = {matrix, problems,         configs,       MIN(search->request.size, problems),
                   best,   .chosen = chosen, .random = seed};
    choose_first(&round, CLAMP(budget / problems / 4, 1, FIRST_CONFIGS), left);
    if (!chosen->len && search->observed) {
        survey(&round, search->request.costs_are_ms);
        choose_by_model(search, &round, left, MIN(MAX(budget / ROUNDS, least), left));
    }
    for (guint i = 0; i < chosen->len; i++)
        g_ptr_array_add(points, cover_matrix_point(matrix, g_array_index(chosen, size_t, i)));
    g_free(round.shares);
    g_free(round.predictions);
    return g_steal_pointer(&points);
}
