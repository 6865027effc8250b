#include "runner/roofline.h"

#include "device/peaks.h"
#include "results/objective.h"
#include "runner/kernel_launch.h"

/* The measured rate is that of f32. A narrower type may be many times as fast, and a search that
 * was held to that rate would stop at a poor config. */
static bool computes_in_wide_types(const Plan *plan, const Point *point)
{
    const Kernel *kernel = plan->spec->kernel;
    if (!kernel || kernel->precision > PRECISION_F32)
        return false;
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = kernel_launch_make(plan, point, &reference, NULL);
    for (guint i = 0; launch && i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->is_array && dtype_size(arg->type) < sizeof(float))
            return false;
    }
    return launch && launch->args->len;
}

double roofline_good_enough(const Plan *plan, const Point *point)
{
    const Tuning *tuning = plan->spec->tuning;
    DevicePeaks peaks = {tuning->gbps, tuning->gflops};
    if (tuning_needs_peaks(tuning)) {
        peaks = device_peaks_find(plan_device(plan, 0)->model);
        peaks.gflops = computes_in_wide_types(plan, point) ? peaks.gflops : 0;
    }
    return objective_good_enough(plan->spec, point, peaks.gflops, peaks.gbps);
}
