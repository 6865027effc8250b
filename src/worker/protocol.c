#include "worker/protocol.h"

#include <inttypes.h>
#include <json_tokener.h>
#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/number.h"
#include "base/text.h"
#include "spec/weight.h"

Launch *launch_new(void)
{
    Launch *launch = g_new0(Launch, 1);
    launch->args = launch_args_new();
    launch->tolerance = TOLERANCE_NOT_GIVEN;
    return launch;
}

static void entry_clear(KernelEntry *entry)
{
    g_free(entry->binary);
    g_free(entry->name);
    point_free(entry->params);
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

static void put_params(GString *out, const Point *params)
{
    open_object(out, "params");
    for (int i = 0; params && i < params->count; i++) {
        if (!param_is_weight(params->bindings[i].param))
            put(out, params->bindings[i].param.name, params->bindings[i].value);
    }
    g_string_append_c(out, '}');
}

static void put_entry(GString *out, const char *key, const KernelEntry *entry)
{
    if (!entry)
        return;
    open_object(out, key);
    put_path(out, "binary", entry->binary);
    put_text(out, "name", entry->name);
    put_triple(out, "grid", entry->grid);
    put_triple(out, "block", entry->block);
    put(out, "dimensions", value_int(entry->dimensions));
    put(out, "shared", value_int(entry->shared));
    put_params(out, entry->params);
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

static void put_arg(GString *out, const LaunchArg *arg)
{
    g_string_append_c(out, '{');
    put_text(out, "name", arg->name);
    put_text(out, "type", dtype_name(arg->type));
    put(out, "role", value_int(arg->role));
    put(out, "symbol", value_bool(arg->symbol));
    put(out, "count", arg->is_array ? value_int(arg->count) : value_missing());
    put(out, "fill", value_int(arg->fill));
    put_path(out, "text", arg->text);
    put_tolerance(out, arg->tolerance);
    json_append_key(out, "values");
    g_string_append_c(out, '[');
    for (guint i = 0; i < arg->values->len; i++)
        append_value(i ? g_string_append(out, ", ") : out, g_array_index(arg->values, Value, i));
    g_string_append(out, "]}");
}

char *launch_to_json(const Launch *launch)
{
    GString *out = g_string_new("{");
    put_entry(out, "kernel", &launch->kernel);
    put_entry(out, "reference", launch->reference);
    put_entry(out, "inputs", launch->inputs);
    put_entry(out, "check", launch->check);
    json_append_key(out, "args");
    g_string_append_c(out, '[');
    for (guint i = 0; i < launch->args->len; i++)
        put_arg(i ? g_string_append(out, ", ") : out, launch->args->pdata[i]);
    g_string_append_c(out, ']');
    put_params(out, launch->params);
    put(out, "problem", value_int((int64_t)launch->problem));
    put(out, "seed", value_int((int64_t)launch->seed));
    put(out, "reference_kind", value_int(launch->reference_kind));
    put_tolerance(out, launch->tolerance);
    put(out, "precision", value_int(launch->precision));
    put_path(out, "answers", launch->answers);
    put(out, "faulty_sets", value_int(launch->faulty_sets));
    put_text(out, "fault", launch->fault);
    put(out, "cold", value_bool(launch->cold));
    put(out, "on_gpu", value_bool(launch->on_gpu));
    put(out, "wants_energy", value_bool(launch->wants_energy));
    put(out, "ranks_by_energy", value_bool(launch->ranks_by_energy));
    put(out, "samples", value_int(launch->samples));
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

static Point *get_params(json_object *object)
{
    json_object *members = json_get_typed(object, "params", json_type_object);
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
    entry->params = get_params(object);
}

static KernelEntry *get_optional_entry(json_object *object)
{
    KernelEntry *entry = object ? g_new0(KernelEntry, 1) : NULL;
    if (entry)
        get_entry(object, entry);
    return entry;
}

static void get_arg(json_object *object, LaunchArg *arg)
{
    g_autofree char *type = copy_text(object, "type");
    json_object *values = json_get(object, "values");
    if (!type || !dtype_parse(type, &arg->type))
        arg->type = DTYPE_U8;
    arg->name = copy_text(object, "name");
    arg->role = (ArgRole)json_get_int(object, "role");
    arg->symbol = json_get_bool(object, "symbol");
    arg->is_array = json_get(object, "count") != NULL;
    arg->count = json_get_int(object, "count");
    arg->fill = (FillKind)json_get_int(object, "fill");
    arg->text = copy_text(object, "text");
    arg->tolerance = get_tolerance(object);
    for (size_t i = 0; i < json_length(values); i++) {
        Value value = json_as_value(json_at(values, i));
        g_array_append_val(arg->values, value);
    }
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
    launch->params = get_params(object);
    launch->problem = (uint64_t)json_get_int(object, "problem");
    launch->seed = (uint64_t)json_get_int(object, "seed");
    launch->reference_kind = (ReferenceKind)json_get_int(object, "reference_kind");
    launch->tolerance = get_tolerance(object);
    launch->precision = (Precision)json_get_int(object, "precision");
    launch->answers = copy_text(object, "answers");
    launch->faulty_sets = (unsigned)json_get_int(object, "faulty_sets");
    launch->fault = copy_text(object, "fault");
    launch->cold = json_get_bool(object, "cold");
    launch->on_gpu = json_get_bool(object, "on_gpu");
    launch->wants_energy = json_get_bool(object, "wants_energy");
    launch->ranks_by_energy = json_get_bool(object, "ranks_by_energy");
    launch->samples = (int)json_get_int(object, "samples");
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

static void append_dimensions(GString *out, const int64_t *sizes, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? ", " : "(", sizes[i]);
    g_string_append_c(out, ')');
}

static void append_tolerance(GString *out, const char *before, Tolerance tolerance)
{
    const char *names[] = {"rtol", "atol", "outliers"};
    const double numbers[] = {tolerance.rtol, tolerance.atol, tolerance.outliers};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (isnan(numbers[i]))
            continue;
        g_string_append_printf(out, "%s%s ", before, names[i]);
        number_append(out, numbers[i]);
    }
}

static void append_fill(GString *out, const LaunchArg *arg)
{
    if (arg->fill == FILL_RANDOM)
        return;
    bool is_call = arg->fill <= FILL_INDEX;
    g_string_append_printf(out, "=%s", is_call ? fill_names[arg->fill] : "");
    if (is_call || arg->fill == FILL_LIST)
        g_string_append_c(out, '(');
    g_string_append(out, arg->text ? arg->text : "");
    for (guint i = 0; i < arg->values->len; i++)
        value_append(i ? g_string_append(out, ", ") : out, g_array_index(arg->values, Value, i));
    if (is_call || arg->fill == FILL_LIST)
        g_string_append_c(out, ')');
}

static void append_arg(GString *out, const LaunchArg *arg, Tolerance usual)
{
    if (arg->symbol || arg->role != ROLE_IN)
        g_string_append_printf(out, "%s ", arg->symbol ? "symbol" : role_names[arg->role]);
    g_string_append_printf(out, "%s %s", dtype_name(arg->type), arg->name);
    if (arg->is_array && arg->count)
        g_string_append_printf(out, "[%" PRId64 "]", arg->count);
    else if (arg->is_array)
        g_string_append(out, "[]");
    append_fill(out, arg);
    Tolerance own = arg->tolerance;
    append_tolerance(out, " ",
                     (Tolerance){own.rtol == usual.rtol ? NAN : own.rtol,
                                 own.atol == usual.atol ? NAN : own.atol,
                                 own.outliers == usual.outliers ? NAN : own.outliers});
}

static void append_entry(GString *out, const KernelEntry *entry)
{
    g_string_append(out, entry->name ? entry->name : entry->binary);
    if (!entry->dimensions)
        return;
    append_dimensions(g_string_append(out, "<<<"), entry->grid, entry->dimensions);
    append_dimensions(g_string_append(out, ", "), entry->block, entry->dimensions);
    if (entry->shared)
        g_string_append_printf(out, ", %" PRId64, entry->shared);
    g_string_append(out, ">>>");
}

static void append_helper(GString *out, const char *role, const KernelEntry *entry)
{
    if (!entry)
        return;
    append_entry(g_string_append(out, role), entry);
    g_autofree char *params = entry->params ? point_describe(entry->params) : NULL;
    if (params)
        g_string_append_printf(out, " with %s", params);
}

char *launch_describe(const Launch *launch)
{
    GString *out = g_string_new(NULL);
    append_entry(out, &launch->kernel);
    g_autofree char *keywords =
        launch->kernel.params ? point_describe(launch->kernel.params) : NULL;
    g_string_append_printf(out, "(%s", keywords ? keywords : "");
    for (guint i = 0; i < launch->args->len; i++)
        append_arg(i ? g_string_append(out, ", ") : out, launch->args->pdata[i], launch->tolerance);
    g_string_append(out, launch->cold ? "), cache cold" : ")");
    if (launch->params) {
        g_autofree char *params = point_describe(launch->params);
        g_string_append_printf(out, ", where %s", params);
    }
    append_helper(out, ", on inputs from ", launch->inputs);
    append_helper(out, ", against ", launch->reference);
    append_helper(out, ", judged by ", launch->check);
    append_tolerance(out, ", ", launch->tolerance);
    if (launch->precision != PRECISION_F64)
        g_string_append_printf(out, ", precision %s", precision_names[launch->precision]);
    return g_string_free(out, false);
}
