/* Bayesian optimisation, which is the strategy `auto`.
 *
 * It first proposes the warm start's hints, which are the winners of nearby problems, and then a
 * few configs that lie far apart. From then on it fits a Gaussian process (gp.c) to what has
 * been measured, and its acquisition function is the expected improvement for the time that a try
 * would take. The model learns from the logarithms of the costs, and at every third step from their
 * ranks (scores.c), since each finds configs that the other misses. It chooses among a pool of
 * candidates: all of a small search space, or a sample of a large one together with the
 * neighbours of the incumbent, which is the best config so far. After its first steps, or
 * throughout after a warm start, every fourth proposal must be one of the untried configs that
 * differ from the incumbent in the fewest parameters.
 *
 * Constraints and several objectives become one cost at each step (scalarise.c).
 *
 * The same seed and the same costs give the same proposals, which is how a search resumes. */
#include <math.h>

#include "base/hash.h"
#include "search/candidate_pool.h"
#include "search/gp.h"
#include "search/gp_kernel.h"
#include "search/scalarise.h"
#include "search/scores.h"
#include "search/strategy.h"

typedef struct {
    Point *point;
    uint64_t key;
    Encoding encoding;
    Costs costs;         /* It has no objectives while it is pending. */
    double cost;         /* those as one: NAN while it is pending; INFINITY if it failed */
    bool has_neighbours; /* its neighbours have been added to the candidates */
} Observation;

/* The configs that the model learns from, in the order in which they were proposed. */
typedef struct {
    int count;
    Observation all[GP_MOST_ROWS];
} Observations;

enum { KEPT_BEST = 64, KEPT_NEWEST = 96 };

static void observations_clear(Observations *observations)
{
    while (observations->count)
        point_free(observations->all[--observations->count].point);
}

/* Returns whether there are several objectives. */
static bool observations_scalarise(Observations *observations, int turn)
{
    Costs all[GP_MOST_ROWS];
    double costs[GP_MOST_ROWS];
    bool has_several = false;
    for (int i = 0; i < observations->count; i++) {
        all[i] = observations->all[i].costs;
        has_several |= all[i].count > 1;
    }
    scalarise(all, observations->count, turn, costs);
    for (int i = 0; i < observations->count; i++)
        observations->all[i].cost = costs[i];
    return has_several;
}

static void observations_score(const Observations *observations, bool by_rank, double *scores)
{
    double costs[GP_MOST_ROWS];
    for (int i = 0; i < observations->count; i++)
        costs[i] = observations->all[i].cost;
    (by_rank ? scores_by_rank : scores_by_logarithm)(costs, observations->count, scores);
}

/* Even the quickest config takes about this long to build, load and check. */
static const double overhead_ms = 50;

/* Returns the least-squares slope of the logarithm of a try's time against its score. */
static double observations_expense_slope(const Observations *observations, const double *scores)
{
    double count = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;
    for (int i = 0; i < observations->count; i++) {
        const Costs *costs = &observations->all[i].costs;
        if (!costs_are_known(costs))
            continue;
        double x = scores[i], y = log(overhead_ms + costs->values[0]);
        count++;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
    }
    return fmax((count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x + 1e-6), 0);
}

static bool is_among_best(const Observations *observations, int index)
{
    double cost = observations->all[index].cost;
    int ahead = 0;
    for (int i = 0; i < observations->count; i++)
        ahead +=
            observations->all[i].cost < cost || (observations->all[i].cost == cost && i < index);
    return !isnan(cost) && ahead < KEPT_BEST;
}

/* Makes room by dropping all but the best and the newest. */
static void observations_thin(Observations *observations)
{
    bool keep[GP_MOST_ROWS] = {0};
    for (int i = 0; i < observations->count; i++)
        keep[i] = i >= observations->count - KEPT_NEWEST || is_among_best(observations, i);
    int kept = 0;
    for (int i = 0; i < observations->count; i++) {
        if (keep[i])
            observations->all[kept++] = observations->all[i];
        else
            point_free(observations->all[i].point);
    }
    observations->count = kept;
}

/* Returns the best observation that worked, or NULL. */
static Observation *observations_best(Observations *observations)
{
    Observation *incumbent = NULL;
    for (Observation *observation = observations->all;
         observation < observations->all + observations->count; observation++) {
        if (observation->cost < (incumbent ? incumbent->cost : INFINITY))
            incumbent = observation;
    }
    return incumbent;
}

enum {
    INITIAL_DESIGN = 4, /* proposals before the model is asked */
    LEAST_UNHINTED = 4, /* at least so many are not hints, since the hints may share one mistake */
    DESIGN_DRAWS = 6,
    HINT_TRIES = 16,
    LOCAL_FROM = 20,
    LOCAL_EVERY = 4, /* one proposal in so many is a neighbour of the incumbent */
    RANKS_EVERY = 3,
    REFRESH_EVERY = 32,
    MOST_FITTED = 128,
};

