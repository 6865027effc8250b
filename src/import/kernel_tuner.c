/* Kernel Tuner's cache files. Times are in ms. */
#include <string.h>

#include "base/error.h"
#include "import/import.h"

/* Very old versions give a failure this time. */
static const double failed_ms = 1e20;

/* An unfinished cache is not JSON. */
static bool recognises(const ImportSource *source)
{
    if (source->json)
        return json_get(source->json, "tune_params_keys");
    return source->starts_as_json && strstr(source->text, "\"tune_params_keys\"");
}

static json_object *parse_closed(const char *text, size_t size)
{
    while (size && strchr(", \t\n", text[size - 1]))
        size--;
    g_autoptr(GString) closed = g_string_append(g_string_new_len(text, (gssize)size), "}}");
    return json_parse(closed->str, closed->len);
}

/* The file grows a line at a time, so it lacks its closing braces and may end in part of a line. */
static json_object *parse_unfinished(const char *text, Run *run)
{
    json_object *json = parse_closed(text, strlen(text));
    const char *note = "the cache was unfinished", *last = strrchr(text, '\n');
    if (!json && last) {
        json = parse_closed(text, (size_t)(last - text));
        note = "the cache was unfinished, and its last line was cut short";
    }
    run->state = RUN_STOPPED;
    run->progress.note = g_strdup(note);
    return json;
}

/* The marker of a failure may stand in any field. */
static void read_field(ImportRow *entry, JsonMember field)
{
    const char *text = json_as_text(field.val);
    bool is_time = g_str_equal(field.key, "time");
    Status status = STATUS_RUN_FAILED;
    bool marker = text && g_str_has_suffix(text, "Config") && import_parse_status(text, &status);
    if (marker || (text && (is_time || g_str_equal(field.key, "__error__"))))
        import_row_fail(entry, status, text);
    else if (is_time && json_as_number(field.val) == failed_ms)
        import_row_fail(entry, STATUS_RUN_FAILED, "the time is 1e20, which marks a failure");
    else if (is_time)
        entry->result.time_ms = json_as_number(field.val);
    else
        import_row_measure(entry, field.key, json_as_number(field.val));
}

static bool read_config(Table *table, json_object *names, json_object *config, GError **error)
{
    g_autoptr(ImportRow) entry = import_row_new();
    for (size_t i = 0; i < json_length(names); i++) {
        const char *name = json_as_text(json_at(names, i));
        json_object *value = NULL;
        if (!name)
            return fail_input(error, "tune_params_keys[%zu] must be text", i);
        if (!json_object_object_get_ex(config, name, &value))
            return fail_input(error, "%s is missing", name);
        import_row_bind(entry, name, json_as_value(value));
    }
    if (!import_row_add_samples(entry, config, "times", 1, error))
        return false;
    JSON_FOR_MEMBERS (config, field) {
        if (!import_row_has(entry, field.key))
            read_field(entry, field);
    }
    import_row_put(entry, table);
    return true;
}

static void describe(Table *table, json_object *json)
{
    const char *device = json_get_text(json, "device_name");
    run_set_fact(table->run, FACT_DEVICE, device && *device ? device : NULL);
    run_set_fact(table->run, FACT_MEASURE, "device");
    run_set_fact(table->run, "problem_size",
                 json_object_get_string(json_get(json, "problem_size")));
    import_set_name(table, json_get_text(json, "kernel_name"));
    json_object *objective = json_get(json, "objective");
    import_rank_as_tuning(table,
                          json_as_text(json_length(objective) ? json_at(objective, 0) : objective));
}

static bool read_cache(const ImportSource *source, Table *table, GError **error)
{
    g_autoptr(json_object) json =
        source->json ? json_object_get(source->json) : parse_unfinished(source->text, table->run);
    if (!json)
        return fail_input(error,
                          "this Kernel Tuner cache is not valid JSON, even with its end mended");
    if (!json_require(json, "tune_params_keys", json_type_array, error) ||
        !json_require(json, "cache", json_type_object, error))
        return false;
    JSON_FOR_MEMBERS (json_get(json, "cache"), config) {
        if (!read_config(table, json_get(json, "tune_params_keys"), config.val, error))
            return fail_within(error, "cache entry \"%s\"", config.key);
    }
    describe(table, json);
    return true;
}

const Importer importer_kernel_tuner = {
    .name = "kernel-tuner", .recognises = recognises, .read = read_cache};
