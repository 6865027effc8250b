#include "base/element.h"

#include <string.h>

static const struct {
    const char *name;
    size_t size;
} elements[ELEMENT_COUNT] = {
    {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},  {"u8", 1},  {"u16", 2},
    {"u32", 4}, {"u64", 8}, {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8},
};

const char *element_name(Element element)
{
    return elements[element].name;
}

bool element_parse(const char *name, Element *element)
{
    for (*element = 0; *element < ELEMENT_COUNT; ++*element) {
        if (strcmp(elements[*element].name, name) == 0)
            return true;
    }
    return false;
}

size_t element_size(Element element)
{
    return elements[element].size;
}

bool element_is_float(Element element)
{
    return element >= ELEMENT_F16;
}
