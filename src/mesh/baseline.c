#include "mesh/baseline.h"

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "mesh/problems.h"
#include "mesh/vary.h"
#include "spec/baseline.h"
#include "spec/problem.h"

/* Values that the spec does not list are tried in this many points of a problem. */
enum { MOST_VARIED = 10000 };

static bool check_name(const Mesh *mesh, const Split *split, const char *name, GError **error)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    g_autoptr(GPtrArray) known = words_new();
    for (int i = 0; i < count; i++) {
        words_add(known, params[i].name);
        if (params[i].name != name)
            continue;
        if (params[i].flags & PARAM_DERIVED)
            return fail_input(error, "%s is derived; name the parameters that it comes from", name);
        return !split_is_problem(split, name) ||
               fail_input(error, "%s is part of the problem, and not of the config", name);
    }
    g_autofree char *suggestion = text_suggestion(name, words_lend(known));
    return fail_input(error, "no parameter is named %s%s", name, suggestion);
}

bool mesh_check_baseline(const Mesh *mesh, const Split *split, GError **error)
{
    const Space *space = mesh_spec(mesh)->space;
    const GArray *given = space->baseline.params;
    for (guint i = 0; given && i < given->len; i++) {
        if (!check_name(mesh, split, g_array_index(given, Axis, i).param.name, error))
            return fail_within(error, "%s", space->baseline.where);
    }
    return true;
}

/* Returns NULL at the end, and on an error. */
static const Point *next_point(MeshCursor *cursor)
{
    const Point *point;
    MeshStep step = MESH_BUSY;
    while (step == MESH_BUSY)
        step = mesh_cursor_next(cursor, &point, NULL);
    return step == MESH_POINT ? point : NULL;
}

/* The mesh is narrowed as if the baseline's parameters were part of the problem. So is `custom`,
 * which leaves out the custom kernels that it does not name. */
static Point *find_listed(const Mesh *mesh, const Split *split, const Point *problem)
{
    const GArray *given = mesh_spec(mesh)->space->baseline.params;
    g_autoptr(GPtrArray) names = words_new();
    words_add_all(names, (const char **)split->problem);
    words_add(names, PARAM_CUSTOM);
    g_autoptr(Point) wanted = point_new(problem->count + (int)given->len);
    wanted->count = 0;
    for (int i = 0; i < problem->count; i++) {
        if (split_is_problem(split, problem->bindings[i].param.name))
            wanted->bindings[wanted->count++] = problem->bindings[i];
    }
    for (guint i = 0; i < given->len; i++) {
        const Axis *axis = &g_array_index(given, Axis, i);
        words_add(names, axis->param.name);
        wanted->bindings[wanted->count++] =
            (Binding){axis->param, g_array_index(axis->values, Value, 0)};
    }
    g_autoptr(Mesh) part = mesh_narrow(mesh, &(Split){.problem = (GStrv)words_lend(names)}, wanted);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(part);
    const Point *point = next_point(cursor);
    return point ? point_copy(point) : NULL;
}

static Point *find_varied(const Mesh *mesh, const Split *split, const Point *problem,
                          GError **error)
{
    const GArray *given = mesh_spec(mesh)->space->baseline.params;
    g_autoptr(GPtrArray) changes = words_new();
    for (guint i = 0; i < given->len; i++) {
        const Axis *axis = &g_array_index(given, Axis, i);
        g_autofree char *value = value_to_string(g_array_index(axis->values, Value, 0));
        words_add_printf(changes, "%s=%s", axis->param.name, value);
    }
    g_autoptr(Mesh) part = mesh_narrow(mesh, split, problem);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(part);
    g_autoptr(GError) refusal = NULL;
    const Point *point;
    for (int i = 0; i < MOST_VARIED && (point = next_point(cursor)); i++) {
        if (point_get(point, PARAM_CUSTOM).type != VALUE_MISSING)
            continue;
        Point *varied = mesh_vary(mesh, point, words_lend(changes), refusal ? NULL : &refusal);
        if (varied)
            return varied;
    }
    fail_input(error, "%s", refusal ? refusal->message : "the spec has no config of its own there");
    return NULL;
}

Point *mesh_find_baseline(const Mesh *mesh, const Split *split, const Point *problem,
                          GError **error)
{
    Point *point = find_listed(mesh, split, problem);
    if (point)
        return point;
    if (!group_find(mesh_spec(mesh)->space->baseline.params, text_intern(PARAM_CUSTOM)))
        return find_varied(mesh, split, problem, error);
    fail_input(error, "the rules leave it out");
    return NULL;
}
