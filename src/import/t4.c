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

typedef struct {
    const char *time; /* the name of the measurement that is the time */
    double scale;     /* ms in the unit of `times`, and of a time that gives none */
} Reader;

/* Leaves `scale` if no unit is given. */
static bool read_unit(const char *unit, double *scale, GError **error)
{
    if (unit && *unit)
        *scale = units_time_scale(unit);
    return *scale > 0 || fail_input(error, "%s is not a unit of time", unit);
}

/* Returns the first measurement of that name in the file, or NULL. */
static json_object *find_measurement(json_object *results, const char *name)
{
    for (size_t i = 0; name && i < json_length(results); i++) {
        json_object *list = json_get(json_at(results, i), "measurements");
        for (size_t k = 0; k < json_length(list); k++) {
            const char *found = json_get_text(json_at(list, k), "name");
            if (found && !g_ascii_strcasecmp(found, name) &&
                !isnan(json_get_number(json_at(list, k), "value")))
                return json_at(list, k);
        }
    }
    return NULL;
}

/* Kernel Tuner calls it time. KTT calls it TotalDuration, or whatever its objective is. */
static const char *name_the_time(json_object *results, const char *objective)
{
    if (find_measurement(results, "time"))
        return "time";
    if (find_measurement(results, "TotalDuration"))
        return "TotalDuration";
    const char *unit = json_get_text(find_measurement(results, objective), "unit");
    return unit && units_time_scale(unit) > 0 ? objective : "time";
}

/* The unit is in the metadata, or else on the measurement of the time. */
static bool find_scale(Reader *reader, json_object *json, GError **error)
{
    json_object *time = find_measurement(json_get(json, "results"), reader->time);
    if (!read_unit(json_get_text(time, "unit"), &reader->scale, error))
        return false;
    json_object *metadata = json_get(json, json_get(json, "Metadata") ? "Metadata" : "metadata");
    JSON_FOR_MEMBERS (metadata, field) {
        if (g_ascii_strcasecmp(field.key, "timeunit") && g_ascii_strcasecmp(field.key, "time_unit"))
            continue;
        if (!json_allow(metadata, field.key, json_type_string, error) ||
            !read_unit(json_as_text(field.val), &reader->scale, error))
            return false;
    }
    return true;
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

static bool read_measurement(ImportRow *entry, json_object *measurement, const Reader *reader,
                             GError **error)
{
    if (!json_require(measurement, "name", json_type_string, error))
        return false;
    const char *name = json_get_text(measurement, "name"),
               *marker = json_get_text(measurement, "value");
    double value = json_get_number(measurement, "value");
    if (g_ascii_strcasecmp(name, reader->time)) {
        import_row_measure(entry, name, value);
        return true;
    }
    double scale = reader->scale;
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
    const Reader *reader = context;
    double scale = reader->scale;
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
        if (!read_measurement(entry, json_at(measured, i), reader, error))
            return fail_within(error, "measurements[%zu]", i);
    }
    double compiling =
        fmax(json_get_number(times, "compilation"), json_get_number(times, "compilation_time"));
    import_row_measure(entry, "compile_time", compiling * scale);
    return import_row_add_samples(entry, times, "runtimes", scale, error);
}

static bool read_results(const ImportSource *source, Table *table, GError **error)
{
    const char *objective =
        json_as_text(json_at(json_get(first_result(source->json), "objectives"), 0));
    Reader reader = {name_the_time(json_get(source->json, "results"), objective), 1};
    if (!find_scale(&reader, source->json, error) ||
        !import_rows(table, source->json, "results", read_result, &reader, error))
        return false;
    import_rank_as_tuning(table, objective);
    return true;
}

const Importer importer_t4 = {.name = "t4", .recognises = recognises, .read = read_results};
