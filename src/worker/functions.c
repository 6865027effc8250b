#include "worker/functions.h"

#include <inttypes.h>
#include <string.h>

#include "backends/python/child.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "worker/answers.h"
#include "worker/dtype.h"
#include "worker/reference.h"

static bool has_python_reference(const Launch *launch, bool is_python)
{
    if (!launch->reference || launch->reference_kind == REFERENCE_STORED)
        return false;
    return is_python || launch->reference_kind == REFERENCE_PYTHON;
}

bool functions_select(Launch *launch, const Backend *backend, GError **error)
{
    bool is_python = backend->script != NULL;
    bool has_reference = has_python_reference(launch, is_python);
    if (!is_python && !has_reference && !launch->inputs && !launch->check)
        return true;
    g_autoptr(GString) request = python_request_new("select");
    json_put_value(request, "key", value_int((int64_t)launch->problem));
    json_put_value(request, "seed", value_int((int64_t)(launch->seed % G_MAXINT32)));
    json_put_value(request, "is_python", value_bool(is_python));
    json_put_value(request, "reference_is_kernel",
                   value_bool(launch->reference_kind == REFERENCE_CONFIG));
    python_put_function(request, "kernel", &launch->kernel);
    if (launch->inputs)
        python_put_function(request, "inputs", launch->inputs);
    if (launch->reference && (has_reference || is_python))
        python_put_function(request, has_reference ? "reference" : "stored", launch->reference);
    if (launch->check)
        python_put_function(request, "check", launch->check);
    json_append_key(request, "declared");
    g_string_append_c(request, '[');
    for (guint i = 0; i < launch->args->len; i++)
        python_append_arg(request, launch->args->pdata[i], NULL, 0, false);
    g_string_append_c(request, ']');
    if (is_python)
        launch->reference_kind = REFERENCE_PYTHON;
    g_autoptr(json_object) reply = python_ask(request, error);
    return reply != NULL;
}

/* Returns a list with no region yet for each argument. */
static GPtrArray *regions_new(const Launch *launch)
{
    GPtrArray *regions = g_ptr_array_new_with_free_func((GDestroyNotify)python_region_free);
    g_ptr_array_set_size(regions, (int)launch->args->len);
    return regions;
}

static bool add_region(GPtrArray *regions, const Launch *launch, guint index, GError **error)
{
    regions->pdata[index] = python_region_new(launch_arg_bytes(launch->args->pdata[index]), error);
    return regions->pdata[index] != NULL;
}

/* Copies each array that has an address into a region. */
static GPtrArray *share(const Launch *launch, const void *const *arrays, GError **error)
{
    g_autoptr(GPtrArray) regions = regions_new(launch);
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (!arg->is_array || !arrays[i])
            continue;
        if (!add_region(regions, launch, i, error))
            return NULL;
        memcpy(((SharedRegion *)regions->pdata[i])->data, arrays[i], launch_arg_bytes(arg));
    }
    return g_steal_pointer(&regions);
}

static void put_args(GString *request, const char *key, const Launch *launch,
                     const GPtrArray *regions, bool with_scalars)
{
    json_append_key(request, key);
    g_string_append_c(request, '[');
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (regions->pdata[i] || (with_scalars && !arg->is_array))
            python_append_arg(request, arg, regions->pdata[i], 0, true);
    }
    g_string_append_c(request, ']');
}

static LaunchArg *find_arg(const Launch *launch, const char *name)
{
    for (guint i = 0; i < launch->args->len; i++) {
        LaunchArg *arg = launch->args->pdata[i];
        if (g_str_equal(arg->name, name))
            return arg;
    }
    return NULL;
}

/* `calls_c` is set if a C function gets the arguments. Its call has been compiled already. */
static bool adopt_scalar(LaunchArg *arg, Value value, bool calls_c, GError **error)
{
    if (calls_c)
        return fail_backend(error, BACKEND_FATAL,
                            "`inputs` gives a number for %s, but a C function needs the spec to "
                            "give it a `value`, or a `size` of 1",
                            arg->name);
    if (arg->role != ROLE_IN)
        return fail_backend(error, BACKEND_FATAL,
                            "%s is an output, but `inputs` gives a number (give it a size)",
                            arg->name);
    if (!value_is_number(value) || !dtype_array_can_hold(arg->type, value))
        return fail_work(error, "`inputs` gives a value of %s that %s cannot hold", arg->name,
                         dtype_name(arg->type));
    arg->is_array = false;
    arg->fill = FILL_NUMBER;
    g_array_set_size(arg->values, 0);
    g_array_append_val(arg->values, value);
    return true;
}

