/* Priority batches: lower ones are only fall-backs for when all of a higher one fail. */
#pragma once

#include <glib.h>

#include "search/search.h"
#include "spec/tuning.h"

/* Higher goes first, and a negative priority means never. */
typedef struct {
    guint candidate;
    int group, member;
} Membership;

/* Of GArray of guint, in order and none empty, for the candidates below `count`. One with no
 * membership goes at the front of the first batch. */
GPtrArray *priority_plan_batches(guint count, const Membership *memberships,
                                 guint membership_count);

/* One problem's configs, in the batches that the spec's `priority` puts them in. */

typedef struct Priorities Priorities;

/* Draws every point of `search`. */
Priorities *priorities_new(const Tuning *tuning, Search *search, GError **error);
void priorities_free(Priorities *self);

/* False if none is left. */
bool priorities_begin_batch(Priorities *self);
/* These give each point once, to the caller, and NULL when there are no more. */
Point *priorities_next_in_batch(Priorities *self);
Point *priorities_next_unused(Priorities *self);
