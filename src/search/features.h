/* Configs as small numbers, and the ways in which two of them can be apart. */
#pragma once

#include "mesh/mesh.h"

/* Further parameters are searched at random. Further values share a level with their neighbours. */
enum { MOST_FEATURES = 64, MOST_LEVELS = 65, GAP_KINDS = 3 };

/* By axis: the value's place in sorted order, from 1; 0 if the point lacks the parameter. */
typedef struct {
    uint8_t levels[MOST_FEATURES];
} Encoding;

/* A tuned parameter that may vary, or the product of two, which has no name and no values. */
typedef struct {
    int factors[2]; /* of a product: their axes */
    const char *name;
    Value *values; /* sorted */
    int count;
    int levels;                                      /* with level 0 */
    float gaps[MOST_LEVELS][MOST_LEVELS][GAP_KINDS]; /* 0 to 1: in order, at all, in being 2^n */
    bool awkward[MOST_LEVELS]; /* no power of two, on an axis of sizes that has some */
} Feature;

typedef struct {
    int params, count; /* the first `params` axes are parameters, and the rest products */
    Feature *axes[MOST_FEATURES];
} Features;

Features *features_new(const Mesh *mesh, const Split *split);
void features_free(Features *features);

/* The index in `axis->values`, or -1. */
int features_place(const Feature *axis, Value value);
/* A copy of `point` with the values of `model` on its axes, or the nearest numbers that they have.
 */
Point *features_imitate(const Features *features, const Point *point, const Point *model);
Encoding features_encode(const Features *features, const Point *point);
/* How many of its sizes are awkward. */
int features_count_awkward(const Features *features, const Encoding *code);
/* A bit for each axis on which some of them differ. */
uint64_t features_varying(const Features *features, const Encoding *codes, int count);
/* Whether at most `reach` parameters differ. */
bool features_are_close(const Features *features, const Encoding *a, const Encoding *b, int reach);
