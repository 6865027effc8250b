/* The history's filter, which serves both `kbench runs` and the History view of kbench-tui.
 *
 * A term is either about a run's own fields (state=done) or about its results (M=256). A run
 * matches if its fields match, and if one of its results matches all the other terms. */
#pragma once

#include "db/history.h"

typedef struct {
    bool matches;
    bool reads_fields; /* some term is about the run's own fields */
    GError *misfit;    /* set if the terms do not fit this run, as when it lacks a name */
} RunMatch;

/* Tests one run, which means loading its results. The caller frees `match->misfit`. */
bool run_filter_test(History *history, int64_t run, const char *const *terms, RunMatch *match,
                     GError **error);
/* Removes the runs that do not match from `runs`. The terms are refused only if they fit no run. */
bool run_filter_apply(History *history, GPtrArray *runs, const char *const *terms, GError **error);

/* Returns a text that changes whenever one of the run's own fields does. */
char *run_filter_fields_key(const Run *run);
