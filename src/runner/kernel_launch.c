#include "runner/kernel_launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "runner/launch_args.h"
#include "spec/custom.h"
#include "spec/kernel.h"
#include "spec/space.h"
#include "worker/check.h"
#include "worker/npy.h"

static bool reads(const Formula *formula, const char *name)
{
    return formula->expr && g_strv_contains(expr_names(formula->expr), name);
}

static bool has_placeholder(const char *text, const char *name)
{
    return text && placeholders_uses((const char *[]){text, NULL}, name);
}

/* Of the private arguments, only a struct holds values that the outputs may depend on. */
static bool is_used_by_arguments(const GPtrArray *args, const char *name)
{
    for (guint i = 0; args && i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        if (is_used_by_arguments(arg->fields, name))
            return true;
        if (arg->is_private)
            continue;
        if (reads(&arg->value, name) || reads(&arg->size, name) ||
            has_placeholder(arg->type, name) || has_placeholder(arg->file, name))
            return true;
        for (guint f = 0; f < arg->formulas->len; f++) {
            if (reads(&g_array_index(arg->formulas, Formula, f), name))
                return true;
        }
    }
    return false;
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++) {
        char before = at > text ? at[-1] : ' ', after = at[strlen(name)];
        if (!g_ascii_isalnum(before) && before != '_' && !g_ascii_isalnum(after) && after != '_')
            return true;
    }
    return false;
}

/* A guessed split may count as config a parameter that changes the outputs, so then every parameter
 * may. If a function has a file of its own, `own_text`, only the parameters that it names may. */
static bool may_change_outputs(const Plan *plan, const char *name, const char *own_text)
{
    const Kernel *kernel = plan->spec->kernel;
    if (split_is_problem(plan->split, name) || is_used_by_arguments(kernel->args, name))
        return true;
    if (own_text)
        return mentions(own_text, name);
    bool is_named = kernel->reference && kernel->reference->name;
    return plan->split->guessed && !(backend_of(kernel)->makes_inputs && is_named);
}

static void derive_again(const Plan *plan, Point *point)
{
    const Subspace *subspace = plan->spec->space->subspaces->pdata[0];
    for (guint d = 0; d < subspace->derived->len; d++) {
        const Derived *derived = &g_array_index(subspace->derived, Derived, d);
        Value value;
        for (int i = 0; i < point->count; i++) {
            if (point->bindings[i].param.name == derived->param.name &&
                expr_eval_point(derived->formula.expr, point, &value, NULL) == EXPR_OK)
                point->bindings[i].value = value;
        }
    }
}

/* A custom kernel is checked against the spec's own kernel, so this adds the config parameters that
 * a custom kernel's point lacks. */
static Point *complete_point(const Plan *plan, const Point *point)
{
    if (!custom_source(plan->spec, point, NULL))
        return point_copy(point);
    g_autoptr(Point) whole = point_copy(plan->names);
    whole->count = 0;
    for (int i = 0; i < plan->names->count; i++) {
        Binding binding = plan->names->bindings[i];
        Value own = point_get(point, binding.param.name);
        if (own.type != VALUE_MISSING)
            binding.value = own;
        if (own.type != VALUE_MISSING || !split_is_problem(plan->split, binding.param.name))
            whole->bindings[whole->count++] = binding;
    }
    return custom_strip(plan->spec, whole);
}

