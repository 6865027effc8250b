/* One point, spelled out: its parameters in order, with their values. */
#pragma once

#include "base/value.h"

/* Histories store these bits. */
typedef enum {
    PARAM_RUNTIME = 1, /* written $NAME: an argument of the benchmark, not a define */
    PARAM_DERIVED = 2, /* computed from the others, so no part of the point's identity */
    PARAM_SHAPE = 4,   /* from --shapes */
} ParamFlags;

/* The parameter that tells apart the several results of one execution. */
#define PARAM_INPUT_ID "input_id"

typedef struct {
    const char *name; /* interned, without the $ */
    unsigned flags;
} Param;

typedef struct {
    Param param;
    Value value;
} Binding;

/* One block of memory. No name is in it twice. */
typedef struct {
    int count;
    Binding bindings[];
} Point;

/* The caller fills in the `count` bindings. */
Point *point_new(int count);
Point *point_copy(const Point *point);
/* A copy in which `name` has `value`; a new name goes last. */
Point *point_with(const Point *point, const char *name, Value value);
void point_free(Point *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_free)

/* VALUE_MISSING if the point lacks `name`. */
Value point_get(const Point *point, const char *name);

/* gemm/BM=32/$M=256 */
void point_append_label(GString *out, const Point *point, const char *stem);
char *point_label(const Point *point, const char *stem);
/* gemm_BM-32_M-256, safe as a file's name: of the parameters whose flags, under `mask`, are
 * `flags`. */
char *point_file_name(const Point *point, const char *stem, unsigned mask, unsigned flags);
/* BM=32 M=256 */
char *point_describe(const Point *point);

/* The point's identity: the sum of binding_key over all but its derived parameters, so their
 * order and their $ do not count. HistoryImport store it, so it must never change. */
uint64_t point_key(const Point *point);
uint64_t binding_key(const char *name, Value value);
