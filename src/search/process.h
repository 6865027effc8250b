/* A Gaussian process: from the scores of some configs (rows), a belief about each candidate.
 * Lower scores are better. A new row costs rows * candidates steps. */
#pragma once

#include "search/likeness.h"

typedef struct Process Process;

/* `likeness` is lent. After it changes, the rows must be cleared. */
Process *process_new(const Likeness *likeness);
void process_free(Process *process);

/* The score that is expected of a config before any is measured. */
double process_prior(const Process *process, const Code *code);

void process_clear_rows(Process *process);
/* At most MOST_ROWS. */
void process_add_row(Process *process, const Code *code);
/* Needed when candidates have changed other than by growing at the end. */
void process_forget_candidates(Process *process);

/* `scores` are by row. A NAN is not known yet, and gets what the earlier rows predict.
 * `candidates` are lent until the next call. */
void process_update(Process *process, const double *scores, const Code *candidates, int count);
/* The eligible candidate of which it expects the most improvement on the best row; -1 if there is
 * none. If it `may_skip`, it passes over some that promised little at a recent call that could. */
int process_choose(Process *process, const bool *eligible, bool may_skip);
