/* Writes the part of a C header that holds the spec's rules. */
#pragma once

#include "export/selector_code.h"

/* Appends the helpers that the rules call, and then the function `name`. It takes an index into the
 * code's `rule_sets` and then `parameters`, which declares the dimensions, each after a comma. */
void c_rules_append(GString *out, const SelectorCode *code, const char *name,
                    const char *parameters);
