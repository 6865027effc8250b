#include "measure/meter.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static bool finish_wall(G_GNUC_UNUSED Meter *meter, Attempt *attempt, G_GNUC_UNUSED GError **error)
{
    Reading *reading = reading_new(NULL);
    g_array_append_val(reading->samples, attempt->wall_ms);
    g_ptr_array_add(attempt->readings, reading);
    return true;
}

const Reader reader_wall = {.name = "wall", .finish = finish_wall};

const Reader *reader_for(const Measure *measure)
{
    static const Reader *const readers[] = {
        [MEASURE_CSV] = &reader_csv,
        [MEASURE_LINES] = &reader_lines,
        [MEASURE_WALL] = &reader_wall,
        [MEASURE_TRACE] = &reader_trace,
    };
    return readers[measure->from];
}

Meter *meter_new(const Measure *measure, const char *dir)
{
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){reader_for(measure), measure, dir, reading_new(NULL), NULL, {0}};
    return meter;
}

void meter_free(Meter *meter)
{
    if (meter && meter->reading)
        reading_free(meter->reading);
    g_free(meter);
}

void meter_take_line(void *meter, const char *line)
{
    ((Meter *)meter)->reader->take_line(meter, line);
}

/* One impossible time spoils its whole reading. */
static bool keep_usable(Reading *reading, GError **error)
{
    for (guint i = 0; i < reading->samples->len; i++) {
        double ms = g_array_index(reading->samples, double, i);
        if (isfinite(ms) && ms > 0)
            continue;
        g_autofree char *time = isnan(ms) ? g_strdup("not a number") : units_format_time(ms);
        g_array_set_size(reading->samples, 0);
        return fail_input(error, "the time that it gave is %s", time);
    }
    return reading->samples->len > 0 || fail_input(error, "it gave no time");
}

static bool has_usable_reading(Attempt *attempt, GError **error)
{
    bool any = false;
    for (guint i = 0; i < attempt->readings->len; i++)
        any |= keep_usable(attempt->readings->pdata[i], i == 0 ? error : NULL);
    return any;
}

void meter_check_readings(Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    if (has_usable_reading(attempt, &error))
        return;
    attempt->status = STATUS_NO_RESULT;
    attempt->error = g_strdup(error->message);
    g_ptr_array_set_size(attempt->readings, 0);
}

void meter_finish(Meter *meter, Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    if (meter->reader->finish(meter, attempt, &error) && has_usable_reading(attempt, &error)) {
        attempt->status = STATUS_OK;
        return;
    }
    g_autofree char *out = text_last_line(attempt->out);
    g_autofree char *line = *out ? g_steal_pointer(&out) : text_last_line(attempt->err);
    g_autofree char *quote =
        *line ? g_strdup_printf("its last line was \"%s\"", line) : g_strdup("it printed nothing");
    attempt->status = STATUS_NO_RESULT;
    attempt->error = g_strdup_printf("%s; %s", error->message, quote);
    g_ptr_array_set_size(attempt->readings, 0);
}

bool meter_is_report(const char *name)
{
    if (!g_str_has_prefix(name, "output"))
        return false;
    const char *rest = name + strlen("output");
    if (*rest == '_' && g_ascii_isdigit(rest[1]))
        rest += 1 + strspn(rest + 1, "0123456789");
    return g_str_equal(rest, ".csv");
}

void meter_clear_folder(const char *dir)
{
    g_auto(GStrv) names = folder_list(dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        if (meter_is_report(*name))
            unlink(path);
    }
}
