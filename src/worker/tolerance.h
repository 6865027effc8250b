/* Decides how far an output may be from the reference's. docs/checking.md gives the reasons.
 *
 * The rounding error of a sum grows with its terms, and not with the sum, which may cancel. So an
 * element's allowance has two parts: a share of its own value, and the same share of the scale of
 * its terms. The scale is measured as the element's change when the inputs are slightly disturbed.
 * One element's change may be small by chance, so the scale is a mean over a block of neighbours,
 * and is at least what is typical of the whole array. Elements that do not move, such as those
 * under a mask, are left out. */
#pragma once

#include "worker/verify.h"

/* The scale of the terms of each block of one output. */
typedef struct {
    const LaunchArg *arg;
    const void *want;
    size_t blocks;
    float *sums, *counts;
} TermScales;

/* `want` must outlive it. */
TermScales *term_scales_new(const LaunchArg *arg, const void *want);
void term_scales_free(TermScales *scales);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermScales, term_scales_free)

/* Returns how often the reference must run on disturbed inputs, and by what share they move. */
int tolerance_count_disturbances(const Launch *launch, float *share);
/* Takes the reference's output on inputs that were disturbed by up to `share`. */
void term_scales_add(TermScales *scales, const void *disturbed, float share);

/* What the other input sets need to know of an output on the usual set. */
typedef struct {
    double scale; /* the typical scale of its terms */
    double gain;  /* by how much that exceeds its values; at least 1 */
    double atol;  /* the typical one */
} OutputScale;

/* These two set `rtol`, `atols` and `outliers`. The first is for the usual set, and `before` is
 * what an `inout` array held, or NULL. */
OutputScale tolerance_for_usual(const Launch *launch, TermScales *scales, const void *before,
                                Expected *expected);
/* `usual_want` is the same output on the usual set. */
OutputScale tolerance_for_other(const Launch *launch, const LaunchArg *arg, SetKind kind,
                                const void *usual_want, OutputScale usual, Expected *expected);

/* Returns the share of an output's elements that may be off by one, because they are rounded from
 * floats. `usual` is its survey on the usual set. */
double tolerance_off_by_one(const Launch *launch, const LaunchArg *output, Survey usual);
