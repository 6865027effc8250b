#include "mesh/problems.h"

#include "mesh/loop_nest.h"

/* Returns a mesh that has no ranges, groups or shapes yet, and borrows all else from `whole`. */
static Mesh *part_new(const Mesh *whole)
{
    Mesh *mesh = g_memdup2(whole, sizeof *whole);
    mesh->borrows = true;
    mesh->ranges = g_array_new(false, false, sizeof(Range));
    mesh->groups = g_array_new(false, false, sizeof(Box));
    mesh->shapes = g_array_new(false, true, sizeof(Box));
    mesh->required = g_array_copy(whole->required);
    mesh->part = 0;
    mesh->parts = 1;
    return mesh;
}

static const char *range_name(const Mesh *mesh, const Range *range)
{
    return g_array_index(mesh->params, Param, range->column).name;
}

/* Narrows a box to the `wanted` values. Returns false if that leaves one of its ranges empty. */
static bool narrow_box(Mesh *mesh, const Mesh *whole, Box *box, const Value *const *wanted)
{
    const Range *ranges = (const void *)whole->ranges->data;
    unsigned first = box->first;
    bool filled = true;
    box->first = mesh->ranges->len;
    for (unsigned i = 0; i < box->count; i++) {
        Range range = ranges[first + i];
        if (wanted[range.column]) {
            range.values = mesh_range_find(&range, *wanted[range.column]);
            range.count = range.values != NULL;
        }
        filled &= range.count > 0;
        g_array_append_val(mesh->ranges, range);
    }
    return filled;
}

Mesh *mesh_narrow(const Mesh *mesh, const Split *split, const Point *problem)
{
    static const Value missing = {.type = VALUE_MISSING};
    Mesh *part = part_new(mesh);
    g_autofree const Value **wanted = g_new0(const Value *, mesh->params->len + 1);
    for (unsigned i = 0; i < mesh->params->len; i++) {
        if (split_is_problem(split, g_array_index(mesh->params, Param, i).name))
            wanted[i] = &missing;
    }
    for (int i = 0; i < problem->count; i++) {
        const char *name = problem->bindings[i].param.name;
        int column = GPOINTER_TO_INT(g_hash_table_lookup(mesh->index, name)) - 1;
        if (!split_is_problem(split, name))
            continue;
        if (column < 0)
            return part;
        wanted[column] = &problem->bindings[i].value;
        g_array_append_val(part->required, column);
    }
    for (unsigned i = 0; i < mesh->groups->len; i++) {
        Box group = g_array_index(mesh->groups, Box, i);
        narrow_box(part, mesh, &group, wanted); /* a shape may yet replace an empty range */
        g_array_append_val(part->groups, group);
    }
    for (unsigned i = 0; i < mesh->shapes->len; i++) {
        Box shape = g_array_index(mesh->shapes, Box, i);
        if (narrow_box(part, mesh, &shape, wanted))
            g_array_append_val(part->shapes, shape);
        else
            g_array_set_size(part->ranges, shape.first);
    }
    return part;
}

struct ProblemCursor {
    const Split *split;
    LoopNest nest;
    uint64_t nests_entered;
    Mesh *part;        /* that nest, with one value on each axis of the problem */
    GArray *axes;      /* of int: which of its ranges those are */
    MeshCursor *first; /* looks for a point of `part`; NULL between problems */
    Point *problem;
    GHashTable *seen; /* the keys of the problems so far */
};

ProblemCursor *problem_cursor_new(const Mesh *mesh, const Split *split)
{
    ProblemCursor *cursor = g_new(ProblemCursor, 1);
    *cursor = (ProblemCursor){
        .split = split,
        .part = part_new(mesh),
        .axes = g_array_new(false, false, sizeof(int)),
        .problem = point_new((int)mesh->params->len),
        .seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    g_array_set_size(cursor->part->groups, 1);
    g_array_set_size(cursor->part->shapes, 1);
    loop_nest_init(&cursor->nest, mesh);
    return cursor;
}

void problem_cursor_free(ProblemCursor *cursor)
{
    if (!cursor)
        return;
    mesh_cursor_free(cursor->first);
    mesh_free(cursor->part);
    loop_nest_clear(&cursor->nest);
    g_array_unref(cursor->axes);
    point_free(cursor->problem);
    g_hash_table_unref(cursor->seen);
    g_free(cursor);
}

/* Goes to the first problem of the next nest. Returns false if that has none. */
static bool enter_nest(ProblemCursor *cursor)
{
    LoopNest *nest = &cursor->nest;
    const Mesh *mesh = nest->mesh;
    uint64_t at = cursor->nests_entered++;
    Box group = g_array_index(mesh->groups, Box, at % mesh->groups->len);
    g_array_set_size(cursor->axes, 0);
    if (!loop_nest_enter(nest, group, g_array_index(mesh->shapes, Box, at / mesh->groups->len)))
        return false;
    g_array_set_size(cursor->part->ranges, 0);
    for (int i = 0; i < nest->axis_count; i++) {
        Range range = nest->axes[i];
        if (split_is_problem(cursor->split, range_name(mesh, &range))) {
            range.count = 1;
            g_array_append_val(cursor->axes, i);
        }
        g_array_append_val(cursor->part->ranges, range);
    }
    g_array_index(cursor->part->groups, Box, 0) = (Box){0, nest->axis_count, group.rule_set};
    return true;
}

/* Goes to the nest's next problem. Returns false after its last. */
static bool advance(ProblemCursor *cursor)
{
    for (int i = (int)cursor->axes->len - 1; i >= 0; i--) {
        int at = g_array_index(cursor->axes, int, i);
        const Range *axis = &cursor->nest.axes[at];
        Range *range = &g_array_index(cursor->part->ranges, Range, at);
        if (++range->values < axis->values + axis->count)
            return true;
        range->values = axis->values;
    }
    return false;
}

/* Fills in the cursor's `problem`, and returns its key. */
static uint64_t fill_problem(ProblemCursor *cursor)
{
    const Mesh *part = cursor->part;
    cursor->problem->count = (int)cursor->axes->len;
    for (unsigned i = 0; i < cursor->axes->len; i++) {
        const Range *range =
            &g_array_index(part->ranges, Range, g_array_index(cursor->axes, int, i));
        cursor->problem->bindings[i] =
            (Binding){{range_name(part, range), range->flags}, range->values[0]};
    }
    return point_key(cursor->problem);
}

MeshStep problem_cursor_next(ProblemCursor *cursor, const Point **problem, GError **error)
{
    const Mesh *mesh = cursor->nest.mesh;
    if (!cursor->first && !advance(cursor)) {
        if (cursor->nests_entered == (uint64_t)mesh->groups->len * mesh->shapes->len) {
            g_array_set_size(cursor->axes, 0);
            return MESH_END;
        }
        if (!enter_nest(cursor))
            return MESH_BUSY;
    }
    uint64_t key = fill_problem(cursor);
    if (g_hash_table_contains(cursor->seen, &key))
        return MESH_BUSY;
    if (!cursor->first)
        cursor->first = mesh_cursor_new(cursor->part);
    MeshStep step = mesh_cursor_next(cursor->first, problem, error);
    if (step != MESH_BUSY)
        g_clear_pointer(&cursor->first, mesh_cursor_free);
    if (step != MESH_POINT)
        return step == MESH_END ? MESH_BUSY : step;
    g_hash_table_add(cursor->seen, g_memdup2(&key, sizeof key));
    *problem = cursor->problem;
    return MESH_POINT;
}
