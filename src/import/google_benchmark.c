/* Google Benchmark's JSON. The rows of one run_name make one result, and its repetitions are the
 * samples. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"
#include "import/import.h"

static bool recognises(const ImportSource *source)
{
    json_object *first = json_at(json_get(source->json, "benchmarks"), 0);
    return json_get(source->json, "benchmarks") &&
           (json_get(source->json, "context") || json_get(first, "real_time"));
}

/* Returns "mean", "stddev" and so on, or NULL for a repetition. Old files say it only in the
 * name. */
static const char *aggregate_of(json_object *row)
{
    static const char *const endings[] = {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"};
    const char *type = json_get_text(row, "run_type"), *name = json_get_text(row, "aggregate_name");
    if (type && !g_str_equal(type, "aggregate"))
        return NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(json_get_text(row, "name"), endings[i]))
            name = endings[i] + 1;
    }
    return type && !name ? "" : name;
}

static char *group_name(json_object *row)
{
    if (json_get_text(row, "run_name"))
        return g_strdup(json_get_text(row, "run_name"));
    char *name = g_strdup(json_get_text(row, "name")), *ending = strrchr(name, '_');
    if (ending && aggregate_of(row))
        *ending = '\0';
    return name;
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

/* Where only aggregates were reported, the median or else the mean is the time. A group with
 * neither, such as a complexity fit, is no result. */
static void put_group(Table *table, const char *name, const GPtrArray *rows)
{
    g_autoptr(ImportRow) entry = import_row_new();
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    json_object *middle = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const char *aggregate = aggregate_of(rows->pdata[i]);
        if (!aggregate) {
            read_repetition(entry, rows->pdata[i]);
            g_ptr_array_add(counted, rows->pdata[i]);
        } else if (g_str_equal(aggregate, "median") ||
                   (!middle && g_str_equal(aggregate, "mean"))) {
            middle = rows->pdata[i];
        }
    }
    if (!counted->len && !middle)
        return;
    if (!counted->len) {
        entry->result.time_ms = row_number(middle, "real_time");
        g_ptr_array_add(counted, middle);
    }
    bind_name(entry, name);
    if (entry->result.status == STATUS_OK)
        read_counters(entry, counted);
    import_row_put(entry, table);
}

static bool check_row(json_object *row, GError **error)
{
    return json_require(row, "name", json_type_string, error) &&
           json_allow(row, "real_time", json_type_double, error) &&
           json_allow(row, "time_unit", json_type_string, error) &&
           (row_scale(row) > 0 ||
            fail_input(error, "%s is not a unit of time", json_get_text(row, "time_unit")));
}

static bool read_rows(Table *table, json_object *rows, GError **error)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < json_length(rows); i++) {
        if (!check_row(json_at(rows, i), error))
            return fail_within(error, "benchmarks[%zu]", i);
        g_autofree char *name = group_name(json_at(rows, i));
        GPtrArray *group = g_hash_table_lookup(groups, name);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(names, name);
            g_hash_table_insert(groups, g_steal_pointer(&name), group);
        }
        g_ptr_array_add(group, json_at(rows, i));
    }
    for (guint i = 0; i < names->len; i++)
        put_group(table, names->pdata[i], g_hash_table_lookup(groups, names->pdata[i]));
    return true;
}

static bool read_report(const ImportSource *source, Table *table, GError **error)
{
    if (!json_require(source->json, "benchmarks", json_type_array, error) ||
        !read_rows(table, json_get(source->json, "benchmarks"), error))
        return false;
    json_object *context = json_get(source->json, "context");
    run_set_fact(table->run, FACT_HOST, json_get_text(context, "host_name"));
    run_set_fact(table->run, FACT_MEASURE,
                 table_find_param(table, "manual_time") < 0 ? "wall" : "manual");
    import_set_date(table, json_get_date(context, "date"));
    import_leave_unranked(table);
    return true;
}

const Importer importer_google_benchmark = {"google-benchmark", recognises, read_report};