/* Takes what Python says of one argument. An argument that the spec lacks is added. */
static bool adopt(Launch *launch, json_object *item, bool calls_c, GError **error)
{
    const char *name = json_get_text(item, "name");
    bool is_input = json_get_bool(item, "is_input");
    int64_t count = json_get_int(item, "count");
    LaunchArg *arg = find_arg(launch, name);
    if (json_get(item, "value"))
        return adopt_scalar(arg, json_as_value(json_get(item, "value")), calls_c, error);
    if (!arg) {
        arg = launch_args_add(launch->args);
        arg->name = g_strdup(name);
        arg->is_array = true;
        arg->tolerance = launch->tolerance;
        dtype_parse(json_get_text(item, "type"), &arg->type);
    }
    if (arg->count && arg->count != count)
        return fail_work(error, "the size of %s is %" PRId64 ", but Python gives %" PRId64, name,
                         arg->count, count);
    arg->count = count;
    if (json_get_bool(item, "is_output") && arg->role == ROLE_IN)
        arg->role = is_input ? ROLE_INOUT : ROLE_OUT;
    if (is_input && arg->role != ROLE_OUT)
        arg->fill = launch->inputs ? FILL_GIVEN : FILL_FOUND;
    return true;
}

static bool is_given(const LaunchArg *arg)
{
    return arg->fill == FILL_GIVEN || arg->fill == FILL_FOUND;
}

/* Returns a region for each array that Python gives, with its values in that set. */
static GPtrArray *ask_for_inputs(const Launch *launch, int set, bool *exists, GError **error)
{
    g_autoptr(GPtrArray) regions = regions_new(launch);
    for (guint i = 0; i < launch->args->len; i++) {
        if (is_given(launch->args->pdata[i]) && !add_region(regions, launch, i, error))
            return NULL;
    }
    g_autoptr(GString) request = python_request_new("inputs");
    json_put_value(request, "set", value_int(set));
    put_args(request, "args", launch, regions, false);
    g_autoptr(json_object) reply = python_ask(request, error);
    *exists = json_get_bool(reply, "exists");
    return reply ? g_steal_pointer(&regions) : NULL;
}

/* Takes the region over. */
static GBytes *bytes_of(GPtrArray *regions, const Launch *launch, guint index)
{
    SharedRegion *region = g_steal_pointer(&regions->pdata[index]);
    if (!region)
        return NULL;
    return g_bytes_new_with_free_func(region->data, launch_arg_bytes(launch->args->pdata[index]),
                                      (GDestroyNotify)python_region_free, region);
}

static bool keep_first_inputs(Launch *launch, GError **error)
{
    bool exists;
    g_autoptr(GPtrArray) regions = ask_for_inputs(launch, 0, &exists, error);
    if (!regions)
        return false;
    for (guint i = 0; i < launch->args->len; i++) {
        LaunchArg *arg = launch->args->pdata[i];
        if (regions->pdata[i])
            arg->data = bytes_of(regions, launch, i);
        if (arg->is_array && !arg->count)
            return fail_backend(error, BACKEND_FATAL, "%s has no size, and %s does not give it",
                                arg->name, launch->inputs ? launch->inputs->name : "Python");
    }
    return true;
}

static const char *name_unchecked(const Launch *launch, bool is_repeatable)
{
    if (launch->inputs || !launch->reference)
        return NULL;
    if (!is_repeatable)
        return "calls after the first, margins, unchanged inputs";
    for (guint i = 0; i < launch->args->len; i++) {
        if (is_given(launch->args->pdata[i]))
            return "margins";
    }
    return "margins, unchanged inputs";
}

/* Python calls a reference to learn the form of its result. It then gives notes, which spare the
 * run's other workers that call. */
static json_object *describe(const Launch *launch, GError **error)
{
    uint64_t key = hash_mix(launch->problem, hash_text("notes"));
    g_autoptr(GString) request = python_request_new("describe");
    answers_open(launch->answers);
    g_autoptr(GBytes) known = answers_get(key);
    if (known)
        json_put_text(request, "notes", g_bytes_get_data(known, NULL));
    json_object *reply = python_ask(request, error);
    const char *notes = json_get_text(reply, "notes");
    if (notes && !known) {
        g_autoptr(GBytes) bytes = g_bytes_new(notes, strlen(notes) + 1);
        answers_put(key, bytes);
    }
    return reply;
}

