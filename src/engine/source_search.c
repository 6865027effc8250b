/* The source of a run that goes problem by problem, with a search or in priority groups. It works
 * on as many problems at once as there are slots.
 *
 * Several proposals of a problem may be pending, so that builds and devices stay busy. A search
 * makes each proposal knowing the results of all but the last few before it (the lag), however soon
 * those results come. So the same seed and the same costs always give the same points. That is also
 * how a search resumes: it proposes its old points again, and is told their stored costs. */
#include <math.h>

#include "base/hash.h"
#include "engine/resume.h"
#include "engine/run_metadata.h"
#include "engine/trial_source.h"
#include "plan/bounds.h"
#include "plan/preflight.h"
#include "runner/runner.h"
#include "search/priority.h"
#include "search/search.h"

/* A dry run shows this many configs for each problem of a search that has no fixed budget. */
enum { DRY_RUN_BUDGET = 20 };
/* Configs that cannot launch cost no budget, but a search ends after so many, as a vast mesh may
 * hold no others. */
enum { MOST_UNLAUNCHABLE = 10000 };

typedef struct {
    Point *point;
    uint64_t key;
    Costs costs;
    bool has_cost;
} Proposal;

typedef struct {
    uint64_t problem;
    Search *search;
    Priorities *priorities; /* If there are any, they replace the search's own order. */
    GQueue pending; /* of Proposal: those whose costs the search has not been told, oldest first */
    GQueue *tried;  /* of Tried: those from before a resume that are not yet proposed; or NULL */
    int proposed;   /* how many count against the budget */
    int unlaunchable; /* how many others were proposed */
    int left_over;    /* how many of `tried` count against the budget */
    double deadline;
    bool exhausted, any_ok;
} ProblemSearch;

typedef struct {
    TrialSource source;
    const Plan *plan;
    TrialFactory *factory;
    int64_t run;
    uint64_t seed;
    guint lag;
    int budget;
    double time_budget;
    Mesh *bounded;     /* the part of the mesh that a user has kept the search to; or NULL */
    GHashTable *tried; /* from resume_load_tried; NULL in a dry run */
    WarmStart *warm_start;
    GPtrArray *problems; /* of Point */
    guint problems_begun;
    GPtrArray *searches; /* of ProblemSearch: at most one for each slot */
} SearchSource;

static void proposal_free(void *data)
{
    Proposal *proposal = data;
    point_free(proposal->point);
    g_free(proposal);
}

static void problem_search_free(void *data)
{
    ProblemSearch *current = data;
    g_queue_clear_full(&current->pending, proposal_free);
    g_clear_pointer(&current->priorities, priorities_free);
    g_clear_pointer(&current->search, search_free);
    g_free(current);
}

/* Each problem gets an equal share of the time that is left when it begins. One that began before
 * a resume ends when it would have ended, had all taken their share. */
static double find_deadline(const SearchSource *self, double elapsed, bool resumed)
{
    double budget = self->time_budget;
    double slots = self->plan->devices->len;
    guint begun = self->problems_begun;
    if (!(budget > 0))
        return INFINITY;
    if (resumed)
        return budget * ceil((begun + 1) / slots) / ceil(self->problems->len / slots);
    return elapsed + (budget - elapsed) / ceil((self->problems->len - begun) / slots);
}

static bool can_launch(const Plan *plan, const Point *point, GError **error)
{
    return !plan->runner->can_launch || plan->runner->can_launch(plan, point, error);
}

static bool is_worth_trying(const void *plan, const Point *point)
{
    return can_launch(plan, point, NULL);
}

/* A search that has been given bounds cannot follow its old path, so it begins again from the best
 * that it has found. */
static void hint_at_tried(SearchSource *self, const ProblemSearch *current)
{
    for (GList *link = current->tried ? current->tried->head : NULL; link; link = link->next) {
        const Tried *tried = link->data;
        if (costs_are_feasible(&tried->costs))
            warm_start_add(self->warm_start, self->run, tried->point, tried->costs.values[0]);
    }
}