/* Returns the list of parameters of a Python function in the kernel's own file, or NULL. */
static char *find_signature(const Plan *plan, const char *function)
{
    g_autofree char *text = file_read(plan->source, G_MAXINT, NULL, NULL);
    g_autofree char *name = g_regex_escape_string(function, -1);
    g_autofree char *pattern = g_strdup_printf(
        "(?m)^(?:def +%s *\\K(\\((?:[^()]++|(?1))*\\))|%s *= *lambda\\K[^:]*)", name, name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* Gives each parameter that cannot matter to a function in `file` the same value in all configs.
 * `python_name` is NULL unless it is a Python function. `params`, which may be NULL, sets others.
 */
static Point *reduce_point(const Plan *plan, const Point *point, const char *file,
                           const char *python_name, const Point *params)
{
    bool has_own_file = file && !g_str_equal(file, plan->source);
    g_autofree char *text = has_own_file ? file_read(file, G_MAXINT, NULL, NULL) : NULL;
    g_autofree char *signature =
        python_name && !has_own_file ? find_signature(plan, python_name) : NULL;
    Point *reduced = complete_point(plan, point);
    for (int i = 0; i < reduced->count; i++) {
        Binding *binding = &reduced->bindings[i];
        Value given = params ? point_get(params, binding->param.name) : value_missing();
        if (given.type != VALUE_MISSING)
            binding->value = given;
        else if (!may_change_outputs(plan, binding->param.name, text) &&
                 !(signature && mentions(signature, binding->param.name)))
            binding->value = point_get(plan->names, binding->param.name);
    }
    derive_again(plan, reduced);
    return reduced;
}

Point *kernel_launch_reference_point(const Plan *plan, const Point *point)
{
    const KernelReference *reference = plan->spec->kernel->reference;
    const char *python_name = reference->kind == REFERENCE_PYTHON ? reference->name : NULL;
    return reduce_point(plan, point, reference->file, python_name, reference->params);
}

static char *fill_in(const char *template, const Point *point)
{
    return placeholders_fill_text(template, &(Placeholders){.point = point});
}

/* Returns the parameters that the `index` fills of the private arguments or of the others read, or
 * NULL if there are none. */
static Point *index_params(const Kernel *kernel, const Point *point, bool is_private)
{
    Point *params = NULL;
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (arg->fill != FILL_INDEX || arg->is_private != is_private)
            continue;
        const Expr *expr = g_array_index(arg->formulas, Formula, 0).expr;
        for (const char *const *name = expr_names(expr); *name; name++) {
            if (g_str_equal(*name, "i"))
                continue;
            g_autoptr(Point) before = params ? params : point_new(0);
            params = point_with(before, *name, point_get(point, *name));
        }
    }
    return params;
}

static bool evaluate_shape(KernelEntry *entry, const Formula *grid, const Formula *block,
                           const Formula *shared, const Point *point, GError **error)
{
    for (int i = 0; i < 3; i++) {
        entry->grid[i] = entry->block[i] = 1;
        if (grid[i].expr || block[i].expr)
            entry->dimensions = i + 1;
        if (!launch_args_evaluate_count(&grid[i], point, 1, &entry->grid[i], error) ||
            !launch_args_evaluate_count(&block[i], point, 1, &entry->block[i], error))
            return false;
    }
    return launch_args_evaluate_count(shared, point, 0, &entry->shared, error);
}

static bool evaluate_cluster(KernelEntry *entry, const LaunchSpec *launch, const Point *point,
                             GError **error)
{
    for (int i = 0; launch->cluster[0].expr && i < 3; i++) {
        entry->cluster[i] = 1;
        if (!launch_args_evaluate_count(&launch->cluster[i], point, 1, &entry->cluster[i], error))
            return false;
        if (entry->grid[i] % entry->cluster[i])
            return fail_input(
                error, "%s: a grid of %" PRId64 " blocks cannot be split into clusters of %" PRId64,
                launch->where, entry->grid[i], entry->cluster[i]);
    }
    return true;
}

static bool check_limits(const KernelEntry *entry, const Limits *limits, GError **error)
{
    double threads = (double)entry->block[0] * (double)entry->block[1] * (double)entry->block[2];
    if (limits->max_threads && threads > (double)limits->max_threads)
        return fail_work(error, "a block of %.0f threads is over the device's limit of %" PRId64,
                         threads, limits->max_threads);
    return !limits->max_shared || entry->shared <= limits->max_shared ||
           fail_work(error,
                     "%" PRId64 " bytes of shared memory are over the device's limit of %" PRId64,
                     entry->shared, limits->max_shared);
}

static bool fits_some_device(const Plan *plan, const KernelEntry *entry, GError **error)
{
    for (guint slot = 1; slot < plan->devices->len; slot++) {
        if (check_limits(entry, &plan_device(plan, (int)slot)->limits, NULL))
            return true;
    }
    return check_limits(entry, &plan_device(plan, 0)->limits, error);
}

bool kernel_launch_is_possible(const Plan *plan, const Point *point, GError **error)
{
    const GPtrArray *launches = plan->spec->kernel->launches;
    for (guint i = 0; i < launches->len; i++) {
        const LaunchSpec *launch = launches->pdata[i];
        KernelEntry entry = {0};
        if (!evaluate_shape(&entry, launch->grid, launch->block, &launch->shared, point, error) ||
            !evaluate_cluster(&entry, launch, point, error) ||
            !fits_some_device(plan, &entry, error))
            return false;
    }
    return true;
}

bool kernel_launch_is_large(const Plan *plan, const Point *point)
{
    const GPtrArray *args = plan->spec->kernel->args;
    double bytes = 0;
    for (guint i = 0; i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        double count = expr_number_at(arg->size.expr, point);
        Dtype type;
        if (!arg->is_private && count > 0 && kernel_arg_type(arg, point, &type, NULL))
            bytes += count * (double)dtype_size(type);
    }
    return bytes > SMALL_PROBLEM_BYTES;
}

/* Gives an entry the arguments of a list of KernelArg, and frees the list. */
static void set_slots(KernelEntry *entry, GPtrArray *args)
{
    entry->slots = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < args->len; i++)
        g_array_append_val(entry->slots, ((const KernelArg *)args->pdata[i])->slot);
    g_ptr_array_unref(args);
}

