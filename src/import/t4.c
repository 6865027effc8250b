/* T4, the results format that Kernel Tuner and KTT share. It names no device or kernel. */
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "import/import.h"

static json_object *first_result(json_object *json)
{
    return json_at(json_get(json, "results"), 0);
}

static bool recognises(const ImportSource *source)
{
    json_object *first = first_result(source->json);
    return json_get(first, "configuration") || json_get(first, "invalidity");
}

/* Leaves `scale` if no unit is given. Published files have the misspelling. */
static bool read_unit(const char *unit, double *scale, GError **error)
{
    if (unit && *unit)
        *scale = g_ascii_strcasecmp(unit, "miliseconds") ? units_time_scale(unit) : 1;
    return *scale > 0 || fail_input(error, "%s is not a unit of time", unit);
}

/* `correctness` is not read, since some writers always give 1. */
static void read_invalidity(ImportRow *entry, const char *invalidity)
{
    static const struct {
        const char *name;
        Status status;
    } kinds[] = {{"compile", STATUS_BUILD_FAILED},
                 {"timeout", STATUS_TIMEOUT},
                 {"correctness", STATUS_WRONG},
                 {"constraints", STATUS_SKIPPED}};
    if (!g_ascii_strcasecmp(invalidity, "correct"))
        return;
    import_row_fail(entry, STATUS_RUN_FAILED, invalidity);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_ascii_strcasecmp(invalidity, kinds[i].name))
            entry->result.status = kinds[i].status;
    }
}

static bool read_measurement(ImportRow *entry, json_object *measurement, double scale,
                             GError **error)
{
    if (!json_require(measurement, "name", json_type_string, error))
        return false;
    const char *name = json_get_text(measurement, "name"),
               *marker = json_get_text(measurement, "value");
    double value = json_get_number(measurement, "value");
    if (g_ascii_strcasecmp(name, "time")) {
        import_row_measure(entry, name, value);
        return true;
    }
    if (!read_unit(json_get_text(measurement, "unit"), &scale, error))
        return false;
    Status status = entry->result.status;
    if (marker)
        import_row_fail(entry, status == STATUS_OK ? STATUS_NO_RESULT : status, marker);
    entry->result.time_ms = value * scale;
    return true;
}

static bool read_result(ImportRow *entry, json_object *item, void *context, GError **error)
{
    double scale = *(const double *)context;
    json_object *times = json_get(item, "times"), *measured = json_get(item, "measurements");
    if (!json_require(item, "configuration", json_type_object, error) ||
        !json_require(item, "invalidity", json_type_string, error) ||
        !json_allow(item, "times", json_type_object, error) ||
        !json_allow(item, "measurements", json_type_array, error))
        return false;
    JSON_FOR_MEMBERS (json_get(item, "configuration"), param)
        import_row_bind(entry, param.key, json_as_value(param.val));
    read_invalidity(entry, json_get_text(item, "invalidity"));
    for (size_t i = 0; i < json_length(measured); i++) {
        if (!read_measurement(entry, json_at(measured, i), scale, error))
            return fail_within(error, "measurements[%zu]", i);
    }
    double compiling =
        fmax(json_get_number(times, "compilation"), json_get_number(times, "compilation_time"));
    import_row_measure(entry, "compile_time", compiling * scale);
    return import_row_add_samples(entry, times, "runtimes", scale, error);
}

static bool read_results(const ImportSource *source, Table *table, GError **error)
{
    json_object *metadata = json_get(source->json, "metadata");
    double scale = 1;
    if (!json_allow(metadata, "timeunit", json_type_string, error) ||
        !read_unit(json_get_text(metadata, "timeunit"), &scale, error) ||
        !import_rows(table, source->json, "results", read_result, &scale, error))
        return false;
    json_object *objectives = json_get(first_result(source->json), "objectives");
    import_rank_as_tuning(table, json_as_text(json_at(objectives, 0)));
    return true;
}

const Importer importer_t4 = {"t4", recognises, read_results};
