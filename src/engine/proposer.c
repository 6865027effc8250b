#include "engine/proposer.h"

#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "engine/engine.h"
#include "engine/resume.h"
#include "search/priority.h"
#include "search/search.h"

/* How many configs a problem a rehearsal shows of a search that only time limits. */
enum { REHEARSED = 20 };

typedef struct {
    Point *point;
    uint64_t key;
    double cost;
    bool known;
} PendingProposal;

/* A problem that is being worked on. */
typedef struct {
    uint64_t problem;
    Search *search;
    Priorities *priorities; /* in place of the search's own order; or NULL */
    GQueue flights; /* of PendingProposal: proposed and not yet told to the search, oldest first */
    GQueue *tried;  /* of Tried: from before a resume, and not yet proposed again; or NULL */
    int proposed;
    double deadline;
    bool exhausted, any_ok;
} ProblemSearch;

struct Proposer {
    const Plan *plan;
    int64_t run;
    uint64_t seed;
    guint lag;
    int budget;
    GHashTable *tried; /* see resume_load_tried; NULL in a rehearsal */
    WarmStart *warm_start;
    GPtrArray *problems; /* of Point */
    guint begun;
    GPtrArray *quests; /* at most one a slot */
};

static void flight_free(void *self)
{
    point_free(((PendingProposal *)self)->point);
    g_free(self);
}

static void quest_free(void *self)
{
    ProblemSearch *problem_search = self;
    g_queue_clear_full(&problem_search->flights, flight_free);
    g_clear_pointer(&problem_search->priorities, priorities_free);
    g_clear_pointer(&problem_search->search, search_free);
    g_free(problem_search);
}

/* A search needs all of a problem's configs, so a partition deals out problems, not points. */
static GPtrArray *list_problems(const Plan *plan, GError **error)
{
    const RunConfig *options = plan->options;
    g_autoptr(GPtrArray) all = search_list_problems(plan->mesh, plan->split, error);
    if (!all || options->parts <= 1 || options->spec.shapes)
        return g_steal_pointer(&all);
    if (all->len < (guint)options->parts) {
        fail_input(error,
                   "--partition: a search deals out whole problems, and has only %u for %d parts",
                   all->len, options->parts);
        return NULL;
    }
    GPtrArray *ours = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = options->part; i < all->len; i += options->parts)
        g_ptr_array_add(ours, point_copy(all->pdata[i]));
    return ours;
}

bool proposer_check_partition(const Plan *plan, GError **error)
{
    if (!plan->method.by_problem || plan->options->parts <= 1)
        return true;
    g_autoptr(GPtrArray) problems = list_problems(plan, error);
    return problems != NULL;
}

static Proposer *make_proposer(const Plan *plan, GError **error)
{
    GPtrArray *problems = list_problems(plan, error);
    if (!problems)
        return NULL;
    const Share *share = &plan->options->share;
    for (guint i = problems->len; share->tasks && i-- > 0;) {
        if ((int)(i % share->tasks) != share->task)
            g_ptr_array_remove_index(problems, i);
    }
    Proposer *self = g_new(Proposer, 1);
    *self = (Proposer){.plan = plan,
                       .lag = 1,
                       .budget = plan->method.budget,
                       .warm_start = warm_start_new(plan->split),
                       .problems = problems,
                       .quests = g_ptr_array_new_with_free_func(quest_free)};
    return self;
}

Proposer *proposer_new(const Plan *plan, const Run *run, History *history, GError **error)
{
    Proposer *self = make_proposer(plan, error);
    if (!self)
        return NULL;
    self->run = run->id;
    self->seed = facts_number(run, FACT_SEED);
    self->lag = (guint)MAX(facts_number(run, FACT_LAG), 1);
    if (history && !plan->options->cold && g_str_equal(plan->method.strategy, "auto"))
        resume_load_warm_start(self->warm_start, plan, history, run);
    if (history && !(self->tried = resume_load_tried(plan, history, run->id, error)))
        g_clear_pointer(&self, proposer_free);
    return self;
}

Proposer *proposer_new_rehearsal(const Plan *plan, GError **error)
{
    Proposer *self = make_proposer(plan, error);
    if (self && plan->method.seed)
        self->seed = g_ascii_strtoull(plan->method.seed, NULL, 10);
    if (self && !self->budget && plan->method.time_budget > 0)
        self->budget = REHEARSED;
    return self;
}

