/* A run's results for people, as a table or in Markdown. */
#pragma once

#include "analysis/rank.h"
#include "report/table_writer.h"

/* `rows` is a selection in the ranking's order. */
void results_print(FILE *out, Format format, const Ranking *ranking, const GArray *rows);

/* "run 14 (main): gemm at a1b2c3d" */
char *results_title(const Run *run);
/* What a reader must know of a guessed split; NULL if it was not guessed, or nothing is ranked. */
char *results_guess(const Ranking *ranking);
/* "timeout: no answer in 120 s" */
char *results_outcome(const Row *result);
/* Whether every row of the table has the parameter, with one value. */
bool results_is_fixed(const Table *table, int param);
