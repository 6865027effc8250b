#include "engine/races.h"

#include "base/hash.h"
#include "engine/sampler.h"

typedef struct {
    uint64_t problem;
    Tournament *tournament;
    int expected;
    GQueue dormant; /* of Candidate */
    bool has_fresh;
    bool ends, closed, stirred;
} Contest;

struct Races {
    const Plan *plan;
    uint64_t seed;
    Dispatch *dispatch;
    StandingFunc *tell;
    void *context;
    GHashTable *all; /* a set of Contest */
    GQueue stirred;  /* of Contest: those that may have something new to say */
};

static void contest_free(void *self)
{
    g_queue_clear(&((Contest *)self)->dormant);
    tournament_free(((Contest *)self)->tournament);
    g_free(self);
}

Races *races_new(const Plan *plan, uint64_t seed, Dispatch *dispatch, StandingFunc *tell,
                 void *context)
{
    Races *races = g_new(Races, 1);
    *races =
        (Races){plan,        seed,
                dispatch,    tell,
                context,     g_hash_table_new_full(g_int64_hash, g_int64_equal, contest_free, NULL),
                G_QUEUE_INIT};
    return races;
}

void races_free(Races *races)
{
    g_queue_clear(&races->stirred);
    g_hash_table_unref(races->all);
    g_free(races);
}

static Contest *stir(Races *races, uint64_t problem)
{
    Contest *contest = g_hash_table_lookup(races->all, &problem);
    if (contest && !contest->stirred) {
        contest->stirred = true;
        g_queue_push_tail(&races->stirred, contest);
    }
    return contest;
}

void races_expect(Races *races, const Candidate *candidate)
{
    const Plan *plan = races->plan;
    if (!g_hash_table_contains(races->all, &candidate->problem)) {
        /* A worker launches a kernel once by itself before it times it. */
        TournamentRules rules = {
            plan->spec->tuning->race, method_limit(plan->spec, candidate->point),
            !plan->sampler->takes_count, hash_mix(races->seed, candidate->problem)};
        Contest contest = {.problem = candidate->problem, .tournament = tournament_new(&rules)};
        g_hash_table_add(races->all, g_memdup2(&contest, sizeof contest));
    }
    stir(races, candidate->problem)->expected++;
}

void races_withdraw(Races *races, const Candidate *candidate)
{
    stir(races, candidate->problem)->expected--;
}

void races_enter(Races *races, Candidate *candidate)
{
    Contest *contest = stir(races, candidate->problem);
    contest->expected--;
    contest->has_fresh |= !candidate->reused_from;
    g_queue_push_tail(&contest->dormant, candidate);
    for (Candidate *next; contest->has_fresh && (next = g_queue_pop_head(&contest->dormant));) {
        next->stage = STAGE_MEASURED;
        next->in_final = false;
        tournament_enter(contest->tournament, next, (const double *)next->costs->data,
                         (int)next->costs->len);
    }
}

void races_observe(Races *races, Candidate *candidate, double cost)
{
    Tournament *tournament = stir(races, candidate->problem)->tournament;
    if (races->plan->sampler->takes_count)
        tournament_note_warm_up(tournament, candidate, candidate->warm_up_cost);
    tournament_observe(tournament, candidate, cost);
}

void races_restart_final(Races *races, uint64_t problem)
{
    tournament_restart_final(stir(races, problem)->tournament);
}

void races_close(Races *races, uint64_t problem)
{
    Contest *contest = stir(races, problem);
    if (contest)
        contest->ends = true;
}

static void close_one(void *contest, G_GNUC_UNUSED void *value, void *races)
{
    races_close(races, ((Contest *)contest)->problem);
}

void races_close_all(Races *races)
{
    g_hash_table_foreach(races->all, close_one, races);
}

static void cut_one(void *contest, G_GNUC_UNUSED void *value, void *races)
{
    stir(races, ((Contest *)contest)->problem)->closed = true;
    tournament_cut_short(((Contest *)contest)->tournament);
}

void races_cut_short(Races *races)
{
    g_hash_table_foreach(races->all, cut_one, races);
}

bool races_is_satisfied(const Races *races, uint64_t problem)
{
    const Contest *contest = g_hash_table_lookup(races->all, &problem);
    return contest && tournament_is_satisfied(contest->tournament);
}

static void proceed(Races *races, Contest *contest)
{
    if (contest->ends && !contest->expected && !contest->closed) {
        contest->closed = true;
        tournament_close(contest->tournament);
    }
    void *entrant;
    while (contest->closed && (entrant = g_queue_pop_head(&contest->dormant)))
        races->tell(races->context, entrant, STANDING_SURVIVED);
    for (Phase phase; tournament_next(contest->tournament, &entrant, &phase);)
        dispatch_add(races->dispatch, (Job){entrant, phase, 1, true, false});
    for (Standing standing; tournament_take_news(contest->tournament, &entrant, &standing);)
        races->tell(races->context, entrant, standing);
}

void races_proceed(Races *races)
{
    for (Contest *contest; (contest = g_queue_pop_head(&races->stirred));) {
        contest->stirred = false;
        proceed(races, contest);
    }
}
