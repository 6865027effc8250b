#include "measure/parser.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static bool finish_wall(G_GNUC_UNUSED MeasureParser *parser, Attempt *attempt,
                        G_GNUC_UNUSED GError **error)
{
    Reading *reading = reading_new(NULL);
    g_array_append_val(reading->samples, attempt->wall_ms);
    g_ptr_array_add(attempt->readings, reading);
    return true;
}

const MeasureFormat measure_format_wall = {.name = "wall", .finish = finish_wall};

const MeasureFormat *measure_format_of(const Measure *measure)
{
    static const MeasureFormat *const formats[] = {
        [MEASURE_CSV] = &measure_format_csv,
        [MEASURE_LINES] = &measure_format_lines,
        [MEASURE_WALL] = &measure_format_wall,
        [MEASURE_TRACE] = &measure_format_trace,
    };
    return formats[measure->from];
}

MeasureParser *measure_parser_new(const Measure *measure, const char *dir)
{
    MeasureParser *parser = g_new(MeasureParser, 1);
    *parser =
        (MeasureParser){measure_format_of(measure), measure, dir, reading_new(NULL), NULL, {0}};
    return parser;
}

void measure_parser_free(MeasureParser *parser)
{
    if (parser && parser->reading)
        reading_free(parser->reading);
    g_free(parser);
}

void measure_parser_take_line(void *parser, const char *line)
{
    ((MeasureParser *)parser)->format->take_line(parser, line);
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

void measure_check_readings(Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    if (has_usable_reading(attempt, &error))
        return;
    attempt->status = STATUS_NO_RESULT;
    attempt->error = g_strdup(error->message);
    g_ptr_array_set_size(attempt->readings, 0);
}

void measure_parser_finish(MeasureParser *parser, Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    if (parser->format->finish(parser, attempt, &error) && has_usable_reading(attempt, &error)) {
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

bool measure_is_csv_name(const char *name)
{
    if (!g_str_has_prefix(name, "output"))
        return false;
    const char *rest = name + strlen("output");
    if (*rest == '_' && g_ascii_isdigit(rest[1]))
        rest += 1 + strspn(rest + 1, "0123456789");
    return g_str_equal(rest, ".csv");
}

void measure_clear_folder(const char *dir)
{
    g_auto(GStrv) names = folder_list(dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        if (measure_is_csv_name(*name))
            unlink(path);
    }
}
