#include <math.h>
#include <string.h>

#include "base/csv.h"
#include "base/csv_cells.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/numeral.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/words.h"
#include "measure/csv.h"
#include "measure/parser.h"

/* Modular's Python helper puts apostrophes around a name that has a comma: '"a,b"'. */
static char *drop_apostrophes(const char *text)
{
    GString *out = g_string_new(text);
    g_string_replace(out, "\n'\"", "\n\"", 0);
    if (out->len != strlen(text))
        g_string_replace(out, "\"',", "\",", 0);
    return g_string_free(out, false);
}

/* Cells beyond the header's come from bare commas or quotes in the name, which is first. */
static GStrv fit_row(char **cells, guint width)
{
    guint count = g_strv_length(cells), extra = count > width ? count - width : 0;
    while (extra && !*cells[width + extra - 1])
        extra--;
    GString *name = g_string_new(cells[0]);
    for (guint i = 1; i <= extra; i++)
        g_string_append_printf(name, ",%s", cells[i]);
    GPtrArray *row = words_new();
    g_ptr_array_add(row, g_string_free(name, false));
    for (guint i = extra + 1; row->len < width; i++)
        words_add(row, i < count ? cells[i] : "");
    return words_finish(row);
}

GPtrArray *measure_csv_parse(const char *text, GError **error)
{
    g_autofree char *mended = drop_apostrophes(text);
    GPtrArray *rows = csv_read_rows(mended, error);
    for (guint i = 1; rows && i < rows->len; i++) {
        g_auto(GStrv) cells = rows->pdata[i];
        rows->pdata[i] = fit_row(cells, g_strv_length(rows->pdata[0]));
    }
    return rows;
}

/* Returns the column `met (UNIT)`, or else the only one that best names a time with its unit, or
 * -1. Sets `scale` to the ms in that unit. */
static int find_time_column(char **header, double *scale)
{
    int found = -1;
    TimeName best = TIME_NAME_NONE;
    for (int i = 0; header[i]; i++) {
        double unit;
        TimeName fit = csv_heading_time(header[i], &unit);
        if (!fit || unit <= 0)
            continue;
        if (!g_ascii_strncasecmp(header[i], "met", strlen("met"))) {
            *scale = unit;
            return i;
        }
        if (fit == best)
            found = -1;
        if (fit > best) {
            best = fit;
            found = i;
            *scale = unit;
        }
    }
    /* In another layout, rows without names could be anything but samples. */
    return csv_find_column(header, "name") < 0 ? -1 : found;
}

const char *measure_csv_input_id(const char *name)
{
    static const char marker[] = "/input_id:";
    const char *last = g_strrstr(name, marker);
    return last ? last + strlen(marker) : name;
}

/* In `measure: csv`, rows of one name are samples of one reading, and rows of different names are
 * readings of different inputs. Under MPI each rank writes a file, and the slowest rank counts. */

typedef struct {
    char **header;
    int name, time, samples, iters; /* columns, or -1 */
    double scale;
} Columns;

/* A benchmark that has called setlocale may write a decimal comma, but 1,234 could be either. */
static double read_number(const char *cell)
{
    double number;
    if (number_parse(cell, &number))
        return number;
    Numeral numeral = numeral_scan(cell);
    return numeral.end == cell || *numeral.end || numeral.is_unclear ? NAN : numeral.value;
}

static void add_row(Reading *reading, const Columns *columns, char **cells)
{
    if (columns->samples >= 0 && *cells[columns->samples]) {
        g_auto(GStrv) samples = g_strsplit(cells[columns->samples], " ", -1);
        for (char **sample = samples; *sample; sample++) {
            if (**sample)
                g_array_append_vals(reading->samples, &(double){read_number(*sample)}, 1);
        }
    } else {
        double ms = read_number(cells[columns->time]) * columns->scale;
        g_array_append_val(reading->samples, ms);
    }
    for (int i = 0; cells[i]; i++) {
        bool is_metric = i != columns->name && i != columns->time && i != columns->samples &&
                         i != columns->iters && *columns->header[i];
        double value = is_metric ? read_number(cells[i]) : NAN;
        if (isfinite(value))
            metrics_set(reading->metrics, columns->header[i], value);
    }
}

