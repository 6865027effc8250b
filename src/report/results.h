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

/* Returns a sentence on the parameters of a FACT_IDLE, or NULL if `names` is NULL or empty. */
char *results_describe_idle(const char *names);

/* A line of the heading that says how far the results can be trusted. */
typedef struct {
    char *text;
    bool is_warning;
} TrustLine;

/* Returns a GArray of TrustLine, which says what a kernel's checks covered and what they did not,
 * and names whatever else casts doubt on the ranking. It owns the texts. */
GArray *results_describe_trust(const Ranking *ranking);