typedef struct {
    Features *features;
    GpKernel *kernel;
    Gp *gp; /* its rows are the observations */
    CandidatePool *candidates;
    Observations observations;
    GPtrArray *hints; /* the warm start's configs that have not been tried; may be NULL */
    int winners;      /* how many of the first hints each won a problem */
    uint64_t seed;
    bool costs_are_ms;
    int hinted, proposed, observed, next_fit;
} Bayes;

static void stop(void *state)
{
    Bayes *self = state;
    observations_clear(&self->observations);
    g_clear_pointer(&self->hints, g_ptr_array_unref);
    g_clear_pointer(&self->candidates, candidate_pool_free);
    gp_free(self->gp);
    g_free(self->kernel);
    features_free(self->features);
    g_free(self);
}

static void *start(const Mesh *mesh, const SearchRequest *request, GError **error)
{
    Bayes *self = g_new0(Bayes, 1);
    self->features = features_new(mesh, request->split);
    self->kernel = gp_kernel_new(self->features);
    self->gp = gp_new(self->kernel);
    self->candidates =
        candidate_pool_new(mesh, self->features, request->seed, request->screen, error);
    if (request->warm_start)
        self->hints = warm_start_hints(request->warm_start, request->problem, &self->winners);
    self->seed = request->seed;
    self->costs_are_ms = request->costs_are_ms;
    self->next_fit = INITIAL_DESIGN;
    if (!self->candidates)
        g_clear_pointer(&self, stop);
    return self;
}

static void reload_rows(Bayes *self)
{
    gp_clear_rows(self->gp);
    for (int i = 0; i < self->observations.count; i++)
        gp_add_row(self->gp, &self->observations.all[i].encoding);
}

/* The more is known, the more a fit costs and the less it changes, so fits grow rarer. */
static int find_next_fit(int observed)
{
    int percent = observed < 60 ? 120 : observed < 90 ? 150 : 250;
    return (int)MIN((int64_t)observed * percent / 100, G_MAXINT);
}

static void refit(Bayes *self)
{
    double scores[GP_MOST_ROWS];
    observations_score(&self->observations, false, scores);
    Encoding encodings[MOST_FITTED];
    double known[MOST_FITTED];
    int count = 0, most = MIN(self->observations.count, MOST_FITTED);
    for (int i = 0; i < most; i++) {
        int row = i * self->observations.count / most;
        encodings[count] = self->observations.all[row].encoding;
        known[count] = scores[row] - gp_kernel_mean(self->kernel, &encodings[count]);
        count += !isnan(scores[row]);
    }
    gp_kernel_fit(self->kernel, encodings, known, count);
    gp_kernel_perturb(self->kernel, hash_mix(self->seed, self->observed));
    reload_rows(self);
    self->next_fit = find_next_fit(self->observed);
}

/* Returns whether each candidate may be chosen. With an `incumbent`, only its nearest may. */
static bool *find_eligible(const Bayes *self, const Observation *incumbent)
{
    const GPtrArray *points = self->candidates->points;
    const Encoding *encodings = (const Encoding *)self->candidates->encodings->data;
    g_autofree int *changes = g_new0(int, points->len);
    int fewest = incumbent ? G_MAXINT : 0;
    for (guint i = 0; incumbent && i < points->len; i++) {
        changes[i] = features_count_changes(self->features, &incumbent->encoding, &encodings[i]);
        if (points->pdata[i])
            fewest = MIN(fewest, MAX(changes[i], 1));
    }
    bool *eligible = g_new(bool, points->len);
    for (guint i = 0; i < points->len; i++)
        eligible[i] = points->pdata[i] && changes[i] <= fewest;
    return eligible;
}

static int choose_by_model(Bayes *self)
{
    /* The turns slip against the local steps, so that each part of a front gets some of those. */
    bool has_several = observations_scalarise(&self->observations,
                                              self->proposed - self->proposed / (LOCAL_EVERY + 1));
    if (self->observed >= self->next_fit)
        refit(self);
    Observation *incumbent = observations_best(&self->observations);
    if (incumbent && !incumbent->has_neighbours) {
        candidate_pool_add_neighbours(self->candidates, incumbent->point);
        incumbent->has_neighbours = true;
    }
    double scores[GP_MOST_ROWS];
    observations_score(&self->observations, self->proposed % RANKS_EVERY == 0, scores);
    const GArray *encodings = self->candidates->encodings;
    gp_update(self->gp, scores, (const Encoding *)encodings->data, (int)encodings->len);
    /* A hint is often one step from the best, so after a warm start the local steps begin at
     * once. */
    bool local =
        (self->hinted || self->proposed >= LOCAL_FROM) && self->proposed % LOCAL_EVERY == 0;
    g_autofree bool *eligible = find_eligible(self, local ? incumbent : NULL);
    double slope = self->costs_are_ms ? observations_expense_slope(&self->observations, scores) : 0;
    return gp_choose(self->gp, eligible, slope, !local && !has_several);
}

