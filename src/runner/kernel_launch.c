#include "runner/kernel_launch.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/placeholders.h"
#include "spec/custom.h"
#include "spec/kernel.h"
#include "spec/space.h"
#include "worker/dtype.h"
#include "worker/npy.h"

static bool reads(const Formula *formula, const char *name)
{
    return formula->expr && g_strv_contains(expr_names(formula->expr), name);
}

static bool is_used_by_arguments(const Kernel *kernel, const char *name)
{
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (reads(&arg->value, name) || reads(&arg->size, name) || reads(&arg->fill, name))
            return true;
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
 * may. If the reference has a file of its own, `own_text`, only the parameters that it names
 * may. */
static bool may_change_outputs(const Plan *plan, const char *name, const char *own_text)
{
    const Kernel *kernel = plan->spec->kernel;
    if (split_is_problem(plan->split, name) || is_used_by_arguments(kernel, name))
        return true;
    if (own_text)
        return mentions(own_text, name);
    return plan->split->guessed && !(backend_of(kernel)->makes_inputs && kernel->reference->name);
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

Point *kernel_launch_reference_point(const Plan *plan, const Point *point)
{
    const KernelReference *reference = plan->spec->kernel->reference;
    bool has_own_file = reference->file && !g_str_equal(reference->file, plan->source);
    g_autofree char *text = has_own_file ? file_read(reference->file, G_MAXINT, NULL, NULL) : NULL;
    Point *reduced = complete_point(plan, point);
    for (int i = 0; i < reduced->count; i++) {
        Binding *binding = &reduced->bindings[i];
        Value given =
            reference->params ? point_get(reference->params, binding->param.name) : value_missing();
        if (given.type != VALUE_MISSING)
            binding->value = given;
        else if (!may_change_outputs(plan, binding->param.name, text))
            binding->value = point_get(plan->names, binding->param.name);
    }
    derive_again(plan, reduced);
    return reduced;
}

static bool evaluate(const Formula *formula, const Point *point, Value *value, GError **error)
{
    ExprOutcome outcome = expr_eval_number(formula->expr, point, value, error);
    if (outcome == EXPR_OK)
        return true;
    if (outcome == EXPR_MISSING)
        fail_input(error, "the point lacks one of its names");
    return fail_within(error, "%s: %s", formula->where, expr_source(formula->expr));
}

/* Leaves `count` as it is where there is no formula. N/TS is a float, which is fine if whole. */
static bool evaluate_count(const Formula *formula, const Point *point, int64_t least,
                           int64_t *count, GError **error)
{
    Value value;
    if (!formula->expr)
        return true;
    if (!evaluate(formula, point, &value, error))
        return false;
    double number = value_as_double(value);
    if (!(number >= (double)least && number < 0x1p53 && number == floor(number)))
        return fail_input(error, "%s: %s is %g, not a whole number from %d up", formula->where,
                          expr_source(formula->expr), number, (int)least);
    *count = (int64_t)number;
    return true;
}

static bool fill_arg(LaunchArg *arg, const KernelArg *given, const Point *point, GError **error)
{
    *arg = (LaunchArg){g_strdup(given->name),    given->type,   given->role,
                       given->size.expr != NULL, given->symbol, .file = g_strdup(given->file)};
    const Formula *number = given->value.expr ? &given->value : &given->fill;
    if (!evaluate_count(&given->size, point, 1, &arg->count, error) ||
        (number->expr && !evaluate(number, point, &arg->value, error)))
        return false;
    return !number->expr || dtype_array_can_hold(arg->type, arg->value) ||
           fail_input(error, "%s: %s is %g, which %s cannot hold", number->where, arg->name,
                      value_as_double(arg->value), dtype_name(arg->type));
}

static bool fill_entry(KernelEntry *entry, const Kernel *kernel, const char *name,
                       const Point *point, GError **error)
{
    entry->name = placeholders_fill_text(name, &(Placeholders){.point = point});
    entry->params = backend_of(kernel)->makes_inputs ? point_copy(point) : NULL;
    for (int i = 0; i < 3; i++) {
        entry->grid[i] = entry->block[i] = 1;
        if (name != kernel->name)
            continue;
        if (kernel->grid[i].expr || kernel->block[i].expr)
            entry->dimensions = i + 1;
        if (!evaluate_count(&kernel->grid[i], point, 1, &entry->grid[i], error) ||
            !evaluate_count(&kernel->block[i], point, 1, &entry->block[i], error))
            return false;
    }
    return name != kernel->name || evaluate_count(&kernel->shared, point, 0, &entry->shared, error);
}

/* The key comes from the arguments and not from the split, which may be a wrong guess. */
static uint64_t identify_problem(const Plan *plan, const Launch *launch, const Point *point,
                                 const Point *reference)
{
    if (backend_of(plan->spec->kernel)->makes_inputs)
        return split_problem_key(plan->split, point);
    uint64_t key = reference ? point_key(reference) : 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        key = hash_mix(hash_mix(key, arg->count), value_hash(arg->value));
    }
    return key;
}

Launch *kernel_launch_make(const Plan *plan, const Point *point, Point **reference, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    g_autoptr(Launch) launch = launch_new();
    launch->rtol = kernel->rtol;
    launch->atol = kernel->atol;
    launch->cold = kernel->cold;
    for (guint i = 0; i < kernel->args->len; i++) {
        if (!fill_arg(launch_add_arg(launch), kernel->args->pdata[i], point, error))
            return NULL;
    }
    if (!fill_entry(&launch->kernel, kernel, kernel->name, point, error))
        return NULL;
    *reference = kernel->reference ? kernel_launch_reference_point(plan, point) : NULL;
    if (*reference) {
        const char *name = kernel->reference->name;
        launch->reference = g_new0(KernelEntry, 1);
        launch->reference_on_host = name != NULL;
        if (!fill_entry(launch->reference, kernel, name ? name : kernel->name, *reference, error))
            return NULL;
        if (!launch->reference->params && kernel->reference->params)
            launch->reference->params = point_copy(kernel->reference->params);
    }
    launch->problem = identify_problem(plan, launch, point, *reference);
    return g_steal_pointer(&launch);
}

static bool check_file(const char *path, const char *where, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail_input(error, "%s: no such file: %s", where, path);
}

static bool check_input(const KernelArg *arg, GError **error)
{
    size_t count;
    g_autofree void *array = arg->file ? npy_read(arg->file, arg->type, &count, error) : NULL;
    return !arg->file || array || fail_within(error, "%s", arg->size.where);
}

static bool check_reference(const Plan *plan, const KernelReference *reference, GError **error)
{
    for (int i = 0; reference->params && i < reference->params->count; i++) {
        const char *name = reference->params->bindings[i].param.name;
        if (point_get(plan->names, name).type == VALUE_MISSING)
            return fail_input(error, "%s: no parameter is named %s", reference->where, name);
    }
    return check_file(reference->file, reference->where, error);
}

bool kernel_launch_check(const Plan *plan, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    for (int i = 0; i < 3; i++) {
        if (!plan_check_formula(plan, &kernel->grid[i], error) ||
            !plan_check_formula(plan, &kernel->block[i], error))
            return false;
    }
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (!plan_check_formula(plan, &arg->value, error) ||
            !plan_check_formula(plan, &arg->size, error) ||
            !plan_check_formula(plan, &arg->fill, error) || !check_input(arg, error))
            return false;
    }
    Placeholders placeholders = {.point = plan->names, .file = plan->source};
    if (!placeholders_check((const char **)kernel->options.words, &placeholders, error))
        return fail_within(error, "%s", kernel->options.where);
    return plan_check_formula(plan, &kernel->shared, error) &&
           (!kernel->reference || check_reference(plan, kernel->reference, error));
}
