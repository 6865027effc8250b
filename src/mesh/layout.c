#include "mesh/layout.h"

#include "spec/values.h"

/* What is needed only while a mesh is laid out. */
typedef struct {
    Mesh *mesh;
    Filter *filter;      /* the terms that narrow axes */
    GHashTable *sources; /* for a GArray of values, the Range that was last made of it */
} Builder;

static int find_column(const Mesh *mesh, const char *name)
{
    int found = GPOINTER_TO_INT(g_hash_table_lookup(mesh->index, name));
    return found ? found - 1 : (int)mesh->params->len;
}

static void add_column(Mesh *mesh, Param param)
{
    unsigned column = find_column(mesh, param.name);
    if (column < mesh->params->len) {
        g_array_index(mesh->params, Param, column).flags |= param.flags & PARAM_SHAPE;
        return;
    }
    g_array_append_val(mesh->params, param);
    g_hash_table_insert(mesh->index, (void *)param.name, GUINT_TO_POINTER(column + 1));
    g_ptr_array_add(mesh->values, values_new());
}

static void add_axis_columns(Mesh *mesh, const GPtrArray *groups, bool added)
{
    for (unsigned g = 0; groups && g < groups->len; g++) {
        const GArray *group = groups->pdata[g];
        for (unsigned i = 0; i < group->len; i++) {
            if (g_array_index(group, Axis, i).added == added)
                add_column(mesh, g_array_index(group, Axis, i).param);
        }
    }
}

/* In the order in which a point has them. */
static void add_columns(Mesh *mesh, const GPtrArray *blocks, const GPtrArray *shapes)
{
    Block *const *block = (Block **)blocks->pdata;
    for (unsigned b = 0; b < blocks->len; b++)
        add_axis_columns(mesh, block[b]->groups, false);
    add_axis_columns(mesh, shapes, false);
    for (unsigned b = 0; b < blocks->len; b++)
        add_axis_columns(mesh, block[b]->groups, true);
    for (unsigned b = 0; b < blocks->len; b++) {
        for (unsigned i = 0; i < block[b]->derived->len; i++)
            add_column(mesh, g_array_index(block[b]->derived, Derived, i).param);
    }
}

/* Adds to each column's values, but not where `skip` is set. Counts the groups in `uses`. */
static void gather_values(Mesh *mesh, const GPtrArray *groups, const bool *skip, unsigned *uses)
{
    g_autoptr(GHashTable) gathered = g_hash_table_new(NULL, NULL); /* values to their name */
    for (unsigned g = 0; g < groups->len; g++) {
        const GArray *group = groups->pdata[g];
        for (unsigned i = 0; i < group->len; i++) {
            const Axis *axis = &g_array_index(group, Axis, i);
            int column = find_column(mesh, axis->param.name);
            if (!skip[column] && g_hash_table_lookup(gathered, axis->values) != axis->param.name)
                g_array_append_vals(mesh->values->pdata[column], axis->values->data,
                                    axis->values->len);
            g_hash_table_insert(gathered, axis->values, (void *)axis->param.name);
            uses[column]++;
        }
    }
}

/* A name that every shape has never takes the spec's values. */
static void list_values(Mesh *mesh, const GPtrArray *blocks, const GPtrArray *shapes)
{
    g_autofree bool *skip = g_new0(bool, mesh->params->len);
    g_autofree unsigned *uses = g_new0(unsigned, mesh->params->len);
    if (shapes && shapes->len) {
        gather_values(mesh, shapes, skip, uses);
        for (unsigned column = 0; column < mesh->params->len; column++)
            skip[column] = uses[column] == shapes->len;
    }
    for (unsigned b = 0; b < blocks->len; b++)
        gather_values(mesh, ((Block *)blocks->pdata[b])->groups, skip, uses);
    for (unsigned column = 0; column < mesh->params->len; column++)
        values_drop_repeats(mesh->values->pdata[column]);
}

Filter *layout_filter(const Mesh *mesh, char *const *terms, GError **error)
{
    g_autofree FilterColumn *columns = g_new0(FilterColumn, mesh->params->len);
    for (unsigned i = 0; i < mesh->params->len; i++)
        columns[i].name = g_array_index(mesh->params, Param, i).name;
    return filter_new((const char *const *)terms, columns, (int)mesh->params->len, error);
}

/* Whether the one term of `filter` is a comparison on an axis. Only a comparison rules out a
 * missing value by itself. */
