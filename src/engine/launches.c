#include "engine/launches.h"

#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "device/elements.h"
#include "device/npy.h"
#include "engine/reference.h"
#include "toolchain/template.h"

static bool evaluate(const Formula *formula, const Point *point, Value *value, GError **error)
{
    ExprOutcome outcome = expr_eval_point(formula->expr, point, value, error);
    if (outcome == EXPR_OK && value_is_number(*value))
        return true;
    if (outcome != EXPR_FAILED)
        fail_input(error,
                   outcome == EXPR_OK ? "it is not a number" : "the point lacks one of its names");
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
    return !number->expr || elements_can_hold(arg->type, arg->value) ||
           fail_input(error, "%s: %s is %g, which %s cannot hold", number->where, arg->name,
                      value_as_double(arg->value), element_name(arg->type));
}

static bool fill_entry(Entry *entry, const Kernel *kernel, const char *name, const Point *point,
                       GError **error)
{
    entry->name = template_fill_text(name, &(Filling){.point = point});
    entry->params = kernel_is_for(kernel, "python") ? point_copy(point) : NULL;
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

/* It comes from the arguments, not from the split, which may be a wrong guess. */
static uint64_t identify_problem(const Plan *plan, const Launch *launch, const Point *point,
                                 const Point *reference)
{
    if (kernel_is_for(plan->spec->kernel, "python"))
        return split_problem_key(plan->split, point);
    uint64_t key = reference ? point_key(reference) : 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        key = hash_mix(hash_mix(key, arg->count), value_hash(arg->value));
    }
    return key;
}

Launch *launches_make(const Plan *plan, const Point *point, Point **reference, GError **error)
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
    *reference = kernel->reference ? reference_point(plan, point) : NULL;
    if (*reference) {
        const char *name = kernel->reference->name;
        launch->reference = g_new0(Entry, 1);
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

bool launches_check(const Plan *plan, GError **error)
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
    Filling filling = {.point = plan->names, .file = plan->source};
    if (!template_check((const char **)kernel->options.words, &filling, error))
        return fail_within(error, "%s", kernel->options.where);
    return plan_check_formula(plan, &kernel->shared, error) &&
           (!kernel->reference || check_reference(plan, kernel->reference, error));
}
