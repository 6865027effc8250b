#include "plan/preflight.h"

#include "base/error.h"
#include "base/units.h"
#include "base/words.h"
#include "build/builder.h"
#include "mesh/sample.h"
#include "mesh/summary.h"
#include "search/search.h"

enum { LARGE_GRID = 1000000 };

static bool try_formula(const Formula *formula, const Point *point, GError **error)
{
    Value value;
    if (!formula->expr || expr_eval_number(formula->expr, point, &value, error) != EXPR_FAILED)
        return true;
    g_autofree char *description = point_describe(point);
    return fail_within(error, "%s%s%s", formula->where, *description ? ": at " : "", description);
}

GPtrArray *preflight_list_problems(const Plan *plan, GError **error)
{
    const RunConfig *config = plan->config;
    g_autoptr(GPtrArray) all = search_list_problems(plan->mesh, plan->split, error);
    if (!all || config->parts <= 1 || config->spec.shapes)
        return g_steal_pointer(&all);
    if (all->len < (guint)config->parts) {
        fail_input(error,
                   "--partition: a search deals out whole problems, and has only %u for %d parts",
                   all->len, config->parts);
        return NULL;
    }
    GPtrArray *ours = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = config->part; i < all->len; i += config->parts)
        g_ptr_array_add(ours, point_copy(all->pdata[i]));
    return ours;
}

static bool check_problems(const Plan *plan, GError **error)
{
    int budget = plan->config->cover ? plan->method.budget : 0;
    if (!plan->method.by_problem || (plan->config->parts <= 1 && budget <= 0))
        return true;
    g_autoptr(GPtrArray) problems = preflight_list_problems(plan, error);
    if (problems && budget > 0 && budget < (int)problems->len)
        return fail_input(error,
                          "with --cover, the budget counts the measurements of all %u problems, so "
                          "%d is too few",
                          problems->len, budget);
    return problems != NULL;
}

bool preflight_mesh(const Plan *plan, int64_t *total, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    double deadline = clock_now() + 0.08;
    int64_t count = 0;
    for (*total = -1; count < 1000 || clock_now() < deadline;) {
        const Point *point;
        MeshStep step = mesh_cursor_next(cursor, &point, error);
        if (step == MESH_END) {
            *total = count;
            break;
        }
        if (step == MESH_BUSY && clock_now() > deadline)
            break;
        if (step == MESH_FAILED ||
            (step == MESH_POINT && (!try_formula(&plan->spec->flops, point, error) ||
                                    !try_formula(&plan->spec->bytes, point, error) ||
                                    !try_formula(&plan->spec->devices, point, error))))
            return false;
        count += step == MESH_POINT;
    }
    const SpecFile *first = plan->spec->files->pdata[0];
    /* A late part of a partition may well be empty. */
    if (*total != 0 || plan->config->parts > 1)
        return check_problems(plan, error);
    g_autofree char *why = mesh_why_empty(plan->mesh);
    return fail_input(error, "%s: the mesh has no point: %s", first->path, why);
}

/* The size is exact if counting is quick, and is otherwise estimated from a few random draws. It is
 * 0 if the mesh cannot be large. */
static double estimate_size(const Plan *plan)
{
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(plan->mesh, 0);
    if (mesh_sampler_estimate(sampler) <= LARGE_GRID)
        return 0;
    g_autoptr(MeshCount) count = mesh_count_new(plan->mesh, false);
    if (mesh_count_step(count, NULL) == MESH_END)
        return (double)count->points;
    const Point *point;
    for (double deadline = clock_now() + 0.02; clock_now() < deadline;)
        mesh_sampler_draw(sampler, &point, NULL);
    int parts = plan->config->spec.shapes ? 1 : MAX(plan->config->parts, 1);
    return MAX((double)count->points, mesh_sampler_estimate(sampler) / parts);
}

void preflight_warn_of_size(const Plan *plan)
{
    if (!plan->method.budget && !plan->config->cover && !(plan->method.time_budget > 0) &&
        estimate_size(plan) > LARGE_GRID)
        words_add(plan->warnings, "the mesh has over a million points, and a grid run measures "
                                  "them all; --budget N searches it instead");
}

bool preflight_prebuilt(const Plan *plan, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED)
            return false;
        if (step == MESH_BUSY || !g_hash_table_add(seen, plan_show_build(plan, point)))
            continue;
        g_autoptr(Build) build = builder_find_prebuilt(plan->compile, point, error);
        if (!build)
            return false;
    }
    return true;
}
