/* A problem's weight says how often it occurs. It travels with each point as a derived value, so it
 * is no part of the point's identity, of its problem or of its config. */
#pragma once

#include <math.h>

#include "base/point.h"

#define PARAM_WEIGHT "weight"

/* No other parameter is both derived and of a shape. A weight is never a define or an argument. */
enum { WEIGHT_FLAGS = PARAM_RUNTIME | PARAM_DERIVED | PARAM_SHAPE };

static inline bool param_is_weight(Param param)
{
    return (param.flags & WEIGHT_FLAGS) == WEIGHT_FLAGS && g_str_equal(param.name, PARAM_WEIGHT);
}

static inline bool weight_is_valid(Value value)
{
    return value_is_number(value) && value_as_double(value) >= 0 &&
           isfinite(value_as_double(value));
}

/* Returns NAN if the point has no weight. */
static inline double point_weight(const Point *point)
{
    for (int i = 0; i < point->count; i++) {
        if (param_is_weight(point->bindings[i].param) && weight_is_valid(point->bindings[i].value))
            return value_as_double(point->bindings[i].value);
    }
    return NAN;
}
