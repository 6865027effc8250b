/* What a worker keeps between launches, within limits: the least recently used goes first. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GDestroyNotify release;
    double budget, weight; /* in any one unit */
    GQueue entries;        /* the most recently used is first */
} Lru;

/* NULL if it is not there. */
void *lru_find(Lru *lru, uint64_t key);
/* Releases others until `weight` more would fit, or none is left. */
void lru_make_room(Lru *lru, double weight);
void lru_add(Lru *lru, uint64_t key, void *thing, double weight);
void lru_clear(Lru *lru);
