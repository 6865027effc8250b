/* The types of a kernel's arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    DTYPE_I8,
    DTYPE_I16,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_U8,
    DTYPE_U16,
    DTYPE_U32,
    DTYPE_U64,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_COUNT,
} Dtype;

/* "i8", "bf16", ... */
const char *dtype_name(Dtype element);
bool dtype_parse(const char *name, Dtype *element);
size_t dtype_size(Dtype element);
bool dtype_is_float(Dtype element);
