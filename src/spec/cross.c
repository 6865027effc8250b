#include "spec/cross.h"

#include "base/error.h"
#include "spec/values.h"

/* Cost is counted in axes written, and the limit keeps a file's products to about 100 MB. A group
 * itself costs as much as a few axes, and so do some tens of comparisons of names. */
enum { CROSS_MAX_COST = 2000000, GROUP_COST = 4, COMPARISONS_PER_AXIS = 64 };

static double count_axes(const GPtrArray *groups)
{
    double count = 0;
    for (unsigned i = 0; i < groups->len; i++)
        count += ((GArray *)groups->pdata[i])->len;
    return count;
}

static bool spend(CrossBudget *budget, const GPtrArray *outer, const GPtrArray *inner,
                  GError **error)
{
    double pairs = (double)outer->len * inner->len;
    double outer_axes = count_axes(outer), inner_axes = count_axes(inner);
    budget->spent += pairs * GROUP_COST + outer_axes * inner->len + inner_axes * outer->len +
                     outer_axes * inner_axes / COMPARISONS_PER_AXIS;
    return budget->spent <= CROSS_MAX_COST ||
           fail_input(error,
                      "too many combinations: writing them out passes the limit of %d values "
                      "(move what varies freely to params, and tie it with rules)",
                      CROSS_MAX_COST);
}

static GArray *merge(const GArray *outer, const GArray *inner)
{
    GArray *merged = group_new();
    for (unsigned i = 0; i < outer->len; i++) {
        const Axis *axis = &g_array_index(outer, Axis, i);
        const Axis *winner = group_find(inner, axis->param.name);
        winner = winner ? winner : axis;
        group_add(merged, axis->param, winner->values)->param.flags |= winner->param.flags;
    }
    for (unsigned i = 0; i < inner->len; i++) {
        const Axis *axis = &g_array_index(inner, Axis, i);
        if (!group_find(outer, axis->param.name))
            group_add(merged, axis->param, axis->values);
    }
    return merged;
}

bool cross_groups(GPtrArray **groups, const GPtrArray *inner, CrossBudget *budget, GError **error)
{
    if (!spend(budget, *groups, inner, error))
        return false;
    g_autoptr(GPtrArray) outer = *groups;
    *groups = group_list_new();
    for (unsigned o = 0; o < outer->len; o++) {
        for (unsigned i = 0; i < inner->len; i++)
            g_ptr_array_add(*groups, merge(outer->pdata[o], inner->pdata[i]));
    }
    return true;
}

/* The list takes over the caller's reference to `group`. */
static GPtrArray *list_of(GArray *group)
{
    GPtrArray *list = group_list_new();
    g_ptr_array_add(list, group);
    return list;
}

/* Returns a group for each value of the axis. It stops at a length that no budget allows. */
static GPtrArray *list_choices(const Axis *axis)
{
    GPtrArray *choices = group_list_new();
    for (unsigned i = 0; i < axis->values->len && i <= CROSS_MAX_COST / (GROUP_COST + 1); i++) {
        g_autoptr(GArray) value = values_of_one(g_array_index(axis->values, Value, i));
        g_ptr_array_add(choices, group_new());
        group_add(choices->pdata[i], axis->param, value);
    }
    return choices;
}

bool cross_expand(GPtrArray *points, const GArray *group, CrossBudget *budget, GError **error)
{
    g_autoptr(GPtrArray) product = list_of(g_array_ref((GArray *)group));
    for (unsigned i = 0; i < group->len && product->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        g_autoptr(GPtrArray) choices = axis->values->len == 1 ? NULL : list_choices(axis);
        if (choices && !cross_groups(&product, choices, budget, error))
            return false;
    }
    g_ptr_array_extend_and_steal(points, g_steal_pointer(&product));
    return true;
}

static bool cross_constants(Subspace *subspace, CrossBudget *budget, GError **error)
{
    if (!subspace->constants->len)
        return true;
    g_autoptr(GPtrArray) groups = list_of(g_array_ref(subspace->constants));
    if (!cross_groups(&groups, subspace->groups, budget, error))
        return false;
    g_ptr_array_unref(subspace->groups);
    subspace->groups = g_steal_pointer(&groups);
    return true;
}

static bool cross_entries(Subspace *subspace, const GPtrArray *entries, CrossBudget *budget,
                          GError **error)
{
    g_autoptr(GPtrArray) choices = group_list_new();
    for (unsigned i = 0; i < entries->len; i++) {
        if (!cross_expand(choices, entries->pdata[i], budget, error))
            return false;
    }
    return cross_groups(&subspace->groups, choices, budget, error);
}

bool cross_subspace(Subspace *subspace, GError **error)
{
    CrossBudget budget = {0};
    bool ok = cross_constants(subspace, &budget, error);
    for (unsigned i = 0; ok && i < subspace->tied->len; i++)
        ok = cross_entries(subspace, subspace->tied->pdata[i], &budget, error);
    g_ptr_array_set_size(subspace->tied, 0);
    return ok || fail_within(error, "%s", subspace->cross_where);
}