static bool is_passed(const KernelEntry *entry, const KernelArg *arg)
{
    for (; entry; entry = entry->next) {
        for (guint i = 0; entry->slots && i < entry->slots->len; i++) {
            if (g_array_index(entry->slots, guint, i) == arg->slot)
                return true;
        }
    }
    return false;
}

/* An argument that the chain cannot reach becomes a null pointer, which only holds its slot. On the
 * host, an ordinary array stands in for local memory. */
static bool add_private_args(KernelEntry *entry, const Kernel *kernel, const Point *point,
                             bool is_on_host, GError **error)
{
    bool may_point = false;
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        may_point |= (arg->fields || arg->target) && is_passed(entry, arg);
    }
    for (guint i = 0; i < kernel->args->len; i++) {
        KernelArg arg = *(const KernelArg *)kernel->args->pdata[i];
        if (!arg.is_private)
            continue;
        if (!is_passed(entry, &arg) && !(may_point && arg.role == ROLE_SCRATCH))
            arg = (KernelArg){.name = arg.name, .form = FORM_NULL};
        if (is_on_host && arg.role == ROLE_LOCAL)
            arg.role = ROLE_SCRATCH;
        if (!entry->private_args)
            entry->private_args = launch_args_new();
        if (!launch_args_evaluate(entry->private_args, kernel, &arg, point, error))
            return false;
    }
    entry->index_params = index_params(kernel, point, true);
    return true;
}

static bool fill_kernel(KernelEntry *first, const Kernel *kernel, const Point *point,
                        GError **error)
{
    const Backend *backend = backend_of(kernel);
    first->params = backend->makes_inputs ? point_copy(point) : NULL;
    KernelEntry *entry = first;
    for (guint i = 0; i < kernel->launches->len; i++) {
        const LaunchSpec *launch = kernel->launches->pdata[i];
        if (i)
            entry = entry->next = g_new0(KernelEntry, 1);
        entry->name = fill_in(launch->name, point);
        entry->cooperative = launch->cooperative;
        if (!backend->script)
            set_slots(entry, kernel_list_args(kernel, launch->args));
        if (!evaluate_shape(entry, launch->grid, launch->block, &launch->shared, point, error) ||
            !evaluate_cluster(entry, launch, point, error))
            return false;
    }
    return add_private_args(first, kernel, point, false, error);
}

/* A Python function gets a null pointer as None. */
static Point *with_null_pointers(const Kernel *kernel, const Point *point)
{
    Point *keywords = point_copy(point);
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (arg->form != FORM_NULL)
            continue;
        g_autoptr(Point) before = keywords;
        keywords = point_with(before, text_intern(arg->name), value_none());
    }
    return keywords;
}

