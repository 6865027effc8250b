/* The prior of the Gaussian process: its mean and its covariance function.
 *
 * Two configs have the similarity 1 / (1 + sum of weight * distance), over each feature and each
 * kind of distance. That is a rational quadratic kernel. A weight is an inverse length scale, and
 * is learnt from the scores. The prior mean prefers powers of two, and sizes in the middle of their
 * range. The covariance is the similarity plus a term for each of these trends and one for a
 * constant, so the scores can overrule a trend for one parameter. */
#pragma once

#include "search/features.h"

/* At most this many configs are modelled at once. */
enum { GP_MOST_ROWS = 256 };
#define ALL_FEATURES UINT64_MAX

/* What one feature adds to the weighted distance of two configs, and to their trends' covariance.
 */
typedef float GpTerms __attribute__((vector_size(8)));

typedef struct {
    const Features *features;
    double log_weights[MOST_FEATURES][DISTANCE_KINDS]; /* relative to the prior's */
    double log_noise; /* of the noise variance, also relative to the prior's */
    GpTerms terms[MOST_FEATURES][MOST_LEVELS][MOST_LEVELS]; /* between each two levels */
} GpKernel;

/* The lower Cholesky factor of the covariance matrix of some configs, with the noise on its
 * diagonal. */
typedef struct {
    int count;
    Encoding encodings[GP_MOST_ROWS];
    double lower[GP_MOST_ROWS][GP_MOST_ROWS];
} Cholesky;

/* Borrows `features`. Free the kernel with g_free. */
GpKernel *gp_kernel_new(const Features *features);
/* Returns the score that is expected of a config before any is measured. */
double gp_kernel_mean(const GpKernel *kernel, const Encoding *encoding);
float gp_kernel_variance(const GpKernel *kernel, const Encoding *encoding);
/* Returns a number from 0 to 1. */
float gp_kernel_similarity(const GpKernel *kernel, const Encoding *a, const Encoding *b);
/* Computes the covariance of `encoding` with each of `others`, which must agree on every feature
 * whose bit is not set in `varying`. There are at most GP_MOST_ROWS of them. */
void gp_kernel_row(const GpKernel *kernel, const Encoding *encoding, const Encoding *others,
                   int count, uint64_t varying, float *row);
/* Moves the length scales and the noise toward those that make these scores most likely. The prior
 * mean has been subtracted from them. */
void gp_kernel_fit(GpKernel *kernel, const Encoding *encodings, const double *scores, int count);
/* Uses random length scales near the fitted ones, until the next fit. A few scores leave them
 * uncertain, and a search that trusts one estimate keeps to its mistakes. */
void gp_kernel_perturb(GpKernel *kernel, uint64_t seed);

void cholesky_append(Cholesky *factor, const GpKernel *kernel, const Encoding *encoding);
/* Returns what the rows before `row` predict for it, given their whitened scores. */
double cholesky_predict(const Cholesky *factor, int row, const double *whitened);
