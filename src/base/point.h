/* A point of the search space: its parameters in order, each with its value. */
#pragma once

#include "base/value.h"

/* The history stores these bits. */
typedef enum {
    PARAM_RUNTIME = 1, /* written $NAME: an argument of the benchmark, not a define */
    PARAM_DERIVED = 2, /* computed from the others, so no part of the point's identity */
    PARAM_SHAPE = 4,   /* from --shapes */
} ParamFlags;

/* This parameter tells apart the several results of one execution. */
#define PARAM_INPUT_ID "input_id"

typedef struct {
    const char *name; /* interned, without the $ */
    unsigned flags;
} Param;

typedef struct {
    Param param;
    Value value;
} Binding;

/* A point is one block of memory. No name occurs in it twice. */
typedef struct {
    int count;
    Binding bindings[];
} Point;

/* The caller fills in the `count` bindings. */
Point *point_new(int count);
Point *point_copy(const Point *point);
/* Returns a copy in which `name` has `value`. A new name goes last. */
Point *point_with(const Point *point, const char *name, Value value);
void point_free(Point *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_free)

/* Returns VALUE_MISSING if the point lacks `name`. */
Value point_get(const Point *point, const char *name);

/* A label looks like gemm/BM=32/$M=256. */
void point_append_label(GString *out, const Point *point, const char *stem);
char *point_label(const Point *point, const char *stem);
/* Returns a safe file name such as gemm_BM-32_M-256. It includes the parameters whose flags, under
 * `mask`, equal `flags`. */
char *point_file_name(const Point *point, const char *stem, unsigned mask, unsigned flags);
/* Returns text such as "BM=32 M=256". */
char *point_describe(const Point *point);

/* Returns the point's identity, which is the sum of binding_key over all parameters that are not
 * derived. Their order and their $ therefore do not count. The history stores this key, so it must
 * never change. */
uint64_t point_key(const Point *point);
uint64_t binding_key(const char *name, Value value);
