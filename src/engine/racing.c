#include "engine/racing.h"

#include "base/hash.h"
#include "results/objective.h"
#include "runner/runner.h"

typedef struct {
    uint64_t problem;
    Tournament *tournament;
    int expected;
    GQueue dormant; /* of Trial */
    bool has_fresh;
    bool ends, closed, stirred;
} ProblemRace;

struct Racing {
    const Plan *plan;
    uint64_t seed;
    DeviceQueue *device_queue;
    StandingFunc *tell;
    void *context;
    GHashTable *all; /* a set of ProblemRace */
    GQueue stirred;  /* of ProblemRace: those that may have something new to say */
};

static void contest_free(void *self)
{
    g_queue_clear(&((ProblemRace *)self)->dormant);
    tournament_free(((ProblemRace *)self)->tournament);
    g_free(self);
}

Racing *racing_new(const Plan *plan, uint64_t seed, DeviceQueue *device_queue, StandingFunc *tell,
                   void *context)
{
    Racing *racing = g_new(Racing, 1);
    *racing = (Racing){
        plan,         seed,
        device_queue, tell,
        context,      g_hash_table_new_full(g_int64_hash, g_int64_equal, contest_free, NULL),
        G_QUEUE_INIT};
    return racing;
}

void racing_free(Racing *racing)
{
    g_queue_clear(&racing->stirred);
    g_hash_table_unref(racing->all);
    g_free(racing);
}

static ProblemRace *stir(Racing *racing, uint64_t problem)
{
    ProblemRace *race = g_hash_table_lookup(racing->all, &problem);
    if (race && !race->stirred) {
        race->stirred = true;
        g_queue_push_tail(&racing->stirred, race);
    }
    return race;
}

void racing_expect(Racing *racing, const Trial *trial)
{
    const Plan *plan = racing->plan;
    if (!g_hash_table_contains(racing->all, &trial->problem)) {
        /* A worker launches a kernel once by itself before it times it. */
        TournamentRules rules = {
            plan->spec->tuning->race, objective_good_enough(plan->spec, trial->point),
            !plan->runner->takes_count, hash_mix(racing->seed, trial->problem)};
        ProblemRace race = {.problem = trial->problem, .tournament = tournament_new(&rules)};
        g_hash_table_add(racing->all, g_memdup2(&race, sizeof race));
    }
    stir(racing, trial->problem)->expected++;
}

void racing_withdraw(Racing *racing, const Trial *trial)
{
    stir(racing, trial->problem)->expected--;
}

void racing_enter(Racing *racing, Trial *trial)
{
    ProblemRace *race = stir(racing, trial->problem);
    race->expected--;
    race->has_fresh |= !trial->reused_from;
    g_queue_push_tail(&race->dormant, trial);
    for (Trial *next; race->has_fresh && (next = g_queue_pop_head(&race->dormant));) {
        next->stage = STAGE_MEASURED;
        next->in_final = false;
        g_autofree double *costs = g_new(double, next->costs->len);
        for (guint i = 0; i < next->costs->len; i++)
            costs[i] = objective_combine(next->costs->pdata[i]);
        tournament_enter(race->tournament, next, costs, (int)next->costs->len);
    }
}

void racing_observe(Racing *racing, Trial *trial)
{
    double cost = NAN;
    if (trial->status == STATUS_OK)
        cost = fmin(objective_combine(trial->last_costs), INFINITY);
    Tournament *tournament = stir(racing, trial->problem)->tournament;
    if (racing->plan->runner->takes_count)
        tournament_note_warm_up(tournament, trial,
                                isfinite(cost) ? cost * trial->warm_up_ratio : 0);
    tournament_observe(tournament, trial, cost);
}

void racing_restart_final(Racing *racing, uint64_t problem)
{
    tournament_restart_final(stir(racing, problem)->tournament);
}

void racing_close(Racing *racing, uint64_t problem)
{
    ProblemRace *race = stir(racing, problem);
    if (race)
        race->ends = true;
}

static void close_one(void *race, G_GNUC_UNUSED void *value, void *racing)
{
    racing_close(racing, ((ProblemRace *)race)->problem);
}

void racing_close_all(Racing *racing)
{
    g_hash_table_foreach(racing->all, close_one, racing);
}

static void cut_one(void *race, G_GNUC_UNUSED void *value, void *racing)
{
    stir(racing, ((ProblemRace *)race)->problem)->closed = true;
    tournament_cut_short(((ProblemRace *)race)->tournament);
}

void racing_cut_short(Racing *racing)
{
    g_hash_table_foreach(racing->all, cut_one, racing);
}

bool racing_is_satisfied(const Racing *racing, uint64_t problem)
{
    const ProblemRace *race = g_hash_table_lookup(racing->all, &problem);
    return race && tournament_is_satisfied(race->tournament);
}

static void proceed(Racing *racing, ProblemRace *race)
{
    if (race->ends && !race->expected && !race->closed) {
        race->closed = true;
        tournament_close(race->tournament);
    }
    void *entrant;
    while (race->closed && (entrant = g_queue_pop_head(&race->dormant)))
        racing->tell(racing->context, entrant, STANDING_SURVIVED);
    for (Phase phase; tournament_next(race->tournament, &entrant, &phase);)
        device_queue_add(racing->device_queue, (Job){entrant, phase, 1, true, false});
    for (Standing standing; tournament_take_news(race->tournament, &entrant, &standing);)
        racing->tell(racing->context, entrant, standing);
}

void racing_proceed(Racing *racing)
{
    for (ProblemRace *race; (race = g_queue_pop_head(&racing->stirred));) {
        race->stirred = false;
        proceed(racing, race);
    }
}