static int draw_candidate(const Bayes *self, int draw)
{
    const GPtrArray *points = self->candidates->points;
    guint index = hash_mix(hash_mix(self->seed, self->proposed), draw) % points->len;
    while (!points->pdata[index])
        index = (index + 1) % points->len;
    return (int)index;
}

/* Returns the hint's index among the candidates, or -1. The spec may have changed since the hint
 * was measured. If it is no longer in the search space, a random candidate adopts its values. */
static int add_hint(Bayes *self, const Point *hint)
{
    int index = candidate_pool_add(self->candidates, hint);
    for (int draw = 0; index < 0 && draw < HINT_TRIES; draw++) {
        const Point *drawn = self->candidates->points->pdata[draw_candidate(self, draw)];
        g_autoptr(Point) adapted = features_adopt_values(self->features, drawn, hint);
        if (point_key(adapted) == point_key(hint))
            break;
        index = candidate_pool_add(self->candidates, adapted);
    }
    return index;
}

/* Only the winners and one more hint are tried. Runners-up are much alike, and many of them
 * would skew the model. */
static int choose_hint(Bayes *self)
{
    int index = -1;
    while (index < 0 && self->proposed <= self->winners && self->hints && self->hints->len) {
        index = add_hint(self, self->hints->pdata[0]);
        g_ptr_array_remove_index(self->hints, 0);
    }
    self->hinted += index >= 0;
    return index;
}

/* Draws a few random candidates, and returns the one that is least like the observations. The
 * prior mean counts too, since extreme sizes can be very slow. */
static int choose_space_filling(const Bayes *self)
{
    int best = -1;
    double least = INFINITY;
    for (int draw = 0; draw < DESIGN_DRAWS; draw++) {
        int index = draw_candidate(self, draw);
        const Encoding *encoding = &g_array_index(self->candidates->encodings, Encoding, index);
        double similarity = gp_kernel_mean(self->kernel, encoding) / 2;
        for (int i = 0; i < self->observations.count; i++)
            similarity += pow(
                gp_kernel_similarity(self->kernel, encoding, &self->observations.all[i].encoding),
                2);
        if (similarity < least) {
            best = index;
            least = similarity;
        }
    }
    return best;
}

static bool refresh_if_due(Bayes *self, GError **error)
{
    const CandidatePool *now = self->candidates;
    if (now->complete || (now->available && (now->in_order || self->proposed % REFRESH_EVERY)))
        return true;
    gp_forget_candidates(self->gp);
    for (int i = 0; i < self->observations.count; i++)
        self->observations.all[i].has_neighbours = false;
    return candidate_pool_refresh(self->candidates, error);
}

static Point *propose(Bayes *self, int index)
{
    if (self->observations.count == GP_MOST_ROWS) {
        observations_thin(&self->observations);
        reload_rows(self);
    }
    Point *point = candidate_pool_take(self->candidates, index);
    Encoding encoding = g_array_index(self->candidates->encodings, Encoding, index);
    self->observations.all[self->observations.count++] =
        (Observation){.point = point, .key = point_key(point), .encoding = encoding, .cost = NAN};
    gp_add_row(self->gp, &encoding);
    self->proposed++;
    return point_copy(point);
}

static Point *next(void *state, GError **error)
{
    Bayes *self = state;
    if (!refresh_if_due(self, error) || !self->candidates->available)
        return NULL;
    int index = choose_hint(self);
    bool in_design =
        self->proposed < MAX(INITIAL_DESIGN, self->hinted + LEAST_UNHINTED) || self->observed < 2;
    if (index < 0)
        index = in_design ? choose_space_filling(self) : choose_by_model(self);
    return propose(self, index);
}

static void observe(void *state, const Point *point, const Costs *costs)
{
    Bayes *self = state;
    uint64_t key = point_key(point);
    for (int i = 0; i < self->observations.count; i++) {
        if (self->observations.all[i].key == key) {
            self->observations.all[i].costs = *costs;
            self->observations.all[i].cost = costs_are_known(costs) ? costs->values[0] : INFINITY;
            self->observed++;
        }
    }
}

const Strategy strategy_auto = {"auto", start, next, observe, stop};
