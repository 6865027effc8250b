/* Turns values into text as Python does, for str(), repr(), f-strings and the % operator. */
#pragma once

#include "expr/list.h"

/* `conversion` is 's', 'r' or 'a', for str(), repr() and ascii(). */
Value format_convert(ExprContext *context, Value value, char conversion);
/* `spec` is what follows the colon in an f-string's field. */
Value format_with_spec(ExprContext *context, Value value, const char *spec);
/* Evaluates `template % arguments`. */
Value format_percent(ExprContext *context, const char *template, Value arguments);
