/* `measure: google-benchmark`, `nvbench` and `hyperfine` hand the program's report to the importer
 * of that name. Each result of the report becomes a reading, and so a problem of its own. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "import/import.h"
#include "measure/parser.h"

static bool is_positional(const char *name)
{
    return g_str_equal(name, "benchmark") ||
           (g_str_has_prefix(name, "arg") && g_ascii_isdigit(name[strlen("arg")]));
}

/* A command line has the point's values and paths in it, so it cannot tell which results of two
 * points belong together. A command that is one plain word, as a name is, can. */
static bool is_command_line(const Binding *binding)
{
    return g_str_equal(binding->param.name, "command") && binding->value.type == VALUE_TEXT &&
           strpbrk(binding->value.text, " /");
}

/* Returns a name such as copy/64/threads:2, as the benchmark itself would print it. */
static char *name_row(const Table *table, size_t row)
{
    g_autoptr(Point) point = table_point(table, row);
    GString *name = g_string_new(NULL);
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        bool is_marker = binding->value.type == VALUE_BOOL && binding->value.i;
        if (i)
            g_string_append_c(name, '/');
        if (is_marker || is_command_line(binding)) {
            g_string_append(name, binding->param.name);
            continue;
        }
        if (i && !is_positional(binding->param.name))
            g_string_append_printf(name, "%s:", binding->param.name);
        value_append(name, binding->value);
    }
    return g_string_free(name, false);
}

/* `counts` says how many rows have had each name. */
static char *name_row_uniquely(const Table *table, size_t row, GHashTable *counts)
{
    char *name = name_row(table, row);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1;
    char *unique = count > 1 ? g_strdup_printf("%s#%d", name, count) : g_strdup(name);
    g_hash_table_insert(counts, name, GINT_TO_POINTER(count));
    return unique;
}

/* A row that failed gives a reading with no samples. */
static Reading *make_reading(const Table *table, size_t row, const char *input_id)
{
    Reading *reading = reading_new(input_id);
    const Row *result = table_row(table, row);
    if (result->status != STATUS_OK)
        return reading;
    if (result->sample_count)
        g_array_append_vals(reading->samples, table_samples(table, row), result->sample_count);
    else
        g_array_append_val(reading->samples, result->time_ms);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        if (isfinite(value))
            metrics_set(reading->metrics, table_metric(table, i)->name, value);
    }
    return reading;
}

static bool add_readings(const Table *table, Attempt *attempt, GError **error)
{
    if (!table->run->ok) {
        const Row *first = table_row(table, 0);
        return fail_input(error, "it reports no time (%s: %s)", status_name(first->status),
                          first->error ? first->error : "no cause is given");
    }
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < table_size(table); row++) {
        g_autofree char *name = name_row_uniquely(table, row, counts);
        if (table_row(table, row)->status != STATUS_SKIPPED)
            g_ptr_array_add(attempt->readings,
                            make_reading(table, row, table_size(table) > 1 ? name : NULL));
    }
    return true;
}

static char *read_report(const char *path, GError **error)
{
    size_t size;
    g_autofree char *bytes = file_read(path, MEASURE_LARGEST_REPORT, &size, error);
    return bytes ? text_decode_escaping(bytes, size) : NULL;
}

static char *read_output(const GString *output, GError **error)
{
    if (output->len <= MEASURE_LARGEST_REPORT)
        return text_decode_escaping(output->str, output->len);
    fail_input(error, "it is larger than the limit of %d MiB", MEASURE_LARGEST_REPORT >> 20);
    return NULL;
}

static bool finish(MeasureParser *parser, Attempt *attempt, GError **error)
{
    const char *format = parser->format->name;
    g_autofree char *path = g_build_filename(parser->dir, "output.csv", NULL);
    bool was_written = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *text =
        was_written ? read_report(path, error) : read_output(parser->output, error);
    g_autoptr(Table) table = text ? import_text(text, path, format, error) : NULL;
    if (table)
        return add_readings(table, attempt, error);
    if (was_written)
        return fail_within(error, "{csv}");
    return fail_within(error, "it did not write {csv}, so its output was read");
}

const MeasureFormat measure_format_google_benchmark = {
    .name = "google-benchmark",
    .finish = finish,
    .reads_output = true,
    .command = (const char *const[]){"{bin}", "{args}", "--benchmark_out={csv}",
                                     "--benchmark_out_format=json", NULL},
};
const MeasureFormat measure_format_nvbench = {
    .name = "nvbench",
    .finish = finish,
    .reads_output = true,
    .command = (const char *const[]){"{bin}", "{args}", "--json", "{csv}", NULL},
};
const MeasureFormat measure_format_hyperfine = {
    .name = "hyperfine", .finish = finish, .reads_output = true};
