/* A run's bindings and the names of its metrics are stored once, and results hold their ids. */
#pragma once

#include "db/sql.h"
#include "results/record.h"

/* The ids that a run's writer has given out. */
typedef struct Names Names;

/* With those that the run has already. */
Names *names_new(Sql *sql, int64_t run);
void names_free(Names *names);

/* As in pack.h. They store the names that are new. */
Value names_pack_point(Names *names, GString *out, const Point *point);
Value names_pack_metrics(Names *names, GString *out, const Metric *metrics, int count);

/* Adds to an array of Binding those with ids above `after` and up to `last`, in order. */
void names_read_bindings(Sql *sql, int64_t run, guint32 after, guint32 last, GArray *bindings);
/* Adds the names that `metrics` lacks, interned. Id 1 is at index 0. */
void names_read_metrics(Sql *sql, int64_t run, GPtrArray *metrics);
