/* The ranking that `run` and `show` print. */
#pragma once

#include "core/options.h"
#include "db/history.h"

/* Refuses a --format that report_run does not have. */
bool report_check_format(const Options *options, GError **error);
/* Whether --format names another tool's format, such as jax-metrics. */
bool report_is_foreign(const Options *options);
/* Whether it is a format that is appended to a report, whose place -o then names. */
bool report_appends(const Options *options);
bool report_append(const char *place, const Table *table, const GArray *rows, GError **error);

/* With no `out`, a format that appends goes to -o.
 * Prints a run's results that match `filters`, as --format, --top, --metric, --problem, --tune and
 * --logs ask. */
bool report_run(FILE *out, History *history, int64_t run, const Options *options,
                const char *const *filters, GError **error);
/* The same, for a run that is already ranked. It may be a file's. */
bool report_ranking(FILE *out, History *history, const Ranking *ranking, const Options *options,
                    const char *const *filters, GError **error);
