#include "worker/protocol.h"

#include <inttypes.h>
#include <json_tokener.h>
#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/text.h"
#include "spec/weight.h"

Launch *launch_new(void)
{
    Launch *launch = g_new0(Launch, 1);
    launch->args = launch_args_new();
    launch->tolerance = TOLERANCE_NOT_GIVEN;
    return launch;
}

static void entry_free(KernelEntry *entry);

static void entry_clear(KernelEntry *entry)
{
    g_free(entry->binary);
    g_free(entry->name);
    point_free(entry->params);
    point_free(entry->index_params);
    g_clear_pointer(&entry->slots, g_array_unref);
    g_clear_pointer(&entry->private_args, g_ptr_array_unref);
    g_clear_pointer(&entry->next, entry_free);
}

static void entry_free(KernelEntry *entry)
{
    entry_clear(entry);
    g_free(entry);
}

void launch_drop_reference(Launch *launch)
{
    g_clear_pointer(&launch->reference, entry_free);
    g_clear_pointer(&launch->check, entry_free);
}

void launch_free(Launch *launch)
{
    entry_clear(&launch->kernel);
    launch_drop_reference(launch);
    g_clear_pointer(&launch->inputs, entry_free);
    g_ptr_array_unref(launch->args);
    point_free(launch->params);
    g_free(launch->answers);
    g_free(launch->fault);
    g_free(launch);
}

GPtrArray *launch_list_args(const GPtrArray *args, const KernelEntry *entry)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_extend(all, (GPtrArray *)args, NULL, NULL);
    if (entry->private_args)
        g_ptr_array_extend(all, entry->private_args, NULL, NULL);
    return all;
}

Reply *reply_new(void)
{
    Reply *reply = g_new0(Reply, 1);
    reply->reading = reading_new(NULL);
    reply->input_set = -1;
    return reply;
}

void reply_free(Reply *reply)
{
    g_clear_pointer(&reply->reading, reading_free);
    g_free(reply->error);
    g_free(reply->flags);
    g_free(reply->unchecked);
    g_free(reply);
}

/* Both json-c and Python read NaN and Infinity. */
static void append_value(GString *out, Value value)
{
    if (value.type == VALUE_FLOAT && !isfinite(value.f))
        g_string_append(out, isnan(value.f) ? "NaN" : value.f > 0 ? "Infinity" : "-Infinity");
    else
        json_append_value(out, value);
}

