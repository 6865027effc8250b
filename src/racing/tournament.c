/* Configs arrive as their builds finish, so they race in batches (see race.c). The best few of a
 * batch are the leaders: they keep their samples and join the next batch, so that every newcomer is
 * judged against the best so far. When no more configs will come, the leaders hold a final, in
 * which they are sampled afresh and in turns. The samples that made them leaders were partly luck,
 * and the final's are not.
 *
 * With several inputs, each input chooses its own leaders, and all of them go on together. */
#include "racing/tournament.h"

#include <math.h>

#include "base/hash.h"
#include "base/stats.h"
#include "racing/race.h"

/* A batch is small enough for a worker to keep all its kernels loaded. */
enum { BATCH = 24 };
/* The bounds on one input's leaders. */
enum { MOST_LEADERS = 5, LEAST_LEADERS = 2 };
/* The first few to arrive may all be hopeless, so they get only this many samples at first. */
enum { TENTATIVE_SAMPLES = 2 };
/* A final has `max_samples` rounds. Beside a large field it costs little, so it then has more
 * finalists and, under noise, up to one round for every ENTRANTS_A_ROUND entrants. */
enum { LARGE_FIELD = 1000, LARGE_FINAL = 8, ENTRANTS_A_ROUND = 20, MOST_ROUNDS = 200 };
/* Such a final ends once the standard error of a median is this share of the median. */
static const double wanted_error = 0.004;

typedef struct {
    void *entrant;
    Standing standing;
} StandingChange;

typedef struct {
    Contender contender; /* first, so that a Contender is an Entrant */
    bool announced;      /* it has been given STANDING_LEADS */
    bool shortlisted;    /* some input wants it as a leader */
    int final_samples;
} Entrant;

struct Tournament {
    RaceRules rules;
    uint64_t random;
    GHashTable *entrants;                  /* from the caller's pointer to an Entrant */
    GPtrArray *waiting, *leaders, *failed; /* of Entrant; only `entrants` and `failed` own any */
    Race *race;                            /* NULL between batches */
    GQueue changes;                        /* of StandingChange */
    int entered, final_round;
    bool tentative; /* the last batch stopped at TENTATIVE_SAMPLES, so a full one must follow */
    bool in_round;  /* a round of the final has begun, and must be finished */
    bool closed, cut_short, satisfied;
};

static void entrant_free(void *self)
{
    contender_clear(self);
    g_free(self);
}

Tournament *tournament_new(const TournamentRules *rules)
{
    Tournament *self = g_new0(Tournament, 1);
    self->rules = (RaceRules){race_complete_settings(rules->settings), rules->good_enough,
                              rules->warms_up, true};
    self->random = rules->seed;
    self->entrants = g_hash_table_new_full(NULL, NULL, NULL, entrant_free);
    self->waiting = g_ptr_array_new();
    self->leaders = g_ptr_array_new();
    self->failed = g_ptr_array_new_with_free_func(entrant_free);
    return self;
}

void tournament_free(Tournament *self)
{
    g_clear_pointer(&self->race, race_free);
    g_queue_clear_full(&self->changes, g_free);
    g_ptr_array_unref(self->waiting);
    g_ptr_array_unref(self->leaders);
    g_ptr_array_unref(self->failed);
    g_hash_table_unref(self->entrants);
    g_free(self);
}

static void announce(Tournament *self, Entrant *entrant, Standing standing)
{
    StandingChange change = {entrant->contender.entrant, standing};
    g_queue_push_tail(&self->changes, g_memdup2(&change, sizeof change));
    entrant->announced = true;
    if (standing != STANDING_LEADS)
        g_hash_table_remove(self->entrants, change.entrant);
}

void tournament_enter(Tournament *self, void *entrant)
{
    Entrant *own = g_new0(Entrant, 1);
    contender_init(&own->contender, entrant);
    g_hash_table_insert(self->entrants, entrant, own);
    g_ptr_array_add(self->waiting, own);
    self->entered++;
}

static Entrant *find_entrant(const Tournament *self, void *entrant)
{
    Entrant *own = g_hash_table_lookup(self->entrants, entrant);
    g_assert(own);
    return own;
}

void tournament_add_earlier(Tournament *self, void *entrant, const double *costs, int inputs)
{
    contender_add_sample(&find_entrant(self, entrant)->contender, costs, inputs);
}

void tournament_close(Tournament *self)
{
    self->closed = true;
}

void tournament_cut_short(Tournament *self)
{
    self->closed = self->cut_short = true;
    if (self->race)
        race_stop(self->race);
}

void tournament_restart_final(Tournament *self)
{
    self->final_round = 0;
    for (guint i = 0; i < self->leaders->len; i++)
        ((Entrant *)self->leaders->pdata[i])->final_samples = 0;
}

