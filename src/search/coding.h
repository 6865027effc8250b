/* Configs as small numbers, and the ways in which two of them can be apart. */
#pragma once

#include "mesh/mesh.h"

/* Further parameters are searched at random. Further values share a level with their neighbours. */
enum { MOST_AXES = 64, MOST_LEVELS = 65, GAP_KINDS = 3 };

/* By axis: the value's place in sorted order, from 1; 0 if the point lacks the parameter. */
typedef struct {
    uint8_t levels[MOST_AXES];
} Code;

/* A tuned parameter that may vary. */
typedef struct {
    const char *name;
    Value *values; /* sorted */
    int count;
    int levels;                                      /* with level 0 */
    float gaps[MOST_LEVELS][MOST_LEVELS][GAP_KINDS]; /* 0 to 1: in order, at all, in being 2^n */
} Axis;

typedef struct {
    int count;
    Axis *axes[MOST_AXES];
} Coding;

Coding *coding_new(const Mesh *mesh, const Split *split);
void coding_free(Coding *coding);

/* The index in `axis->values`, or -1. */
int coding_place(const Axis *axis, Value value);
Code coding_encode(const Coding *coding, const Point *point);
/* Whether at most one axis differs. */
bool coding_adjacent(const Coding *coding, const Code *a, const Code *b);
