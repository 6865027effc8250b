#include "compat/xla/stat_lines.h"

#include <math.h>

char *xla_key(const char *label, size_t length)
{
    return g_strdelimit(g_strstrip(g_ascii_strup(label, (gssize)length)), " ", '_');
}

double xla_main_time(const GArray *metrics)
{
    static const char *const usual[] = {"GPU_DEVICE_TIME (ms)", "DEVICE_TIME (ms)", "CPU_TIME (ms)",
                                        "TIME (ms)"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (metrics_get(metrics, usual[i]) > 0)
            return metrics_get(metrics, usual[i]);
    }
    for (guint i = 0; i < metrics->len; i++) {
        const Metric *metric = &g_array_index(metrics, Metric, i);
        if (metric->value > 0 && g_str_has_suffix(metric->name, " (ms)"))
            return metric->value;
    }
    return NAN;
}
