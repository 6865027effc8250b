/* nvbench's JSON. A state is a result. Its samples, if any, are in a file of their own. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "import/import.h"

typedef struct {
    const char *path, *benchmark;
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

static json_object *find_datum(json_object *summary, const char *name)
{
    json_object *data = json_get(summary, "data");
    for (size_t i = 0; i < json_length(data); i++) {
        if (!g_strcmp0(json_get_text(json_at(data, i), "name"), name))
            return json_at(data, i);
    }
    return NULL;
}

static json_object *find_summary(json_object *summaries, const char *tag)
{
    for (size_t i = 0; i < json_length(summaries); i++) {
        if (!g_strcmp0(json_get_text(json_at(summaries, i), "tag"), tag))
            return json_at(summaries, i);
    }
    return NULL;
}

/* The file holds seconds as little-endian floats, in a folder beside the JSON. Reports are often
 * passed on without that folder, so a file that is missing or of another size is passed over. */
static void read_samples(ImportRow *entry, json_object *summary, const Reader *reader)
{
    const char *written = json_get_text(find_datum(summary, "filename"), "value");
    double count = number_of(find_datum(summary, "size"));
    if (!written || !(count > 0 && count < G_MAXINT / sizeof(float)))
        return;
    g_autofree char *beside = g_path_get_dirname(reader->path);
    g_autofree char *parent = g_path_get_dirname(written);
    g_autofree char *folder = g_path_get_basename(parent);
    g_autofree char *name = g_path_get_basename(written);
    g_autofree char *path = g_build_filename(beside, folder, name, NULL);
    if (!g_str_has_suffix(folder, "-bin") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    size_t size, wanted = (size_t)count * sizeof(float);
    g_autofree char *bytes = file_read(path, wanted, &size, NULL);
    if (!bytes || size != wanted)
        return;
    for (size_t at = 0; at < size; at += sizeof(float)) {
        guint32 bits;
        memcpy(&bits, bytes + at, sizeof bits);
        bits = GUINT32_FROM_LE(bits);
        float seconds;
        memcpy(&seconds, &bits, sizeof seconds);
        import_row_add_sample(entry, seconds * 1000.0);
    }
}

/* A report that was renamed, or whose folder a later run has overwritten, may lead to the samples
 * of another report. Those do not have its mean. */
static void drop_foreign_samples(ImportRow *entry, double mean_ms)
{
    double sum = 0;
    for (guint i = 0; i < entry->samples->len; i++)
        sum += g_array_index(entry->samples, double, i);
    if (fabs(sum - mean_ms * entry->samples->len) > 0.01 * sum)
        g_array_set_size(entry->samples, 0);
}

static double summary_ms(json_object *summary)
{
    return number_of(find_datum(summary, "value")) * 1000;
}

/* The time is the cold median, or in older files the cold mean. All else, the warm batch time too,
 * is a metric named by its tag. */
static void read_summaries(ImportRow *entry, json_object *summaries, Reader *reader)
{
    static const char *const tags[][3] = {
        {"nv/cpu_only/time/cpu/median", "nv/cpu_only/time/cpu/mean",
         "nv/json/bin:nv/cpu_only/sample_times"},
        {"nv/cold/time/gpu/median", "nv/cold/time/gpu/mean", "nv/json/bin:nv/cold/sample_times"},
    };
    bool on_device = find_summary(summaries, tags[1][0]) || find_summary(summaries, tags[1][1]);
    reader->on_device |= on_device;
    json_object *time = find_summary(summaries, tags[on_device][0]);
    json_object *mean = find_summary(summaries, tags[on_device][1]);
    read_samples(entry, find_summary(summaries, tags[on_device][2]), reader);
    drop_foreign_samples(entry, summary_ms(mean));
    if (!time && !entry->samples->len)
        time = mean;
    entry->result.time_ms = summary_ms(time);
    for (size_t i = 0; i < json_length(summaries); i++) {
        json_object *summary = json_at(summaries, i);
        const char *tag = json_get_text(summary, "tag");
        if (!tag || summary == time)
            continue;
        bool is_time = !g_strcmp0(json_get_text(summary, "hint"), "duration");
        g_autofree char *name = g_strconcat(tag, is_time ? "_ms" : "", NULL);
        import_row_measure(entry, name,
                           is_time ? summary_ms(summary) : number_of(find_datum(summary, "value")));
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
    read_summaries(entry, summaries, reader);
    if (json_get_bool(state, "is_skipped"))
        import_row_fail(entry, STATUS_SKIPPED, json_get_text(state, "skip_reason"));
    return json_allow(state, "axis_values", json_type_array, error) &&
           json_allow(state, "summaries", json_type_array, error);
}

static bool read_report(const ImportSource *source, Table *table, GError **error)
{
    json_object *benchmarks = json_get(source->json, "benchmarks");
    Reader reader = {.path = source->path, .devices = json_get(source->json, "devices")};
    for (size_t i = 0; i < json_length(benchmarks); i++) {
        json_object *benchmark = json_at(benchmarks, i);
        reader.benchmark = json_get_text(benchmark, "name");
        if (!json_require(benchmark, "name", json_type_string, error) ||
            (json_get(benchmark, "states") &&
             !import_rows(table, benchmark, "states", read_state, &reader, error)))
            return fail_within(error, "benchmarks[%zu]", i);
    }
    import_note_devices(table);
    run_set_fact(table->run, FACT_MEASURE, reader.on_device ? "device" : "wall");
    run_set_fact(table->run, FACT_CACHE, reader.on_device ? "cold" : NULL);
    import_leave_unranked(table);
    return json_require(source->json, "benchmarks", json_type_array, error);
}

const Importer importer_nvbench = {
    .name = "nvbench", .recognises = recognises, .read = read_report};
