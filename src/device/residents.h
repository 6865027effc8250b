/* What a worker keeps between launches, within limits: the least recently used goes first. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GDestroyNotify release;
    double budget, weight; /* in any one unit */
    GQueue entries;        /* the most recently used is first */
} Residents;

/* NULL if it is not there. */
void *residents_find(Residents *residents, uint64_t key);
/* Releases others until `weight` more would fit, or none is left. */
void residents_make_room(Residents *residents, double weight);
void residents_add(Residents *residents, uint64_t key, void *thing, double weight);
void residents_clear(Residents *residents);
