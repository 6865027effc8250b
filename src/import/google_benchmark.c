/* Google Benchmark's JSON, and its CSV, which has the same rows. The rows of one benchmark make one
 * result, and its repetitions are the samples.
 *
 * Several benchmarks may have one name. Newer JSON tells them apart by family_index. Elsewhere,
 * rows are repetitions only if they stand together and aggregates of their name exist, since
 * repetitions always have those. */
#include <math.h>
#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "import/import.h"

static bool is_csv_header(G_GNUC_UNUSED void *context, char **cells, G_GNUC_UNUSED int count,
                          G_GNUC_UNUSED int line)
{
    return csv_find_column(cells, "name") >= 0 && csv_find_column(cells, "iterations") >= 0 &&
           csv_find_column(cells, "real_time") >= 0 && csv_find_column(cells, "cpu_time") >= 0 &&
           (csv_find_column(cells, "time_unit") >= 0 || csv_find_column(cells, "label") >= 0);
}

static bool recognises(const ImportSource *source)
{
    CsvText rows;
    if (!source->starts_as_json)
        return csv_find_row(source->text, is_csv_header, NULL, &rows);
    json_object *first = json_at(json_get(source->json, "benchmarks"), 0);
    return json_get(source->json, "benchmarks") &&
           (json_get(source->json, "context") || json_get(first, "real_time"));
}

typedef struct {
    const char *name; /* interned */
    int64_t family, instance;
    guint order;            /* in the file */
    int occurrence;         /* among those of its name, from 1 */
    GPtrArray *repetitions; /* of json_object */
    json_object *middle;    /* the median, or else the mean; or NULL */
    bool has_aggregate;
} Benchmark;

static void benchmark_free(void *data)
{
    Benchmark *benchmark = data;
    g_ptr_array_unref(benchmark->repetitions);
    g_free(benchmark);
}

static bool has_row(GHashTable *names, const char *name, const char *ending)
{
    g_autofree char *whole = g_strconcat(name, ending, NULL);
    return g_hash_table_contains(names, whole);
}

static bool has_statistics(GHashTable *names, const char *name)
{
    return has_row(names, name, "_mean") && has_row(names, name, "_stddev");
}

/* Returns "mean", "stddev" and so on, or NULL for a repetition, and sets `name` to the benchmark's.
 * CSV and old JSON say both only in the row's name. `last` is the benchmark of the row before. */
static const char *classify(json_object *row, GHashTable *names, const Benchmark *last,
                            const char **name)
{
    const char *whole = json_get_text(row, "name"), *type = json_get_text(row, "run_type");
    const char *given = json_get_text(row, "run_name"), *ending = strrchr(whole, '_');
    g_autofree char *stem = g_strndup(whole, ending ? (size_t)(ending - whole) : 0);
    bool is_aggregate = !g_strcmp0(type, "aggregate");
    if (!type && ending) {
        bool is_fit = g_str_equal(ending, "_BigO") || g_str_equal(ending, "_RMS");
        bool follows_mean = last && last->has_aggregate && g_str_equal(last->name, stem) &&
                            !has_statistics(names, whole);
        bool is_usual =
            g_strv_contains((const char *[]){"_mean", "_median", "_stddev", "_cv", NULL}, ending);
        is_aggregate =
            is_fit || follows_mean ||
            (is_usual && (has_statistics(names, stem) ||
                          (last && g_str_equal(last->name, stem) && last->repetitions->len > 1)));
    }
    *name = text_intern(given ? given : is_aggregate && ending ? stem : whole);
    if (!is_aggregate)
        return NULL;
    const char *aggregate = json_get_text(row, "aggregate_name");
    return aggregate ? aggregate : ending ? ending + 1 : "";
}

/* A name such as BM_copy/64/threads:2/real_time has the family, values by position or by name, and
 * markers. */
