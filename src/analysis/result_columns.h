/* The columns of a run's results, for `show`, CSV, JSON, the filter and kbench-tui. The source of
 * their cells is a Ranking, and the row is a row of its table. */
#pragma once

#include "analysis/rank.h"
#include "results/column.h"

/* Returns a GArray of Column, which has one for each parameter and metric of the table. For people,
 * the problem's parameters come before the config's. */
GArray *result_columns(const Ranking *ranking, ColumnUse use);
/* Returns the built-in column of that name, which must exist. */
const Column *result_column(const char *name);

/* Returns the status and the error: "timeout: no answer in 120 s". */
char *result_outcome(const Row *result);
/* Whether the result's config is still in its race. */
bool result_is_racing(const Row *result);
/* Whether it has a flag other than `racing`. */
bool result_has_warning(const Row *result);
/* Returns the mark that kbench-tui puts before a time: "* " for a finalist. */
const char *result_stage_mark(Stage stage);
/* Whether the row is its problem's winner, or cannot be told from the winner. */
bool result_leads(const Ranking *ranking, size_t row);

/* Appends {"BM": 32, "M": 256}. */
void result_append_params(GString *out, const Point *point);
/* Appends {"time_ms_p50": 2.5, ...}, the summaries of the time and of each rate. */
void result_append_stats(GString *out, const Table *table, size_t row);
/* Appends the names of the problem's parameters as a JSON list. */
void result_append_problem(GString *out, const Ranking *ranking);
