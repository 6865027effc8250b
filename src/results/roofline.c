#include "results/roofline.h"

#include <math.h>
#include <stdbool.h>

static bool is_usable(const Bound *bound)
{
    return isnormal(bound->peak) && bound->peak > 0 && isnormal(bound->share) && bound->share > 0 &&
           isfinite(bound->amount);
}

double roofline_limit(const Bound *bounds, int count, double overhead)
{
    double limit = NAN;
    for (const Bound *bound = bounds; bound < bounds + count; bound++) {
        if (is_usable(bound))
            limit = fmax(limit, bound->amount / bound->peak / bound->share);
    }
    return isnan(limit) ? 0 : limit + overhead;
}
