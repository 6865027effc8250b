/* Lays out a mesh from a spec.
 *
 * Every parameter gets a column number, and the rules are bound to those columns. A filter term
 * that compares one parameter is applied at once, by dropping values from its axes; the other terms
 * are kept, to be tested on points. The shapes files are enumerated first, as a small mesh of their
 * own. */
#include "mesh/mesh.h"

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "mesh/internal.h"
#include "spec/values.h"
#include "spec/weight.h"

/* This holds what is needed only while a mesh is laid out. */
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

/* Adds the columns in the order in which a point has them. */
static void add_columns(Mesh *mesh, const GPtrArray *subspaces, const GPtrArray *shapes)
{
    Subspace *const *subspace = (Subspace **)subspaces->pdata;
    for (unsigned b = 0; b < subspaces->len; b++)
        add_axis_columns(mesh, subspace[b]->groups, false);
    add_axis_columns(mesh, shapes, false);
    for (unsigned b = 0; b < subspaces->len; b++)
        add_axis_columns(mesh, subspace[b]->groups, true);
    for (unsigned b = 0; b < subspaces->len; b++) {
        for (unsigned i = 0; i < subspace[b]->derived->len; i++)
            add_column(mesh, g_array_index(subspace[b]->derived, Derived, i).param);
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
static void list_values(Mesh *mesh, const GPtrArray *subspaces, const GPtrArray *shapes)
{
    g_autofree bool *skip = g_new0(bool, mesh->params->len);
    g_autofree unsigned *uses = g_new0(unsigned, mesh->params->len);
    if (shapes && shapes->len) {
        gather_values(mesh, shapes, skip, uses);
        for (unsigned column = 0; column < mesh->params->len; column++)
            skip[column] = uses[column] == shapes->len;
    }
    for (unsigned b = 0; b < subspaces->len; b++)
        gather_values(mesh, ((Subspace *)subspaces->pdata[b])->groups, skip, uses);
    for (unsigned column = 0; column < mesh->params->len; column++)
        values_drop_repeats(mesh->values->pdata[column]);
}

Filter *mesh_filter_new(const Mesh *mesh, char *const *terms, GError **error)
{
    g_autofree FilterColumn *columns = g_new0(FilterColumn, mesh->params->len);
    for (unsigned i = 0; i < mesh->params->len; i++)
        columns[i].name = g_array_index(mesh->params, Param, i).name;
    return filter_new((const char *const *)terms, columns, (int)mesh->params->len, error);
}

/* Returns whether the one term of `filter` is a comparison on an axis. Only a comparison rules out
 * a missing value by itself. */
static bool narrows_axis(const Mesh *mesh, Filter *filter)
{
    for (int column = 0; column < (int)mesh->params->len; column++) {
        if (!filter_allows(filter, column, value_missing()))
            return !(g_array_index(mesh->params, Param, column).flags & PARAM_DERIVED);
    }
    return false;
}

/* Returns the filter of the terms that narrow axes. The others become the late terms. */
static Filter *sort_terms(Mesh *mesh, GStrv words, GError **error)
{
    g_autoptr(GPtrArray) early = words_new();
    g_autoptr(GPtrArray) late = words_new();
    g_auto(GStrv) terms = filter_split_words((const char *const *)words);
    for (char **term = terms; *term; term++) {
        g_autoptr(Filter) alone = mesh_filter_new(mesh, (char *[]){*term, NULL}, error);
        if (!alone)
            return NULL;
        words_add(narrows_axis(mesh, alone) ? early : late, *term);
    }
    mesh->late_terms = words_finish(g_steal_pointer(&late));
    g_auto(GStrv) early_terms = words_finish(g_steal_pointer(&early));
    return mesh_filter_new(mesh, early_terms, error);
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

const Value *mesh_range_find(const Range *range, Value value)
{
    /* A long range is usually of rising integers, so a binary search is tried first. */
    unsigned low = 0;
    for (unsigned high = range->count; value.type == VALUE_INT && high - low > 1;) {
        unsigned middle = low + (high - low) / 2;
        if (range->values[middle].i <= value.i)
            low = middle;
        else
            high = middle;
    }
    if (low && value_equal(range->values[low], value))
        return &range->values[low];
    for (unsigned i = 0; i < range->count; i++) {
        if (value_equal(range->values[i], value))
            return &range->values[i];
    }
    return NULL;
}

static Box make_box(Builder *builder, const GArray *group, int rule_set)
{
    Box box = {builder->mesh->ranges->len, group->len, rule_set};
    for (unsigned i = 0; i < group->len; i++)
        add_range(builder, &g_array_index(group, Axis, i));
    return box;
}

static MeshCheck make_check(const Mesh *mesh, const Formula *formula, int column)
{
    const char *const *names = expr_names(formula->expr);
    int count = (int)g_strv_length((GStrv)names);
    MeshCheck check = {formula, g_new(int, count), count, column, 0};
    for (int i = 0; i < count; i++) {
        Limit limit = limit_find(names[i]);
        check.inputs[i] =
            limit < LIMIT_COUNT ? mesh_limit_column(mesh, limit) : find_column(mesh, names[i]);
    }
    return check;
}

static void add_rule_set(Mesh *mesh, const Subspace *subspace)
{
    RuleSet rule_set = {.checks = g_new(MeshCheck, subspace->derived->len + subspace->rules->len),
                        .derived_count = (int)subspace->derived->len,
                        .first_rule = (int)mesh->rules->len};
    for (unsigned i = 0; i < subspace->derived->len; i++) {
        const Derived *derived = &g_array_index(subspace->derived, Derived, i);
        MeshCheck check =
            make_check(mesh, &derived->formula, find_column(mesh, derived->param.name));
        check.flags = derived->param.flags;
        rule_set.checks[rule_set.count++] = check;
    }
    for (unsigned i = 0; i < subspace->rules->len; i++) {
        Formula *rule = &g_array_index(subspace->rules, Formula, i);
        rule_set.checks[rule_set.count++] = make_check(mesh, rule, -1);
        g_ptr_array_add(mesh->rules, rule);
    }
    g_array_append_val(mesh->rule_sets, rule_set);
}

static void rule_set_clear(void *data)
{
    RuleSet *rule_set = data;
    for (int i = 0; i < rule_set->count; i++)
        g_free(rule_set->checks[i].inputs);
    g_free(rule_set->checks);
}

static void add_groups(Builder *builder, const GPtrArray *subspaces)
{
    for (unsigned b = 0; b < subspaces->len; b++) {
        const Subspace *subspace = subspaces->pdata[b];
        add_rule_set(builder->mesh, subspace);
        for (unsigned g = 0; g < subspace->groups->len; g++) {
            Box box = make_box(builder, subspace->groups->pdata[g], (int)b);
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

/* A partition takes one consecutive share of the shapes. Without shapes, the parts take the points
 * in turn. */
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
    mesh->rule_sets = g_array_new(false, false, sizeof(RuleSet));
    g_array_set_clear_func(mesh->rule_sets, rule_set_clear);
    mesh->rules = g_ptr_array_new();
    mesh->required = g_array_new(false, false, sizeof(int));
    return mesh;
}

/* Returns the mesh of `subspaces`, crossed with each of the groups `shapes` if that is not NULL. */
static Mesh *mesh_from_groups(const GPtrArray *subspaces, const GPtrArray *shapes,
                              const MeshOptions *options, GError **error)
{
    g_autoptr(Mesh) mesh = mesh_new_empty();
    for (int i = 0; i < LIMIT_COUNT; i++)
        mesh->limits[i] = options->limits ? options->limits[i] : value_missing();
    add_columns(mesh, subspaces, shapes);
    g_autoptr(Filter) filter = sort_terms(mesh, options->filters, error);
    if (!filter)
        return NULL;
    list_required(mesh, filter);
    list_values(mesh, subspaces, shapes);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    Builder builder = {mesh, filter, sources};
    add_groups(&builder, subspaces);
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
    g_array_unref(mesh->rule_sets);
    g_ptr_array_unref(mesh->rules);
    g_strfreev(mesh->late_terms);
    g_free(mesh);
}

/* Shapes are held as a list, since a partition cuts them by their number. */
enum { MAX_SHAPES = 1000000 };

static const MeshOptions no_options;

/* Shapes that follow one another mostly have the same values, and share them. */
static GArray *shape_values(const GArray *previous, Binding binding)
{
    const Axis *axis = previous ? group_find(previous, binding.param.name) : NULL;
    const Value *same = axis && axis->values->len == 1 ? (const void *)axis->values->data : NULL;
    if (same && same->type == binding.value.type && same->type != VALUE_FLOAT &&
        value_equal(*same, binding.value))
        return g_array_ref(axis->values);
    return values_of_one(binding.value);
}

static bool add_shape(GPtrArray *shapes, const Point *point, GError **error)
{
    if (shapes->len == MAX_SHAPES)
        return fail_input(error, "--shapes: more than %d shapes, which is the limit", MAX_SHAPES);
    const GArray *previous = shapes->len ? shapes->pdata[shapes->len - 1] : NULL;
    GArray *shape = group_new();
    g_ptr_array_add(shapes, shape);
    for (int i = 0; i < point->count; i++) {
        Param param = point->bindings[i].param;
        param.flags = (param.flags & PARAM_RUNTIME) | PARAM_SHAPE;
        g_autoptr(GArray) values = shape_values(previous, point->bindings[i]);
        group_add(shape, param, values);
    }
    return true;
}

static uint64_t shape_key(const GArray *shape, const Axis *weight)
{
    uint64_t key = 0;
    for (const Axis *axis = (void *)shape->data; axis < (Axis *)shape->data + shape->len; axis++)
        key += axis == weight ? 0 : binding_key(axis->param.name, *(Value *)axis->values->data);
    return key;
}

/* Marks the shapes' weights as such. A shape that is listed again only adds to its first weight. */
static bool take_weights(GPtrArray **shapes, GError **error)
{
    g_autoptr(GPtrArray) kept = group_list_new();
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const char *name = text_intern(PARAM_WEIGHT);
    for (unsigned i = 0; i < (*shapes)->len; i++) {
        GArray *shape = (*shapes)->pdata[i];
        Axis *weight = group_find(shape, name);
        Value value = weight ? g_array_index(weight->values, Value, 0) : value_int(1);
        if (!weight_is_valid(value)) {
            g_autofree char *text = value_to_string(value);
            return fail_input(error, "--shapes: a weight must be a number from 0 up, not '%s'",
                              text);
        }
        uint64_t key = weight ? shape_key(shape, weight) : 0;
        Axis *first = weight ? g_hash_table_lookup(firsts, &key) : NULL;
        if (first) {
            double sum = value_as_double(value) + value_as_double(*(Value *)first->values->data);
            g_array_unref(first->values);
            first->values = values_of_one(value_float(sum));
            continue;
        }
        g_ptr_array_add(kept, g_array_ref(shape));
        if (weight) {
            weight->param.flags = WEIGHT_FLAGS;
            g_hash_table_insert(firsts, g_memdup2(&key, sizeof key), weight);
        }
    }
    g_ptr_array_unref(*shapes);
    *shapes = g_steal_pointer(&kept);
    return true;
}

/* Returns each point of the shapes files as a group. */
static GPtrArray *list_shapes(const Space *space, const Value *limits, GError **error)
{
    g_autoptr(Mesh) mesh =
        mesh_from_groups(space->shapes, NULL, &(MeshOptions){.limits = limits}, error);
    if (!mesh)
        return NULL;
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    g_autoptr(GPtrArray) shapes = group_list_new();
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED || (step == MESH_POINT && !add_shape(shapes, point, error)))
            return NULL;
    }
    if (!space_find_similar(space, PARAM_WEIGHT) && !take_weights(&shapes, error))
        return NULL;
    return space_override(space, shapes, false, error) ? g_steal_pointer(&shapes) : NULL;
}

Mesh *mesh_new(const Spec *spec, const MeshOptions *options, GError **error)
{
    options = options ? options : &no_options;
    g_autoptr(GPtrArray) shapes = NULL;
    if (spec->space->shapes->len && !(shapes = list_shapes(spec->space, options->limits, error)))
        return NULL;
    Mesh *mesh = mesh_from_groups(spec->space->subspaces, shapes, options, error);
    if (mesh)
        mesh->spec = spec;
    return mesh;
}

const Param *mesh_params(const Mesh *mesh, int *count)
{
    *count = (int)mesh->params->len;
    return (const void *)mesh->params->data;
}

const Value *mesh_param_values(const Mesh *mesh, int param, int *count)
{
    const GArray *values = mesh->values->pdata[param];
    *count = (int)values->len;
    return (const void *)values->data;
}

Split *mesh_split(const Mesh *mesh, const char *const *problem, const char *const *tune,
                  GError **error)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    if (problem || tune)
        return split_new(params, count, problem, tune, error);
    const Spec *spec = mesh->spec;
    Split *split = split_new(params, count, (const char *const *)spec->problem,
                             (const char *const *)spec->tune, error);
    if (!split && spec->split_where)
        fail_within(error, "%s", spec->split_where);
    return split;
}

const Spec *mesh_spec(const Mesh *mesh)
{
    return mesh->spec;
}

const Value *mesh_limits(const Mesh *mesh)
{
    return mesh->limits;
}

int mesh_rule_count(const Mesh *mesh)
{
    return (int)mesh->rules->len;
}

const char *mesh_rule_source(const Mesh *mesh, int rule)
{
    return expr_source(((const Formula *)mesh->rules->pdata[rule])->expr);
}
