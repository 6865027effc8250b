#include "worker/timing.h"

#include <math.h>

enum { MAX_BATCH = 1 << 16, MAX_RETAKES = 3 };

/* Below this span, reading the clock takes a noticeable share, so launches are timed in batches. */
static const double SHORTEST_MS = 0.01;
/* In a batch, a kernel with `inout` arrays works on its own output, so it is batched only below
 * this span. */
static const double SHORTEST_IN_PLACE_MS = 0.001;
/* A launch shorter than this is slowed by what ran before it, and is cheap to warm up. */
static const double WARM_UP_BELOW_MS = 1;
/* Energy counters step some tens of times a second, so a shorter span would show only noise. */
static const double SHORTEST_FOR_ENERGY_MS = 100;

/* Sums over the samples that are kept. An unknown reading makes its sum NAN. */
typedef struct {
    double clock_mhz, celsius, joules, ms, launches;
    bool throttled;
} SensorTotals;

bool timing_launch(const Timing *timing, GError **error)
{
    const Launch *launch = timing->launch;
    return timing->buffers->backend->launch(timing->module, &launch->kernel, launch->args,
                                            timing->buffers->values, timing->state->batch,
                                            &timing->state->ms, error);
}

static Sensors sense(const Backend *backend)
{
    const Sensors unknown = {NAN, NAN, NAN, false};
    Sensors sensors = unknown;
    return backend->sense && backend->sense(&sensors) ? sensors : unknown;
}

/* Times one batch. `sensors->joules` becomes the energy that the batch used. */
static bool time_batch(const Timing *timing, Sensors *sensors, GError **error)
{
    const Backend *backend = timing->buffers->backend;
    if (!buffers_restore_inout(timing->buffers, timing->launch, error) ||
        (timing->launch->cold && !backend->flush_cache(error)))
        return false;
    double joules = sense(backend).joules;
    if (!timing_launch(timing, error))
        return false;
    *sensors = sense(backend);
    sensors->joules -= joules;
    timing->on_progress();
    bool checks = timing->state->check_next;
    timing->state->check_next = false;
    return !checks || buffers_check(timing->buffers, timing->launch, timing->mismatch, error);
}

static double shortest_span(const Launch *launch)
{
    for (guint i = 0; i < launch->args->len; i++) {
        if (((const LaunchArg *)launch->args->pdata[i])->role == ROLE_INOUT)
            return SHORTEST_IN_PLACE_MS;
    }
    return SHORTEST_MS;
}

/* Enlarges the batch and returns true if the latest sample was too short to keep. */
static bool grow_batch(const Timing *timing)
{
    TimingState *state = timing->state;
    double shortest = shortest_span(timing->launch);
    if (timing->launch->cold || state->batch == MAX_BATCH || state->ms * state->batch >= shortest)
        return false;
    double wanted = MIN(ceil(2 * shortest / MAX(state->ms, 1e-9)), 64.0 * state->batch);
    state->batch = (int)MIN(wanted, MAX_BATCH);
    return true;
}

static bool take_sample(const Timing *timing, SensorTotals *totals, GError **error)
{
    Sensors sensors;
    int retakes = 0;
    do {
        if (!time_batch(timing, &sensors, error))
            return false;
    } while (grow_batch(timing) || (sensors.throttled && retakes++ < MAX_RETAKES));
    totals->clock_mhz += sensors.clock_mhz;
    totals->celsius += sensors.celsius;
    totals->joules += sensors.joules;
    totals->ms += timing->state->ms * timing->state->batch;
    totals->launches += timing->state->batch;
    totals->throttled |= sensors.throttled;
    return true;
}

static void set_if_known(Reading *reading, const char *name, double value)
{
    if (isfinite(value))
        metrics_set(reading->metrics, name, value);
}

bool timing_sample(const Timing *timing, Reply *reply, GError **error)
{
    const Launch *launch = timing->launch;
    Reading *reading = reply->reading;
    bool warms_up = !launch->cold && timing->state->ms < WARM_UP_BELOW_MS;
    /* A check disturbs the next launch as much as another kernel does. */
    for (int left = warms_up ? 1 + timing->state->check_next : 0; left; left--) {
        if (!time_batch(timing, &(Sensors){0}, error))
            return false;
    }
    reply->warm_up_ms = timing->state->ms;
    SensorTotals totals = {0};
    for (int i = 0; i < launch->samples; i++) {
        if (!take_sample(timing, &totals, error))
            return false;
        g_array_append_val(reading->samples, timing->state->ms);
    }
    set_if_known(reading, "clock_mhz", totals.clock_mhz / launch->samples);
    set_if_known(reading, "temperature_c", totals.celsius / launch->samples);
    if (totals.ms >= SHORTEST_FOR_ENERGY_MS)
        set_if_known(reading, "energy_j", totals.joules / totals.launches);
    reply->flags = totals.throttled ? g_strdup("throttled") : NULL;
    return true;
}
