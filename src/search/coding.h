/* Configs as small numbers, and the ways in which two of them can be apart. */
#pragma once

#include "mesh/mesh.h"

/* Further parameters are searched at random. Further values share a level with their neighbours. */
enum { MOST_AXES = 64, MOST_LEVELS = 65, GAP_KINDS = 3 };

/* By axis: the value's place in sorted order, from 1; 0 if the point lacks the parameter. */
typedef struct {
    uint8_t levels[MOST_AXES];
} Code;

/* A tuned parameter that may vary, or the product of two, which has no name and no values. */
typedef struct {
    int factors[2]; /* of a product: their axes */
    const char *name;
    Value *values; /* sorted */
    int count;
    int levels;                                      /* with level 0 */
    float gaps[MOST_LEVELS][MOST_LEVELS][GAP_KINDS]; /* 0 to 1: in order, at all, in being 2^n */
    bool awkward[MOST_LEVELS]; /* no power of two, on an axis of sizes that has some */
} Axis;

typedef struct {
    int params, count; /* the first `params` axes are parameters, and the rest products */
    Axis *axes[MOST_AXES];
} Coding;

Coding *coding_new(const Mesh *mesh, const Split *split);
void coding_free(Coding *coding);

/* The index in `axis->values`, or -1. */
int coding_place(const Axis *axis, Value value);
/* A copy of `point` with the values of `model` on its axes, or the nearest numbers that they have.
 */
Point *coding_imitate(const Coding *coding, const Point *point, const Point *model);
Code coding_encode(const Coding *coding, const Point *point);
/* How many of its sizes are awkward. */
int coding_count_awkward(const Coding *coding, const Code *code);
/* A bit for each axis on which some of them differ. */
uint64_t coding_varying(const Coding *coding, const Code *codes, int count);
/* Whether at most `reach` parameters differ. */
bool coding_are_close(const Coding *coding, const Code *a, const Code *b, int reach);
