/* A quick way through the commonest rules: bytecode for integers alone. */
#pragma once

#include "expr/tree.h"

/* Of a resolved tree. The caller frees it with g_free. */
Bytecode *bytecode_compile(const ExprNode *root);

/* Sets `*result` to what tree_eval would give, with a bool as 0 or 1. False on meeting any other
 * type, an overflow, an error, or a rarer operator. */
bool bytecode_run(const Bytecode *code, const Value *variables, int64_t *result);
