/* A quick way through the commonest rules: those on integers alone. */
#pragma once

#include "expr/tree.h"

/* What tree_eval would give, with a bool as 0 or 1. INTEGER_UNKNOWN on meeting any other type,
 * an overflow, an error, or a rarer operator. */
int64_t integer_eval(const Node *node, const Value *variables);

#define INTEGER_UNKNOWN INT64_MIN
