/* The stand-in's stream and meters, on a virtual clock.
 *
 * A kernel computes as soon as it is launched, and only its time is queued. Each call costs the
 * host some time, and its work reaches the stream after a latency. A callback is made when the host
 * next waits, or when the queue is full, and nothing behind it starts before then. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "machine.h"

enum { QUEUE_LENGTH = 256 };
static const double CALL_MS = 0.003, LATENCY_MS = 0.005, COUNTER_STEP_MS = 100, COUNTER_READ_MS = 2;

typedef struct {
    double ms;
    double *event; /* or NULL */
} Work;

static double host_ms, stream_ms; /* the latter is when the stream has done all that it has begun */
static double joules, counted_joules, next_step_ms;
static int launches;
static Meters meters = {1, false};

static Callback callback;
static void *callback_data;
static Work queue[QUEUE_LENGTH];
static int queued;

static double setting(const char *name, double usual)
{
    return getenv(name) ? g_ascii_strtod(getenv(name), NULL) : usual;
}

static void draw_until(double end_ms, double watts)
{
    for (; next_step_ms <= end_ms; next_step_ms += COUNTER_STEP_MS)
        counted_joules = joules + (next_step_ms - stream_ms) * watts / 1e3;
    joules += (end_ms - stream_ms) * watts / 1e3;
    stream_ms = end_ms;
}

static void start(Work work)
{
    draw_until(MAX(stream_ms, host_ms + LATENCY_MS), MACHINE_IDLE_WATTS);
    draw_until(stream_ms + work.ms, MACHINE_WATTS);
    if (work.event)
        *work.event = stream_ms;
}

static void call_back(void)
{
    if (callback)
        callback(NULL, 0, callback_data);
    callback = NULL;
    for (int i = 0; i < queued; i++)
        start(queue[i]);
    queued = 0;
}

static void add(Work work)
{
    if (queued == QUEUE_LENGTH)
        call_back();
    host_ms += CALL_MS;
    if (callback)
        queue[queued++] = work;
    else
        start(work);
}

void clock_wait(void)
{
    call_back();
    host_ms = MAX(host_ms, stream_ms);
}

void clock_queue_work(double ms)
{
    add((Work){ms, NULL});
}

void clock_queue_event(double *event)
{
    *event = NAN;
    add((Work){setting("STANDIN_EVENT_MS", 0), event});
}

void clock_queue_callback(Callback function, void *data)
{
    call_back();
    callback = function;
    callback_data = data;
}

void clock_queue_kernel(double ms)
{
    char *dash;
    long first =
        strtol(getenv("STANDIN_THROTTLED") ? getenv("STANDIN_THROTTLED") : "0-0", &dash, 10);
    ms += launches++ * setting("STANDIN_DRIFT", 0);
    meters.is_hot = launches >= first && launches <= strtol(dash + 1, NULL, 10);
    meters.speed = meters.is_hot ? 0.5 : setting("STANDIN_POWER_CAP", 1);
    clock_queue_work(ms / meters.speed);
    if (setting("CUDA_LAUNCH_BLOCKING", 0))
        clock_wait();
}

Meters clock_meters(void)
{
    return meters;
}

double clock_read_energy(double *ms)
{
    clock_wait();
    *ms = host_ms += COUNTER_READ_MS;
    draw_until(host_ms, MACHINE_IDLE_WATTS);
    return counted_joules;
}
