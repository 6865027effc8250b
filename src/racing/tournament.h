/* All the racing of one problem: batches as entrants arrive, with the leaders carried along, and
 * then a final on fresh samples. A cost is positive, and lower is better. */
#pragma once

#include "results/record.h"
#include "spec/tuning.h"

typedef struct Tournament Tournament;

typedef struct {
    RaceSettings settings; /* with zero for each default */
    double limit;          /* a cost that is good enough to stop at; 0 for none */
    bool warms_up;         /* an entrant needs a warm-up step before its first sample */
    uint64_t seed;         /* of the order within a batch */
} TournamentRules;

Tournament *tournament_new(const TournamentRules *rules);
void tournament_free(Tournament *self);

/* `entrant` is the caller's. `earlier` are the costs of samples that it has from before a resume
 * or from another run: they count as if they had been taken here. */
void tournament_enter(Tournament *self, void *entrant, const double *earlier, int count);
/* No more will enter, so the final may begin once the batches are done. */
void tournament_close(Tournament *self);
/* Closes it, and leaves out all who have no sample yet. */
void tournament_cut_short(Tournament *self);
/* The final begins again; steps that are under way count toward its first round. */
void tournament_restart_final(Tournament *self);
/* True once a config is known to be good enough. Later entrants are left out. */
bool tournament_is_satisfied(const Tournament *self);

/* One warm-up or one sample to take; false if there is none until more is observed or entered.
 * Steps of different entrants may be under way at once, and are taken in the order given. */
bool tournament_next(Tournament *self, void **entrant, Phase *phase);
/* Tells of a warm-up that the entrant took by itself, within that step. */
void tournament_note_warm_up(Tournament *self, void *entrant, double cost);
/* Ends that step, as race_observe does. One that fails is forgotten at once. */
void tournament_observe(Tournament *self, void *entrant, double cost);

typedef enum {
    STANDING_LEADS,      /* it has survived its first batch, and stays in; told at most once */
    STANDING_ELIMINATED, /* with this and the rest, the entrant is forgotten */
    STANDING_SURVIVED,   /* it was not eliminated, but is not among the finalists */
    STANDING_FINALIST,   /* all finalists are told together, when the final is over */
    STANDING_LEFT_OUT,   /* it has no sample, and gets none */
} Standing;

/* The next piece of news; false if there is none. Take it all after each
 * call of tournament_next that gave nothing, before observing more. */
bool tournament_take_news(Tournament *self, void **entrant, Standing *standing);
