/* A fast path for the commonest rules: bytecode that handles only integers. */
#pragma once

#include "expr/tree.h"

/* Compiles a tree whose names are resolved. The caller frees the code with g_free. */
Bytecode *bytecode_compile(const ExprNode *root);

/* Sets `*result` to what tree_eval would give, with a bool as 0 or 1. Returns false if it meets any
 * other type, an overflow, an error or a rare operator; the caller then evaluates the tree. */
bool bytecode_run(const Bytecode *code, const Value *variables, int64_t *result);