static bool begin_problem(SearchSource *self, double elapsed, GError **error)
{
    const Plan *plan = self->plan;
    ProblemSearch *current = g_new0(ProblemSearch, 1);
    g_ptr_array_add(self->searches, current);
    const Point *problem = self->problems->pdata[self->problems_begun];
    current->problem = split_problem_key(plan->split, problem);
    if (self->tried)
        current->tried = g_hash_table_lookup(self->tried, &current->problem);
    for (GList *link = current->tried ? current->tried->head : NULL; link; link = link->next)
        current->left_over += can_launch(plan, ((Tried *)link->data)->point, NULL);
    current->deadline = find_deadline(self, elapsed, current->tried != NULL);
    self->problems_begun++;
    if (self->bounded)
        hint_at_tried(self, current);
    SearchRequest request = {self->bounded ? self->bounded : plan->mesh,
                             plan->split,
                             problem,
                             plan->method.strategy,
                             hash_mix(self->seed, current->problem),
                             plan->config->cold && !self->bounded ? NULL : self->warm_start,
                             {is_worth_trying, plan},
                             !plan->spec->tuning->objective.metric};
    current->search = search_new(&request, error);
    if (!current->search)
        return false;
    if (!plan->method.races || !plan->spec->tuning->priority.expr)
        return true;
    current->priorities = priorities_new(plan->spec->tuning, current->search, error);
    return current->priorities != NULL;
}

/* Tells the search the costs of its oldest proposals, until only `keep` are pending. Returns false
 * if one of those has no cost yet. */
static bool report_costs(SearchSource *self, ProblemSearch *current, guint keep)
{
    while (current->pending.length > keep) {
        const Proposal *oldest = g_queue_peek_head(&current->pending);
        if (!oldest->has_cost)
            return false;
        search_observe_costs(current->search, oldest->point, &oldest->costs);
        if (costs_are_feasible(&oldest->costs)) {
            warm_start_add(self->warm_start, self->run, oldest->point, oldest->costs.values[0]);
            current->any_ok = true;
        }
        proposal_free(g_queue_pop_head(&current->pending));
    }
    return true;
}

/* Returns NULL if the point is new. The caller frees the result. */
static Tried *take_tried(ProblemSearch *current, uint64_t key)
{
    for (GList *link = current->tried ? current->tried->head : NULL; link; link = link->next) {
        Tried *tried = link->data;
        if (tried->key == key) {
            g_queue_delete_link(current->tried, link);
            return tried;
        }
    }
    return NULL;
}

static SourceStep give_trial(SearchSource *self, const Point *point)
{
    return (SourceStep){.kind = SOURCE_TRIAL, .trial = trial_factory_make(self->factory, point)};
}

static SourceStep end_problem(const ProblemSearch *current)
{
    return (SourceStep){.kind = SOURCE_PROBLEM_END, .problem = current->problem};
}

/* Takes `point`. One that was tried before keeps its first cost, so that a retry does not change
 * the search's path. */
static SourceStep propose(SearchSource *self, ProblemSearch *current, Point *point)
{
    Proposal proposal = {.point = point, .key = point_key(point)};
    g_autoptr(GError) obstacle = NULL;
    bool counts = can_launch(self->plan, point, &obstacle);
    Tried *tried = take_tried(current, proposal.key);
    if (tried) {
        current->left_over -= counts;
        proposal.costs = tried->costs;
        proposal.has_cost = true;
        tried_free(tried);
    }
    g_queue_push_tail(&current->pending, g_memdup2(&proposal, sizeof proposal));
    current->proposed += counts;
    current->unlaunchable += !counts;
    SourceStep step = give_trial(self, point);
    if (!counts && !self->plan->config->build_only)
        trial_fail(step.trial, STATUS_RUN_FAILED, obstacle->message);
    return step;
}

