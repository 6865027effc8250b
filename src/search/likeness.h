/* How alike two configs are expected to score: exp(-sum of weight * gap), with learnt weights. */
#pragma once

#include "search/coding.h"

/* The most configs that are modelled at once. */
enum { MOST_ROWS = 256 };
#define ALL_AXES UINT64_MAX

typedef struct {
    const Coding *coding;
    double log_weights[MOST_AXES][GAP_KINDS]; /* relative to the prior's */
    double log_noise;                         /* likewise */
    float factors[MOST_AXES][MOST_LEVELS][MOST_LEVELS];
} Likeness;

/* The lower Cholesky factor of the likeness of some configs to each other, noise included. */
typedef struct {
    int count;
    Code codes[MOST_ROWS];
    double lower[MOST_ROWS][MOST_ROWS];
} Factor;

/* `coding` is lent. Free it with g_free. */
Likeness *likeness_new(const Coding *coding);
/* The likeness of `code` to each of `others`, which agree on every axis that is not `varying`. */
void likeness_row(const Likeness *likeness, const Code *code, const Code *others, int count,
                  uint64_t varying, float *row);
/* Moves the weights and the noise toward those under which these scores are most likely. */
void likeness_fit(Likeness *likeness, const Code *codes, const double *scores, int count);

void factor_append(Factor *factor, const Likeness *likeness, const Code *code);
/* What the rows before `row` lead one to expect of it, given their whitened scores. */
double factor_expect(const Factor *factor, int row, const double *whitened);
