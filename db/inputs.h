/* The inputs of runs, and the content of their sources. Each content is stored once, whatever the
 * number of runs that read it. */
#pragma once

#include "db/writer.h"
#include "results/inputs.h"

/* Returns a run's inputs, as inputs_new makes them. */
GHashTable *history_get_inputs(History *history, int64_t run, GError **error);
/* Returns a run as history_get_run does, with its `inputs`. */
Run *history_get_run_with_inputs(History *history, int64_t id, GError **error);

/* Returns the content that has this digest, with its secrets sealed, or NULL if it is not kept. */
GBytes *history_get_sealed_source(History *history, const char *digest);
/* Returns the content itself. It is also NULL if one of its secrets is not known. */
GBytes *history_get_source(History *history, const char *digest);

/* Records an input, or revises its kind. `content` may be NULL. */
bool writer_add_input(Writer *writer, const Input *input, GBytes *content, GError **error);

typedef struct {
    const int64_t *spared; /* the runs whose sources stay */
    size_t spared_count;
    double used_before; /* Content that no later run has read goes. */
    double max_bytes;   /* So does the oldest, until the rest has this size. */
    bool dry_run;       /* Otherwise it needs HISTORY_WRITE. */
} SourceLimits;

typedef struct {
    int freed;
    double freed_bytes;
} SourceTotals;

bool history_trim_sources(History *history, const SourceLimits *limits, SourceTotals *totals,
                          GError **error);
