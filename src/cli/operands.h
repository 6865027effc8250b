/* Turns the operands of the commands that read results, [RUN...] [FILTER...], into queries. */
#pragma once

#include "core/query.h"
#include "core/revisions.h"
#include "core/run_options.h"

/* Opens the history that --db names, or the default one. */
History *operands_open_history(const Options *options, HistoryMode mode, GError **error);

/* Tells whether an operand is a term of a filter, and not a run or a file. */
bool operands_is_filter(History *history, const char *operand);
/* Returns the operands from `first` on, followed by every --filter. */
GStrv operands_filters(const Options *options, int first);

/* The query borrows from `options`, and has no filters. `name` may be NULL. */
Query operands_query_run(const Options *options, const char *name);
/* Reads [RUN] [FILTER...]. The query also borrows `*filters`, which the caller frees. */
Query operands_query(History *history, const Options *options, GStrv *filters);

/* Reads SPEC... [FILTER...] from the operand `first` on, and returns the config of such a run. */
RunConfig *operands_config(const Options *options, int first);
/* The request borrows all the arguments. From now on, Ctrl-C cancels it. */
RevisionsRequest operands_revisions(const Options *options, const RunConfig *config,
                                    const char *history, const Listener *listener);
