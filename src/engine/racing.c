#include "engine/racing.h"

#include "base/hash.h"
#include "results/objective.h"
#include "runner/runner.h"

typedef struct {
    uint64_t problem; /* first, since it is the key */
    Tournament *tournament;
    GPtrArray *input_ids; /* interned, in the order in which the tournament numbers the inputs */
    int expected;         /* how many trials have yet to enter or be withdrawn */
    GQueue reused;        /* of Trial: reused ones, which wait until a fresh one enters */
    bool has_fresh;
    bool closing; /* it closes once none is expected */
    bool closed;
    bool pending; /* it is in Racing.pending */
} ProblemRace;

struct Racing {
    const Plan *plan;
    uint64_t seed;
    DeviceQueue *device_queue;
    StandingFunc *on_standing;
    void *context;
    GHashTable *all; /* a set of ProblemRace */
    GQueue pending;  /* of ProblemRace: those that may have new jobs or standings */
};

static void problem_race_free(void *self)
{
    g_queue_clear(&((ProblemRace *)self)->reused);
    tournament_free(((ProblemRace *)self)->tournament);
    g_ptr_array_unref(((ProblemRace *)self)->input_ids);
    g_free(self);
}

Racing *racing_new(const Plan *plan, uint64_t seed, DeviceQueue *device_queue,
                   StandingFunc *on_standing, void *context)
{
    Racing *racing = g_new(Racing, 1);
    *racing = (Racing){
        plan,         seed,
        device_queue, on_standing,
        context,      g_hash_table_new_full(g_int64_hash, g_int64_equal, problem_race_free, NULL),
        G_QUEUE_INIT};
    return racing;
}

void racing_free(Racing *racing)
{
    g_queue_clear(&racing->pending);
    g_hash_table_unref(racing->all);
    g_free(racing);
}

/* Returns the problem's race, or NULL, and queues it for racing_proceed. */
static ProblemRace *touch(Racing *racing, uint64_t problem)
{
    ProblemRace *race = g_hash_table_lookup(racing->all, &problem);
    if (race && !race->pending) {
        race->pending = true;
        g_queue_push_tail(&racing->pending, race);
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
        ProblemRace race = {.problem = trial->problem,
                            .tournament = tournament_new(&rules),
                            .input_ids = g_ptr_array_new()};
        g_hash_table_add(racing->all, g_memdup2(&race, sizeof race));
    }
    touch(racing, trial->problem)->expected++;
}

void racing_withdraw(Racing *racing, const Trial *trial)
{
    touch(racing, trial->problem)->expected--;
}

/* Turns a GArray of InputCost into the tournament's form: a double for each known input. */
static GArray *number_inputs(ProblemRace *race, const GArray *by_id)
{
    GArray *costs = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < by_id->len; i++) {
        const InputCost *input = &g_array_index(by_id, InputCost, i);
        guint index = race->input_ids->len;
        if (!g_ptr_array_find(race->input_ids, input->input_id, &index))
            g_ptr_array_add(race->input_ids, (void *)input->input_id);
        while (costs->len <= index)
            g_array_append_vals(costs, &(double){NAN}, 1);
        g_array_index(costs, double, index) = input->cost;
    }
    return costs;
}

static void enter(ProblemRace *race, Trial *trial)
{
    trial->stage = STAGE_MEASURED;
    trial->in_final = false;
    tournament_enter(race->tournament, trial);
    for (guint i = 0; i < trial->costs->len; i++) {
        g_autoptr(GArray) costs = number_inputs(race, trial->costs->pdata[i]);
        tournament_add_earlier(race->tournament, trial, (double *)costs->data, (int)costs->len);
    }
}

void racing_enter(Racing *racing, Trial *trial)
{
    ProblemRace *race = touch(racing, trial->problem);
    race->expected--;
    race->has_fresh |= !trial->reused_from;
    g_queue_push_tail(&race->reused, trial);
    while (race->has_fresh && race->reused.length)
        enter(race, g_queue_pop_head(&race->reused));
}

void racing_observe(Racing *racing, Trial *trial)
{
    ProblemRace *race = touch(racing, trial->problem);
    if (trial->status != STATUS_OK) {
        tournament_fail(race->tournament, trial);
        return;
    }
    g_autoptr(GArray) costs = number_inputs(race, trial->last_costs);
    const double *by_input = (const double *)costs->data;
    if (racing->plan->runner->takes_count) {
        g_autofree double *warm_up = g_new(double, costs->len);
        for (guint i = 0; i < costs->len; i++)
            warm_up[i] = by_input[i] * trial->warm_up_ratio;
        tournament_note_warm_up(race->tournament, trial, warm_up, (int)costs->len);
    }
    tournament_observe(race->tournament, trial, by_input, (int)costs->len);
}

void racing_restart_final(Racing *racing, uint64_t problem)
{
    tournament_restart_final(touch(racing, problem)->tournament);
}

void racing_close(Racing *racing, uint64_t problem)
{
    ProblemRace *race = touch(racing, problem);
    if (race)
        race->closing = true;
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
    touch(racing, ((ProblemRace *)race)->problem)->closed = true;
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
    if (race->closing && !race->expected && !race->closed) {
        race->closed = true;
        tournament_close(race->tournament);
    }
    void *entrant;
    while (race->closed && (entrant = g_queue_pop_head(&race->reused)))
        racing->on_standing(racing->context, entrant, STANDING_SURVIVED);
    for (Phase phase; tournament_next(race->tournament, &entrant, &phase);)
        device_queue_add(racing->device_queue, (Job){entrant, phase, 1, true, false});
    for (Standing standing; tournament_take_standing(race->tournament, &entrant, &standing);)
        racing->on_standing(racing->context, entrant, standing);
}

void racing_proceed(Racing *racing)
{
    for (ProblemRace *race; (race = g_queue_pop_head(&racing->pending));) {
        race->pending = false;
        proceed(racing, race);
    }
}
