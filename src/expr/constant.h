/* What can be said of an expression before any name has a value. */
#pragma once

#include "expr/expr.h"

/* Fails if a part that reads no name is past a limit, as in `M < 9**9**9`. */
bool constant_check_limits(const Expr *expr, GError **error);
