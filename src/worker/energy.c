/* The kernel is launched in batches, and the counter is read after each. The span starts and ends
 * at readings that have just stepped, so each end is late by at most a batch or a step, and the
 * span is many times as long as that. The device idles while the counter is read, and between
 * launches that are shorter than the host's time to queue them. That time is taken out at the idle
 * power. */
#include "worker/energy.h"

#include <math.h>

enum { MAX_BATCH = 1 << 13 };
static const double BATCH_MS = 10, LONGEST_STEP_MS = 100;
static const double SPAN_MS = 1000, IDLE_SPAN_MS = 300, SPAN_IN_DELAYS = 30;
/* A counter that stands still for this long is taken to be broken. */
static const double STUCK_MS = 2000;
/* The host may be unable to queue launches as fast as shorter kernels run. */
static const double HOST_BOUND_BELOW_MS = 0.02;

typedef struct {
    double joules, ms;
    double launches, launches_ms; /* the latter is by the device's clock */
} Span;

/* With a batch of 0, the device idles. `span->joules` is NAN if the counter fails. */
static bool measure_span(const Timing *timing, int batch, double least_ms, Span *span,
                         GError **error)
{
    const Backend *backend = problem_buffers(timing->check->problem)->backend;
    EnergyReading first = {NAN, NAN}, step = backend->read_energy();
    *span = (Span){.joules = NAN};
    while (!isnan(step.joules)) {
        double ms = 0;
        if (batch && !check_launch(timing->check, batch, &ms, error))
            return false;
        timing->on_progress();
        span->launches += batch;
        span->launches_ms += batch * ms;
        EnergyReading now = backend->read_energy();
        if (now.joules == step.joules) {
            if (!(now.ms > step.ms && now.ms < step.ms + STUCK_MS))
                break;
            continue;
        }
        step = now;
        if (isnan(first.joules)) {
            first = now;
            span->launches = span->launches_ms = 0;
        } else if (!(now.ms - first.ms < least_ms)) {
            span->joules = now.joules - first.joules;
            span->ms = now.ms - first.ms;
            break;
        }
    }
    return true;
}

bool energy_measure(const Timing *timing, double *joules, GError **error)
{
    /* This is measured once, just after work, while the clocks are still up. */
    static double idle_joules_per_ms = NAN;
    *joules = NAN;
    if (!problem_buffers(timing->check->problem)->backend->read_energy)
        return true;
    double ms = MAX(timing->state->ms, 1e-6);
    int batch = (int)MIN(ceil(BATCH_MS / ms), MAX_BATCH);
    double least_ms = MAX(SPAN_MS, SPAN_IN_DELAYS * MIN(ms, LONGEST_STEP_MS));
    Span work, idle;
    if (!measure_span(timing, batch, least_ms, &work, error))
        return false;
    if (isnan(work.joules))
        return true;
    if (ms < HOST_BOUND_BELOW_MS) {
        if (!check_launch(timing->check, TIMING_GPU_BATCH, &ms, error))
            return false;
        work.launches_ms = MIN(work.launches_ms, work.launches * ms);
    }
    if (isnan(idle_joules_per_ms) && measure_span(timing, 0, IDLE_SPAN_MS, &idle, NULL))
        idle_joules_per_ms = idle.joules / idle.ms;
    double idle_ms = MAX(work.ms - work.launches_ms, 0);
    *joules = (work.joules - idle_ms * idle_joules_per_ms) / work.launches;
    return true;
}
