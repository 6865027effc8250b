/* Prints a run's results for people, as a table or in Markdown. This file has the heading, and
 * splits the rows by problem. The columns are in analysis/result_columns.c. */
#pragma once

#include "analysis/rank.h"
#include "report/table_writer.h"

/* `rows` is a selection in the ranking's order. */
void results_print(FILE *out, Format format, const Ranking *ranking, const GArray *rows);

/* Returns a title such as "run 14 (main): gemm at a1b2c3d". */
char *results_title(const Run *run);
/* Returns a note that says which parameters were guessed to be the problem. It is NULL if none were
 * guessed, or if nothing is ranked. */
char *results_guess(const Ranking *ranking);
/* Whether every row of the table has the parameter, and with the same value. */
bool results_is_fixed(const Table *table, int param);
