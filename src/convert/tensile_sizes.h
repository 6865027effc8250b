/* The ProblemSizes of a Tensile GEMM. */
#pragma once

#include "convert/convert.h"

enum { SIZES_LEADING = 4, SIZES_WIDTH = 8 };

/* M, N, the batch if there is one, K; then ldd, ldc, lda and ldb. */
typedef struct {
    int64_t at[SIZES_WIDTH];
    unsigned repeat; /* how often it came before */
} Size;

typedef struct {
    int dimensions; /* 3, or 4 with a batch */
    bool transpose_a, transpose_b, c_equals_d;
    GArray *all;   /* of Size */
    bool numbered; /* `repeat` is a parameter */
} Sizes;

/* Adds the ranges, then the exact sizes. `list` may be NULL. */
bool sizes_read(Sizes *sizes, Draft *draft, const Node *list, GError **error);
/* Those of a step that names none. */
void sizes_add_default(Sizes *sizes);
/* If a size comes twice, makes each time a problem of its own. */
void sizes_number_repeats(Sizes *sizes);
/* `problem: [M, ...]` */
void sizes_emit_problem(const Sizes *sizes, GString *out);
/* `{$M: 64, ...}` */
void sizes_emit(const Sizes *sizes, const Size *size, GString *out);