/* `at` is the reference's own point. */
static bool fill_reference(KernelEntry *entry, const Plan *plan, const Point *point,
                           const Point *at, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    const KernelReference *reference = kernel->reference;
    if (reference->kind == REFERENCE_STORED) {
        entry->binary = launch_args_fill_path(reference->file, point);
        return true;
    }
    if (reference->kind == REFERENCE_CONFIG) {
        if (!fill_kernel(entry, kernel, at, error))
            return false;
        if (!entry->params)
            entry->params = point_copy(reference->params);
        return true;
    }
    entry->name = fill_in(reference->name, at);
    if (reference->kind == REFERENCE_PYTHON || backend_of(kernel)->makes_inputs) {
        entry->binary = g_strdup(reference->file ? reference->file : plan->source);
        entry->params = with_null_pointers(kernel, at);
    } else {
        set_slots(entry, kernel_list_reference_args(kernel));
        if (!add_private_args(entry, kernel, at, reference->kind == REFERENCE_HOST, error))
            return false;
    }
    return evaluate_shape(entry, reference->grid, reference->block, &reference->shared, at, error);
}

static KernelEntry *make_function(const Plan *plan, const KernelFunction *function,
                                  const Point *point)
{
    if (!function)
        return NULL;
    KernelEntry *entry = g_new0(KernelEntry, 1);
    entry->binary = g_strdup(function->file ? function->file : plan->source);
    entry->name = fill_in(function->name, point);
    entry->params = reduce_point(plan, point, function->file, entry->name, NULL);
    return entry;
}

static uint64_t mix_function(uint64_t key, const KernelEntry *entry)
{
    if (!entry)
        return key;
    key = hash_mix(key, hash_text(entry->name ? entry->name : entry->binary));
    return hash_mix(key, entry->params ? point_key(entry->params) : 0);
}

static uint64_t mix_values(uint64_t key, const LaunchArg *arg)
{
    for (guint i = 0; i < arg->values->len; i++)
        key = hash_mix(key, value_hash(g_array_index(arg->values, Value, i)));
    for (guint i = 0; arg->fields && i < arg->fields->len; i++)
        key = mix_values(key, arg->fields->pdata[i]);
    return key;
}

/* The key comes from the arguments and not from the split, which may be a wrong guess. */
static uint64_t identify_problem(const Plan *plan, const Launch *launch, const Point *point,
                                 const Point *reference)
{
    uint64_t key = reference ? point_key(reference) : 0;
    if (backend_of(plan->spec->kernel)->makes_inputs)
        key = hash_mix(key, split_problem_key(plan->split, point));
    key = mix_function(mix_function(key, launch->inputs), launch->reference);
    key = hash_mix(key, launch->params ? point_key(launch->params) : 0);
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        key = hash_mix(hash_mix(key, arg->count), arg->type);
        key = hash_mix(key, hash_text(arg->text ? arg->text : ""));
        key = mix_values(key, arg);
    }
    const GPtrArray *private_args = launch->kernel.private_args;
    for (guint i = 0; private_args && i < private_args->len; i++) {
        const LaunchArg *arg = private_args->pdata[i];
        if (arg->form == FORM_STRUCT)
            key = mix_values(key, arg);
    }
    return key;
}

Launch *kernel_launch_make(const Plan *plan, const Point *point, Point **reference, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    g_autoptr(Launch) launch = launch_new();
    launch->tolerance = kernel->tolerance;
    launch->precision = kernel->precision;
    launch->cold = plan_flushes_cache(plan);
    launch->on_gpu = !plan_device(plan, 0)->is_cpu;
    launch->seed = plan->config->search.seed ? hash_text(plan->config->search.seed) : 0;
    launch->params = index_params(kernel, point, false);
    launch->inputs = make_function(plan, kernel->inputs, point);
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (!arg->is_private && !launch_args_evaluate(launch->args, kernel, arg, point, error))
            return NULL;
    }
    if (!fill_kernel(&launch->kernel, kernel, point, error))
        return NULL;
    *reference = kernel->reference ? kernel_launch_reference_point(plan, point) : NULL;
    if (*reference) {
        launch->check = make_function(plan, kernel->check, point);
        launch->reference = g_new0(KernelEntry, 1);
        launch->reference_kind = kernel->reference->kind;
        if (!fill_reference(launch->reference, plan, point, *reference, error))
            return NULL;
    }
    launch->problem = identify_problem(plan, launch, point, *reference);
    return g_steal_pointer(&launch);
}

static bool check_file(const char *path, const char *where, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail_input(error, "%s: no such file: %s", where, path);
}

static bool check_placeholders(const Plan *plan, const char *text, const char *where,
                               GError **error)
{
    Placeholders placeholders = {.point = plan->names};
    return placeholders_check((const char *[]){text, NULL}, &placeholders, error) ||
           fail_within(error, "%s", where);
}

