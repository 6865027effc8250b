/* `measure: trace`. A trace that cannot be used gives way to the wall time, and the attempt says
 * so. */
#include <sys/stat.h>

#include "base/error.h"
#include "measure/meter.h"
#include "measure/trace.h"

/* When the file last changed, in microseconds; 0 if there is none. */
static int64_t change_time(const char *file)
{
    struct stat info;
    if (!file || stat(file, &info) != 0)
        return 0;
    return (int64_t)info.st_ctim.tv_sec * G_USEC_PER_SEC + info.st_ctim.tv_nsec / 1000;
}

void meter_expect_trace(Meter *meter, const char *path, const char *name)
{
    enum { TICK_US = 11000 }; /* of the clock that stamps files */
    g_autofree char *file = trace_find(path, NULL);
    meter->trace = (TraceWatch){path, name, change_time(file)};
    if (ABS(g_get_real_time() - meter->trace.earlier) < TICK_US)
        g_usleep(TICK_US);
}

static GArray *read_fresh(const Meter *meter, const char *event, GError **error)
{
    g_autofree char *file = trace_find(meter->trace.path, error);
    int64_t changed = change_time(file);
    if (changed && changed <= meter->trace.earlier) {
        fail_work(error, "%s was left by an earlier execution", file);
        return NULL;
    }
    return file ? trace_read(file, event, meter->measure->trace.per, error) : NULL;
}

static bool finish(Meter *meter, Attempt *attempt, GError **error)
{
    const char *event =
        meter->measure->trace.event ? meter->measure->trace.event : meter->trace.name;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) durations = read_fresh(meter, event, &cause);
    if (!durations) {
        g_autofree char *err = attempt->err;
        attempt->err =
            g_strdup_printf("%skbench: using the wall time: %s\n", err ? err : "", cause->message);
        attempt->flags = g_strdup(FLAG_WALL_TIME);
        return reader_wall.finish(meter, attempt, error);
    }
    if (!durations->len)
        return fail_input(error, "no event of its trace matches %s", event);
    Reading *reading = reading_new(NULL);
    g_array_append_vals(reading->samples, durations->data, durations->len);
    g_ptr_array_add(attempt->readings, reading);
    return true;
}

const Reader reader_trace = {.name = "trace", .finish = finish};
