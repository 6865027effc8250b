#include "mesh/vary.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "mesh/internal.h"
#include "spec/values.h"

static const GArray *find_values(const Mesh *mesh, const char *name)
{
    int found = GPOINTER_TO_INT(g_hash_table_lookup(mesh->index, text_intern(name)));
    return found ? mesh->values->pdata[found - 1] : NULL;
}

Value mesh_first_value(const Mesh *mesh, const char *name)
{
    const GArray *values = find_values(mesh, name);
    return values && values->len ? g_array_index(values, Value, 0) : (Value){.type = VALUE_MISSING};
}

GArray *mesh_sorted_values(const Mesh *mesh, const char *name)
{
    GArray *sorted = values_new();
    const GArray *values = find_values(mesh, name);
    if (values)
        g_array_append_vals(sorted, values->data, values->len);
    g_array_sort(sorted, value_compare_at);
    return sorted;
}

GArray *mesh_neighbour_values(const Mesh *mesh, const char *name, Value value)
{
    g_autoptr(GArray) sorted = mesh_sorted_values(mesh, name);
    const Value *values = (const void *)sorted->data;
    GArray *near = values_new();
    for (guint i = 0; i < sorted->len; i++) {
        int side = value_compare(values[i], value);
        bool is_next = side < 0 ? i + 1 == sorted->len || value_compare(values[i + 1], value) >= 0
                                : i == 0 || value_compare(values[i - 1], value) <= 0;
        if (side && (is_next || !value_is_number(values[i]) || !value_is_number(value)))
            g_array_append_val(near, values[i]);
    }
    return near;
}

/* A value of the spec keeps its type there, so that the text "32" does not become a number. */
static Value read_value(const Mesh *mesh, const char *name, const char *text)
{
    g_autoptr(GArray) values = mesh_sorted_values(mesh, name);
    Value typed = value_from_cell(text);
    for (guint i = 0; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        g_autofree char *spelling = value_to_string(value);
        bool is_truth = value.type == VALUE_BOOL && g_ascii_strcasecmp(spelling, text) == 0;
        if (is_truth || g_str_equal(spelling, text) || value_equal(value, typed))
            return value;
    }
    return typed;
}

static Binding *find_binding(Point *point, const char *name)
{
    for (int i = 0; i < point->count; i++) {
        if (g_str_equal(point->bindings[i].param.name, name))
            return &point->bindings[i];
    }
    return NULL;
}

static bool apply_change(const Mesh *mesh, Point *point, const char *change, GError **error)
{
    const char *sign = strchr(change, '=');
    if (!sign || !sign[1])
        return fail_input(error, "'%s' is not NAME=VALUE", change);
    change += *change == '$';
    g_autofree char *name = g_strndup(change, sign - change);
    Binding *binding = find_binding(point, name);
    if (!binding) {
        g_autoptr(GPtrArray) known = words_new();
        for (int i = 0; i < point->count; i++)
            words_add(known, point->bindings[i].param.name);
        g_autofree char *suggestion = text_suggestion(name, words_lend(known));
        return fail_input(error, "no parameter is named %s%s", name, suggestion);
    }
    if (binding->param.flags & PARAM_DERIVED)
        return fail_input(error, "%s is derived from other parameters, so change those", name);
    binding->value = read_value(mesh, name, sign + 1);
    return true;
}

/* Joined specs each have their own rules. The point's are those of the group that is most like it.
 */
static const RuleSet *find_rule_set(const Mesh *mesh, const Point *point)
{
    int rule_set = 0, best = G_MININT;
    for (guint g = 0; mesh->rule_sets->len > 1 && g < mesh->groups->len; g++) {
        Box group = g_array_index(mesh->groups, Box, g);
        int likeness = 0;
        for (unsigned i = 0; i < group.count; i++) {
            const Range *range = &g_array_index(mesh->ranges, Range, group.first + i);
            Value value = point_get(point, g_array_index(mesh->params, Param, range->column).name);
            likeness += mesh_range_find(range, value) ? 1 : -1;
        }
        if (likeness > best) {
            best = likeness;
            rule_set = group.rule_set;
        }
    }
    return &g_array_index(mesh->rule_sets, RuleSet, rule_set);
}

/* As in the mesh, a formula that reads a missing name does not apply. */
static bool apply_check(const Mesh *mesh, const MeshCheck *check, Point *point, GError **error)
{
    const Expr *expr = check->formula->expr;
    g_autofree Value *inputs = g_new(Value, check->input_count + 1);
    for (int i = 0; i < check->input_count; i++) {
        Limit limit = limit_find(expr_names(expr)[i]);
        inputs[i] =
            limit < LIMIT_COUNT ? mesh->limits[limit] : point_get(point, expr_names(expr)[i]);
    }
    bool passes = true;
    Value value;
    ExprOutcome outcome = check->column < 0 ? expr_test(expr, inputs, &passes, error)
                                            : expr_eval(expr, inputs, &value, error);
    if (outcome == EXPR_FAILED)
        return fail_within(error, "%s: %s", check->formula->where, expr_source(expr));
    if (outcome == EXPR_MISSING)
        return true;
    if (check->column < 0)
        return passes || fail_input(error, "it breaks the rule %s", expr_source(expr));
    Binding *derived = find_binding(point, g_array_index(mesh->params, Param, check->column).name);
    if (derived)
        derived->value = value;
    return true;
}

Point *mesh_vary(const Mesh *mesh, const Point *point, const char *const *changes, GError **error)
{
    g_autoptr(Point) varied = point_copy(point);
    for (; *changes; changes++) {
        if (!apply_change(mesh, varied, *changes, error))
            return NULL;
    }
    const RuleSet *rule_set = find_rule_set(mesh, point);
    for (int i = 0; i < rule_set->count; i++) {
        if (!apply_check(mesh, &rule_set->checks[i], varied, error))
            return NULL;
    }
    return g_steal_pointer(&varied);
}
