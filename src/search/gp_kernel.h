/* The covariance function of the Gaussian process. Two configs have the covariance exp(-sum of
 * weight * distance), over each feature and each kind of distance. A weight is an inverse length
 * scale, and is learnt from the scores. */
#pragma once

#include "search/features.h"

/* At most this many configs are modelled at once. */
enum { GP_MOST_ROWS = 256 };
#define ALL_FEATURES UINT64_MAX

typedef struct {
    const Features *features;
    double log_weights[MOST_FEATURES][DISTANCE_KINDS]; /* relative to the prior's */
    double log_noise; /* of the noise variance, also relative to the prior's */
    float factors[MOST_FEATURES][MOST_LEVELS]
                 [MOST_LEVELS]; /* each feature's part of a covariance */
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
/* Computes the covariance of `encoding` with each of `others`, which must agree on every feature
 * whose bit is not set in `varying`. */
void gp_kernel_row(const GpKernel *kernel, const Encoding *encoding, const Encoding *others,
                   int count, uint64_t varying, float *row);
/* Moves the length scales and the noise toward those that make these scores most likely. */
void gp_kernel_fit(GpKernel *kernel, const Encoding *encodings, const double *scores, int count);

void cholesky_append(Cholesky *factor, const GpKernel *kernel, const Encoding *encoding);
/* Returns what the rows before `row` predict for it, given their whitened scores. */
double cholesky_predict(const Cholesky *factor, int row, const double *whitened);
