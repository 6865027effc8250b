#include "runner/least_time.h"

#include <math.h>

#include "runner/kernel_launch.h"

/* These are rates a second. They lie above what any product reaches from its nearest cache and in
 * its narrowest type, because a config that is wrongly doubted may be the best one. */
typedef struct {
    double bytes, flops;
} PeakRates;

static const PeakRates cpu_core = {1e12, 2e13}, accelerator = {1e14, 1e17};

/* A program may use an accelerator that kbench does not know of. */
static PeakRates find_peak(const Plan *plan)
{
    if (!plan->spec->kernel || !plan_device(plan, 0)->is_cpu ||
        backend_of(plan->spec->kernel)->script)
        return accelerator;
    int cores = device_cpu_count();
    return (PeakRates){cpu_core.bytes * cores, cpu_core.flops * cores};
}

static double count_output_bytes(const Plan *plan, const Point *point)
{
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = kernel_launch_make(plan, point, &reference, NULL);
    double bytes = 0;
    for (guint i = 0; launch && i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->is_array && arg->role == ROLE_OUT)
            bytes += (double)arg->count * (double)dtype_size(arg->type);
    }
    return bytes;
}

/* A kernel may rightly fill only a part of an output, so the outputs' sizes count only where no
 * reference has shown what it does. */
double least_time_ms(const Plan *plan, const Point *point, int devices, bool is_verified)
{
    double flops = fmax(expr_number_at(plan->spec->flops.expr, point), 0);
    double bytes = fmax(expr_number_at(plan->spec->bytes.expr, point), 0);
    if (plan->spec->kernel && !is_verified && bytes == 0)
        bytes = count_output_bytes(plan, point);
    if (flops == 0 && bytes == 0)
        return 0;
    PeakRates peak = find_peak(plan);
    double seconds = fmax(flops / peak.flops, bytes / peak.bytes);
    return 1e3 * seconds / MAX(devices, plan->config->ranks);
}