/* Only a reference tells the size of an output that a Python kernel returns. */
static void drop_unsized_outputs(Launch *launch)
{
    for (guint i = launch->args->len; i--;) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->role == ROLE_OUT && !arg->count)
            g_ptr_array_remove_index(launch->args, i);
    }
}

bool functions_make_inputs(Launch *launch, const Backend *backend, const char **unchecked,
                           GError **error)
{
    g_autoptr(json_object) reply = describe(launch, error);
    json_object *args = json_get(reply, "args");
    bool calls_c =
        backend == &backend_cpu || (launch->reference && launch->reference_kind == REFERENCE_HOST);
    for (size_t i = 0; i < json_length(args); i++) {
        if (!adopt(launch, json_at(args, i), calls_c, error))
            return false;
    }
    if (backend->makes_inputs && !launch->reference)
        drop_unsized_outputs(launch);
    if (!reply || !keep_first_inputs(launch, error))
        return false;
    *unchecked = name_unchecked(launch, json_get_bool(reply, "is_repeatable"));
    backend_on_stage(STAGE_KERNEL);
    return true;
}

bool functions_redraw_inputs(const Launch *launch, GBytes **values, GError **error)
{
    bool exists;
    backend_on_stage(STAGE_REFERENCE);
    g_autoptr(GPtrArray) regions = ask_for_inputs(launch, 1, &exists, error);
    backend_on_stage(STAGE_KERNEL);
    for (guint i = 0; regions && exists && i < launch->args->len; i++)
        values[i] = bytes_of(regions, launch, i);
    return regions != NULL;
}

static void copy_outputs(const Launch *launch, const GPtrArray *regions, void *const *arrays)
{
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        const SharedRegion *region = regions->pdata[i];
        if (region && is_output(arg))
            memcpy(arrays[i], region->data, launch_arg_bytes(arg));
    }
}

bool functions_answer(const Launch *launch, void *const *arrays, GError **error)
{
    g_autoptr(GPtrArray) regions = share(launch, (const void *const *)arrays, error);
    if (!regions)
        return false;
    g_autoptr(GString) request = python_request_new("reference");
    put_args(request, "args", launch, regions, true);
    g_autoptr(json_object) reply = python_ask(request, error);
    if (reply)
        copy_outputs(launch, regions, arrays);
    return reply != NULL;
}

/* Shares only the inputs that the function names. */
static GPtrArray *share_for_check(const Launch *launch, const void *const *inputs, GError **error)
{
    g_autoptr(GString) request = python_request_new("check_keywords");
    json_append_key(request, "names");
    g_string_append_c(request, '{');
    for (guint i = 0; i < launch->args->len; i++)
        json_put_value(request, ((LaunchArg *)launch->args->pdata[i])->name, value_bool(true));
    g_string_append_c(request, '}');
    g_autoptr(json_object) reply = python_ask(request, error);
    g_autofree const void **taken = g_new0(const void *, launch->args->len);
    for (guint i = 0; i < launch->args->len; i++) {
        if (json_get(json_get(reply, "takes"), ((LaunchArg *)launch->args->pdata[i])->name))
            taken[i] = inputs[i];
    }
    return reply ? share(launch, taken, error) : NULL;
}

bool functions_judge(const Launch *launch, const void *const *got, const void *const *want,
                     const void *const *inputs, char **mismatch, GError **error)
{
    g_autoptr(GPtrArray) got_regions = share(launch, got, error);
    g_autoptr(GPtrArray) want_regions = got_regions ? share(launch, want, error) : NULL;
    g_autoptr(GPtrArray) input_regions =
        want_regions ? share_for_check(launch, inputs, error) : NULL;
    if (!input_regions)
        return false;
    g_autoptr(GString) request = python_request_new("check");
    put_args(request, "got", launch, got_regions, false);
    put_args(request, "want", launch, want_regions, false);
    put_args(request, "inputs", launch, input_regions, true);
    g_autoptr(json_object) reply = python_ask(request, error);
    *mismatch = g_strdup(json_get_text(reply, "objection"));
    return reply != NULL;
}
