/* Tells a device that has died from points that fail. Pure policy.
 *
 * Where there are several devices, a failure is only a suspicion until its device has shown that
 * it works: by its next success, or by a probe, which runs a point that is known to be good. */
#pragma once

#include "engine/candidate.h"

typedef struct Health Health;

Health *health_new(int slots);
void health_free(Health *health);

/* It may become the point that probes run. */
void health_note_success(Health *health, int slot, const Candidate *candidate);
/* `candidate` is lent until health_take_suspect gives it back. */
void health_suspect(Health *health, int slot, Candidate *candidate);
Candidate *health_take_suspect(Health *health, int slot);

typedef enum {
    HEALTH_WAIT,  /* nothing is to be done yet */
    HEALTH_PROBE, /* run health_canary on the slot */
    HEALTH_BLAME, /* its suspects have failed by their own fault */
} HealthAdvice;

/* For a free slot. `last_call` says that the run has nothing else left to do. */
HealthAdvice health_advise(const Health *health, int slot, bool last_call);
/* It is never freed while the health lasts. */
Candidate *health_canary(const Health *health, int slot);
