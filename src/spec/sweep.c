/* `sweep: true`, under which a group is one process that gets each $ parameter as a comma list. */
#include "base/error.h"
#include "spec/keys.h"
#include "spec/values.h"

bool sweep_read(const SpecReader *reader, const Node *node, GError **error)
{
    if (node->kind != NODE_SCALAR || node_value(node).type != VALUE_BOOL)
        return reader_fail(reader, node, error,
                           "expected true or false (if it only holds anchors, name it x-sweep)");
    if (node_value(node).i)
        reader->subspace->sweep_where = reader_where(reader, node);
    return true;
}

static Value join_values(const GArray *values)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < values->len; i++) {
        g_string_append(list, i ? "," : "");
        value_append(list, g_array_index(values, Value, i));
    }
    return value_text(list->str);
}

static bool is_read_by_derived(const Subspace *subspace, const char *name)
{
    for (unsigned i = 0; i < subspace->derived->len; i++) {
        const Expr *expr = g_array_index(subspace->derived, Derived, i).formula.expr;
        if (g_strv_contains(expr_names(expr), name))
            return true;
    }
    return false;
}

static bool collapse_axis(const Subspace *subspace, Axis *axis, GError **error)
{
    const char *name = axis->param.name;
    unsigned count = axis->values->len;
    if (!count || (count == 1 && g_array_index(axis->values, Value, 0).type == VALUE_NONE))
        return fail_input(error, "%s has no values", name);
    if (count == 1)
        return true;
    if (!(axis->param.flags & PARAM_RUNTIME))
        return fail_input(error,
                          "%s has %u values, but a compile-time parameter must have one (give "
                          "each a group, or choose one with --set)",
                          name, count);
    if (is_read_by_derived(subspace, name))
        return fail_input(error, "%s is passed as a list, so nothing can be derived from it", name);
    Value list = join_values(axis->values);
    g_array_unref(axis->values);
    axis->values = values_of_one(list);
    return true;
}

static bool collapse_subspace(const Subspace *subspace, GError **error)
{
    if (subspace->rules->len)
        return fail_input(error, "rules are not supported, since the benchmark makes the points");
    for (unsigned g = 0; g < subspace->groups->len; g++) {
        GArray *group = subspace->groups->pdata[g];
        if (!group->len)
            return fail_input(error, "it needs at least one params group, and none may be empty");
        for (unsigned i = 0; i < group->len; i++) {
            if (!collapse_axis(subspace, &g_array_index(group, Axis, i), error))
                return fail_within(error, "group %u", g + 1);
        }
    }
    return true;
}

static bool collapse_subspaces(const GPtrArray *subspaces, GError **error)
{
    for (unsigned i = 0; i < subspaces->len; i++) {
        const Subspace *subspace = subspaces->pdata[i];
        if (subspace->sweep_where && !collapse_subspace(subspace, error))
            return fail_within(error, "%s", subspace->sweep_where);
    }
    return true;
}

bool sweep_collapse(Spec *spec, GError **error)
{
    const GPtrArray *subspaces = spec->space->subspaces;
    const Subspace *first = subspaces->pdata[0];
    spec->sweep = first->sweep_where;
    for (unsigned i = 1; i < subspaces->len; i++) {
        const Subspace *subspace = subspaces->pdata[i];
        if (spec->sweep != (subspace->sweep_where != NULL))
            return fail_input(error, "%s: a sweep can be joined only with other sweeps",
                              (spec->sweep ? first : subspace)->sweep_where);
    }
    return collapse_subspaces(subspaces, error) && collapse_subspaces(spec->space->shapes, error);
}
