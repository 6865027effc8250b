/* Holds a final for each problem whose winner may only have been lucky: its contenders are executed
 * again, in turns on one device. winners.c hands it the trials and the calls of a policy. */
#pragma once

#include "analysis/rank.h"
#include "engine/pipeline.h"
#include "engine/stored_trials.h"

typedef struct Finals Finals;

/* `after_race` says that a race has just held its own finals, so that one is needed only where no
 * finalist is left. If `challengers`, a set of point keys, is given, then finals are held only to
 * set those against their problems' winners. */
Finals *finals_new(Pipeline *pipeline, StoredTrials *stored, bool after_race,
                   GHashTable *challengers);
void finals_free(Finals *self);

/* Finds the problems that need a final, and adds their trials to `trials`. Each of those must enter
 * the policy, and no earlier final may be under way. */
bool finals_plan(Finals *self, const Ranking *ranking, GQueue *trials, GError **error);

/* Takes an attempt of one of those trials, before the trial does. */
void finals_inspect(Finals *self, Trial *trial, const Attempt *attempt);
/* Takes a trial back after its job. */
void finals_observe(Finals *self, Trial *trial);
/* Takes a trial back whose device has died. */
void finals_retry(Finals *self, Trial *trial);
/* Begins whatever finals and rounds can begin. All planned trials must have entered. */
void finals_proceed(Finals *self);
