/* What a custom kernel's file says of itself, in YAML between `---` and `...` in a comment. */
#pragma once

#include "spec/custom.h"

typedef struct {
    GArray *constants, *params; /* groups, whose axes have one value each */
    GArray *rules;              /* of Formula; each passes at the points of other kernels */
} CustomFit;

/* It is empty for a file that has no such block, or is not there. */
CustomFit *custom_fit_read(Spec *spec, const Custom *custom, GError **error);
void custom_fit_free(CustomFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CustomFit, custom_fit_free)

/* How its constants differ from those of the groups `problems`; NULL if they do not. */
char *custom_fit_compare(const CustomFit *fit, const GPtrArray *problems);
