/* The strategy that learns: hints and a few configs far apart, then those of which a Gaussian
 * process expects the most improvement. */
#include <math.h>

#include "base/hash.h"
#include "search/candidate_pool.h"
#include "search/gp.h"
#include "search/observations.h"
#include "search/strategy.h"

enum {
    OPENING = 5,      /* proposals before the model is asked */
    LEAST_SPREAD = 4, /* so many of them are no hints, which may all be wrong in one way */
    SPREAD_DRAWS = 6,
    HINT_TRIES = 16,
    LOCAL_FROM = 42,
    LOCAL_EVERY = 3, /* such a proposal is close to the leader */
    REFRESH_EVERY = 32,
    MOST_FITTED = 128,
};

typedef struct {
    Features *features;
    GpKernel *kernel;
    Gp *gp; /* its rows are the trials */
    CandidatePool *candidates;
    Observations observations;
    GPtrArray *hints; /* those not yet looked at; may be NULL */
    int winners;      /* among them */
    uint64_t seed;
    int hinted, proposed, observed, next_fit;
} Auto;

static void stop(void *state)
{
    Auto *self = state;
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
    Auto *self = g_new0(Auto, 1);
    self->features = features_new(mesh, request->split);
    self->kernel = gp_kernel_new(self->features);
    self->gp = gp_new(self->kernel);
    self->candidates = candidate_pool_new(mesh, self->features, request->seed, error);
    if (request->warm_start)
        self->hints = warm_start_hints(request->warm_start, request->problem, &self->winners);
    self->seed = request->seed;
    self->next_fit = OPENING;
    if (!self->candidates)
        g_clear_pointer(&self, stop);
    return self;
}

static void restate_rows(Auto *self)
{
    gp_clear_rows(self->gp);
    for (int i = 0; i < self->observations.count; i++)
        gp_add_row(self->gp, &self->observations.all[i].code);
}

/* A fit costs more, and changes less, the more is known. */
static int find_next_fit(int observed)
{
    int percent = observed < 60 ? 130 : observed < 90 ? 150 : 250;
    return (int)MIN((int64_t)observed * percent / 100, G_MAXINT);
}

static void refit(Auto *self, const double *scores)
{
    Encoding codes[MOST_FITTED];
    double known[MOST_FITTED];
    int count = 0, most = MIN(self->observations.count, MOST_FITTED);
    for (int i = 0; i < most; i++) {
        int row = i * self->observations.count / most;
        codes[count] = self->observations.all[row].code;
        known[count] = scores[row] - gp_prior(self->gp, &codes[count]);
        count += !isnan(scores[row]);
    }
    gp_kernel_fit(self->kernel, codes, known, count);
    restate_rows(self);
    self->next_fit = find_next_fit(self->observed);
}

/* The index of the most promising candidate, among those close to `near` if given; or -1. */
static int find_best(const Auto *self, const Observation *near)
{
    const CandidatePool *candidates = self->candidates;
    const Encoding *codes = (const Encoding *)candidates->codes->data;
    int reach = self->proposed < LOCAL_FROM ? 1 : 2;
    g_autofree bool *eligible = g_new(bool, candidates->points->len);
    for (guint i = 0; i < candidates->points->len; i++)
        eligible[i] = candidates->points->pdata[i] &&
                      (!near || features_are_close(self->features, &near->code, &codes[i], reach));
    return gp_choose(self->gp, eligible, !near);
}

static int choose_by_model(Auto *self)
{
    double scores[MOST_ROWS];
    observations_score(&self->observations, scores);
    if (self->observed >= self->next_fit)
        refit(self, scores);
    /* A hint is often one step from the best, so there the neighbours do not wait. */
    bool local =
        (self->hinted || self->proposed >= LOCAL_FROM) && self->proposed % LOCAL_EVERY == 0;
    for (bool first = true;; first = false) {
        Observation *leader = observations_leader(&self->observations);
        bool grows = leader && !leader->surrounded && !self->candidates->whole;
        if (grows) {
            candidate_pool_surround(self->candidates, leader->point);
            leader->surrounded = true;
        }
        const GArray *codes = self->candidates->codes;
        if (first || grows)
            gp_update(self->gp, scores, (const Encoding *)codes->data, (int)codes->len);
        int best = find_best(self, local ? leader : NULL);
        if (best >= 0 || !leader)
            return best;
        leader->spent = true;
    }
}