/* A lower priority group begins only when all configs of the one before have failed. */
static SourceStep next_by_priority(SearchSource *self, ProblemSearch *current)
{
    Point *point = current->exhausted ? NULL : priorities_next_in_batch(current->priorities);
    if (point)
        return propose(self, current, point);
    if (!report_costs(self, current, 0))
        return (SourceStep){.kind = SOURCE_WAIT};
    if (!current->exhausted && !current->any_ok && priorities_begin_batch(current->priorities))
        return propose(self, current, priorities_next_in_batch(current->priorities));
    current->exhausted = true;
    g_autoptr(Point) unused = priorities_next_unused(current->priorities);
    if (!unused)
        return end_problem(current);
    SourceStep step = give_trial(self, unused);
    trial_fail(step.trial, STATUS_SKIPPED, "it was not needed, by its priority");
    return step;
}

static int count_tried(const ProblemSearch *current)
{
    return current->tried ? (int)current->tried->length : 0;
}

/* A resumed search may leave its old path, for example when the run that it learnt from is gone.
 * What it had tried still counts against the budget, and is given last. */
static bool is_budget_spent(const SearchSource *self, const ProblemSearch *current, double elapsed)
{
    /* Priorities always give the same order, so they come upon all that was tried. */
    if (current->priorities && count_tried(current))
        return self->budget && current->proposed >= self->budget;
    int spent = current->proposed + current->left_over;
    if (self->budget == BUDGET_AUTO && search_has_converged(current->search))
        return true;
    if (self->budget && current->unlaunchable >= MOST_UNLAUNCHABLE)
        return true;
    return (self->budget > 0 && spent >= self->budget) || (spent && elapsed >= current->deadline);
}

static SourceStep next_left_over(SearchSource *self, ProblemSearch *current)
{
    Tried *tried = g_queue_pop_head(current->tried);
    if (costs_are_feasible(&tried->costs))
        warm_start_add(self->warm_start, self->run, tried->point, tried->costs.values[0]);
    SourceStep step = give_trial(self, tried->point);
    tried_free(tried);
    return step;
}

static SourceStep next_of_problem(SearchSource *self, ProblemSearch *current, double elapsed,
                                  GError **error)
{
    current->exhausted |= is_budget_spent(self, current, elapsed);
    if (current->priorities)
        return next_by_priority(self, current);
    /* The problems that are under way share the lag. */
    guint lag = MAX(self->lag / MIN(self->problems->len, self->plan->devices->len), 1);
    if (!report_costs(self, current, current->exhausted ? 0 : lag - 1))
        return (SourceStep){.kind = SOURCE_WAIT};
    if (current->exhausted)
        return count_tried(current) ? next_left_over(self, current) : end_problem(current);
    g_autoptr(GError) fault = NULL;
    Point *point = search_next(current->search, &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return (SourceStep){.kind = SOURCE_FAILED};
    }
    if (point)
        return propose(self, current, point);
    current->exhausted = true;
    return next_of_problem(self, current, elapsed, error);
}

static SourceStep next(TrialSource *source, double elapsed, GError **error)
{
    SearchSource *self = (SearchSource *)source;
    while (self->searches->len < self->plan->devices->len &&
           self->problems_begun < self->problems->len) {
        if (!begin_problem(self, elapsed, error))
            return (SourceStep){.kind = SOURCE_FAILED};
    }
    for (guint i = 0; i < self->searches->len; i++) {
        SourceStep step = next_of_problem(self, self->searches->pdata[i], elapsed, error);
        if (step.kind == SOURCE_PROBLEM_END)
            g_ptr_array_remove_index(self->searches, i);
        if (step.kind != SOURCE_WAIT)
            return step;
    }
    return (SourceStep){.kind = self->searches->len ? SOURCE_WAIT : SOURCE_END};
}

