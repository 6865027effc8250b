/* Finds the pairs of parameters in which the worth of the winner's value of one depends on the
 * other. */
#pragma once

#include "analysis/standings.h"

typedef struct {
    int params[2];
    Value values[2]; /* the winner's; VALUE_MISSING if the problems' winners differ in it */
    /* The sensitivity of the first parameter among the configs that have the winner's value of the
     * second, and among those that do not. The latter is below 1 if the winner's value hurts. */
    double with, without;
    double strength; /* it orders the pairs */
} Interaction;

/* Returns a GArray of Interaction, strongest first. `importance` is from importance_measure. */
GArray *interactions_find(const Standings *standings, const GPtrArray *importance);
/* Returns "read_only=1 helps only with use_shmem=1". */
char *interaction_describe(const Table *table, const Interaction *interaction);
/* Returns "1.52x faster with it, 1.39x slower without". */
char *interaction_describe_worth(const Interaction *interaction);
