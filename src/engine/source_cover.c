/* The source of `run --cover`. It gives the rounds of search/cover_search.c, each once the one
 * before has all its costs. A resumed run first gives again what it had tried, and tells the search
 * those costs. */
#include "base/error.h"
#include "engine/resume.h"
#include "engine/run_metadata.h"
#include "engine/trial_source.h"
#include "plan/bounds.h"
#include "plan/preflight.h"
#include "runner/runner.h"
#include "search/cover_search.h"

/* Without a number, the budget is this many measurements for each problem. */
enum { USUAL_BUDGET = 25 };
/* Under a time budget, each device has at most this many trials under way. */
enum { TIMED_AHEAD = 4 };

typedef struct {
    TrialSource source;
    const Plan *plan;
    TrialFactory *factory;
    Mesh *bounded; /* the part of the mesh that a user has kept the search to; or NULL */
    GPtrArray *problems;
    CoverSearch *search;
    int budget;         /* 0 if only time limits it */
    double time_budget; /* seconds, or 0 */
    int lag;
    GPtrArray *round;     /* of Tried; a cost that has not come has no objectives */
    guint given, awaited; /* of the round */
    int spent;
} CoverSource;

static bool can_launch(const void *context, const Point *point)
{
    const Plan *plan = context;
    return !plan->runner->can_launch || plan->runner->can_launch(plan, point, NULL);
}

/* A time budget becomes a number of measurements by the pace so far. */
static int find_budget(const CoverSource *self, double elapsed)
{
    int most = self->budget ? self->budget : G_MAXINT;
    if (!(self->time_budget > 0))
        return most;
    double paced = self->spent * self->time_budget / fmax(elapsed, 1e-3);
    return (int)fmin(most, fmax(paced, self->problems->len));
}

static bool begin_round(CoverSource *self, double elapsed, GError **error)
{
    for (guint i = 0; i < self->round->len; i++) {
        const Tried *tried = self->round->pdata[i];
        cover_search_observe(self->search, tried->point,
                             costs_are_feasible(&tried->costs) ? tried->costs.values[0] : NAN);
    }
    self->spent += (int)self->round->len;
    g_ptr_array_set_size(self->round, 0);
    g_autoptr(GPtrArray) points =
        cover_search_propose(self->search, find_budget(self, elapsed), 2 * self->lag, error);
    for (guint i = 0; points && i < points->len; i++) {
        Tried tried = {.key = point_key(points->pdata[i]), .point = point_copy(points->pdata[i])};
        g_ptr_array_add(self->round, g_memdup2(&tried, sizeof tried));
    }
    self->given = 0;
    self->awaited = self->round->len;
    return points != NULL;
}

static SourceStep next(TrialSource *source, double elapsed, GError **error)
{
    CoverSource *self = (CoverSource *)source;
    /* The pace may have misled, so such a round is given a little at a time, and can end early. */
    bool is_timed = self->time_budget > 0 && self->spent >= (int)self->problems->len;
    guint running = self->awaited - (self->round->len - self->given);
    if (is_timed && elapsed >= self->time_budget) {
        g_ptr_array_set_size(self->round, (int)self->given);
        self->awaited = running;
    }
    if (running && (self->given == self->round->len ||
                    (is_timed && running >= TIMED_AHEAD * (guint)self->lag)))
        return (SourceStep){.kind = SOURCE_WAIT};
    if (self->given == self->round->len && !begin_round(self, elapsed, error))
        return (SourceStep){.kind = SOURCE_FAILED};
    if (!self->round->len)
        return (SourceStep){.kind = SOURCE_END};
    const Tried *tried = self->round->pdata[self->given++];
    return (SourceStep){.kind = SOURCE_TRIAL,
                        .trial = trial_factory_make(self->factory, tried->point)};
}

static void observe(TrialSource *source, const Trial *trial, const Costs *costs)
{
    CoverSource *self = (CoverSource *)source;
    for (guint i = 0; i < self->given; i++) {
        Tried *tried = self->round->pdata[i];
        if (tried->key == trial->ref.key && !tried->costs.count) {
            tried->costs = *costs;
            self->awaited--;
            return;
        }
    }
}

static void cover_source_free(TrialSource *source)
{
    CoverSource *self = (CoverSource *)source;
    g_clear_pointer(&self->search, cover_search_free);
    g_ptr_array_unref(self->round);
    g_ptr_array_unref(self->problems);
    mesh_free(self->bounded);
    trial_factory_free(self->factory);
    g_free(self);
}

static bool load_history(CoverSource *self, const Run *run, History *history, GError **error)
{
    const Plan *plan = self->plan;
    g_autoptr(GHashTable) by_problem = resume_load_tried(plan, history, run->id, error);
    if (!by_problem)
        return false;
    for (guint i = 0; i < self->problems->len; i++) {
        uint64_t problem = split_problem_key(plan->split, self->problems->pdata[i]);
        GQueue *tried = g_hash_table_lookup(by_problem, &problem);
        while (tried && tried->length)
            g_ptr_array_add(self->round, g_queue_pop_head(tried));
    }
    self->lag = (int)MAX(run_metadata_number(run, FACT_LAG), 1);
    int budget = bounds_budget(run, plan->method.budget);
    if (budget != plan->method.budget) {
        self->budget = budget;
        self->time_budget = 0;
    }
    g_auto(GStrv) terms = bounds_terms(run);
    if (*terms)
        self->bounded = bounds_narrow(plan->mesh, plan->config, (const char **)terms, error);
    return !*terms || self->bounded;
}

static bool begin_search(CoverSource *self, const Run *run, GError **error)
{
    const Plan *plan = self->plan;
    if (self->budget <= 0)
        self->budget = run && self->time_budget > 0 ? 0 : USUAL_BUDGET * (int)self->problems->len;
    self->source.max_trials = self->budget ? self->budget : -1;
    const char *seed = run ? run_fact(run, FACT_SEED) : plan->method.seed;
    CoverRequest request = {self->bounded ? self->bounded : plan->mesh,
                            plan->split,
                            self->problems,
                            plan->config->cover,
                            seed ? g_ascii_strtoull(seed, NULL, 10) : 0,
                            {can_launch, plan},
                            !plan->spec->tuning->objective.metric};
    self->search = cover_search_new(&request, error);
    return self->search != NULL;
}

TrialSource *source_cover_new(const Plan *plan, const char *output_dir, const Run *run,
                              History *history, GError **error)
{
    static const SourceOps ops = {
        .next = next, .free = cover_source_free, .observe = observe, .activity = SPENT_SEARCHING};
    GPtrArray *problems = preflight_list_problems(plan, error);
    if (!problems)
        return NULL;
    CoverSource *self = g_new(CoverSource, 1);
    *self = (CoverSource){
        .source.ops = &ops,
        .plan = plan,
        .factory = trial_factory_new(plan, output_dir),
        .problems = problems,
        .budget = plan->method.budget,
        .time_budget = run ? plan->method.time_budget : 0,
        .lag = 1,
        .round = g_ptr_array_new_with_free_func((GDestroyNotify)tried_free),
    };
    g_autoptr(TrialSource) source = &self->source;
    if ((run && !load_history(self, run, history, error)) || !begin_search(self, run, error))
        return NULL;
    return g_steal_pointer(&source);
}
