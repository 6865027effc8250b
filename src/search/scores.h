/* Turns costs into the scores that a Gaussian process models. Costs span orders of magnitude and
 * some configs fail, while scores have a mean of about 0 and a deviation of about 1.
 *
 * A cost is INFINITY for a failure. It is NAN while it is pending, and so is its score. */
#pragma once

/* Gives the normal quantile of each cost's rank. That tells the best few apart, however close. */
void scores_by_rank(const double *costs, int count, double *scores);
/* Gives the logarithm of each cost, with the slow tail compressed once more. That keeps the slopes
 * which lead from slow configs to fast ones. */
void scores_by_logarithm(const double *costs, int count, double *scores);