static void observe(TrialSource *source, const Trial *trial, const Costs *costs)
{
    const SearchSource *self = (SearchSource *)source;
    for (guint i = 0; i < self->searches->len; i++) {
        const ProblemSearch *current = self->searches->pdata[i];
        for (GList *link = current->pending.head; link; link = link->next) {
            Proposal *proposal = link->data;
            if (proposal->key == trial->ref.key && !proposal->has_cost) {
                proposal->costs = *costs;
                proposal->has_cost = true;
                return;
            }
        }
    }
}

static void satisfy(TrialSource *source, uint64_t problem)
{
    const SearchSource *self = (SearchSource *)source;
    for (guint i = 0; i < self->searches->len; i++) {
        ProblemSearch *current = self->searches->pdata[i];
        current->exhausted |= current->problem == problem;
    }
}

static void search_source_free(TrialSource *source)
{
    SearchSource *self = (SearchSource *)source;
    g_ptr_array_unref(self->searches);
    g_ptr_array_unref(self->problems);
    warm_start_free(self->warm_start);
    mesh_free(self->bounded);
    g_clear_pointer(&self->tried, g_hash_table_unref);
    trial_factory_free(self->factory);
    g_free(self);
}

/* A budget that a user gives later takes the place of the time budget too. */
static bool load_steering(SearchSource *self, const Run *run, GError **error)
{
    const Plan *plan = self->plan;
    int budget = bounds_budget(run, self->budget);
    if (budget != self->budget) {
        self->budget = budget;
        self->time_budget = 0;
        self->source.max_trials =
            budget == BUDGET_AUTO ? -1 : (int64_t)budget * self->problems->len;
    }
    g_auto(GStrv) terms = bounds_terms(run);
    if (*terms)
        self->bounded = bounds_narrow(plan->mesh, plan->config, (const char **)terms, error);
    return !*terms || self->bounded;
}

static bool load_history(SearchSource *self, const Run *run, History *history, GError **error)
{
    const Plan *plan = self->plan;
    self->run = run->id;
    self->seed = run_metadata_number(run, FACT_SEED);
    self->lag = (guint)MAX(run_metadata_number(run, FACT_LAG), 1);
    if (!plan->config->cold && g_str_equal(plan->method.strategy, "auto"))
        resume_load_warm_start(self->warm_start, plan, history, run);
    self->tried = resume_load_tried(plan, history, run->id, error);
    return self->tried && load_steering(self, run, error);
}

static void prepare_dry_run(SearchSource *self)
{
    const Method *method = &self->plan->method;
    self->lag = 1;
    if (method->seed)
        self->seed = g_ascii_strtoull(method->seed, NULL, 10);
    if (self->budget == BUDGET_AUTO || (!self->budget && method->time_budget > 0))
        self->budget = DRY_RUN_BUDGET;
}

TrialSource *source_search_new(const Plan *plan, const char *output_dir, const Run *run,
                               History *history, GError **error)
{
    static const SourceOps ops = {.next = next,
                                  .free = search_source_free,
                                  .observe = observe,
                                  .satisfy = satisfy,
                                  .activity = SPENT_SEARCHING};
    GPtrArray *problems = preflight_list_problems(plan, error);
    if (!problems)
        return NULL;
    const Share *share = &plan->config->share;
    for (guint i = problems->len; share->tasks && i-- > 0;) {
        if ((int)(i % share->tasks) != share->task)
            g_ptr_array_remove_index(problems, i);
    }
    SearchSource *self = g_new(SearchSource, 1);
    *self = (SearchSource){
        .source = {&ops, plan->method.budget == BUDGET_AUTO
                             ? -1
                             : (int64_t)plan->method.budget * problems->len},
        .plan = plan,
        .factory = trial_factory_new(plan, output_dir),
        .budget = plan->method.budget,
        .time_budget = plan->method.time_budget,
        .warm_start = warm_start_new(plan->split),
        .problems = problems,
        .searches = g_ptr_array_new_with_free_func(problem_search_free),
    };
    g_autoptr(TrialSource) source = &self->source;
    if (!run)
        prepare_dry_run(self);
    else if (!load_history(self, run, history, error))
        return NULL;
    return g_steal_pointer(&source);
}
