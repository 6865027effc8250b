#include "engine/survey.h"

#include "base/error.h"
#include "base/units.h"
#include "toolchain/builder.h"

static bool try_formula(const Formula *formula, const Point *point, GError **error)
{
    Value value = value_int(0);
    ExprOutcome outcome =
        formula->expr ? expr_eval_point(formula->expr, point, &value, error) : EXPR_OK;
    if (outcome == EXPR_MISSING || (outcome == EXPR_OK && value_is_number(value)))
        return true;
    if (outcome == EXPR_OK)
        fail_input(error, "the result is not a number");
    g_autofree char *description = point_describe(point);
    return fail_within(error, "%s%s%s", formula->where, *description ? ": at " : "", description);
}

bool survey_mesh(const Plan *plan, int64_t *total, GError **error)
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
    return *total != 0 || plan->options->parts > 1 ||
           fail_input(error, "%s: the mesh has no point%s", first->path,
                      plan->options->filters ? " that matches the filter" : "");
}

bool survey_prebuilt(const Plan *plan, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED)
            return false;
        if (step == MESH_BUSY || !g_hash_table_add(seen, plan_show_build(plan, point)))
            continue;
        g_autoptr(Build) build = builder_find_prebuilt(plan->recipe, point, error);
        if (!build)
            return false;
    }
    return true;
}
