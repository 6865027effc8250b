#include "engine/proposer.h"

#include <math.h>

#include "base/hash.h"
#include "engine/facts.h"
#include "engine/priorities.h"
#include "engine/recall.h"
#include "search/search.h"

typedef struct {
    Point *point;
    uint64_t key;
    double cost;
    bool known;
} Flight;

/* A problem that is being worked on. */
typedef struct {
    uint64_t problem;
    Search *search;
    Priorities *priorities; /* in place of the search's own order; or NULL */
    GQueue flights;         /* of Flight: proposed and not yet told to the search, oldest first */
    int proposed;
    double deadline;
    bool exhausted, any_ok, replaying;
} Quest;

struct Proposer {
    const Plan *plan;
    int64_t run;
    uint64_t seed;
    guint lag;
    Lessons *lessons;
    GPtrArray *problems; /* of Point */
    guint begun;
    GPtrArray *quests; /* at most one a slot */
};

static void flight_free(void *self)
{
    point_free(((Flight *)self)->point);
    g_free(self);
}

static void quest_free(void *self)
{
    Quest *quest = self;
    g_queue_clear_full(&quest->flights, flight_free);
    g_clear_pointer(&quest->priorities, priorities_free);
    g_clear_pointer(&quest->search, search_free);
    g_free(quest);
}

Proposer *proposer_new(const Plan *plan, const Run *run, History *history, GError **error)
{
    GPtrArray *problems = search_list_problems(plan->mesh, plan->split, error);
    if (!problems)
        return NULL;
    Proposer *self = g_new(Proposer, 1);
    guint lag = (guint)MAX(facts_number(run, FACT_LAG), 1);
    *self = (Proposer){plan,
                       run->id,
                       facts_number(run, FACT_SEED),
                       lag,
                       lessons_new(plan->split),
                       problems,
                       0,
                       g_ptr_array_new_with_free_func(quest_free)};
    if (history && !plan->options->cold && g_str_equal(plan->method.strategy, "auto"))
        recall_lessons(self->lessons, plan, history, run);
    return self;
}

void proposer_free(Proposer *self)
{
    g_ptr_array_unref(self->quests);
    g_ptr_array_unref(self->problems);
    lessons_free(self->lessons);
    g_free(self);
}

/* Each problem gets an equal share of the time that is left when it begins. */
static double find_deadline(const Proposer *self, double elapsed)
{
    double budget = self->plan->method.time_budget;
    double waves = ceil((double)(self->problems->len - self->begun) / self->plan->devices->len);
    return budget > 0 ? elapsed + (budget - elapsed) / waves : INFINITY;
}

static bool begin_quest(Proposer *self, double elapsed, GError **error)
{
    const Plan *plan = self->plan;
    Quest *quest = g_new0(Quest, 1);
    g_ptr_array_add(self->quests, quest);
    quest->deadline = find_deadline(self, elapsed);
    const Point *problem = self->problems->pdata[self->begun++];
    quest->problem = split_problem_key(plan->split, problem);
    SearchRequest request = {plan->mesh,
                             plan->split,
                             problem,
                             plan->method.strategy,
                             hash_mix(self->seed, quest->problem),
                             plan->options->cold ? NULL : self->lessons};
    if (!(quest->search = search_new(&request, error)))
        return false;
    bool by_priority = plan->method.races && plan->spec->tuning->priority.expr;
    return !by_priority ||
           (quest->priorities = priorities_new(plan->spec->tuning, quest->search, error));
}

/* Tells the search of the oldest flights, until `keep` are left. False if one is not known yet. */
static bool land_flights(Proposer *self, Quest *quest, guint keep)
{
    while (quest->flights.length > keep) {
        const Flight *oldest = g_queue_peek_head(&quest->flights);
        if (!oldest->known)
            return false;
        search_observe(quest->search, oldest->point, oldest->cost);
        if (!isnan(oldest->cost))
            lessons_add(self->lessons, self->run, oldest->point, oldest->cost);
        quest->any_ok |= !isnan(oldest->cost);
        flight_free(g_queue_pop_head(&quest->flights));
    }
    return true;
}

static Proposal launch(Quest *quest, Point *point)
{
    Flight flight = {point_copy(point), point_key(point), NAN, false};
    g_queue_push_tail(&quest->flights, g_memdup2(&flight, sizeof flight));
    quest->proposed++;
    quest->replaying = false;
    return (Proposal){PROPOSAL_POINT, point, quest->problem};
}

/* A lower batch begins only when all of the one before have failed. */
static Proposal next_by_priority(Proposer *self, Quest *quest)
{
    Point *point = quest->exhausted ? NULL : priorities_next_in_batch(quest->priorities);
    if (point)
        return launch(quest, point);
    if (!land_flights(self, quest, 0))
        return (Proposal){.kind = PROPOSAL_WAIT};
    if (!quest->exhausted && !quest->any_ok && priorities_begin_batch(quest->priorities))
        return launch(quest, priorities_next_in_batch(quest->priorities));
    quest->exhausted = true;
    point = priorities_next_unused(quest->priorities);
    return (Proposal){point ? PROPOSAL_PASSED_OVER : PROPOSAL_PROBLEM_END, point, quest->problem};
}

static Proposal next_of_quest(Proposer *self, Quest *quest, double elapsed, GError **error)
{
    int budget = self->plan->method.budget;
    quest->exhausted |= (budget && quest->proposed >= budget) ||
                        (quest->proposed && !quest->replaying && elapsed >= quest->deadline);
    if (quest->priorities)
        return next_by_priority(self, quest);
    /* The slots are shared among the problems under way. */
    guint lag = MAX(self->lag / MIN(self->problems->len, self->plan->devices->len), 1);
    if (!land_flights(self, quest, quest->exhausted ? 0 : lag - 1))
        return (Proposal){.kind = PROPOSAL_WAIT};
    if (quest->exhausted)
        return (Proposal){PROPOSAL_PROBLEM_END, NULL, quest->problem};
    g_autoptr(GError) fault = NULL;
    Point *point = search_next(quest->search, &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return (Proposal){.kind = PROPOSAL_FAILED};
    }
    quest->exhausted = !point;
    return point ? launch(quest, point) : next_of_quest(self, quest, elapsed, error);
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

void proposer_observe(Proposer *self, uint64_t point_key, double cost, bool replayed)
{
    for (guint i = 0; i < self->quests->len; i++) {
        Quest *quest = self->quests->pdata[i];
        for (GList *link = quest->flights.head; link; link = link->next) {
            Flight *flight = link->data;
            if (flight->key == point_key && !flight->known) {
                flight->cost = cost;
                flight->known = true;
                quest->replaying = replayed;
                return;
            }
        }
    }
}

void proposer_satisfy(Proposer *self, uint64_t problem)
{
    for (guint i = 0; i < self->quests->len; i++) {
        Quest *quest = self->quests->pdata[i];
        quest->exhausted |= quest->problem == problem;
    }
}

int64_t proposer_most_points(const Proposer *self)
{
    int budget = self->plan->method.budget;
    return budget ? (int64_t)budget * self->problems->len : -1;
}