static void bind_name(ImportRow *entry, const char *name)
{
    static const char *const markers[] = {"real_time", "manual_time", "process_time", NULL};
    g_auto(GStrv) parts = g_strsplit(name, "/", 64);
    import_row_bind(entry, "benchmark", value_text(parts[0] ? parts[0] : ""));
    for (int i = 1, position = 0; parts[0] && parts[i]; i++) {
        char *colon = strchr(parts[i], ':');
        if (g_strv_contains(markers, parts[i])) {
            import_row_bind(entry, parts[i], value_bool(true));
        } else if (colon && colon > parts[i] && colon[1] != ':') {
            *colon = '\0';
            import_row_bind(entry, parts[i], value_from_cell(colon + 1));
        } else {
            g_autofree char *key = g_strdup_printf("arg%d", position++);
            import_row_bind(entry, key, value_from_cell(parts[i]));
        }
    }
}

static double row_scale(json_object *row)
{
    const char *unit = json_get_text(row, "time_unit");
    return units_time_scale(unit ? unit : "ns");
}

static double row_number(json_object *row, const char *key)
{
    bool is_time = g_str_equal(key, "real_time") || g_str_equal(key, "cpu_time");
    return json_get_number(row, key) * (is_time ? row_scale(row) : 1);
}

static double median_of(const GPtrArray *rows, const char *key)
{
    g_autofree double *values = g_new(double, rows->len);
    size_t count = 0;
    for (guint i = 0; i < rows->len; i++) {
        values[count] = row_number(rows->pdata[i], key);
        count += !isnan(values[count]);
    }
    return stats_median(values, count);
}

static void read_counters(ImportRow *entry, const GPtrArray *rows)
{
    static const char *const others[] = {"family_index", "per_family_instance_index",
                                         "repetitions",  "repetition_index",
                                         "threads",      "iterations",
                                         "real_time",    NULL};
    JSON_FOR_MEMBERS (rows->pdata[0], field) {
        if (!g_strv_contains(others, field.key))
            import_row_measure(entry,
                               g_str_equal(field.key, "cpu_time") ? "cpu_time_ms" : field.key,
                               median_of(rows, field.key));
    }
}

static void read_repetition(ImportRow *entry, json_object *row)
{
    if (json_get_bool(row, "error_occurred"))
        import_row_fail(entry, STATUS_RUN_FAILED, json_get_text(row, "error_message"));
    else if (json_get_bool(row, "skipped"))
        import_row_fail(entry, STATUS_SKIPPED, json_get_text(row, "skip_message"));
    else
        import_row_add_sample(entry, row_number(row, "real_time"));
}

/* Where only aggregates were reported, the median or else the mean is the time. A benchmark with
 * neither, such as a complexity fit, is no result. */
static void put_benchmark(Table *table, Benchmark *benchmark)
{
    g_autoptr(ImportRow) entry = import_row_new();
    GPtrArray *rows = benchmark->repetitions;
    if (!rows->len && !benchmark->middle)
        return;
    for (guint i = 0; i < rows->len; i++)
        read_repetition(entry, rows->pdata[i]);
    if (!rows->len) {
        entry->result.time_ms = row_number(benchmark->middle, "real_time");
        g_ptr_array_add(rows, benchmark->middle);
    }
    bind_name(entry, benchmark->name);
    if (benchmark->occurrence > 1)
        import_row_bind(entry, "occurrence", value_int(benchmark->occurrence));
    if (entry->result.status == STATUS_OK)
        read_counters(entry, rows);
    import_row_put(entry, table);
}

typedef struct {
    GHashTable *names;     /* of all rows */
    GHashTable *indexed;   /* a name with its two indices, to its Benchmark */
    GPtrArray *benchmarks; /* of Benchmark */
    Benchmark *last;       /* of the row before */
} Grouping;

static bool has_failed(json_object *row)
{
    return json_get_bool(row, "error_occurred") || json_get_bool(row, "skipped");
}

/* Decides for a row with no family_index and with the name of the row before. */
static bool continues_last(const Grouping *grouping, json_object *row, const char *aggregate)
{
    const Benchmark *last = grouping->last;
    if (aggregate)
        return !last->has_aggregate || !g_str_equal(aggregate, "mean");
    if (last->has_aggregate)
        return false;
    if (json_get(row, "repetition_index"))
        return json_get_int(row, "repetition_index") > 0;
    return has_row(grouping->names, last->name, "_mean") || json_get_int(row, "repetitions") > 1 ||
           (has_failed(row) && has_failed(last->repetitions->pdata[0]));
}

