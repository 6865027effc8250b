/* How alike two configs are expected to score: exp(-sum of weight * gap), with learnt weights. */
#pragma once

#include "search/features.h"

/* The most configs that are modelled at once. */
enum { MOST_ROWS = 256 };
#define ALL_FEATURES UINT64_MAX

typedef struct {
    const Features *features;
    double log_weights[MOST_FEATURES][GAP_KINDS]; /* relative to the prior's */
    double log_noise;                             /* likewise */
    float factors[MOST_FEATURES][MOST_LEVELS][MOST_LEVELS];
} GpKernel;

/* The lower Cholesky factor of the likeness of some configs to each other, noise included. */
typedef struct {
    int count;
    Encoding codes[MOST_ROWS];
    double lower[MOST_ROWS][MOST_ROWS];
} Cholesky;

/* `coding` is lent. Free it with g_free. */
GpKernel *gp_kernel_new(const Features *features);
/* The likeness of `code` to each of `others`, which agree on every axis that is not `varying`. */
void gp_kernel_row(const GpKernel *kernel, const Encoding *code, const Encoding *others, int count,
                   uint64_t varying, float *row);
/* Moves the weights and the noise toward those under which these scores are most likely. */
void gp_kernel_fit(GpKernel *kernel, const Encoding *codes, const double *scores, int count);

void cholesky_append(Cholesky *factor, const GpKernel *kernel, const Encoding *code);
/* What the rows before `row` lead one to expect of it, given their whitened scores. */
double cholesky_expect(const Cholesky *factor, int row, const double *whitened);
