/* hyperfine's JSON, in both schemas. The time is the median wall time of the whole process. */
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "import/import.h"

static const char wall_clock[] = "time_wall_clock";

static bool recognises(const ImportSource *source)
{
    return json_get(json_at(json_get(source->json, "results"), 0), "command");
}

/* The code is null after a signal. */
static void read_exit(ImportRow *entry, json_object *code)
{
    if (json_as_number(code) == 0)
        return;
    g_autofree char *cause = code ? g_strconcat("exit status ", json_object_get_string(code), NULL)
                                  : g_strdup("ended by a signal");
    import_row_fail(entry, STATUS_RUN_FAILED, cause);
}

static bool read_version_1(ImportRow *entry, json_object *item, GError **error)
{
    json_object *codes = json_get(item, "exit_codes"),
                *memory = json_get(item, "memory_usage_byte");
    for (size_t i = 0; i < json_length(codes); i++)
        read_exit(entry, json_at(codes, i));
    double peak = NAN;
    for (size_t i = 0; i < json_length(memory); i++)
        peak = fmax(peak, json_as_number(json_at(memory, i)));
    import_row_measure(entry, "time_user_ms", json_get_number(item, "user") * 1000);
    import_row_measure(entry, "time_system_ms", json_get_number(item, "system") * 1000);
    import_row_measure(entry, "memory_peak_resident", peak);
    if (!import_row_add_samples(entry, item, "times", 1000, error))
        return false;
    const char *middle = json_get(item, "median") ? "median" : "mean";
    if (json_get(item, "median") || !entry->samples->len)
        entry->result.time_ms = json_get_number(item, middle) * 1000;
    return json_allow(item, middle, json_type_double, error);
}

/* Returns the ms in the quantity's unit, or 0 if it is no time. */
static double scale_of(json_object *quantity)
{
    const char *unit = json_get_text(quantity, "unit");
    return unit ? units_time_scale(unit) : 0;
}

static bool read_version_2(ImportRow *entry, json_object *item, GError **error)
{
    json_object *runs = json_get(item, "measurements");
    for (size_t i = 0; i < json_length(runs); i++) {
        json_object *wall = json_get(json_at(runs, i), wall_clock), *code = NULL;
        if (scale_of(wall) == 0 || isnan(json_get_number(wall, "value")))
            return fail_input(error, "measurements[%zu]: %s needs a value and a unit of time", i,
                              wall_clock);
        import_row_add_sample(entry, json_get_number(wall, "value") * scale_of(wall));
        if (json_object_object_get_ex(json_at(runs, i), "exit_code", &code))
            read_exit(entry, code);
    }
    JSON_FOR_MEMBERS (json_get(item, "summary"), metric) {
        double scale = scale_of(metric.val), mean = json_get_number(metric.val, "mean");
        g_autofree char *name = g_strconcat(metric.key, scale > 0 ? "_ms" : "", NULL);
        if (!g_str_equal(metric.key, wall_clock))
            import_row_measure(entry, name, scale > 0 ? mean * scale : mean);
    }
    return json_allow(item, "measurements", json_type_array, error);
}

static bool read_result(ImportRow *entry, json_object *item, G_GNUC_UNUSED void *context,
                        GError **error)
{
    if (!json_require(item, "command", json_type_string, error) ||
        !json_allow(item, "parameters", json_type_object, error))
        return false;
    import_row_bind(
        entry, "command",
        value_text(json_get_text(item, json_get_text(item, "name") ? "name" : "command")));
    JSON_FOR_MEMBERS (json_get(item, "parameters"), param) {
        json_object *value =
            json_get(param.val, "value") ? json_get(param.val, "value") : param.val;
        import_row_bind(entry, param.key,
                        json_as_text(value) ? value_from_cell(json_as_text(value))
                                            : json_as_value(value));
    }
    return json_get(item, "measurements") ? read_version_2(entry, item, error)
                                          : read_version_1(entry, item, error);
}

static bool read_report(const ImportSource *source, Table *table, GError **error)
{
    if (json_get_number(source->json, "schema_version") > 2)
        return fail_input(error, "only hyperfine's schema versions 1 and 2 can be read");
    if (!import_rows(table, source->json, "results", read_result, NULL, error))
        return false;
    run_set_fact(table->run, FACT_MEASURE, "wall");
    import_set_date(table, json_get_date(json_get(source->json, "metadata"), "start_time"));
    import_leave_unranked(table);
    return true;
}

const Importer importer_hyperfine = {
    .name = "hyperfine", .recognises = recognises, .read = read_report, .repeats_itself = true};