static Benchmark *add_benchmark(Grouping *grouping, json_object *row, const char *name)
{
    Benchmark *benchmark = g_new(Benchmark, 1);
    *benchmark = (Benchmark){
        .name = name,
        .family = json_get_int(row, "family_index"),
        .instance = json_get_int(row, "per_family_instance_index"),
        .order = grouping->benchmarks->len,
        .repetitions = g_ptr_array_new(),
    };
    g_ptr_array_add(grouping->benchmarks, benchmark);
    return benchmark;
}

static Benchmark *find_benchmark(Grouping *grouping, json_object *row, const char *name,
                                 const char *aggregate)
{
    if (!json_get(row, "family_index")) {
        bool continues = grouping->last && grouping->last->name == name &&
                         continues_last(grouping, row, aggregate);
        return continues ? grouping->last : add_benchmark(grouping, row, name);
    }
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                                           json_get_int(row, "family_index"),
                                           json_get_int(row, "per_family_instance_index"), name);
    Benchmark *benchmark = g_hash_table_lookup(grouping->indexed, key);
    if (!benchmark) {
        benchmark = add_benchmark(grouping, row, name);
        g_hash_table_insert(grouping->indexed, g_steal_pointer(&key), benchmark);
    }
    return benchmark;
}

static bool add_row(Grouping *grouping, json_object *row, GError **error)
{
    const char *name;
    const char *aggregate = classify(row, grouping->names, grouping->last, &name);
    if (!g_strcmp0(aggregate, "BigO") || !g_strcmp0(aggregate, "RMS"))
        return true;
    if (!json_allow(row, "real_time", json_type_double, error) ||
        !json_allow(row, "time_unit", json_type_string, error))
        return false;
    if (row_scale(row) <= 0)
        return fail_input(error, "%s is not a unit of time", json_get_text(row, "time_unit"));
    Benchmark *benchmark = find_benchmark(grouping, row, name, aggregate);
    grouping->last = benchmark;
    benchmark->has_aggregate |= aggregate != NULL;
    if (!aggregate)
        g_ptr_array_add(benchmark->repetitions, row);
    else if (g_str_equal(aggregate, "median") ||
             (!benchmark->middle && g_str_equal(aggregate, "mean")))
        benchmark->middle = row;
    return true;
}

/* Random interleaving changes the order of the rows, but not that of the indices. */
static int by_registration(const void *left, const void *right)
{
    const Benchmark *a = *(Benchmark *const *)left, *b = *(Benchmark *const *)right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    if (a->instance != b->instance)
        return a->instance < b->instance ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool read_rows(Table *table, json_object *rows, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_length(rows); i++) {
        if (!json_require(json_at(rows, i), "name", json_type_string, error))
            return fail_within(error, "benchmarks[%zu]", i);
        g_hash_table_add(names, (char *)json_get_text(json_at(rows, i), "name"));
    }
    g_autoptr(GHashTable) indexed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(benchmark_free);
    Grouping grouping = {names, indexed, benchmarks, NULL};
    for (size_t i = 0; i < json_length(rows); i++) {
        if (!add_row(&grouping, json_at(rows, i), error))
            return fail_within(error, "benchmarks[%zu]", i);
    }
    g_ptr_array_sort(benchmarks, by_registration);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < benchmarks->len; i++) {
        Benchmark *benchmark = benchmarks->pdata[i];
        benchmark->occurrence = GPOINTER_TO_INT(g_hash_table_lookup(counts, benchmark->name)) + 1;
        g_hash_table_insert(counts, (char *)benchmark->name,
                            GINT_TO_POINTER(benchmark->occurrence));
        put_benchmark(table, benchmark);
    }
    return true;
}

/* The CSV is turned into the rows of the JSON. */
typedef struct {
    CsvText csv;
    GStrv header;
    int count;
    CsvNumbers *numbers;
    json_object *rows;
} CsvReader;

static bool is_text_column(const char *heading)
{
    static const char *const names[] = {"name",           "time_unit",     "label",
                                        "error_occurred", "error_message", NULL};
    return g_strv_contains(names, heading);
}

