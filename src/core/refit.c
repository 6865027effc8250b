#include "core/refit.h"

#include <inttypes.h>

#include "base/error.h"
#include "mesh/vary.h"

static bool has_param(const Param *params, int count, const char *name)
{
    for (int i = 0; i < count; i++) {
        if (params[i].name == name)
            return true;
    }
    return false;
}

static bool was_param(const Refit *refit, const char *name)
{
    return has_param((const void *)refit->before->data, (int)refit->before->len, name);
}

static bool check_is_tuned(const Split *split, const char *name, const Run *run, GError **error)
{
    return (!split->plain && !split_is_problem(split, name)) ||
           fail_input(error,
                      "the problem's parameters have changed (%s), so the times of run %" PRId64
                      " cannot be compared: tune the spec in a new run",
                      name, run->id);
}

bool refit_start(Refit *refit, const GArray *before, const Run *run, const Plan *plan,
                 GError **error)
{
    *refit = (Refit){.mesh = plan->mesh, .before = before};
    int count;
    const Param *today = mesh_params(plan->mesh, &count), *old = (const void *)before->data;
    g_autoptr(GString) remark = g_string_new(NULL);
    g_autoptr(Point) gained = point_new(count);
    gained->count = 0;
    for (const Param *param = today; param < today + count; param++) {
        if (param->flags & PARAM_DERIVED || was_param(refit, param->name))
            continue;
        if (!check_is_tuned(plan->split, param->name, run, error))
            return false;
        Value value = mesh_first_value(plan->mesh, param->name);
        gained->bindings[gained->count++] = (Binding){*param, value};
        g_string_append_printf(remark, "%s%s is new, and has its first value, ",
                               remark->len ? "; " : "", param->name);
        value_append(remark, value);
    }
    for (const Param *param = old; param < old + before->len; param++) {
        if (param->flags & PARAM_DERIVED || has_param(today, count, param->name))
            continue;
        if (!check_is_tuned(run->split, param->name, run, error))
            return false;
        g_string_append_printf(remark, "%s%s is gone from the spec", remark->len ? "; " : "",
                               param->name);
    }
    if (remark->len) {
        refit->gained = g_steal_pointer(&gained);
        refit->remark = g_strdup(remark->str);
    }
    return true;
}

void refit_clear(Refit *refit)
{
    point_free(refit->gained);
    g_free(refit->remark);
}

static void drop_missing(Point *point)
{
    int kept = 0;
    for (int i = 0; i < point->count; i++) {
        if (point->bindings[i].value.type != VALUE_MISSING)
            point->bindings[kept++] = point->bindings[i];
    }
    point->count = kept;
}

/* The old parameters keep their order, which is that of the arguments. A new derived one has no
 * value until mesh_vary computes it. */
Point *refit_point(const Refit *refit, const Point *old, GError **error)
{
    int count;
    const Param *today = mesh_params(refit->mesh, &count);
    g_autoptr(Point) point = point_new(count);
    point->count = 0;
    for (const Binding *at = old->bindings; at < old->bindings + old->count; at++) {
        for (const Param *param = today; param < today + count; param++) {
            if (param->name == at->param.name)
                point->bindings[point->count++] = (Binding){*param, at->value};
        }
    }
    for (const Param *param = today; param < today + count; param++) {
        Value value =
            refit->gained ? point_get(refit->gained, param->name) : (Value){.type = VALUE_MISSING};
        if (!was_param(refit, param->name))
            point->bindings[point->count++] = (Binding){*param, value};
    }
    Point *fitted = mesh_vary(refit->mesh, point, (const char *[]){NULL}, error);
    if (fitted)
        drop_missing(fitted);
    return fitted;
}