bool tournament_is_satisfied(const Tournament *self)
{
    return self->satisfied;
}

/* Returns INFINITY if the entrant is not racing on that input. */
static double median_of(const Entrant *entrant, int input)
{
    const Samples *samples = contender_live_samples(&entrant->contender, input);
    return samples ? samples_median(samples) : INFINITY;
}

/* A warm-up stands in for the samples of an entrant that has none yet. */
static double cost_so_far(const Entrant *entrant)
{
    const Contender *contender = &entrant->contender;
    if (contender->sample_count || contender->failed || !contender->inputs->len)
        return median_of(entrant, 0);
    return g_array_index(contender->inputs, ContenderInput, 0).warm_up_cost;
}

void *tournament_leader(const Tournament *self)
{
    const GPtrArray *field = self->race ? self->race->contenders : self->leaders;
    if (contender_count_inputs(field) != 1)
        return NULL;
    const Entrant *leader = NULL;
    for (guint i = 0; i < field->len; i++) {
        if (cost_so_far(field->pdata[i]) < (leader ? cost_so_far(leader) : INFINITY))
            leader = field->pdata[i];
    }
    return leader ? leader->contender.entrant : NULL;
}

static int compare_medians(const void *a, const void *b, void *input)
{
    double x = median_of(*(Entrant *const *)a, *(int *)input);
    double y = median_of(*(Entrant *const *)b, *(int *)input);
    return (x > y) - (x < y);
}

/* Marks the leaders that one input wants. The winner of the batch stays. The others go by their
 * medians, since one spike ruins a score. */
static void shortlist(Tournament *self, int input, const Contender *winner)
{
    g_autoptr(GPtrArray) field = g_ptr_array_new();
    for (guint i = 0; i < self->leaders->len; i++) {
        if (contender_live_samples(self->leaders->pdata[i], input))
            g_ptr_array_add(field, self->leaders->pdata[i]);
    }
    g_ptr_array_sort_with_data(field, compare_medians, &input);
    guint most = self->entered >= LARGE_FIELD ? LARGE_FINAL : MOST_LEADERS;
    guint left = field->len;
    for (guint i = field->len; i-- > 0;) {
        Entrant *entrant = field->pdata[i];
        bool behind =
            median_of(entrant, input) > RACE_CONTENTION * median_of(field->pdata[0], input);
        bool may_drop =
            !self->tentative && i > 0 && left > LEAST_LEADERS && &entrant->contender != winner;
        if (may_drop && (behind || left > most))
            left--;
        else
            entrant->shortlisted = true;
    }
}

/* Reduces `leaders`, which holds all the survivors of a batch, to those that go on. */
static void choose_leaders(Tournament *self, const GPtrArray *winners)
{
    GPtrArray *leaders = self->leaders;
    g_ptr_array_sort_with_data(leaders, compare_medians, &(int){0});
    for (guint input = 0; input < winners->len; input++)
        shortlist(self, (int)input, winners->pdata[input]);
    for (guint i = leaders->len; i-- > 0;) {
        if (!((Entrant *)leaders->pdata[i])->shortlisted)
            announce(self, g_ptr_array_steal_index(leaders, i), STANDING_SURVIVED);
    }
    for (guint i = 0; i < leaders->len; i++) {
        Entrant *leader = leaders->pdata[i];
        leader->shortlisted = false;
        if (!leader->announced)
            announce(self, leader, STANDING_LEADS);
    }
}

/* Returns the winner of each input, or NULL where there is none. If every survivor on an input has
 * failed late, the best of the eliminated comes back. */
static GPtrArray *settle_winners(const Race *race)
{
    GPtrArray *winners = g_ptr_array_new();
    int inputs = contender_count_inputs(race->contenders);
    for (int input = 0; input < inputs; input++) {
        const Contender *winner = race_winner(race, input);
        if (winner)
            contender_input(winner, input)->eliminated = false;
        g_ptr_array_add(winners, (void *)winner);
    }
    return winners;
}

static void end_batch(Tournament *self)
{
    Race *race = g_steal_pointer(&self->race);
    g_autoptr(GPtrArray) winners = settle_winners(race);
    self->satisfied |= race->good_enough != NULL;
    for (guint i = 0; i < race->contenders->len; i++) {
        Entrant *entrant = race->contenders->pdata[i];
        if (entrant->contender.failed)
            continue;
        if (!entrant->contender.sample_count)
            announce(self, entrant, STANDING_LEFT_OUT);
        else if (!contender_is_live(&entrant->contender))
            announce(self, entrant, STANDING_ELIMINATED);
        else
            g_ptr_array_add(self->leaders, entrant);
    }
    race_free(race);
    g_ptr_array_set_size(self->failed, 0);
    choose_leaders(self, winners);
}

