#include "worker/timing.h"

#include <math.h>

enum { MOST_IN_BATCH = 1 << 16, MOST_RETAKES = 3 };

/* Reading a clock takes a noticeable share of a span below this. */
static const double SHORTEST_MS = 0.01;
/* In a batch, a kernel with `inout` arrays works on its own output, so that is a last resort. */
static const double SHORTEST_IN_PLACE_MS = 0.001;
/* A launch below this is cheap to repeat, and is slowed by what ran before it. */
static const double WARM_UP_BELOW_MS = 1;
/* Energy counters step some tens of times a second, so a shorter span would show only noise. */
static const double SHORTEST_FOR_ENERGY_MS = 100;

/* Sums over the samples that are kept. What is unknown makes its sum NAN. */
typedef struct {
    double clock_mhz, celsius, joules, ms, launches;
    bool throttled;
} Tally;

bool timing_launch(const Timing *timing, GError **error)
{
    const Launch *launch = timing->launch;
    return timing->problem->backend->launch(timing->module, &launch->kernel, launch->args,
                                            timing->problem->values, timing->pace->batch,
                                            &timing->pace->ms, error);
}

static Sensors sense(const Backend *backend)
{
    const Sensors unknown = {NAN, NAN, NAN, false};
    Sensors sensors = unknown;
    return backend->sense && backend->sense(&sensors) ? sensors : unknown;
}

/* Its `joules` are those spent meanwhile. */
static bool take_one(const Timing *timing, Sensors *sensors, GError **error)
{
    const Backend *backend = timing->problem->backend;
    if (!buffers_rewind(timing->problem, timing->launch, error) ||
        (timing->launch->cold && !backend->flush_cache(error)))
        return false;
    double joules = sense(backend).joules;
    if (!timing_launch(timing, error))
        return false;
    *sensors = sense(backend);
    sensors->joules -= joules;
    timing->on_progress();
    bool checks = timing->pace->is_on_trial;
    timing->pace->is_on_trial = false;
    return !checks || buffers_check(timing->problem, timing->launch, timing->mismatch, error);
}

static double shortest_span(const Launch *launch)
{
    for (guint i = 0; i < launch->args->len; i++) {
        if (((const LaunchArg *)launch->args->pdata[i])->role == ROLE_INOUT)
            return SHORTEST_IN_PLACE_MS;
    }
    return SHORTEST_MS;
}

/* True if the latest sample was too short to keep. */
static bool grow_batch(const Timing *timing)
{
    Pace *pace = timing->pace;
    double shortest = shortest_span(timing->launch);
    if (timing->launch->cold || pace->batch == MOST_IN_BATCH || pace->ms * pace->batch >= shortest)
        return false;
    double wanted = MIN(ceil(2 * shortest / MAX(pace->ms, 1e-9)), 64.0 * pace->batch);
    pace->batch = (int)MIN(wanted, MOST_IN_BATCH);
    return true;
}

static bool take_sound_one(const Timing *timing, Tally *tally, GError **error)
{
    Sensors sensors;
    int retakes = 0;
    do {
        if (!take_one(timing, &sensors, error))
            return false;
    } while (grow_batch(timing) || (sensors.throttled && retakes++ < MOST_RETAKES));
    tally->clock_mhz += sensors.clock_mhz;
    tally->celsius += sensors.celsius;
    tally->joules += sensors.joules;
    tally->ms += timing->pace->ms * timing->pace->batch;
    tally->launches += timing->pace->batch;
    tally->throttled |= sensors.throttled;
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
    bool warms_up = !launch->cold && timing->pace->ms < WARM_UP_BELOW_MS;
    /* A check disturbs the next launch as much as another kernel does. */
    for (int left = warms_up ? 1 + timing->pace->is_on_trial : 0; left; left--) {
        if (!take_one(timing, &(Sensors){0}, error))
            return false;
    }
    reply->warm_up_ms = timing->pace->ms;
    Tally tally = {0};
    for (int i = 0; i < launch->samples; i++) {
        if (!take_sound_one(timing, &tally, error))
            return false;
        g_array_append_val(reading->samples, timing->pace->ms);
    }
    set_if_known(reading, "clock_mhz", tally.clock_mhz / launch->samples);
    set_if_known(reading, "temperature_c", tally.celsius / launch->samples);
    if (tally.ms >= SHORTEST_FOR_ENERGY_MS)
        set_if_known(reading, "energy_j", tally.joules / tally.launches);
    reply->flags = tally.throttled ? g_strdup("throttled") : NULL;
    return true;
}
