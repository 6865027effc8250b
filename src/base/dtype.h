/* The data types that a kernel's arguments can have. */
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
    DTYPE_BOOL,
    DTYPE_F8E4M3, /* it has no infinities, as PyTorch's float8_e4m3fn */
    DTYPE_F8E5M2,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_COUNT,
} Dtype;

/* Returns the name that a spec uses, such as "i8" or "bf16". */
const char *dtype_name(Dtype type);
/* Also takes the names of C, CUDA, NumPy and PyTorch, such as "float", "half" and "bfloat16". */
bool dtype_parse(const char *name, Dtype *type);
size_t dtype_size(Dtype type);
bool dtype_is_float(Dtype type);
/* Tells whether it is a signed integer. */
bool dtype_is_signed(Dtype type);