/* A name with placeholders can be checked only for each point. */
static bool is_fixed_path(const char *path)
{
    return !strchr(path, '{') || g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool check_input_file(const Plan *plan, const KernelArg *arg, Dtype type, GError **error)
{
    if (!is_fixed_path(arg->file))
        return check_placeholders(plan, arg->file, arg->where, error);
    size_t count;
    g_autofree void *array = npy_read(arg->file, type, &count, error);
    return array || fail_within(error, "%s", arg->where);
}

static bool check_index(const Plan *plan, const Formula *formula, GError **error)
{
    g_autoptr(Point) names = point_with(plan->names, "i", value_int(0));
    Plan with_index = *plan;
    with_index.names = names;
    return plan_check_formula(&with_index, formula, error);
}

static bool check_formulas(const Plan *plan, const Formula *formulas, int count, GError **error)
{
    for (int i = 0; i < count; i++) {
        if (!plan_check_formula(plan, &formulas[i], error))
            return false;
    }
    return true;
}

static bool check_arg(const Plan *plan, const KernelArg *arg, GError **error)
{
    for (guint i = 0; arg->fields && i < arg->fields->len; i++) {
        if (!check_arg(plan, arg->fields->pdata[i], error))
            return false;
    }
    if (arg->form != FORM_DATA)
        return check_formulas(plan, arg->map.dims, TENSOR_MAP_MAX_RANK, error) &&
               check_formulas(plan, arg->map.box, TENSOR_MAP_MAX_RANK, error) &&
               check_formulas(plan, arg->map.strides, TENSOR_MAP_MAX_RANK, error) &&
               plan_check_formula(plan, &arg->map.swizzle, error);
    Dtype type;
    if (!check_placeholders(plan, arg->type, arg->where, error) ||
        !kernel_arg_type(arg, plan->names, &type, error) ||
        !plan_check_formula(plan, &arg->value, error) ||
        !plan_check_formula(plan, &arg->size, error))
        return false;
    for (guint i = 0; i < arg->formulas->len; i++) {
        const Formula *formula = &g_array_index(arg->formulas, Formula, i);
        if (!(arg->fill == FILL_INDEX ? check_index : plan_check_formula)(plan, formula, error))
            return false;
    }
    return !arg->file || check_input_file(plan, arg, type, error);
}

static bool check_shape(const Plan *plan, const Formula *grid, const Formula *block,
                        const Formula *shared, GError **error)
{
    return check_formulas(plan, grid, 3, error) && check_formulas(plan, block, 3, error) &&
           plan_check_formula(plan, shared, error);
}

static bool check_reference(const Plan *plan, const KernelReference *reference, GError **error)
{
    for (int i = 0; reference->params && i < reference->params->count; i++) {
        const char *name = reference->params->bindings[i].param.name;
        if (point_get(plan->names, name).type == VALUE_MISSING)
            return fail_input(error, "%s: no parameter is named %s", reference->where, name);
    }
    if (reference->kind == REFERENCE_STORED && !is_fixed_path(reference->file))
        return check_placeholders(plan, reference->file, reference->where, error);
    return check_shape(plan, reference->grid, reference->block, &reference->shared, error) &&
           check_file(reference->file, reference->where, error);
}

static bool check_function(const KernelFunction *function, GError **error)
{
    return !function || check_file(function->file, function->where, error);
}

bool kernel_launch_check(const Plan *plan, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    for (guint i = 0; i < kernel->launches->len; i++) {
        const LaunchSpec *launch = kernel->launches->pdata[i];
        if (!check_shape(plan, launch->grid, launch->block, &launch->shared, error) ||
            !check_formulas(plan, launch->cluster, 3, error))
            return false;
    }
    for (guint i = 0; i < kernel->args->len; i++) {
        if (!check_arg(plan, kernel->args->pdata[i], error))
            return false;
    }
    Placeholders placeholders = {.point = plan->names, .file = plan->source};
    if (!placeholders_check((const char **)kernel->options.words, &placeholders, error))
        return fail_within(error, "%s", kernel->options.where);
    return check_function(kernel->inputs, error) && check_function(kernel->check, error) &&
           (!kernel->reference || check_reference(plan, kernel->reference, error));
}
