#include "plot/scale.h"

#include <glib.h>
#include <math.h>

static const double ratio_for_log = 30;
/* Ticks beyond these could overflow or vanish. */
static const double largest = 1e250, smallest = 1e-250;

static Scale logarithmic(double low, double high)
{
    double first = floor(log10(low)), decades = ceil(log10(high)) - first;
    double step = ceil(decades / 8);
    Scale scale = {.log = true, .count = (int)ceil(decades / step) + 1};
    for (int i = 0; i < scale.count; i++)
        scale.ticks[i] = pow(10, MIN(first + i * step, 308));
    return scale;
}

Scale scale_new(double low, double high, bool may_log)
{
    low = CLAMP(low, -largest, largest);
    high = CLAMP(high, -largest, largest);
    if (may_log && low > smallest && high > ratio_for_log * low)
        return logarithmic(low, high);
    low = MIN(low, 0);
    high = MAX(high, 0);
    if (high - low < smallest)
        high = 1;
    double rough = (high - low) / 7, power = pow(10, floor(log10(rough))), digit = rough / power;
    double step = power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1);
    double first = floor(low / step);
    Scale scale = {.count = (int)(ceil(high / step) - first) + 1};
    for (int i = 0; i < scale.count; i++)
        scale.ticks[i] = (first + i) * step;
    return scale;
}

double scale_share(const Scale *scale, double number)
{
    double low = scale->ticks[0], high = scale->ticks[scale->count - 1];
    number = CLAMP(number, low, high);
    return scale->log ? (log(number) - log(low)) / (log(high) - log(low))
                      : (number - low) / (high - low);
}