/* The leaders come first, so that the newcomers are judged against them from their first sample. */
static void begin_batch(Tournament *self)
{
    GPtrArray *contenders = g_steal_pointer(&self->leaders);
    self->leaders = g_ptr_array_new();
    for (int i = 0; i < BATCH && self->waiting->len; i++) {
        self->random = hash_scramble(self->random);
        g_ptr_array_add(contenders, g_ptr_array_steal_index_fast(
                                        self->waiting, self->random % self->waiting->len));
    }
    RaceRules rules = self->rules;
    self->tentative = !self->closed && !rules.settings.fixed && self->entered <= MOST_LEADERS;
    if (self->tentative)
        rules.settings.max_samples = MIN(rules.settings.max_samples, TENTATIVE_SAMPLES);
    self->race = race_new(&rules, contenders);
    if (self->satisfied || self->cut_short)
        race_stop(self->race);
}

static bool is_any_under_way(const GPtrArray *entrants)
{
    for (guint i = 0; i < entrants->len; i++) {
        if (((Entrant *)entrants->pdata[i])->contender.under_way)
            return true;
    }
    return false;
}

/* Whether the median of the first finalist's fresh samples is still imprecise on some input. */
static bool is_imprecise(const Tournament *self)
{
    const Contender *leader = self->leaders->pdata[0];
    for (int input = 0; input < (int)leader->inputs->len; input++) {
        const Samples *samples = contender_live_samples(leader, input);
        if (samples && samples_deviation(samples) * sqrt(G_PI_2 / self->final_round) > wanted_error)
            return true;
    }
    return false;
}

static bool final_goes_on(const Tournament *self)
{
    if (self->final_round < self->rules.settings.max_samples)
        return true;
    return !self->cut_short && !self->rules.settings.fixed && self->entered >= LARGE_FIELD &&
           self->final_round < MIN(self->entered / ENTRANTS_A_ROUND, MOST_ROUNDS) &&
           self->leaders->len > 1 && is_imprecise(self);
}

/* Every other round goes backwards, so that drift affects all finalists alike. */
static Contender *next_in_final(Tournament *self)
{
    GPtrArray *finalists = self->leaders;
    while (self->in_round || final_goes_on(self)) {
        self->in_round = true;
        for (guint i = 0; i < finalists->len; i++) {
            Entrant *entrant = finalists->pdata[self->final_round % 2 ? finalists->len - 1 - i : i];
            if (entrant->final_samples <= self->final_round && !entrant->contender.under_way) {
                entrant->contender.under_way = true;
                entrant->contender.phase = PHASE_FINAL;
                return &entrant->contender;
            }
        }
        if (is_any_under_way(finalists))
            return NULL;
        self->in_round = false;
        self->final_round++;
    }
    while (finalists->len)
        announce(self, g_ptr_array_steal_index(finalists, 0), STANDING_FINALIST);
    return NULL;
}

static bool needs_batch(const Tournament *self)
{
    return (self->waiting->len || (self->tentative && self->closed)) &&
           !is_any_under_way(self->leaders);
}

static Contender *next_contender(Tournament *self)
{
    while (self->race || needs_batch(self)) {
        if (!self->race)
            begin_batch(self);
        Contender *contender = race_next(self->race);
        if (contender || !self->race->over)
            return contender;
        end_batch(self);
    }
    return self->closed ? next_in_final(self) : NULL;
}

bool tournament_next(Tournament *self, void **entrant, Phase *phase)
{
    const Contender *contender = next_contender(self);
    if (contender) {
        *entrant = contender->entrant;
        *phase = contender->phase;
    }
    return contender != NULL;
}

void tournament_note_warm_up(Tournament *self, void *entrant, const double *costs, int inputs)
{
    contender_note_warm_up(&find_entrant(self, entrant)->contender, costs, inputs);
}

void tournament_observe(Tournament *self, void *entrant, const double *costs, int inputs)
{
    Entrant *own = find_entrant(self, entrant);
    own->final_samples += own->contender.phase == PHASE_FINAL;
    contender_observe(&own->contender, costs, inputs);
}

void tournament_fail(Tournament *self, void *entrant)
{
    Entrant *own = find_entrant(self, entrant);
    contender_fail(&own->contender);
    g_hash_table_steal(self->entrants, entrant);
    g_ptr_array_add(self->failed, own);
    if (own->contender.phase == PHASE_FINAL)
        g_ptr_array_remove(self->leaders, own);
}

bool tournament_take_standing(Tournament *self, void **entrant, Standing *standing)
{
    g_autofree StandingChange *change = g_queue_pop_head(&self->changes);
    if (change) {
        *entrant = change->entrant;
        *standing = change->standing;
    }
    return change != NULL;
}
