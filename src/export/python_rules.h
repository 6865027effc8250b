/* Writes the spec's rules as Python, for the exports that are modules. */
#pragma once

#include "export/selector_code.h"

/* Appends the rule sets that `code` has by now, and `_allows(rules, sizes)`, which tests one. The
 * module must import math, and Any and Callable from typing. */
void python_rules_append(GString *out, const SelectorCode *code);