void proposer_free(Proposer *self)
{
    g_ptr_array_unref(self->quests);
    g_ptr_array_unref(self->problems);
    warm_start_free(self->warm_start);
    g_clear_pointer(&self->tried, g_hash_table_unref);
    g_free(self);
}

/* Each problem gets an equal share of the time that is left when it begins. One that began before
 * a resume ends when it would have, had all taken their share. */
static double find_deadline(const Proposer *self, double elapsed, bool resumed)
{
    double budget = self->plan->method.time_budget, slots = self->plan->devices->len;
    if (!(budget > 0))
        return INFINITY;
    if (resumed)
        return budget * ceil((self->begun + 1) / slots) / ceil(self->problems->len / slots);
    return elapsed + (budget - elapsed) / ceil((self->problems->len - self->begun) / slots);
}

static bool begin_quest(Proposer *self, double elapsed, GError **error)
{
    const Plan *plan = self->plan;
    ProblemSearch *problem_search = g_new0(ProblemSearch, 1);
    g_ptr_array_add(self->quests, problem_search);
    const Point *problem = self->problems->pdata[self->begun];
    problem_search->problem = split_problem_key(plan->split, problem);
    problem_search->tried =
        self->tried ? g_hash_table_lookup(self->tried, &problem_search->problem) : NULL;
    problem_search->deadline = find_deadline(self, elapsed, problem_search->tried != NULL);
    self->begun++;
    SearchRequest request = {plan->mesh,
                             plan->split,
                             problem,
                             plan->method.strategy,
                             hash_mix(self->seed, problem_search->problem),
                             plan->options->cold ? NULL : self->warm_start};
    if (!(problem_search->search = search_new(&request, error)))
        return false;
    bool by_priority = plan->method.races && plan->spec->tuning->priority.expr;
    return !by_priority || (problem_search->priorities =
                                priorities_new(plan->spec->tuning, problem_search->search, error));
}

/* Tells the search of the oldest flights, until `keep` are left. False if one is not known yet. */
static bool land_flights(Proposer *self, ProblemSearch *problem_search, guint keep)
{
    while (problem_search->flights.length > keep) {
        const PendingProposal *oldest = g_queue_peek_head(&problem_search->flights);
        if (!oldest->known)
            return false;
        search_observe(problem_search->search, oldest->point, oldest->cost);
        if (!isnan(oldest->cost))
            warm_start_add(self->warm_start, self->run, oldest->point, oldest->cost);
        problem_search->any_ok |= !isnan(oldest->cost);
        flight_free(g_queue_pop_head(&problem_search->flights));
    }
    return true;
}

/* The caller's; NULL if the point is new. */
static Tried *take_tried(ProblemSearch *problem_search, uint64_t key)
{
    for (GList *link = problem_search->tried ? problem_search->tried->head : NULL; link;
         link = link->next) {
        Tried *tried = link->data;
        if (tried->key == key) {
            g_queue_delete_link(problem_search->tried, link);
            return tried;
        }
    }
    return NULL;
}

/* What was tried before keeps its first cost, so that a retry does not turn the search aside. */
static Proposal launch(ProblemSearch *problem_search, Point *point)
{
    PendingProposal flight = {point_copy(point), point_key(point), NAN, false};
    Tried *tried = take_tried(problem_search, flight.key);
    if (tried) {
        flight.cost = tried->cost;
        flight.known = true;
        tried_free(tried);
    }
    g_queue_push_tail(&problem_search->flights, g_memdup2(&flight, sizeof flight));
    problem_search->proposed++;
    return (Proposal){PROPOSAL_POINT, point, problem_search->problem};
}

/* A lower batch begins only when all of the one before have failed. */
static Proposal next_by_priority(Proposer *self, ProblemSearch *problem_search)
{
    Point *point =
        problem_search->exhausted ? NULL : priorities_next_in_batch(problem_search->priorities);
    if (point)
        return launch(problem_search, point);
    if (!land_flights(self, problem_search, 0))
        return (Proposal){.kind = PROPOSAL_WAIT};
    if (!problem_search->exhausted && !problem_search->any_ok &&
        priorities_begin_batch(problem_search->priorities))
        return launch(problem_search, priorities_next_in_batch(problem_search->priorities));
    problem_search->exhausted = true;
    point = priorities_next_unused(problem_search->priorities);
    return (Proposal){point ? PROPOSAL_PASSED_OVER : PROPOSAL_PROBLEM_END, point,
                      problem_search->problem};
}