static int draw_candidate(const Auto *self, int draw)
{
    const GPtrArray *points = self->candidates->points;
    guint index = hash_mix(hash_mix(self->seed, self->proposed), draw) % points->len;
    while (!points->pdata[index])
        index = (index + 1) % points->len;
    return (int)index;
}

/* The spec may have changed since the hint was measured, so it may only lend its values to a
 * random candidate. */
static int admit_hint(Auto *self, const Point *hint)
{
    int index = candidate_pool_admit(self->candidates, hint);
    for (int draw = 0; index < 0 && draw < HINT_TRIES; draw++) {
        const Point *drawn = self->candidates->points->pdata[draw_candidate(self, draw)];
        g_autoptr(Point) blend = features_imitate(self->features, drawn, hint);
        if (point_key(blend) == point_key(hint))
            break;
        index = candidate_pool_admit(self->candidates, blend);
    }
    return index;
}

/* The winners and one more. Runners-up are much alike, and many would skew the model. */
static int choose_hint(Auto *self)
{
    int index = -1;
    while (index < 0 && self->proposed <= self->winners && self->hints && self->hints->len) {
        index = admit_hint(self, self->hints->pdata[0]);
        g_ptr_array_remove_index(self->hints, 0);
    }
    self->hinted += index >= 0;
    return index;
}

/* Of a few random candidates, the one that is least like the trials. */
static int choose_far_off(const Auto *self)
{
    int best = -1;
    double least = INFINITY;
    for (int draw = 0; draw < SPREAD_DRAWS; draw++) {
        int index = draw_candidate(self, draw);
        const Encoding *code = &g_array_index(self->candidates->codes, Encoding, index);
        double overlap = 0;
        for (int i = 0; i < self->observations.count; i++) {
            float alike;
            gp_kernel_row(self->kernel, code, &self->observations.all[i].code, 1, ALL_FEATURES,
                          &alike);
            overlap += alike * alike;
        }
        if (overlap < least) {
            best = index;
            least = overlap;
        }
    }
    return best;
}

static bool refresh_if_due(Auto *self, GError **error)
{
    const CandidatePool *now = self->candidates;
    if (now->whole || (now->open && (now->in_order || self->proposed % REFRESH_EVERY)))
        return true;
    gp_forget_candidates(self->gp);
    for (int i = 0; i < self->observations.count; i++)
        self->observations.all[i].surrounded = false;
    return candidate_pool_refresh(self->candidates, error);
}

static Point *propose(Auto *self, int index)
{
    if (self->observations.count == MOST_ROWS) {
        observations_thin(&self->observations);
        restate_rows(self);
    }
    Point *point = candidate_pool_take(self->candidates, index);
    Encoding code = g_array_index(self->candidates->codes, Encoding, index);
    self->observations.all[self->observations.count++] =
        (Observation){.point = point, .key = point_key(point), .code = code, .cost = NAN};
    gp_add_row(self->gp, &code);
    self->proposed++;
    return point_copy(point);
}

static Point *next(void *state, GError **error)
{
    Auto *self = state;
    if (!refresh_if_due(self, error) || !self->candidates->open)
        return NULL;
    int index = choose_hint(self);
    bool blind = self->proposed < MAX(OPENING, self->hinted + LEAST_SPREAD) || self->observed < 2;
    if (index < 0)
        index = blind ? choose_far_off(self) : choose_by_model(self);
    return propose(self, index);
}

static void observe(void *state, const Point *point, double cost)
{
    Auto *self = state;
    uint64_t key = point_key(point);
    for (int i = 0; i < self->observations.count; i++) {
        if (self->observations.all[i].key == key) {
            self->observations.all[i].cost = isnan(cost) ? INFINITY : cost;
            self->observed++;
        }
    }
}

const Strategy strategy_auto = {"auto", start, next, observe, stop};
