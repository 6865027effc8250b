#include "worker/protocol.h"

#include <inttypes.h>
#include <json_tokener.h>
#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/number.h"
#include "base/text.h"

static void arg_free(void *self)
{
    LaunchArg *arg = self;
    g_free(arg->name);
    g_free(arg->file);
    g_free(arg);
}

Launch *launch_new(void)
{
    Launch *launch = g_new0(Launch, 1);
    launch->args = g_ptr_array_new_with_free_func(arg_free);
    launch->rtol = launch->atol = NAN;
    return launch;
}

static void entry_clear(KernelEntry *entry)
{
    g_free(entry->binary);
    g_free(entry->name);
    point_free(entry->params);
}

void launch_free(Launch *launch)
{
    entry_clear(&launch->kernel);
    if (launch->reference)
        entry_clear(launch->reference);
    g_free(launch->reference);
    g_ptr_array_unref(launch->args);
    g_free(launch);
}

LaunchArg *launch_add_arg(Launch *launch)
{
    LaunchArg *arg = g_new0(LaunchArg, 1);
    g_ptr_array_add(launch->args, arg);
    return arg;
}

Reply *reply_new(void)
{
    Reply *reply = g_new0(Reply, 1);
    reply->reading = reading_new(NULL);
    return reply;
}

void reply_free(Reply *reply)
{
    g_clear_pointer(&reply->reading, reading_free);
    g_free(reply->error);
    g_free(reply->flags);
    g_free(reply);
}

/* A missing value is left out. Both json-c and Python read NaN and Infinity. */
static void put(GString *out, const char *key, Value value)
{
    if (value.type == VALUE_MISSING)
        return;
    json_append_key(out, key);
    if (value.type == VALUE_FLOAT && !isfinite(value.f))
        g_string_append(out, isnan(value.f) ? "NaN" : value.f > 0 ? "Infinity" : "-Infinity");
    else
        json_append_value(out, value);
}

static void put_text(GString *out, const char *key, const char *text)
{
    put(out, key, (Value){.type = text ? VALUE_TEXT : VALUE_MISSING, .text = text});
}

/* A path may be any bytes. Both json-c and the Python worker take them as they come. */
static void put_path(GString *out, const char *key, const char *path)
{
    if (!path)
        return;
    json_append_key(out, key);
    json_append_bytes(out, path);
}

static void put_triple(GString *out, const char *key, const int64_t *n)
{
    json_append_key(out, key);
    g_string_append_printf(out, "[%" PRId64 ", %" PRId64 ", %" PRId64 "]", n[0], n[1], n[2]);
}

static void open_object(GString *out, const char *key)
{
    json_append_key(out, key);
    g_string_append_c(out, '{');
}

static void put_entry(GString *out, const char *key, const KernelEntry *entry)
{
    open_object(out, key);
    put_path(out, "binary", entry->binary);
    put_text(out, "name", entry->name);
    put_triple(out, "grid", entry->grid);
    put_triple(out, "block", entry->block);
    put(out, "dimensions", value_int(entry->dimensions));
    put(out, "shared", value_int(entry->shared));
    open_object(out, "params");
    for (int i = 0; entry->params && i < entry->params->count; i++)
        put(out, entry->params->bindings[i].param.name, entry->params->bindings[i].value);
    g_string_append(out, "}}");
}

static void put_arg(GString *out, const LaunchArg *arg)
{
    g_string_append_c(out, '{');
    put_text(out, "name", arg->name);
    put_text(out, "type", dtype_name(arg->type));
    put(out, "role", value_int(arg->role));
    put(out, "symbol", value_bool(arg->symbol));
    put(out, "count", arg->is_array ? value_int(arg->count) : value_missing());
    put(out, "value", arg->value);
    put_path(out, "file", arg->file);
    g_string_append_c(out, '}');
}

