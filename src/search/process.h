/* A Gaussian process: from the scores of some configs (rows), a belief about each candidate.
 * Lower scores are better. A new row costs rows * candidates steps. */
#pragma once

#include "search/likeness.h"

typedef struct Process Process;

/* `likeness` is lent. After it changes, the rows must be cleared. */
Process *process_new(const Likeness *likeness);
void process_free(Process *process);

void process_clear_rows(Process *process);
/* At most MOST_ROWS. */
void process_add_row(Process *process, const Code *code);
/* Needed when candidates have changed other than by growing at the end. */
void process_forget_candidates(Process *process);

/* `scores` are by row. A NAN is not known yet, and gets what the earlier rows predict. */
void process_update(Process *process, const double *scores, const Code *candidates, int count);
/* The expected improvement of a candidate on the best row, or 0 if it is clearly under `least`. */
double process_promise(const Process *process, int candidate, double least);