/* A missing value is left out. */
static void put(GString *out, const char *key, Value value)
{
    if (value.type == VALUE_MISSING)
        return;
    json_append_key(out, key);
    append_value(out, value);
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

static void put_integers(GString *out, const char *key, const int64_t *numbers, int count)
{
    json_append_key(out, key);
    g_string_append_c(out, '[');
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
    g_string_append_c(out, ']');
}

static void open_object(GString *out, const char *key)
{
    json_append_key(out, key);
    g_string_append_c(out, '{');
}

static void put_params(GString *out, const char *key, const Point *params)
{
    open_object(out, key);
    for (int i = 0; params && i < params->count; i++) {
        if (!param_is_weight(params->bindings[i].param))
            put(out, params->bindings[i].param.name, params->bindings[i].value);
    }
    g_string_append_c(out, '}');
}

static void put_if_given(GString *out, const char *key, double number)
{
    put(out, key, isnan(number) ? value_missing() : value_float(number));
}

static void put_tolerance(GString *out, Tolerance tolerance)
{
    put_if_given(out, "rtol", tolerance.rtol);
    put_if_given(out, "atol", tolerance.atol);
    put_if_given(out, "outliers", tolerance.outliers);
}

static void put_args(GString *out, const char *key, const GPtrArray *args);

static void put_arg(GString *out, const LaunchArg *arg)
{
    g_string_append_c(out, '{');
    put_text(out, "name", arg->name);
    put_text(out, "type", dtype_name(arg->type));
    put(out, "role", value_int(arg->role));
    put(out, "symbol", value_bool(arg->symbol));
    put(out, "is_array", value_bool(arg->is_array));
    put(out, "count", value_int(arg->count));
    put(out, "fill", value_int(arg->fill));
    put_path(out, "text", arg->text);
    put_tolerance(out, arg->tolerance);
    put(out, "form", value_int(arg->form));
    put(out, "offset", value_int(arg->offset));
    put(out, "target", value_int(arg->target));
    put_args(out, "fields", arg->fields);
    if (arg->form == FORM_TENSOR_MAP) {
        put_integers(out, "dims", arg->map.dims, arg->map.rank);
        put_integers(out, "box", arg->map.box, arg->map.rank);
        put_integers(out, "strides", arg->map.strides, arg->map.rank);
        put(out, "swizzle", value_int(arg->map.swizzle));
    }
    json_append_key(out, "values");
    g_string_append_c(out, '[');
    for (guint i = 0; i < arg->values->len; i++)
        append_value(i ? g_string_append(out, ", ") : out, g_array_index(arg->values, Value, i));
    g_string_append(out, "]}");
}

static void put_args(GString *out, const char *key, const GPtrArray *args)
{
    if (!args)
        return;
    json_append_key(out, key);
    g_string_append_c(out, '[');
    for (guint i = 0; i < args->len; i++)
        put_arg(i ? g_string_append(out, ", ") : out, args->pdata[i]);
    g_string_append_c(out, ']');
}

static void put_slots(GString *out, const GArray *slots)
{
    if (!slots)
        return;
    json_append_key(out, "slots");
    g_string_append_c(out, '[');
    for (guint i = 0; i < slots->len; i++)
        g_string_append_printf(out, "%s%u", i ? ", " : "", g_array_index(slots, guint, i));
    g_string_append_c(out, ']');
}

/* A chain is written as a list. */
static void put_entry(GString *out, const char *key, const KernelEntry *first)
{
    if (!first)
        return;
    json_append_key(out, key);
    for (const KernelEntry *entry = first; entry; entry = entry->next) {
        g_string_append(out, entry == first ? "[{" : "}, {");
        put_path(out, "binary", entry->binary);
        put_text(out, "name", entry->name);
        put_integers(out, "grid", entry->grid, 3);
        put_integers(out, "block", entry->block, 3);
        put_integers(out, "cluster", entry->cluster, 3);
        put(out, "dimensions", value_int(entry->dimensions));
        put(out, "shared", value_int(entry->shared));
        put(out, "cooperative", value_bool(entry->cooperative));
        put_params(out, "params", entry->params);
        put_params(out, "index_params", entry->index_params);
        put_slots(out, entry->slots);
        put_args(out, "private_args", entry->private_args);
    }
    g_string_append(out, "}]");
}

char *launch_to_json(const Launch *launch)
{
    GString *out = g_string_new("{");
    put_entry(out, "kernel", &launch->kernel);
    put_entry(out, "reference", launch->reference);
    put_entry(out, "inputs", launch->inputs);
    put_entry(out, "check", launch->check);
    put_args(out, "args", launch->args);
    put_params(out, "params", launch->params);
    put(out, "problem", value_int((int64_t)launch->problem));
    put(out, "seed", value_int((int64_t)launch->seed));
    put(out, "reference_kind", value_int(launch->reference_kind));
    put_tolerance(out, launch->tolerance);
    put(out, "precision", value_int(launch->precision));
    put_path(out, "answers", launch->answers);
    put(out, "faulty_sets", value_int((int64_t)launch->faulty_sets));
    put_text(out, "fault", launch->fault);
    put(out, "cold", value_bool(launch->cold));
    put(out, "on_gpu", value_bool(launch->on_gpu));
    put(out, "wants_energy", value_bool(launch->wants_energy));
    put(out, "ranks_by_energy", value_bool(launch->ranks_by_energy));
    put(out, "samples", value_int(launch->samples));
    put(out, "cutoff_ms", value_float(launch->cutoff_ms));
    put(out, "checks_each", value_bool(launch->checks_each));
    put(out, "full_check", value_bool(launch->full_check));
    return g_string_free(g_string_append_c(out, '}'), false);
}

char *reply_to_json(const Reply *reply)
{
    GString *out = g_string_new("{");
    const Reading *reading = reply->reading;
    put_text(out, "stage", reply->stage);
    put(out, "input_set", reply->input_set < 0 ? value_missing() : value_int(reply->input_set));
    put_text(out, "unchecked", reply->unchecked);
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

static Point *get_params(json_object *object, const char *key)
{
    json_object *members = json_get_typed(object, key, json_type_object);
    Point *params = point_new(members ? json_object_object_length(members) : 0);
    Binding *binding = params->bindings;
    JSON_FOR_MEMBERS (members, member)
        *binding++ = (Binding){{text_intern(member.key), 0}, json_as_value(member.val)};
    return params;
}

static Tolerance get_tolerance(json_object *object)
{
    return (Tolerance){json_get_number(object, "rtol"), json_get_number(object, "atol"),
                       json_get_number(object, "outliers")};
}

/* Returns how many there are. */
static int get_integers(json_object *object, const char *key, int64_t *numbers, int most)
{
    json_object *list = json_get(object, key);
    int count = MIN((int)json_length(list), most);
    for (int i = 0; i < count; i++)
        numbers[i] = json_object_get_int64(json_at(list, i));
    return count;
}

static GPtrArray *get_args(json_object *list);

static void get_arg(json_object *object, LaunchArg *arg)
{
    g_autofree char *type = copy_text(object, "type");
    json_object *values = json_get(object, "values");
    if (!type || !dtype_parse(type, &arg->type))
        arg->type = DTYPE_U8;
    arg->name = copy_text(object, "name");
    arg->role = (ArgRole)json_get_int(object, "role");
    arg->symbol = json_get_bool(object, "symbol");
    arg->is_array = json_get_bool(object, "is_array");
    arg->count = json_get_int(object, "count");
    arg->fill = (FillKind)json_get_int(object, "fill");
    arg->text = copy_text(object, "text");
    arg->tolerance = get_tolerance(object);
    arg->form = (ArgForm)json_get_int(object, "form");
    arg->offset = json_get_int(object, "offset");
    arg->target = (guint)json_get_int(object, "target");
    arg->fields = get_args(json_get(object, "fields"));
    arg->map.rank = get_integers(object, "dims", arg->map.dims, TENSOR_MAP_MAX_RANK);
    get_integers(object, "box", arg->map.box, TENSOR_MAP_MAX_RANK);
    get_integers(object, "strides", arg->map.strides, TENSOR_MAP_MAX_RANK);
    arg->map.swizzle = (int)json_get_int(object, "swizzle");
    for (size_t i = 0; i < json_length(values); i++) {
        Value value = json_as_value(json_at(values, i));
        g_array_append_val(arg->values, value);
    }
}

static GPtrArray *get_args(json_object *list)
{
    GPtrArray *args = list ? launch_args_new() : NULL;
    for (size_t i = 0; i < json_length(list); i++)
        get_arg(json_at(list, i), launch_args_add(args));
    return args;
}

static void get_entry(json_object *chain, KernelEntry *entry)
{
    for (size_t i = 0; i < json_length(chain); i++) {
        json_object *object = json_at(chain, i), *slots = json_get(object, "slots");
        if (i)
            entry = entry->next = g_new0(KernelEntry, 1);
        entry->binary = copy_text(object, "binary");
        entry->name = copy_text(object, "name");
        get_integers(object, "grid", entry->grid, 3);
        get_integers(object, "block", entry->block, 3);
        get_integers(object, "cluster", entry->cluster, 3);
        entry->dimensions = (int)json_get_int(object, "dimensions");
        entry->shared = json_get_int(object, "shared");
        entry->cooperative = json_get_bool(object, "cooperative");
        entry->params = get_params(object, "params");
        entry->index_params = get_params(object, "index_params");
        entry->private_args = get_args(json_get(object, "private_args"));
        entry->slots = slots ? g_array_new(false, false, sizeof(guint)) : NULL;
        for (size_t s = 0; s < json_length(slots); s++)
            g_array_append_vals(entry->slots, &(guint){json_object_get_int(json_at(slots, s))}, 1);
    }
}

static KernelEntry *get_optional_entry(json_object *chain)
{
    KernelEntry *entry = chain ? g_new0(KernelEntry, 1) : NULL;
    if (entry)
        get_entry(chain, entry);
    return entry;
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
    launch->reference = get_optional_entry(json_get(object, "reference"));
    launch->inputs = get_optional_entry(json_get(object, "inputs"));
    launch->check = get_optional_entry(json_get(object, "check"));
    json_object *args = json_get(object, "args");
    for (size_t i = 0; i < json_length(args); i++)
        get_arg(json_at(args, i), launch_args_add(launch->args));
    launch->params = get_params(object, "params");
    launch->problem = (uint64_t)json_get_int(object, "problem");
    launch->seed = (uint64_t)json_get_int(object, "seed");
    launch->reference_kind = (ReferenceKind)json_get_int(object, "reference_kind");
    launch->tolerance = get_tolerance(object);
    launch->precision = (Precision)json_get_int(object, "precision");
    launch->answers = copy_text(object, "answers");
    launch->faulty_sets = (uint64_t)json_get_int(object, "faulty_sets");
    launch->fault = copy_text(object, "fault");
    launch->cold = json_get_bool(object, "cold");
    launch->on_gpu = json_get_bool(object, "on_gpu");
    launch->wants_energy = json_get_bool(object, "wants_energy");
    launch->ranks_by_energy = json_get_bool(object, "ranks_by_energy");
    launch->samples = (int)json_get_int(object, "samples");
    launch->cutoff_ms = json_get_number(object, "cutoff_ms");
    launch->checks_each = json_get_bool(object, "checks_each");
    launch->full_check = json_get_bool(object, "full_check");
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
    if (json_get(object, "input_set"))
        reply->input_set = (int)json_get_int(object, "input_set");
    reply->unchecked = copy_text(object, "unchecked");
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