char *launch_to_json(const Launch *launch)
{
    GString *out = g_string_new("{");
    put_entry(out, "kernel", &launch->kernel);
    if (launch->reference)
        put_entry(out, "reference", launch->reference);
    json_append_key(out, "args");
    g_string_append_c(out, '[');
    for (guint i = 0; i < launch->args->len; i++)
        put_arg(i ? g_string_append(out, ", ") : out, launch->args->pdata[i]);
    g_string_append_c(out, ']');
    put(out, "problem", value_int((int64_t)launch->problem));
    put(out, "reference_on_host", value_bool(launch->reference_on_host));
    put(out, "rtol", isnan(launch->rtol) ? value_missing() : value_float(launch->rtol));
    put(out, "atol", isnan(launch->atol) ? value_missing() : value_float(launch->atol));
    put(out, "cold", value_bool(launch->cold));
    put(out, "samples", value_int(launch->samples));
    return g_string_free(g_string_append_c(out, '}'), false);
}

char *reply_to_json(const Reply *reply)
{
    GString *out = g_string_new("{");
    const Reading *reading = reply->reading;
    put_text(out, "stage", reply->stage);
    put_text(out, "status", status_name(reply->status));
    put_text(out, "error", reply->error);
    put_text(out, "flags", reply->flags);
    if (reply->verified != VERIFIED_UNKNOWN)
        put(out, "verified", value_bool(reply->verified == VERIFIED_YES));
    put(out, "warm_up_ms", value_float(reply->warm_up_ms));
    put(out, "restart", value_bool(reply->restart));
    put(out, "fatal", value_bool(reply->fatal));
    json_append_key(out, "samples");
    json_append_numbers(out, (const double *)reading->samples->data, reading->samples->len);
    open_object(out, "metrics");
    for (guint i = 0; i < reading->metrics->len; i++) {
        const Metric *metric = &g_array_index(reading->metrics, Metric, i);
        put(out, metric->name, value_float(metric->value));
    }
    return g_string_free(g_string_append(out, "}}"), false);
}

static char *copy_text(json_object *object, const char *key)
{
    return g_strdup(json_get_text(object, key));
}

/* Only a worker script needs `params`, so they are not read here. */
static void get_entry(json_object *object, KernelEntry *entry)
{
    entry->binary = copy_text(object, "binary");
    entry->name = copy_text(object, "name");
    json_object *grid = json_get(object, "grid"), *block = json_get(object, "block");
    for (size_t i = 0; i < 3 && json_length(grid) == 3 && json_length(block) == 3; i++) {
        entry->grid[i] = json_object_get_int64(json_at(grid, i));
        entry->block[i] = json_object_get_int64(json_at(block, i));
    }
    entry->dimensions = (int)json_get_int(object, "dimensions");
    entry->shared = json_get_int(object, "shared");
}

static void get_arg(json_object *object, LaunchArg *arg)
{
    g_autofree char *type = copy_text(object, "type");
    json_object *value = json_get(object, "value");
    if (!type || !dtype_parse(type, &arg->type))
        arg->type = DTYPE_U8;
    arg->name = copy_text(object, "name");
    arg->role = (ArgRole)json_get_int(object, "role");
    arg->symbol = json_get_bool(object, "symbol");
    arg->is_array = json_get(object, "count") != NULL;
    arg->count = json_get_int(object, "count");
    arg->file = copy_text(object, "file");
    if (value)
        arg->value = json_object_is_type(value, json_type_double)
                         ? value_float(json_as_number(value))
                         : value_int(json_object_get_int64(value));
}

static json_object *parse_object(const char *line, GError **error)
{
    g_autoptr(json_object) object = json_tokener_parse(line);
    if (json_object_is_type(object, json_type_object))
        return g_steal_pointer(&object);
    fail_work(error, "a message to or from the worker cannot be read");
    return NULL;
}

Launch *launch_from_json(const char *line, GError **error)
{
    g_autoptr(json_object) object = parse_object(line, error);
    if (!object)
        return NULL;
    Launch *launch = launch_new();
    get_entry(json_get(object, "kernel"), &launch->kernel);
    if (json_get(object, "reference"))
        get_entry(json_get(object, "reference"), launch->reference = g_new0(KernelEntry, 1));
    json_object *args = json_get(object, "args");
    for (size_t i = 0; i < json_length(args); i++)
        get_arg(json_at(args, i), launch_add_arg(launch));
    launch->problem = (uint64_t)json_get_int(object, "problem");
    launch->reference_on_host = json_get_bool(object, "reference_on_host");
    launch->rtol = json_get_number(object, "rtol");
    launch->atol = json_get_number(object, "atol");
    launch->cold = json_get_bool(object, "cold");
    launch->samples = (int)json_get_int(object, "samples");
    return launch;
}

