#include "base/dtype.h"

#include <string.h>

static const struct {
    const char *name;
    size_t size;
} elements[DTYPE_COUNT] = {
    {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},  {"u8", 1},  {"u16", 2},
    {"u32", 4}, {"u64", 8}, {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8},
};

const char *dtype_name(Dtype type)
{
    return elements[type].name;
}

bool dtype_parse(const char *name, Dtype *type)
{
    for (*type = 0; *type < DTYPE_COUNT; ++*type) {
        if (strcmp(elements[*type].name, name) == 0)
            return true;
    }
    return false;
}

size_t dtype_size(Dtype type)
{
    return elements[type].size;
}

bool dtype_is_float(Dtype type)
{
    return type >= DTYPE_F16;
}
