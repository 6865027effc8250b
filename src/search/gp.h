/* A Gaussian process. From the scores of some configs, its rows, it predicts the score of each
 * candidate. Lower scores are better. Adding a row takes rows * candidates steps. */
#pragma once

#include "search/gp_kernel.h"

typedef struct Gp Gp;

/* Borrows `kernel`. Clear the rows whenever the kernel changes. */
Gp *gp_new(const GpKernel *kernel);
void gp_free(Gp *gp);

void gp_clear_rows(Gp *gp);
/* There may be at most GP_MOST_ROWS rows. */
void gp_add_row(Gp *gp, const Encoding *encoding);
/* Call this when the candidates have changed in any way but by growing at the end. */
void gp_forget_candidates(Gp *gp);

/* Conditions the model on one score for each row. A pending score is NAN, and takes the value
 * that the earlier rows predict. `candidates` is borrowed until the next call. */
void gp_update(Gp *gp, const double *scores, const Encoding *candidates, int count);

/* Returns the eligible candidate with the highest expected improvement on the best row, or -1 if
 * there is none. The improvement is divided by the expense of a try, whose logarithm grows by
 * `expense_slope`, which is 0 or more, for each unit of the predicted score. With `may_skip`, it
 * passes over candidates that scored low in a recent such call. */
int gp_choose(Gp *gp, const bool *eligible, double expense_slope, bool may_skip);
