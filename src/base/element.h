/* The types of a kernel's arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ELEMENT_I8,
    ELEMENT_I16,
    ELEMENT_I32,
    ELEMENT_I64,
    ELEMENT_U8,
    ELEMENT_U16,
    ELEMENT_U32,
    ELEMENT_U64,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_COUNT,
} Element;

/* "i8", "bf16", ... */
const char *element_name(Element element);
bool element_parse(const char *name, Element *element);
size_t element_size(Element element);
bool element_is_float(Element element);
