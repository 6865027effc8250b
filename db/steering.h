/* What a user asks of a run after it has begun: configs to try, and a search's budget and bounds.
 * All of it is in the history before an engine acts on it, so it outlasts any process. */
#pragma once

#include "db/history.h"

/* A config that is still to be tried. */
typedef struct {
    int64_t id;
    size_t base;   /* the row of the result that it is made from */
    GStrv changes; /* NAME=VALUE */
} StoredTry;

/* Returns an empty array of StoredTry, which owns its elements. */
GPtrArray *stored_tries_new(void);

/* Returns the run's waiting tries, oldest first. */
GPtrArray *history_get_tries(History *history, int64_t run, GError **error);
/* Returns a text that changes whenever the run is steered, or NULL if that cannot be read. */
char *history_steering_key(History *history, int64_t run);

/* These need HISTORY_WRITE. */

/* Gives each of `tries` its id. */
bool history_add_tries(History *history, int64_t run, GPtrArray *tries, GError **error);
bool history_remove_tries(History *history, const GPtrArray *tries, GError **error);
/* Sets FACT_BUDGET and FACT_BOUNDS. NULL leaves one as it is, and an empty text removes it. */
bool history_steer(History *history, int64_t run, const char *budget, const char *bounds,
                   GError **error);
