/* The tuning files of other tools, as specs. */
#pragma once

#include "spec/node.h"

typedef struct {
    GPtrArray *specs; /* of char *: the text of each step */
    GPtrArray *notes; /* what was left out, each once; interned */
} Conversion;

/* Finds the format from the content. `sizes` is the second file of Tensile's alternate format,
 * or NULL. */
Conversion *convert_file(const char *path, const char *sizes, GError **error);
void conversion_free(Conversion *conversion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversion, conversion_free)
