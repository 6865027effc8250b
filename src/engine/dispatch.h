/* Which job goes to which slot. Pure policy.
 *
 * A slot takes the next job as soon as it is free. A problem belongs to the first slot that takes
 * one of its jobs. Only where there are fewer problems than slots do others help with it, and
 * then only those of the same model. */
#pragma once

#include "engine/candidate.h"

typedef struct Dispatch Dispatch;

/* `models` has an interned name for each slot. */
Dispatch *dispatch_new(const char *const *models, int slots);
void dispatch_free(Dispatch *dispatch);

/* Tells it of a problem before any of its jobs is ready. */
void dispatch_expect(Dispatch *dispatch, uint64_t problem);
/* The most slots that one job can have. */
int dispatch_widest(const Dispatch *dispatch);

void dispatch_add(Dispatch *dispatch, Job job);
int dispatch_waiting(const Dispatch *dispatch);
/* A job that can start now, and its candidate's `width` slots, which are then busy. */
bool dispatch_next(Dispatch *dispatch, Job *job, int *slots);
/* A waiting job that has become too wide to ever start. */
bool dispatch_next_hopeless(Dispatch *dispatch, Job *job);

void dispatch_set_busy(Dispatch *dispatch, int slot, bool busy);
bool dispatch_is_free(const Dispatch *dispatch, int slot);
/* Its jobs and its problems go to the others. */
void dispatch_retire(Dispatch *dispatch, int slot);
int dispatch_live_slots(const Dispatch *dispatch);
