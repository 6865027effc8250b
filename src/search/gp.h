/* A Gaussian process: from the scores of some configs (rows), a belief about each candidate.
 * Lower scores are better. A new row costs rows * candidates steps. */
#pragma once

#include "search/gp_kernel.h"

typedef struct Gp Gp;

/* `likeness` is lent. After it changes, the rows must be cleared. */
Gp *gp_new(const GpKernel *kernel);
void gp_free(Gp *gp);

/* The score that is expected of a config before any is measured. */
double gp_prior(const Gp *gp, const Encoding *code);

void gp_clear_rows(Gp *gp);
/* At most MOST_ROWS. */
void gp_add_row(Gp *gp, const Encoding *code);
/* Needed when candidates have changed other than by growing at the end. */
void gp_forget_candidates(Gp *gp);

/* `scores` are by row. A NAN is not known yet, and gets what the earlier rows predict.
 * `candidates` are lent until the next call. */
void gp_update(Gp *gp, const double *scores, const Encoding *candidates, int count);
/* The eligible candidate of which it expects the most improvement on the best row; -1 if there is
 * none. If it `may_skip`, it passes over some that promised little at a recent call that could. */
int gp_choose(Gp *gp, const bool *eligible, bool may_skip);
