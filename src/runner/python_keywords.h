/* Finds, from its text, the parameters that a Python kernel's set-up function cannot read. */
#pragma once

#include "base/point.h"

/* Removes them from `params`. It removes none if the text leaves any doubt, as it does if the
 * function has a decorator, takes **kwargs or calls locals(). `source` may be NULL. */
void python_keywords_drop_unread(Point *params, GBytes *source, const char *function);
