#include "worker/timing.h"

#include <math.h>

#include "base/error.h"
#include "worker/energy.h"

enum { MAX_BATCH = 1 << 16, MAX_RETAKES = 3, RECOVERY_US = 50000 };

/* Below this span, reading the clock takes a noticeable share, so launches are timed in batches. */
static const double SHORTEST_MS = 0.01;
/* In a batch, a kernel with `inout` arrays works on its own output, so it is batched only below
 * this span. */
static const double SHORTEST_IN_PLACE_MS = 0.001;
/* A launch shorter than this is slowed by what ran before it, and is cheap to warm up. */
static const double WARM_UP_BELOW_MS = 1;
/* A check pushes the arrays out of the cache. That slows a launch which reads more than this many
 * bytes a millisecond, unless they are too many for any cache. */
static const double WARM_UP_BYTES_PER_MS = 2e5, LARGEST_CACHE_BYTES = 1 << 27;
/* A GPU's events add about a microsecond to a span, which is under 0.1% of this. */
static const double GPU_BATCH_BELOW_MS = 2;

/* Sums over the samples that are kept. An unknown reading makes its sum NAN. */
typedef struct {
    double clock_mhz, celsius;
    bool throttled;
} SensorTotals;

static Sensors sense(const Backend *backend)
{
    const Sensors unknown = {NAN, NAN, false};
    Sensors sensors = unknown;
    return backend->sense && backend->sense(&sensors) ? sensors : unknown;
}

/* A batch that has worked on its own output has no known answer, so one more launch is checked. */
static bool check_batch(const Timing *timing, GError **error)
{
    Check *check = timing->check;
    double ms;
    if (timing->state->batch > 1 && check->launch->reference && check_restores(check) &&
        (!check_prepare(check, true, error) || !check_launch(check, 1, &ms, error)))
        return false;
    return check_results(check, error) || fail_within(error, "when it was timed");
}

/* Reading the sensors is slow, so it never comes between the flush and the launch. */
static bool time_batch(const Timing *timing, bool checks, Sensors *sensors, GError **error)
{
    const Backend *backend = problem_buffers(timing->check->problem)->backend;
    if (!check_prepare(timing->check, checks, error) ||
        (timing->check->launch->cold && !backend->flush_cache(error)))
        return false;
    if (!check_launch(timing->check, timing->state->batch, &timing->state->ms, error))
        return false;
    *sensors = sense(backend);
    timing->on_progress();
    return !checks || check_batch(timing, error);
}

static bool needs_warm_up(const Timing *timing)
{
    const Launch *launch = timing->check->launch;
    double bytes = 0;
    for (guint i = 0; i < launch->args->len; i++)
        bytes += (double)launch_arg_bytes(launch->args->pdata[i]);
    bool is_cached =
        bytes <= LARGEST_CACHE_BYTES && timing->state->ms < bytes / WARM_UP_BYTES_PER_MS;
    return !launch->cold && (timing->state->ms < WARM_UP_BELOW_MS || is_cached);
}

static bool warm_up(const Timing *timing, GError **error)
{
    return !needs_warm_up(timing) || time_batch(timing, false, &(Sensors){0}, error);
}

/* The cost of a GPU's events is shared by the launches of a batch. Configs with different batches
 * would be misranked, so the size follows no config's time until that cost is negligible. */
static int choose_gpu_batch(const Timing *timing)
{
    bool is_alone = timing->check->launch->cold || check_restores(timing->check) ||
                    timing->state->ms >= GPU_BATCH_BELOW_MS;
    return is_alone ? 1 : TIMING_GPU_BATCH;
}

/* Enlarges the batch and returns true if the latest sample was too short to keep. On a GPU that
 * follows a slow first launch, which may also have loaded or compiled the kernel. */
static bool grow_batch(const Timing *timing)
{
    TimingState *state = timing->state;
    if (timing->check->launch->on_gpu) {
        int before = state->batch;
        state->batch = MAX(before, choose_gpu_batch(timing));
        return state->batch > before;
    }
    double shortest = check_restores(timing->check) ? SHORTEST_IN_PLACE_MS : SHORTEST_MS;
    if (timing->check->launch->cold || state->batch == MAX_BATCH ||
        state->ms * state->batch >= shortest)
        return false;
    double wanted = MIN(ceil(2 * shortest / MAX(state->ms, 1e-9)), 64.0 * state->batch);
    state->batch = (int)MIN(wanted, MAX_BATCH);
    return true;
}

/* A check disturbs the next launch as much as another kernel does, so a warm-up follows it. */
static bool take_sample(const Timing *timing, bool checks, SensorTotals *totals, GError **error)
{
    Sensors sensors;
    for (int retakes = 0;;) {
        if (!time_batch(timing, checks, &sensors, error))
            return false;
        /* Once waiting has not helped, the remaining samples are taken as they come. */
        bool waits = sensors.throttled && !totals->throttled && retakes++ < MAX_RETAKES;
        if (!grow_batch(timing) && !waits)
            break;
        if (waits)
            g_usleep(RECOVERY_US);
        if (checks && !warm_up(timing, error))
            return false;
    }
    totals->clock_mhz += sensors.clock_mhz;
    totals->celsius += sensors.celsius;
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
    const Launch *launch = timing->check->launch;
    Reading *reading = reply->reading;
    if (!launch->samples)
        return true;
    if (launch->on_gpu)
        timing->state->batch = choose_gpu_batch(timing);
    if (!warm_up(timing, error))
        return false;
    reply->warm_up_ms = timing->state->ms;
    SensorTotals totals = {0};
    for (int left = launch->samples - 1; left >= 0; left--) {
        if (!take_sample(timing, timing->checks_each || !left, &totals, error))
            return false;
        g_array_append_val(reading->samples, timing->state->ms);
        if (timing->checks_each && left && !warm_up(timing, error))
            return false;
    }
    set_if_known(reading, "clock_mhz", totals.clock_mhz / launch->samples);
    set_if_known(reading, "temperature_c", totals.celsius / launch->samples);
    double *joules = &timing->state->joules;
    if (launch->wants_energy && (*joules == 0 || launch->ranks_by_energy) &&
        !energy_measure(timing, joules, error))
        return false;
    set_if_known(reading, METRIC_ENERGY, *joules != 0 ? *joules : NAN);
    reply->flags = totals.throttled ? g_strdup("throttled") : NULL;
    return true;
}
