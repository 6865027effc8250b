/* nvbench's JSON. A state is a result; it has a mean time but no samples. */
#include <math.h>

#include "base/error.h"
#include "base/number.h"
#include "import/import.h"

typedef struct {
    const char *benchmark;
    json_object *devices;
    bool on_device; /* some state was timed there */
} Reader;

static bool recognises(const ImportSource *source)
{
    return json_get(source->json, "benchmarks") && json_get(source->json, "devices");
}

/* Numbers are written as text. */
static double number_of(json_object *named)
{
    const char *text = json_get_text(named, "value");
    double number = NAN;
    return text && number_parse(text, &number) ? number : json_get_number(named, "value");
}

static bool bind_axis(ImportRow *entry, json_object *axis, GError **error)
{
    if (!json_require(axis, "name", json_type_string, error))
        return false;
    const char *text = json_get_text(axis, "value"), *type = json_get_text(axis, "type");
    Value value = json_as_value(json_get(axis, "value"));
    if (text && !g_strcmp0(type, "int64"))
        value = value_from_cell(text);
    else if (!g_strcmp0(type, "float64") && !isnan(number_of(axis)))
        value = value_float(number_of(axis));
    import_row_bind(entry, json_get_text(axis, "name"), value);
    return true;
}

static double summary_value(json_object *summary)
{
    json_object *data = json_get(summary, "data");
    for (size_t i = 0; i < json_length(data); i++) {
        if (!g_strcmp0(json_get_text(json_at(data, i), "name"), "value"))
            return number_of(json_at(data, i));
    }
    return NAN;
}

/* The cold mean is the time. All else, the warm batch time too, is a metric named by its tag. */
static void read_summary(ImportRow *entry, json_object *summary, Reader *reader)
{
    const char *tag = json_get_text(summary, "tag");
    double value = summary_value(summary);
    bool on_device = !g_strcmp0(tag, "nv/cold/time/gpu/mean");
    reader->on_device |= on_device;
    if (on_device || !g_strcmp0(tag, "nv/cpu_only/time/cpu/mean")) {
        entry->result.time_ms = value * 1000;
    } else if (tag) {
        bool is_time = !g_strcmp0(json_get_text(summary, "hint"), "duration");
        g_autofree char *name = g_strconcat(tag, is_time ? "_ms" : "", NULL);
        import_row_measure(entry, name, is_time ? value * 1000 : value);
    }
}

static bool read_state(ImportRow *entry, json_object *state, void *context, GError **error)
{
    Reader *reader = context;
    json_object *axes = json_get(state, "axis_values"), *device = json_get(state, "device");
    json_object *summaries = json_get(state, "summaries");
    import_row_bind(entry, "benchmark", value_text(reader->benchmark));
    if (device && json_length(reader->devices) > 1)
        import_row_bind(entry, "Device", json_as_value(device));
    for (size_t i = 0; i < json_length(axes); i++) {
        if (!bind_axis(entry, json_at(axes, i), error))
            return fail_within(error, "axis_values[%zu]", i);
    }
    for (size_t i = 0; i < json_length(reader->devices); i++) {
        json_object *known = json_at(reader->devices, i);
        if (json_get_number(known, "id") == json_as_number(device))
            entry->result.device = json_get_text(known, "name");
    }
    for (size_t i = 0; i < json_length(summaries); i++)
        read_summary(entry, json_at(summaries, i), reader);
    if (json_get_bool(state, "is_skipped"))
        import_row_fail(entry, STATUS_SKIPPED, json_get_text(state, "skip_reason"));
    return json_allow(state, "axis_values", json_type_array, error) &&
           json_allow(state, "summaries", json_type_array, error);
}

/* Records the device models that the results name, each once. */
static void note_devices(Table *table)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (size_t i = 0; i < table_size(table); i++) {
        const char *model = table_row(table, i)->device;
        if (model && !g_ptr_array_find(models, model, NULL))
            g_ptr_array_add(models, (char *)model);
    }
    g_ptr_array_add(models, NULL);
    g_autofree char *all = g_strjoinv(", ", (GStrv)models->pdata);
    run_set_fact(table->run, FACT_DEVICE, *all ? all : NULL);
}

static bool read_report(const ImportSource *source, Table *table, GError **error)
{
    json_object *benchmarks = json_get(source->json, "benchmarks");
    Reader reader = {.devices = json_get(source->json, "devices")};
    for (size_t i = 0; i < json_length(benchmarks); i++) {
        json_object *benchmark = json_at(benchmarks, i);
        reader.benchmark = json_get_text(benchmark, "name");
        if (!json_require(benchmark, "name", json_type_string, error) ||
            (json_get(benchmark, "states") &&
             !import_rows(table, benchmark, "states", read_state, &reader, error)))
            return fail_within(error, "benchmarks[%zu]", i);
    }
    note_devices(table);
    run_set_fact(table->run, FACT_MEASURE, reader.on_device ? "device" : "wall");
    run_set_fact(table->run, FACT_CACHE, reader.on_device ? "cold" : NULL);
    import_leave_unranked(table);
    return json_require(source->json, "benchmarks", json_type_array, error);
}

const Importer importer_nvbench = {"nvbench", recognises, read_report};
