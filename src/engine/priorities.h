/* One problem's configs, in the batches that the spec's `priority` puts them in. */
#pragma once

#include "search/search.h"
#include "spec/tuning.h"

typedef struct Priorities Priorities;

/* Draws every point of `search`. */
Priorities *priorities_new(const Tuning *tuning, Search *search, GError **error);
void priorities_free(Priorities *self);

/* False if none is left. */
bool priorities_begin_batch(Priorities *self);
/* These give each point once, to the caller, and NULL when there are no more. */
Point *priorities_next_in_batch(Priorities *self);
Point *priorities_next_unused(Priorities *self);
