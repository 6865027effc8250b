#include "mesh/summary.h"

#include <string.h>

#include "base/units.h"
#include "mesh/internal.h"
#include "mesh/problems.h"

/* These are in seconds. Each of the two counts has the whole budget. */
static const double slice_time = 0.004, budget = 1;

struct MeshSummaryState {
    const Mesh *mesh;
    const Split *split;
    ProblemCursor *problems; /* each cursor is NULL once it is done */
    MeshCursor *points;
    double problems_time, points_time;
    GHashTable *built_in;       /* the names of the parameters that a build depends on */
    GHashTable *builds, *dealt; /* keys; `dealt` has the problems of one part of a partition */
};

static bool builds_nothing(const Spec *spec)
{
    if (spec->build.words || spec->kernel)
        return false;
    return spec->file ? g_str_has_suffix(spec->file, ".py") : spec->run.words != NULL;
}

static bool is_built_in(const Spec *spec, Param param)
{
    bool is_define = !(param.flags & PARAM_RUNTIME);
    if (!spec->build.words)
        return is_define;
    g_autofree char *command = g_strjoinv(" ", spec->build.words);
    g_autofree char *placeholder = g_strdup_printf("{%s}", param.name);
    return strstr(command, placeholder) || (is_define && strstr(command, "{defines}"));
}

MeshSummary *mesh_summary_new(const Mesh *mesh, const Split *split)
{
    MeshSummary *summary = g_new0(MeshSummary, 1);
    struct MeshSummaryState *state = summary->state = g_new(struct MeshSummaryState, 1);
    bool dealt = mesh->parts > 1;
    summary->builds.exact = builds_nothing(mesh->spec);
    *state = (struct MeshSummaryState){
        .mesh = mesh,
        .split = split,
        .problems = dealt ? NULL : problem_cursor_new(mesh, split),
        .points = dealt || !summary->builds.exact ? mesh_cursor_new(mesh) : NULL,
        .built_in = g_hash_table_new(NULL, NULL),
        .builds = g_hash_table_new(NULL, NULL),
        .dealt = g_hash_table_new(NULL, NULL),
    };
    for (unsigned i = 0; i < mesh->params->len; i++) {
        Param param = g_array_index(mesh->params, Param, i);
        if (is_built_in(mesh->spec, param))
            g_hash_table_add(state->built_in, (void *)param.name);
    }
    return summary;
}

void mesh_summary_free(MeshSummary *summary)
{
    if (!summary)
        return;
    problem_cursor_free(summary->state->problems);
    mesh_cursor_free(summary->state->points);
    g_hash_table_unref(summary->state->built_in);
    g_hash_table_unref(summary->state->builds);
    g_hash_table_unref(summary->state->dealt);
    g_free(summary->state);
    g_free(summary);
}

static void next_problem(MeshSummary *summary)
{
    const Point *problem;
    MeshStep step = problem_cursor_next(summary->state->problems, &problem, NULL);
    summary->problems.count += step == MESH_POINT;
    summary->problems.exact = step == MESH_END;
    if (step == MESH_END || step == MESH_FAILED || summary->state->problems_time > budget)
        g_clear_pointer(&summary->state->problems, problem_cursor_free);
}

static uint64_t build_key(const struct MeshSummaryState *state, const Point *point)
{
    uint64_t key = 0;
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (g_hash_table_contains(state->built_in, binding->param.name))
            key += binding_key(binding->param.name, binding->value);
    }
    return key;
}

static void next_point(MeshSummary *summary)
{
    struct MeshSummaryState *state = summary->state;
    const Point *point;
    MeshStep step = mesh_cursor_next(state->points, &point, NULL);
    if (step == MESH_POINT && !summary->builds.exact)
        summary->builds.count +=
            g_hash_table_add(state->builds, GSIZE_TO_POINTER(build_key(state, point)));
    if (step == MESH_POINT && state->mesh->parts > 1)
        summary->problems.count += g_hash_table_add(
            state->dealt, GSIZE_TO_POINTER(split_problem_key(state->split, point)));
    summary->builds.exact |= step == MESH_END;
    summary->problems.exact |= step == MESH_END && state->mesh->parts > 1;
    if (step == MESH_END || step == MESH_FAILED || state->points_time > budget)
        g_clear_pointer(&state->points, mesh_cursor_free);
}

bool mesh_summary_step(MeshSummary *summary)
{
    struct MeshSummaryState *state = summary->state;
    bool has_work = state->problems || state->points;
    double start = clock_now();
    while (state->problems && clock_now() - start < slice_time)
        next_problem(summary);
    double middle = clock_now();
    while (state->points && clock_now() - middle < slice_time)
        next_point(summary);
    state->problems_time += middle - start;
    state->points_time += clock_now() - middle;
    return has_work;
}

char *mesh_why_empty_from_count(const Mesh *mesh, const MeshCount *count)
{
    bool filtered = mesh->required->len || *mesh->late_terms;
    if (count->progress < 1)
        return g_strdup("the rules or the filter remove them all");
    double left = count->possible;
    int last = -1;
    for (int i = 0; i < mesh_rule_count(mesh); i++) {
        left -= count->removed[i];
        last = count->removed[i] > 0 ? i : last;
    }
    if (mesh->parts > 1 && left > 0)
        return g_strdup("the other parts of the partition have them all");
    if (last >= 0)
        return g_strdup_printf("the rule %s removes the last %.0f%s", mesh_rule_source(mesh, last),
                               count->removed[last], filtered ? " that the filter leaves" : "");
    if (filtered)
        return g_strdup("none matches the filter");
    return g_strdup(mesh->shapes->len ? "a parameter has no value" : "there is no shape");
}

char *mesh_why_empty(const Mesh *mesh)
{
    g_autoptr(MeshCount) count = mesh_count_new(mesh, true);
    double deadline = clock_now() + budget;
    while (mesh_count_step(count, NULL) == MESH_BUSY && clock_now() < deadline)
        continue;
    return mesh_why_empty_from_count(mesh, count);
}