static bool narrows_axis(const Mesh *mesh, Filter *filter)
{
    for (int column = 0; column < (int)mesh->params->len; column++) {
        if (!filter_allows(filter, column, value_missing()))
            return !(g_array_index(mesh->params, Param, column).flags & PARAM_DERIVED);
    }
    return false;
}

/* Returns the filter of the terms that narrow axes. The others become the late terms. */
static Filter *sort_terms(Mesh *mesh, GStrv terms, GError **error)
{
    g_autoptr(GStrvBuilder) early = g_strv_builder_new();
    g_autoptr(GStrvBuilder) late = g_strv_builder_new();
    for (; terms && *terms; terms++) {
        g_autoptr(Filter) alone = layout_filter(mesh, (char *[]){*terms, NULL}, error);
        if (!alone)
            return NULL;
        g_strv_builder_add(narrows_axis(mesh, alone) ? early : late, *terms);
    }
    mesh->late_terms = g_strv_builder_end(late);
    g_auto(GStrv) early_terms = g_strv_builder_end(early);
    return layout_filter(mesh, early_terms, error);
}

static void list_required(Mesh *mesh, const Filter *filter)
{
    for (int column = 0; column < (int)mesh->params->len; column++) {
        if (filter_reads_column(filter, column))
            g_array_append_val(mesh->required, column);
    }
}

static GArray *narrow(Filter *filter, int column, GArray *values)
{
    if (!filter_reads_column(filter, column))
        return g_array_ref(values);
    GArray *allowed = values_new();
    for (unsigned i = 0; i < values->len; i++) {
        if (filter_allows(filter, column, g_array_index(values, Value, i)))
            g_array_append_val(allowed, g_array_index(values, Value, i));
    }
    return allowed;
}

/* Groups that share an axis's values share their narrowing too. */
static void add_range(Builder *builder, const Axis *axis)
{
    Mesh *mesh = builder->mesh;
    int column = find_column(mesh, axis->param.name);
    unsigned source = GPOINTER_TO_UINT(g_hash_table_lookup(builder->sources, axis->values));
    Range range = source ? g_array_index(mesh->ranges, Range, source - 1) : (Range){.column = -1};
    if (range.column != column) {
        GArray *values = narrow(builder->filter, column, axis->values);
        g_ptr_array_add(mesh->held, values);
        range = (Range){column, .values = (const void *)values->data, .count = values->len};
    }
    range.flags = axis->param.flags;
    range.added = axis->added;
    g_array_append_val(mesh->ranges, range);
    g_hash_table_insert(builder->sources, axis->values, GUINT_TO_POINTER(mesh->ranges->len));
}

const Value *layout_range_find(const Range *range, Value value)
{
    /* A long range is mostly of integers that rise, so halving is tried first. */
    unsigned low = 0;
    for (unsigned high = range->count; value.type == VALUE_INT && high - low > 1;) {
        unsigned middle = low + (high - low) / 2;
        *(range->values[middle].i <= value.i ? &low : &high) = middle;
    }
    if (low && value_equal(range->values[low], value))
        return &range->values[low];
    for (unsigned i = 0; i < range->count; i++) {
        if (value_equal(range->values[i], value))
            return &range->values[i];
    }
    return NULL;
}

static Box make_box(Builder *builder, const GArray *group, int logic)
{
    Box box = {builder->mesh->ranges->len, group->len, logic};
    for (unsigned i = 0; i < group->len; i++)
        add_range(builder, &g_array_index(group, Axis, i));
    return box;
}

static Check make_check(const Mesh *mesh, const Formula *formula, int column)
{
    const char *const *names = expr_names(formula->expr);
    int count = (int)g_strv_length((GStrv)names);
    Check check = {formula, g_new(int, count), count, column, 0};
    for (int i = 0; i < count; i++) {
        Limit limit = limit_find(names[i]);
        check.inputs[i] =
            limit < LIMIT_COUNT ? layout_limit_column(mesh, limit) : find_column(mesh, names[i]);
    }
    return check;
}

