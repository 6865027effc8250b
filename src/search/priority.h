/* Orders configs into batches by the spec's `priority`. A lower batch is only tried when every
 * config of the higher ones has failed. */
#pragma once

#include <glib.h>

#include "search/search.h"
#include "spec/tuning.h"

/* A candidate's priority in one group. Higher goes first, and a negative priority means never. */
typedef struct {
    guint candidate;
    int group, member;
} Membership;

/* Returns the batches in order, each a GArray of guint candidates below `count`. No batch is
 * empty. A candidate with no membership goes at the front of the first batch. */
GPtrArray *priority_plan_batches(guint count, const Membership *memberships,
                                 guint membership_count);

/* One problem's configs, in the batches that the spec's `priority` puts them in. */
typedef struct Priorities Priorities;

/* Takes every point that `search` has. */
Priorities *priorities_new(const Tuning *tuning, Search *search, GError **error);
void priorities_free(Priorities *self);

/* Returns false if no batch is left. */
bool priorities_begin_batch(Priorities *self);
/* These two give each point once, for the caller to free, and then NULL. */
Point *priorities_next_in_batch(Priorities *self);
Point *priorities_next_unused(Priorities *self);
