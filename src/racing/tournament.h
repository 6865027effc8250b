/* Races all the configs of one problem: in batches as they arrive, and then in a final. A cost is
 * positive, and lower is better. */
#pragma once

#include "results/record.h"
#include "spec/tuning.h"

typedef struct Tournament Tournament;

typedef struct {
    RaceSettings settings; /* zero stands for each default */
    double good_enough;    /* racing stops at a config that costs no more than this; 0 for never */
    bool warms_up;         /* an entrant needs a warm-up step before its first sample */
    uint64_t seed;         /* of the order within a batch */
} TournamentRules;

Tournament *tournament_new(const TournamentRules *rules);
void tournament_free(Tournament *self);

/* `entrant` is any pointer by which the caller knows a config. */
void tournament_enter(Tournament *self, void *entrant);
/* Gives an entrant that has just entered a sample from before a resume, or from another run. It
 * counts as if it had been taken here.
 *
 * Here and below, `costs` has one cost for each input of the benchmark, which is NAN where there is
 * none. An input has the same index for all entrants. */
void tournament_add_earlier(Tournament *self, void *entrant, const double *costs, int inputs);
/* Says that no more will enter, so the final may begin once the batches are done. */
void tournament_close(Tournament *self);
/* Closes the tournament, and leaves out every entrant that has no sample yet. */
void tournament_cut_short(Tournament *self);
/* Begins the final again. Steps that are under way count toward its first round. */
void tournament_restart_final(Tournament *self);
/* Whether a config is known to be good enough. Later entrants are left out. */
bool tournament_is_satisfied(const Tournament *self);
/* Returns the entrant with the lowest cost so far. Returns NULL if none has been measured, or if
 * the benchmark has several inputs. */
void *tournament_leader(const Tournament *self);

/* Gives the next step, which is one warm-up or one sample. Returns false if there is none until
 * more is observed or entered. Steps of different entrants may be under way at once, and are to be
 * started in the order given. */
bool tournament_next(Tournament *self, void **entrant, Phase *phase);
/* Reports a warm-up that the entrant took by itself, within its step. */
void tournament_note_warm_up(Tournament *self, void *entrant, const double *costs, int inputs);
/* These two end the entrant's step. The tournament forgets one that fails, and gives no standing.
 */
void tournament_observe(Tournament *self, void *entrant, const double *costs, int inputs);
void tournament_fail(Tournament *self, void *entrant);

/* After any standing but STANDING_LEADS, the tournament has forgotten the entrant. */
typedef enum {
    STANDING_LEADS,      /* it has survived its first batch, and stays in; given at most once */
    STANDING_ELIMINATED, /* it was too slow on every input */
    STANDING_SURVIVED,   /* it was not eliminated, but is not among the finalists */
    STANDING_FINALIST,   /* given to all finalists together, when the final is over */
    STANDING_LEFT_OUT,   /* it has no sample, and gets none */
} Standing;

/* Gives the next change of an entrant's standing, or returns false. Take all of them whenever
 * tournament_next has returned false, before observing more. */
bool tournament_take_standing(Tournament *self, void **entrant, Standing *standing);
