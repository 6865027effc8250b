/* An axis: where a number lies on it, and its round ticks. */
#pragma once

#include <stdbool.h>

enum { SCALE_MAX_TICKS = 16 };

typedef struct {
    bool log;
    int count; /* at least 2 */
    double ticks[SCALE_MAX_TICKS];
} Scale;

/* It holds zero, unless it is logarithmic: that takes `may_log` and a wide, positive range. */
Scale scale_new(double low, double high, bool may_log);
/* From 0 at the first tick to 1 at the last, and never beyond them. */
double scale_share(const Scale *scale, double number);
