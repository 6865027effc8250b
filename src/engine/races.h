/* A tournament for each problem of a run, and the jobs that they ask for. */
#pragma once

#include "engine/dispatch.h"
#include "engine/plan.h"
#include "search/tournament.h"

typedef struct Races Races;

/* Hears a candidate's news. After any but STANDING_LEADS, the races have forgotten it. */
typedef void StandingFunc(void *context, Candidate *candidate, Standing standing);

Races *races_new(const Plan *plan, uint64_t seed, Dispatch *dispatch, StandingFunc *tell,
                 void *context);
void races_free(Races *races);

/* A candidate of that problem is on its way; it will enter or be withdrawn. */
void races_expect(Races *races, const Candidate *candidate);
void races_withdraw(Races *races, const Candidate *candidate);
/* With the `costs` that it has. One that is reused from another run races only if one that is not
 * comes too; else its news is STANDING_SURVIVED. */
void races_enter(Races *races, Candidate *candidate);
/* The outcome of its job; NAN is a failure, after which the races have forgotten it. */
void races_observe(Races *races, Candidate *candidate, double cost);
/* Its device is lost, and finalists are only compared on one. */
void races_restart_final(Races *races, uint64_t problem);

/* No more are expected of that problem, or of any. */
void races_close(Races *races, uint64_t problem);
void races_close_all(Races *races);
/* Leaves out all who have no sample yet. */
void races_cut_short(Races *races);
bool races_is_satisfied(const Races *races, uint64_t problem);

/* Turns what has been entered and observed into jobs and news. */
void races_proceed(Races *races);