static void read_csv_header(CsvReader *reader, char **cells, int count)
{
    reader->header = g_strdupv(cells);
    reader->count = count;
    g_autofree bool *measured = g_new(bool, count);
    for (int i = 0; i < count; i++) {
        g_autofree char *lower = g_ascii_strdown(cells[i], -1);
        if (is_text_column(lower) || g_str_equal(lower, "iterations") ||
            g_str_equal(lower, "real_time") || g_str_equal(lower, "cpu_time"))
            memcpy(reader->header[i], lower, strlen(lower));
        measured[i] = !is_text_column(lower);
    }
    reader->numbers = csv_numbers_new(reader->csv, measured, count);
}

static bool read_csv_cell(CsvReader *reader, json_object *row, int column, const char *cell,
                          GError **error)
{
    const char *key = reader->header[column];
    double number;
    if (g_str_equal(key, "error_occurred")) {
        /* A benchmark that skipped itself without an error has false here. */
        bool is_error = g_ascii_strcasecmp(cell, "false") != 0;
        json_object_object_add(row, is_error ? key : "skipped", json_object_new_boolean(true));
    } else if (is_text_column(key)) {
        json_object_object_add(row, key, json_object_new_string(cell));
    } else if (csv_numbers_read(reader->numbers, column, cell, &number)) {
        json_object_object_add(row, key, json_object_new_double(number));
    } else if (g_ascii_isdigit(*cell)) {
        return fail_input(error, "%s: \"%s\" " CSV_UNCLEAR_NUMBER, key, cell);
    }
    return true;
}

static bool read_csv_row(void *self, char **cells, int count, int line, GError **error)
{
    CsvReader *reader = self;
    if (!reader->header)
        read_csv_header(reader, cells, count);
    if (csv_find_column(reader->header, "time_unit") < 0)
        return fail_input(error,
                          "its times have no unit; keep Google Benchmark's column time_unit");
    if (is_csv_header(NULL, cells, count, line))
        return count == reader->count ||
               fail_input(error,
                          "line %d: a second report begins here; give each a file of its own",
                          line);
    if (count <= csv_find_column(reader->header, "time_unit") ||
        count <= csv_find_column(reader->header, "cpu_time"))
        return fail_input(error, "line %d: it has %d cells, and the header %d", line, count,
                          reader->count);
    json_object *row = json_object_new_object();
    json_object_array_add(reader->rows, row);
    for (int i = 0; i < MIN(count, reader->count); i++) {
        if (*cells[i] && !read_csv_cell(reader, row, i, cells[i], error))
            return fail_within(error, "line %d", line);
    }
    if (json_get(row, "real_time")) {
        json_object_object_del(row, "skipped");
        if (!json_get(row, "time_unit"))
            return fail_input(error, "line %d: its time_unit is empty", line);
    }
    return true;
}

static bool read_csv(const char *text, Table *table, GError **error)
{
    g_autoptr(json_object) rows = json_object_new_array();
    CsvReader reader = {.rows = rows};
    csv_find_row(text, is_csv_header, NULL, &reader.csv);
    bool ok = csv_each_row(reader.csv, read_csv_row, &reader, error);
    g_strfreev(reader.header);
    csv_numbers_free(reader.numbers);
    return ok && read_rows(table, rows, error);
}

static bool read_json(json_object *json, Table *table, GError **error)
{
    return json_require(json, "benchmarks", json_type_array, error) &&
           read_rows(table, json_get(json, "benchmarks"), error);
}

static bool read_report(const ImportSource *source, Table *table, GError **error)
{
    if (!(source->json ? read_json(source->json, table, error)
                       : read_csv(source->text, table, error)))
        return false;
    json_object *context = json_get(source->json, "context");
    run_set_fact(table->run, FACT_HOST, json_get_text(context, "host_name"));
    run_set_fact(table->run, FACT_MEASURE,
                 table_find_param(table, "manual_time") < 0 ? "wall" : "manual");
    import_set_date(table, json_get_date(context, "date"));
    import_leave_unranked(table);
    return true;
}

const Importer importer_google_benchmark = {
    .name = "google-benchmark", .recognises = recognises, .read = read_report};