static int count_tried(const ProblemSearch *problem_search)
{
    return problem_search->tried ? (int)problem_search->tried->length : 0;
}

/* A resumed search may stray from its old way, as when the run that it learnt from is gone.
 * What it had tried still counts against the budget, and comes last. */
static bool is_spent(const Proposer *self, const ProblemSearch *problem_search, double elapsed)
{
    int left = count_tried(problem_search), spent = problem_search->proposed + left;
    /* Priorities give one order whatever happens, so they come upon all that was tried. */
    if (problem_search->priorities && left)
        return self->budget && problem_search->proposed >= self->budget;
    return (self->budget && spent >= self->budget) ||
           (spent && elapsed >= problem_search->deadline);
}

static Proposal next_left_over(Proposer *self, ProblemSearch *problem_search)
{
    Tried *tried = g_queue_pop_head(problem_search->tried);
    Point *point = g_steal_pointer(&tried->point);
    if (!isnan(tried->cost))
        warm_start_add(self->warm_start, self->run, point, tried->cost);
    tried_free(tried);
    return (Proposal){PROPOSAL_POINT, point, problem_search->problem};
}

static Proposal next_of_quest(Proposer *self, ProblemSearch *problem_search, double elapsed,
                              GError **error)
{
    problem_search->exhausted |= is_spent(self, problem_search, elapsed);
    if (problem_search->priorities)
        return next_by_priority(self, problem_search);
    /* The slots are shared among the problems under way. */
    guint lag = MAX(self->lag / MIN(self->problems->len, self->plan->devices->len), 1);
    if (!land_flights(self, problem_search, problem_search->exhausted ? 0 : lag - 1))
        return (Proposal){.kind = PROPOSAL_WAIT};
    if (problem_search->exhausted && count_tried(problem_search))
        return next_left_over(self, problem_search);
    if (problem_search->exhausted)
        return (Proposal){PROPOSAL_PROBLEM_END, NULL, problem_search->problem};
    g_autoptr(GError) fault = NULL;
    Point *point = search_next(problem_search->search, &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return (Proposal){.kind = PROPOSAL_FAILED};
    }
    problem_search->exhausted = !point;
    return point ? launch(problem_search, point)
                 : next_of_quest(self, problem_search, elapsed, error);
}

Proposal proposer_next(Proposer *self, double elapsed, GError **error)
{
    while (self->quests->len < self->plan->devices->len && self->begun < self->problems->len) {
        if (!begin_quest(self, elapsed, error))
            return (Proposal){.kind = PROPOSAL_FAILED};
    }
    for (guint i = 0; i < self->quests->len; i++) {
        Proposal proposal = next_of_quest(self, self->quests->pdata[i], elapsed, error);
        if (proposal.kind == PROPOSAL_PROBLEM_END)
            g_ptr_array_remove_index(self->quests, i);
        if (proposal.kind != PROPOSAL_WAIT)
            return proposal;
    }
    return (Proposal){.kind = self->quests->len ? PROPOSAL_WAIT : PROPOSAL_END};
}

void proposer_observe(Proposer *self, uint64_t point_key, double cost)
{
    for (guint i = 0; i < self->quests->len; i++) {
        ProblemSearch *problem_search = self->quests->pdata[i];
        for (GList *link = problem_search->flights.head; link; link = link->next) {
            PendingProposal *flight = link->data;
            if (flight->key == point_key && !flight->known) {
                flight->cost = cost;
                flight->known = true;
                return;
            }
        }
    }
}

void proposer_satisfy(Proposer *self, uint64_t problem)
{
    for (guint i = 0; i < self->quests->len; i++) {
        ProblemSearch *problem_search = self->quests->pdata[i];
        problem_search->exhausted |= problem_search->problem == problem;
    }
}

int64_t proposer_most_points(const Proposer *self)
{
    return self->budget ? (int64_t)self->budget * self->problems->len : -1;
}
