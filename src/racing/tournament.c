#include "racing/tournament.h"

#include <math.h>

#include "base/hash.h"
#include "base/stats.h"
#include "racing/race.h"

/* A batch is small enough for a worker to keep all its kernels loaded. The leaders are the
 * finalists to be, and the final has as many rounds as a race may have. */
enum { BATCH = 24, MOST_LEADERS = 5, LEAST_LEADERS = 2 };
/* The first few to arrive may all be hopeless, so they get only this many samples for a start. */
enum { TENTATIVE_SAMPLES = 2 };
/* Beside a large field a final costs little, so it has more finalists and, under noise, up to a
 * round for every so many entrants. */
enum { LARGE_FIELD = 1000, LARGE_FINAL = 8, ENTRANTS_A_ROUND = 20, MOST_ROUNDS = 200 };
static const double sharp_enough = 0.004; /* the standard error of a median, as a share */

typedef struct {
    void *entrant;
    Standing standing;
} News;

typedef struct {
    Contender contender; /* first, so that a Contender is an Entrant */
    bool told;           /* that it leads */
    int final_samples;
} Entrant;

struct Tournament {
    RaceRules rules;
    uint64_t random;
    GHashTable *entrants;                  /* the caller's pointer to its Entrant */
    GPtrArray *waiting, *leaders, *failed; /* of Entrant; only `entrants` and `failed` own any */
    Race *race;                            /* or NULL */
    GQueue news;
    int entered, final_round;
    bool tentative; /* the last batch was, so its leaders have yet to be raced in full */
    bool in_round;  /* of the final; one that has begun is finished */
    bool closed, cut_short, satisfied;
};

static void entrant_free(void *self)
{
    samples_clear(&((Entrant *)self)->contender.samples);
    g_free(self);
}

Tournament *tournament_new(const TournamentRules *rules)
{
    Tournament *self = g_new0(Tournament, 1);
    self->rules =
        (RaceRules){race_repair_settings(rules->settings), rules->limit, rules->warms_up, true};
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
    g_queue_clear_full(&self->news, g_free);
    g_ptr_array_unref(self->waiting);
    g_ptr_array_unref(self->leaders);
    g_ptr_array_unref(self->failed);
    g_hash_table_unref(self->entrants);
    g_free(self);
}

static void tell(Tournament *self, Entrant *entrant, Standing standing)
{
    News news = {entrant->contender.entrant, standing};
    g_queue_push_tail(&self->news, g_memdup2(&news, sizeof news));
    entrant->told = true;
    if (standing != STANDING_LEADS)
        g_hash_table_remove(self->entrants, news.entrant);
}

void tournament_enter(Tournament *self, void *entrant, const double *earlier, int count)
{
    Entrant *own = g_new0(Entrant, 1);
    own->contender = (Contender){.entrant = entrant, .samples = samples_new()};
    for (int i = 0; i < count; i++)
        samples_add(&own->contender.samples, earlier[i]);
    g_hash_table_insert(self->entrants, entrant, own);
    g_ptr_array_add(self->waiting, own);
    self->entered++;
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

static double median_of(const Entrant *entrant)
{
    return samples_median(&entrant->contender.samples);
}

static int compare_medians(const void *a, const void *b)
{
    double x = median_of(*(Entrant *const *)a), y = median_of(*(Entrant *const *)b);
    return (x > y) - (x < y);
}

/* The winner stays. The rest go by their medians, since one spike ruins a score. */
static void choose_leaders(Tournament *self, const Contender *winner)
{
    GPtrArray *leaders = self->leaders;
    guint most = self->entered >= LARGE_FIELD ? LARGE_FINAL : MOST_LEADERS;
    g_ptr_array_sort(leaders, compare_medians);
    for (guint i = leaders->len; !self->tentative && leaders->len > LEAST_LEADERS && --i > 0;) {
        bool behind = median_of(leaders->pdata[i]) > RACE_CONTENTION * median_of(leaders->pdata[0]);
        if (leaders->pdata[i] != winner && (behind || leaders->len > most))
            tell(self, g_ptr_array_steal_index(leaders, i), STANDING_SURVIVED);
    }
    for (guint i = 0; i < leaders->len; i++) {
        if (!((Entrant *)leaders->pdata[i])->told)
            tell(self, leaders->pdata[i], STANDING_LEADS);
    }
}

/* Where every survivor has failed late, the best of the eliminated comes back. */
static void end_batch(Tournament *self)
{
    Race *race = g_steal_pointer(&self->race);
    const Contender *winner = race_winner(race);
    self->satisfied |= race->good_enough != NULL;
    for (guint i = 0; i < race->contenders->len; i++) {
        Entrant *entrant = race->contenders->pdata[i];
        Contender *contender = &entrant->contender;
        contender->eliminated &= contender != winner;
        if (contender->failed)
            continue;
        if (!samples_count(&contender->samples))
            tell(self, entrant, STANDING_LEFT_OUT);
        else if (contender->eliminated)
            tell(self, entrant, STANDING_ELIMINATED);
        else
            g_ptr_array_add(self->leaders, entrant);
    }
    race_free(race);
    g_ptr_array_set_size(self->failed, 0);
    choose_leaders(self, winner);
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

/* Whether noise still blurs the median of the leader's fresh samples. */
static bool is_blurred(const Tournament *self)
{
    const Entrant *leader = self->leaders->pdata[0];
    return samples_scatter(&leader->contender.samples) * sqrt(G_PI_2 / self->final_round) >
           sharp_enough;
}

static bool final_goes_on(const Tournament *self)
{
    if (self->final_round < self->rules.settings.max_samples)
        return true;
    return !self->cut_short && !self->rules.settings.fixed && self->entered >= LARGE_FIELD &&
           self->final_round < MIN(self->entered / ENTRANTS_A_ROUND, MOST_ROUNDS) &&
           self->leaders->len > 1 && is_blurred(self);
}

/* Every other round goes backwards, so that a drift falls on all alike. */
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
        tell(self, g_ptr_array_steal_index(finalists, 0), STANDING_FINALIST);
    return NULL;
}

static bool needs_batch(const Tournament *self)
{
    return (self->waiting->len || (self->tentative && self->closed)) &&
           !is_any_under_way(self->leaders);
}

static Contender *next_runner(Tournament *self)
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
    const Contender *contender = next_runner(self);
    if (contender) {
        *entrant = contender->entrant;
        *phase = contender->phase;
    }
    return contender != NULL;
}

void tournament_note_warm_up(Tournament *self, void *entrant, double cost)
{
    Entrant *own = g_hash_table_lookup(self->entrants, entrant);
    own->contender.warmed = true;
    own->contender.warm_up_cost = cost;
}

void tournament_observe(Tournament *self, void *entrant, double cost)
{
    Entrant *own = g_hash_table_lookup(self->entrants, entrant);
    bool in_final = own->contender.phase == PHASE_FINAL;
    own->final_samples += in_final;
    race_observe(&own->contender, cost);
    if (!isnan(cost))
        return;
    g_hash_table_steal(self->entrants, entrant);
    g_ptr_array_add(self->failed, own);
    if (in_final)
        g_ptr_array_remove(self->leaders, own);
}

bool tournament_take_news(Tournament *self, void **entrant, Standing *standing)
{
    g_autofree News *news = g_queue_pop_head(&self->news);
    if (news) {
        *entrant = news->entrant;
        *standing = news->standing;
    }
    return news != NULL;
}