static void get_reading(json_object *object, Reading *reading)
{
    json_object *samples = json_get(object, "samples"), *metrics = json_get(object, "metrics");
    for (size_t i = 0; i < json_length(samples); i++)
        g_array_append_vals(reading->samples, &(double){json_as_number(json_at(samples, i))}, 1);
    JSON_FOR_MEMBERS (metrics, metric) {
        double value = json_as_number(metric.val);
        if (isfinite(value))
            metrics_set(reading->metrics, metric.key, value);
    }
}

Reply *reply_from_json(const char *line, GError **error)
{
    g_autoptr(json_object) object = parse_object(line, error);
    if (!object)
        return NULL;
    Reply *reply = reply_new();
    g_autofree char *stage = copy_text(object, "stage");
    g_autofree char *status = copy_text(object, "status");
    reply->stage = stage ? text_intern(stage) : NULL;
    if (!status || !status_parse(status, &reply->status))
        reply->status = STATUS_RUN_FAILED;
    reply->error = copy_text(object, "error");
    reply->flags = copy_text(object, "flags");
    if (json_get(object, "verified"))
        reply->verified = json_get_bool(object, "verified") ? VERIFIED_YES : VERIFIED_NO;
    reply->warm_up_ms = json_object_get_double(json_get(object, "warm_up_ms"));
    reply->restart = json_get_bool(object, "restart");
    reply->fatal = json_get_bool(object, "fatal");
    get_reading(object, reply->reading);
    return reply;
}

static void append_dimensions(GString *out, const int64_t *sizes, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? ", " : "(", sizes[i]);
    g_string_append_c(out, ')');
}

static void append_arg(GString *out, const LaunchArg *arg)
{
    static const char *const roles[] = {"", "out ", "inout "};
    g_string_append_printf(out, "%s%s %s", arg->symbol ? "symbol " : roles[arg->role],
                           dtype_name(arg->type), arg->name);
    if (arg->is_array)
        g_string_append_printf(out, "[%" PRId64 "]", arg->count);
    if (arg->value.type != VALUE_MISSING || arg->file)
        g_string_append_printf(out, "=%s", arg->file ? arg->file : "");
    value_append(out, arg->value);
}

static void append_entry(GString *out, const KernelEntry *entry)
{
    g_string_append(out, entry->name);
    if (!entry->dimensions)
        return;
    append_dimensions(g_string_append(out, "<<<"), entry->grid, entry->dimensions);
    append_dimensions(g_string_append(out, ", "), entry->block, entry->dimensions);
    if (entry->shared)
        g_string_append_printf(out, ", %" PRId64, entry->shared);
    g_string_append(out, ">>>");
}

char *launch_describe(const Launch *launch)
{
    GString *out = g_string_new(NULL);
    append_entry(out, &launch->kernel);
    g_autofree char *keywords =
        launch->kernel.params ? point_describe(launch->kernel.params) : NULL;
    g_string_append_printf(out, "(%s", keywords ? keywords : "");
    for (guint i = 0; i < launch->args->len; i++)
        append_arg(i ? g_string_append(out, ", ") : out, launch->args->pdata[i]);
    g_string_append(out, launch->cold ? "), cache cold" : ")");
    if (launch->reference)
        append_entry(g_string_append(out, ", against "), launch->reference);
    if (launch->reference && launch->reference->params) {
        g_autofree char *params = point_describe(launch->reference->params);
        g_string_append_printf(out, " with %s", params);
    }
    if (!isnan(launch->rtol))
        number_append(g_string_append(out, ", rtol "), launch->rtol);
    if (!isnan(launch->atol))
        number_append(g_string_append(out, ", atol "), launch->atol);
    return g_string_free(out, false);
}
