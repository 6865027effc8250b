#include "analysis/roofline.h"

#include "base/error.h"
#include "base/units.h"

#define FLOP_RATE "GFLOP/s"
#define BYTE_RATE "GB/s"

/* A peak is itself a measurement, so a result may pass it by a little. */
static const double past_the_peak = 1.1;

DevicePeaks roofline_peaks(const Run *run)
{
    return device_peaks_find(run_fact(run, FACT_DEVICE));
}

double roofline_limit(DevicePeaks peaks, double intensity)
{
    return peaks.gflops > 0 && peaks.gbps > 0 ? fmin(peaks.gflops, intensity * peaks.gbps) : NAN;
}

static double read_rate(const Table *table, size_t row, const char *name)
{
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (g_str_equal(table_metric(table, i)->name, name))
            return table_metric_value(table, row, i);
    }
    return NAN;
}

/* Turns each point's GB/s into its operations a byte, and fits both axes anew. */
static bool place_by_intensity(Scatter *scatter)
{
    ScatterAxis *x = &scatter->axes[SCATTER_X], *y = &scatter->axes[SCATTER_Y];
    g_free(x->name);
    *x = (ScatterAxis){g_strdup("FLOP/byte"), .log = true, .low = INFINITY};
    *y = (ScatterAxis){y->name, .maximise = true, .log = true, .low = INFINITY};
    for (guint i = 0; i < scatter->count; i++) {
        double *point = scatter->points[i];
        if (!(point[SCATTER_X] > 1e-100 && point[SCATTER_Y] > 1e-100))
            return false;
        point[SCATTER_X] = point[SCATTER_Y] / point[SCATTER_X];
        scatter_axis_include(x, point[SCATTER_X] / 2);
        scatter_axis_include(x, point[SCATTER_X] * 2);
        scatter_axis_include(y, point[SCATTER_Y] / 1.5);
        scatter_axis_include(y, point[SCATTER_Y] * 1.5);
    }
    return true;
}

Scatter *roofline_new(const Standings *standings, DevicePeaks peaks, GError **error)
{
    g_autoptr(Scatter) scatter = scatter_new(standings, BYTE_RATE, FLOP_RATE, NULL);
    if (!scatter || !place_by_intensity(scatter)) {
        fail_input(error, "a roofline needs results of a spec that gives flops and bytes");
        return NULL;
    }
    g_array_set_size(scatter->front, 0);
    if (isnan(roofline_limit(peaks, 1)))
        return g_steal_pointer(&scatter);
    ScatterAxis *x = &scatter->axes[SCATTER_X], *y = &scatter->axes[SCATTER_Y];
    double ridge = peaks.gflops / peaks.gbps;
    scatter->roof = peaks;
    scatter_axis_include(x, ridge / 4);
    scatter_axis_include(x, ridge * 4);
    scatter_axis_include(y, roofline_limit(peaks, x->low));
    scatter_axis_include(y, peaks.gflops * 1.2);
    return g_steal_pointer(&scatter);
}

static char *describe_rate(double rate, double peak, const char *unit, const char *remark)
{
    g_autofree char *reached = units_format_number(rate), *most = units_format_number(peak);
    return peak > 0 ? g_strdup_printf("%s of %s %s%s", reached, most, unit, remark)
                    : g_strdup_printf("%s %s", reached, unit);
}

char *roofline_describe(const Table *table, size_t row, DevicePeaks peaks)
{
    double flops = read_rate(table, row, FLOP_RATE), bytes = read_rate(table, row, BYTE_RATE);
    double limit = flops > 0 && bytes > 0 ? roofline_limit(peaks, flops / bytes) : NAN;
    bool is_above = flops > past_the_peak * limit;
    if (limit < peaks.gflops)
        return describe_rate(bytes, peaks.gbps, BYTE_RATE,
                             is_above ? ", faster than main memory" : ", memory-bound");
    if (limit > 0)
        return describe_rate(flops, peaks.gflops, FLOP_RATE,
                             is_above ? ", above the f32 peak" : ", compute-bound");
    if (flops > 0)
        return describe_rate(flops, peaks.gflops, FLOP_RATE, "");
    return bytes > 0 ? describe_rate(bytes, peaks.gbps, BYTE_RATE, "") : NULL;
}