/* Names become input ids, unless two would then be alike. A lone reading has none. */
static void shorten_names(GPtrArray *readings)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < readings->len; i++)
        g_hash_table_add(ids,
                         (char *)measure_csv_input_id(((Reading *)readings->pdata[i])->input_id));
    for (guint i = 0; i < readings->len && g_hash_table_size(ids) == readings->len; i++) {
        Reading *reading = readings->pdata[i];
        g_autofree char *name = reading->input_id;
        reading->input_id = readings->len > 1 ? g_strdup(measure_csv_input_id(name)) : NULL;
    }
}

static bool read_rows(GPtrArray *readings, const char *text, GError **error)
{
    if (csv_is_json(text))
        return fail_input(error, "it is JSON, not CSV (set measure to the tool that wrote it: "
                                 "google-benchmark, nvbench or hyperfine)");
    g_autoptr(GPtrArray) rows = measure_csv_parse(text, error);
    if (!rows)
        return false;
    if (rows->len < 2)
        return fail_input(error, rows->len ? "it has a header and no row" : "it is empty");
    Columns columns = {.header = rows->pdata[0]};
    columns.name = csv_find_column(columns.header, "name");
    columns.time = find_time_column(columns.header, &columns.scale);
    columns.samples = csv_find_column(columns.header, MEASURE_CSV_SAMPLES);
    columns.iters = csv_find_column(columns.header, "iters");
    if (columns.time < 0)
        return fail_input(error, "it has no column \"met (ms)\" or \"met (s)\"");
    for (guint i = 1; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        if (g_strv_equal((const char **)cells, (const char **)columns.header))
            continue;
        const char *name = columns.name < 0 ? "" : cells[columns.name];
        Reading *reading = measure_find_reading(readings, name);
        if (!reading)
            g_ptr_array_add(readings, reading = reading_new(name));
        add_row(reading, &columns, cells);
    }
    shorten_names(readings);
    return true;
}

/* A rank without a usable time counts as the slowest, so that it spoils the point. */
static double slowness(const Reading *reading)
{
    double ms = stats_median((const double *)reading->samples->data, reading->samples->len);
    return ms > 0 ? ms : INFINITY;
}

static void keep_slowest(GPtrArray *kept, GPtrArray *rank)
{
    bool is_first = kept->len == 0;
    for (guint i = 0; i < rank->len; i++) {
        Reading *reading = rank->pdata[i];
        Reading *other = is_first ? NULL : measure_find_reading(kept, reading->input_id);
        if (!other)
            g_ptr_array_add(kept, other = reading_new(NULL));
        if (!other->samples->len || slowness(reading) > slowness(other)) {
            Reading swapped = *other;
            *other = *reading;
            *reading = swapped;
        }
    }
}

static bool read_report(const MeasureParser *parser, const char *name, Attempt *attempt,
                        GError **error)
{
    g_autofree char *path = g_build_filename(parser->dir, name, NULL);
    size_t size;
    g_autofree char *bytes = file_read(path, MEASURE_LARGEST_REPORT, &size, error);
    if (!bytes)
        return false;
    char *text = text_decode_escaping(bytes, size);
    g_ptr_array_add(attempt->reports, text);
    g_autoptr(GPtrArray) readings = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    if (read_rows(readings, text, error)) {
        keep_slowest(attempt->readings, readings);
        return true;
    }
    if (strstr(text, "\\x00")) {
        g_clear_error(error);
        fail_input(error, "it holds zero bytes, so it is not a text file in UTF-8");
    }
    return fail_within(error, "%s", name);
}

static bool finish(MeasureParser *parser, Attempt *attempt, GError **error)
{
    g_auto(GStrv) names = folder_list(parser->dir);
    for (char **name = names; *name; name++) {
        if (measure_is_csv_name(*name) && !read_report(parser, *name, attempt, error))
            return false;
    }
    return attempt->readings->len ||
           fail_input(error, "it wrote no CSV file (if it prints its time, set measure: lines; "
                             "to time all of it, measure: wall)");
}

const MeasureFormat measure_format_csv = {.name = "csv", .finish = finish};
