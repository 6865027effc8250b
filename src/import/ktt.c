/* KTT's own JSON. All its times are in the unit that its metadata gives. */
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "import/import.h"

typedef struct {
    double scale;
    bool has_many_kernels;
} Reader;

static bool recognises(const ImportSource *source)
{
    return json_get(source->json, "Metadata") && json_get(source->json, "Results");
}

static void read_status(ImportRow *entry, const char *status)
{
    if (g_str_equal(status, "ValidationFailed"))
        import_row_fail(entry, STATUS_WRONG, status);
    else if (g_str_equal(status, "CompilationFailed"))
        import_row_fail(entry, STATUS_BUILD_FAILED, status);
    else if (!g_str_equal(status, "Ok"))
        import_row_fail(entry, STATUS_RUN_FAILED, status);
}

static void read_counters(ImportRow *entry, json_object *launch)
{
    json_object *counters = json_get(json_get(launch, "ProfilingData"), "Counters");
    for (size_t i = 0; i < json_length(counters); i++) {
        const char *name = json_get_text(json_at(counters, i), "Name");
        if (name)
            import_row_measure(entry, name, json_get_number(json_at(counters, i), "Value"));
    }
    JSON_FOR_MEMBERS (json_get(launch, "CompilationData"), figure)
        import_row_measure(entry, figure.key, json_as_number(figure.val));
    import_row_measure(entry, "PowerUsage", json_get_number(launch, "PowerUsage"));
    import_row_measure(entry, "EnergyConsumption", json_get_number(launch, "EnergyConsumption"));
}

static bool read_result(ImportRow *entry, json_object *item, void *context, GError **error)
{
    const Reader *reader = context;
    if (!json_require(item, "Status", json_type_string, error) ||
        !json_require(item, "KernelName", json_type_string, error) ||
        !json_require(item, "Configuration", json_type_array, error) ||
        !json_allow(item, "TotalDuration", json_type_double, error))
        return false;
    if (reader->has_many_kernels)
        import_row_bind(entry, "kernel", value_text(json_get_text(item, "KernelName")));
    json_object *pairs = json_get(item, "Configuration");
    for (size_t i = 0; i < json_length(pairs); i++) {
        json_object *pair = json_at(pairs, i);
        if (!json_require(pair, "Name", json_type_string, error))
            return fail_within(error, "Configuration[%zu]", i);
        import_row_bind(entry, json_get_text(pair, "Name"), json_as_value(json_get(pair, "Value")));
    }
    read_status(entry, json_get_text(item, "Status"));
    entry->result.time_ms = json_get_number(item, "TotalDuration") * reader->scale;
    /* The counters of one launch out of several would pass for those of the whole. */
    json_object *launches = json_get(item, "ComputationResults");
    if (json_length(launches) == 1)
        read_counters(entry, json_at(launches, 0));
    return true;
}

static bool read_results(const ImportSource *source, Table *table, GError **error)
{
    json_object *metadata = json_get(source->json, "Metadata");
    json_object *results = json_get(source->json, "Results");
    if (!json_require(metadata, "TimeUnit", json_type_string, error))
        return false;
    Reader reader = {.scale = units_time_scale(json_get_text(metadata, "TimeUnit"))};
    if (reader.scale <= 0)
        return fail_input(error, "%s is not a unit of time", json_get_text(metadata, "TimeUnit"));
    const char *kernel = json_get_text(json_at(results, 0), "KernelName");
    for (size_t i = 1; i < json_length(results); i++)
        reader.has_many_kernels |=
            g_strcmp0(json_get_text(json_at(results, i), "KernelName"), kernel) != 0;
    if (!import_rows(table, source->json, "Results", read_result, &reader, error))
        return false;
    run_set_fact(table->run, FACT_DEVICE, json_get_text(metadata, "Device"));
    run_set_fact(table->run, FACT_MEASURE, "device");
    import_set_problem(table, (const char *[]){reader.has_many_kernels ? "kernel" : NULL, NULL});
    return true;
}

const Importer importer_ktt = {.name = "ktt", .recognises = recognises, .read = read_results};
