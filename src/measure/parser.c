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
        [MEASURE_GOOGLE_BENCHMARK] = &measure_format_google_benchmark,
        [MEASURE_NVBENCH] = &measure_format_nvbench,
        [MEASURE_HYPERFINE] = &measure_format_hyperfine,
    };
    return formats[measure->from];
}

MeasureParser *measure_parser_new(const Measure *measure, const char *dir)
{
    MeasureParser *parser = g_new(MeasureParser, 1);
    *parser = (MeasureParser){
        .format = measure_format_of(measure),
        .measure = measure,
        .dir = dir,
        .reading = reading_new(NULL),
        .named = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free),
    };
    if (parser->format->reads_output)
        parser->output = g_string_new(NULL);
    return parser;
}

void measure_parser_free(MeasureParser *parser)
{
    if (!parser)
        return;
    reading_free(parser->reading);
    g_clear_pointer(&parser->named, g_ptr_array_unref);
    g_free(parser->refusal);
    g_free(parser->unreadable);
    g_free(parser->vague_line);
    g_free(parser->first_line);
    g_strfreev(parser->words);
    if (parser->output)
        g_string_free(parser->output, true);
    g_free(parser);
}

void measure_parser_refuse(MeasureParser *parser, const char *format, ...)
{
    if (parser->refusal)
        return;
    va_list args;
    va_start(args, format);
    parser->refusal = g_strdup_vprintf(format, args);
    va_end(args);
}

void measure_add_sample(Reading *reading, double ms)
{
    enum { MOST_SAMPLES = 100000 };
    if (reading->samples->len < MOST_SAMPLES)
        g_array_append_val(reading->samples, ms);
}

Reading *measure_find_reading(GPtrArray *readings, const char *input_id)
{
    for (guint i = readings->len; i-- > 0;) {
        Reading *reading = readings->pdata[i];
        if (g_strcmp0(reading->input_id, input_id) == 0)
            return reading;
    }
    return NULL;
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
    if (parser->refusal) {
        attempt->status = STATUS_NO_RESULT;
        attempt->error = g_strdup(parser->refusal);
        return;
    }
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