static void add_logic(Mesh *mesh, const Block *block)
{
    Logic logic = {.checks = g_new(Check, block->derived->len + block->rules->len),
                   .derived_count = (int)block->derived->len,
                   .first_rule = (int)mesh->rules->len};
    for (unsigned i = 0; i < block->derived->len; i++) {
        const Derived *derived = &g_array_index(block->derived, Derived, i);
        Check check = make_check(mesh, &derived->formula, find_column(mesh, derived->param.name));
        check.flags = derived->param.flags;
        logic.checks[logic.count++] = check;
    }
    for (unsigned i = 0; i < block->rules->len; i++) {
        Formula *rule = &g_array_index(block->rules, Formula, i);
        logic.checks[logic.count++] = make_check(mesh, rule, -1);
        g_ptr_array_add(mesh->rules, rule);
    }
    g_array_append_val(mesh->logics, logic);
}

static void logic_clear(void *data)
{
    Logic *logic = data;
    for (int i = 0; i < logic->count; i++)
        g_free(logic->checks[i].inputs);
    g_free(logic->checks);
}

static void add_groups(Builder *builder, const GPtrArray *blocks)
{
    for (unsigned b = 0; b < blocks->len; b++) {
        const Block *block = blocks->pdata[b];
        add_logic(builder->mesh, block);
        for (unsigned g = 0; g < block->groups->len; g++) {
            Box box = make_box(builder, block->groups->pdata[g], (int)b);
            g_array_append_val(builder->mesh->groups, box);
        }
    }
}

static bool box_is_empty(const Mesh *mesh, Box box)
{
    for (unsigned i = 0; i < box.count; i++) {
        if (!g_array_index(mesh->ranges, Range, box.first + i).count)
            return true;
    }
    return false;
}

/* A partition takes one block of the shapes, or else its turn of the points. */
static void add_shapes(Builder *builder, const GPtrArray *shapes, int part, int parts)
{
    Mesh *mesh = builder->mesh;
    mesh->part = shapes ? 0 : part;
    mesh->parts = shapes ? 1 : parts;
    if (!shapes) {
        g_array_set_size(mesh->shapes, 1);
        return;
    }
    size_t size = ((size_t)shapes->len + parts - 1) / parts;
    for (size_t i = size * part; i < MIN(size * (part + 1), shapes->len); i++) {
        Box box = make_box(builder, shapes->pdata[i], 0);
        if (!box_is_empty(mesh, box))
            g_array_append_val(mesh->shapes, box);
    }
}

static Mesh *mesh_new_empty(void)
{
    Mesh *mesh = g_new0(Mesh, 1);
    mesh->params = g_array_new(false, false, sizeof(Param));
    mesh->index = g_hash_table_new(NULL, NULL);
    mesh->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    mesh->ranges = g_array_new(false, false, sizeof(Range));
    mesh->groups = g_array_new(false, false, sizeof(Box));
    mesh->shapes = g_array_new(false, true, sizeof(Box));
    mesh->held = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    mesh->logics = g_array_new(false, false, sizeof(Logic));
    g_array_set_clear_func(mesh->logics, logic_clear);
    mesh->rules = g_ptr_array_new();
    mesh->required = g_array_new(false, false, sizeof(int));
    return mesh;
}

Mesh *layout_new(const GPtrArray *blocks, const GPtrArray *shapes, const MeshOptions *options,
                 GError **error)
{
    g_autoptr(Mesh) mesh = mesh_new_empty();
    for (int i = 0; i < LIMIT_COUNT; i++)
        mesh->limits[i] = options->limits ? options->limits[i] : value_missing();
    add_columns(mesh, blocks, shapes);
    g_autoptr(Filter) filter = sort_terms(mesh, options->filters, error);
    if (!filter)
        return NULL;
    list_required(mesh, filter);
    list_values(mesh, blocks, shapes);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    Builder builder = {mesh, filter, sources};
    add_groups(&builder, blocks);
    add_shapes(&builder, shapes, options->part, MAX(options->parts, 1));
    return g_steal_pointer(&mesh);
}

void mesh_free(Mesh *mesh)
{
    if (!mesh)
        return;
    g_array_unref(mesh->ranges);
    g_array_unref(mesh->groups);
    g_array_unref(mesh->shapes);
    g_array_unref(mesh->required);
    if (mesh->borrows) {
        g_free(mesh);
        return;
    }
    g_array_unref(mesh->params);
    g_hash_table_unref(mesh->index);
    g_ptr_array_unref(mesh->values);
    g_ptr_array_unref(mesh->held);
    g_array_unref(mesh->logics);
    g_ptr_array_unref(mesh->rules);
    g_strfreev(mesh->late_terms);
    g_free(mesh);
}
