#include "engine/reference.h"

#include <string.h>

#include "base/file.h"
#include "spec/custom.h"
#include "spec/kernel.h"
#include "spec/space.h"

static bool reads(const Formula *formula, const char *name)
{
    return formula->expr && g_strv_contains(expr_names(formula->expr), name);
}

static bool shapes_arguments(const Kernel *kernel, const char *name)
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

/* A guessed split may take for config what changes the answer. Then all counts, or where the
 * reference has a file of its own, all that this file names. */
static bool may_change_answer(const Plan *plan, const char *name, const char *own_text)
{
    const Kernel *kernel = plan->spec->kernel;
    if (split_is_problem(plan->split, name) || shapes_arguments(kernel, name))
        return true;
    if (own_text)
        return mentions(own_text, name);
    return plan->split->guessed && !(kernel_is_for(kernel, "python") && kernel->reference->name);
}

static void derive_again(const Plan *plan, Point *point)
{
    const Block *block = plan->spec->space->blocks->pdata[0];
    for (guint d = 0; d < block->derived->len; d++) {
        const Derived *derived = &g_array_index(block->derived, Derived, d);
        Value value;
        for (int i = 0; i < point->count; i++) {
            if (point->bindings[i].param.name == derived->param.name &&
                expr_eval_point(derived->formula.expr, point, &value, NULL) == EXPR_OK)
                point->bindings[i].value = value;
        }
    }
}

/* A custom kernel is checked against the spec's own, which needs the config that it lacks. */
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

Point *reference_point(const Plan *plan, const Point *point)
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
        else if (!may_change_answer(plan, binding->param.name, text))
            binding->value = point_get(plan->names, binding->param.name);
    }
    derive_again(plan, reduced);
    return reduced;
}
