#include "base/dtype.h"

#include <glib.h>

static const struct {
    const char *names[6]; /* ours comes first */
    size_t size;
} elements[DTYPE_COUNT] = {
    [DTYPE_I8] = {{"i8", "int8", "int8_t", "char"}, 1},
    [DTYPE_I16] = {{"i16", "int16", "int16_t", "short"}, 2},
    [DTYPE_I32] = {{"i32", "int32", "int32_t", "int"}, 4},
    [DTYPE_I64] = {{"i64", "int64", "int64_t", "long"}, 8},
    [DTYPE_U8] = {{"u8", "uint8", "uint8_t", "uchar"}, 1},
    [DTYPE_U16] = {{"u16", "uint16", "uint16_t", "ushort"}, 2},
    [DTYPE_U32] = {{"u32", "uint32", "uint32_t", "uint", "unsigned"}, 4},
    [DTYPE_U64] = {{"u64", "uint64", "uint64_t", "ulong"}, 8},
    [DTYPE_BOOL] = {{"bool"}, 1},
    [DTYPE_F8E4M3] = {{"f8e4m3", "float8_e4m3fn", "__nv_fp8_e4m3"}, 1},
    [DTYPE_F8E5M2] = {{"f8e5m2", "float8_e5m2", "__nv_fp8_e5m2"}, 1},
    [DTYPE_F16] = {{"f16", "float16", "half", "__half", "_Float16"}, 2},
    [DTYPE_BF16] = {{"bf16", "bfloat16", "__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16"}, 2},
    [DTYPE_F32] = {{"f32", "float32", "float"}, 4},
    [DTYPE_F64] = {{"f64", "float64", "double"}, 8},
};

const char *dtype_name(Dtype type)
{
    return elements[type].names[0];
}

bool dtype_parse(const char *name, Dtype *type)
{
    for (Dtype each = 0; each < DTYPE_COUNT; each++) {
        if (g_strv_contains(elements[each].names, name)) {
            *type = each;
            return true;
        }
    }
    return false;
}

size_t dtype_size(Dtype type)
{
    return elements[type].size;
}

bool dtype_is_float(Dtype type)
{
    return type >= DTYPE_F8E4M3;
}

bool dtype_is_signed(Dtype type)
{
    return type < DTYPE_U8;
}
