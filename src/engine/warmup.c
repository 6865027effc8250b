#include "engine/warmup.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"

/* Times have settled once the last few are not falling by more than this share. */
static const double tolerance = 0.03;
enum { WINDOW = 3, MOST_STEPS = 12 };
/* A warm-up ends after this long even if its times have not settled. */
static const double longest_ms = 3000;
/* An idle device has lowered its clocks after this long. */
static const double cool_down_ms = 2000;

struct WarmupMonitor {
    double least_ms, spent_ms;
    double recent[WINDOW]; /* a ring */
    int steps, steps_since_least;
    bool again; /* Its times have settled once, so only its clocks have to rise again. */
};

WarmupMonitor *warmup_monitor_new(double least_ms)
{
    WarmupMonitor *monitor = g_new0(WarmupMonitor, 1);
    monitor->least_ms = least_ms;
    return monitor;
}

void warmup_monitor_free(WarmupMonitor *monitor)
{
    g_free(monitor);
}

void warmup_monitor_observe(WarmupMonitor *monitor, double ms, double wall_ms)
{
    monitor->recent[monitor->steps++ % WINDOW] = ms;
    /* The first step also loads the kernel and checks it, and only its own time warms the device.
     */
    bool loads = monitor->steps == 1 && wall_ms <= longest_ms;
    monitor->spent_ms += loads ? fmin(ms, wall_ms) : wall_ms;
    monitor->steps_since_least += monitor->spent_ms >= monitor->least_ms;
}

void warmup_monitor_idle(WarmupMonitor *monitor, double ms)
{
    if (ms >= cool_down_ms && warmup_monitor_is_enough(monitor))
        *monitor = (WarmupMonitor){.least_ms = monitor->least_ms, .again = true};
}

bool warmup_monitor_is_enough(const WarmupMonitor *monitor)
{
    if (monitor->again)
        return monitor->steps_since_least > 0;
    if (monitor->spent_ms > longest_ms || monitor->steps_since_least >= MOST_STEPS)
        return true;
    if (monitor->steps < WINDOW || !monitor->steps_since_least)
        return false;
    double oldest = monitor->recent[monitor->steps % WINDOW], least = oldest;
    for (int i = 0; i < WINDOW; i++)
        least = fmin(least, monitor->recent[i]);
    return !(least < oldest * (1 - tolerance));
}

/* Clocks take about this long to rise, in ms. */
static const double gpu_ramp = 250, cpu_ramp = 75;

struct Warmup {
    int count;
    bool cools; /* Only a kernel's GPU is warmed again. Builds keep a CPU warm, and a program lets
                   its device idle at every start. */
    struct {
        WarmupMonitor *monitor;
        double idle_since;
        Job held; /* Its trial is NULL if no job is held. */
    } slots[];
};

Warmup *warmup_new(const Plan *plan)
{
    int count = (int)plan->devices->len;
    Warmup *warmup = g_malloc0(sizeof(Warmup) + count * sizeof warmup->slots[0]);
    warmup->count = count;
    warmup->cools = plan->spec->kernel && !plan_device(plan, 0)->is_cpu;
    for (int slot = 0; slot < count; slot++)
        warmup->slots[slot].monitor =
            warmup_monitor_new(plan_device(plan, slot)->is_cpu ? cpu_ramp : gpu_ramp);
    return warmup;
}

void warmup_free(Warmup *warmup)
{
    for (int slot = 0; slot < warmup->count; slot++)
        warmup_monitor_free(warmup->slots[slot].monitor);
    g_free(warmup);
}

void warmup_note_idle(Warmup *warmup, int slot)
{
    warmup->slots[slot].idle_since = clock_now();
}

void warmup_consider(Warmup *warmup, int slot, Job *job)
{
    if (warmup->cools)
        warmup_monitor_idle(warmup->slots[slot].monitor,
                            1e3 * (clock_now() - warmup->slots[slot].idle_since));
    job->warms_up = job->in_race && job->trial->width == 1 &&
                    !warmup_monitor_is_enough(warmup->slots[slot].monitor);
}

void warmup_observe(Warmup *warmup, int slot, Job job, const Attempt *attempt)
{
    const GArray *samples = ((Reading *)attempt->readings->pdata[0])->samples;
    double ms = stats_median((const double *)samples->data, samples->len);
    warmup_monitor_observe(warmup->slots[slot].monitor, ms, attempt->wall_ms);
    warmup->slots[slot].held = job;
}

int warmup_waiting(const Warmup *warmup)
{
    int waiting = 0;
    for (int slot = 0; slot < warmup->count; slot++)
        waiting += warmup->slots[slot].held.trial != NULL;
    return waiting;
}

bool warmup_take_job(Warmup *warmup, Job *job, int *slot)
{
    for (*slot = 0; *slot < warmup->count; ++*slot) {
        *job = warmup->slots[*slot].held;
        warmup->slots[*slot].held.trial = NULL;
        if (job->trial)
            return true;
    }
    return false;
}
