#include "spec/space.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "spec/values.h"

static GArray *array_new(size_t element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(false, false, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

static void axis_clear(void *axis)
{
    g_array_unref(((Axis *)axis)->values);
}

GArray *group_new(void)
{
    return array_new(sizeof(Axis), axis_clear);
}

Axis *group_add(GArray *group, Param param, GArray *values)
{
    Axis axis = {.param = param, .values = g_array_ref(values)};
    g_array_append_val(group, axis);
    return &g_array_index(group, Axis, group->len - 1);
}

Axis *group_find(const GArray *group, const char *name)
{
    for (unsigned i = 0; i < group->len; i++) {
        if (g_array_index(group, Axis, i).param.name == name)
            return &g_array_index(group, Axis, i);
    }
    return NULL;
}

GPtrArray *group_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

void formula_clear(Formula *formula)
{
    g_clear_pointer(&formula->expr, expr_free);
    g_clear_pointer(&formula->where, g_free);
}

static void derived_clear(void *derived)
{
    formula_clear(&((Derived *)derived)->formula);
}

Subspace *space_add_subspace(GPtrArray *subspaces)
{
    Subspace *subspace = g_new0(Subspace, 1);
    subspace->groups = group_list_new();
    subspace->constants = group_new();
    subspace->tied = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    subspace->rules = array_new(sizeof(Formula), (GDestroyNotify)formula_clear);
    subspace->derived = array_new(sizeof(Derived), derived_clear);
    g_ptr_array_add(subspaces, subspace);
    return subspace;
}

static void subspace_free(void *data)
{
    Subspace *subspace = data;
    g_ptr_array_unref(subspace->groups);
    g_array_unref(subspace->rules);
    g_array_unref(subspace->derived);
    g_free(subspace->sweep_where);
    g_array_unref(subspace->constants);
    g_ptr_array_unref(subspace->tied);
    g_free(subspace->cross_where);
    g_free(subspace->pool.where);
    g_free(subspace->pool.path);
    g_free(subspace->pool.run);
    g_free(subspace);
}

static void override_clear(void *override)
{
    g_array_unref(((Override *) override)->values);
}

Space *space_new(void)
{
    Space *space = g_new0(Space, 1);
    space->subspaces = g_ptr_array_new_with_free_func(subspace_free);
    space->shapes = g_ptr_array_new_with_free_func(subspace_free);
    space->overrides = array_new(sizeof(Override), override_clear);
    return space;
}

void space_free(Space *space)
{
    g_ptr_array_unref(space->subspaces);
    g_ptr_array_unref(space->shapes);
    g_array_unref(space->overrides);
    g_clear_pointer(&space->customs, g_ptr_array_unref);
    g_clear_pointer(&space->baseline.params, g_array_unref);
    g_free(space->baseline.where);
    g_free(space);
}

/* Returns "batchsize" for "$Batch Size (rows)". */
static char *simplify_name(const char *name)
{
    GString *simple = g_string_new(NULL);
    for (; *name && *name != '(' && *name != '['; name++) {
        if (!strchr("$ _-", *name))
            g_string_append_c(simple, g_ascii_tolower(*name));
    }
    return g_string_free(simple, false);
}

static void add_first_params(GHashTable *params, const GArray *group)
{
    for (unsigned i = 0; i < group->len; i++) {
        const Param *param = &g_array_index(group, Axis, i).param;
        if (!g_hash_table_contains(params, param->name))
            g_hash_table_insert(params, (void *)param->name, (void *)param);
    }
}

const Param *space_find_similar(const Space *space, const char *name)
{
    g_autoptr(GHashTable) params = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < space->subspaces->len; i++) {
        const Subspace *subspace = space->subspaces->pdata[i];
        for (unsigned g = 0; g < subspace->groups->len; g++)
            add_first_params(params, subspace->groups->pdata[g]);
    }
    const Param *found = g_hash_table_lookup(params, text_intern(name));
    if (found)
        return found;
    g_autofree char *wanted = simplify_name(name);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, params);
    for (void *param; *wanted && g_hash_table_iter_next(&iterator, NULL, &param);) {
        g_autofree char *simple = simplify_name(((const Param *)param)->name);
        if (!g_str_equal(simple, wanted))
            continue;
        if (found)
            return NULL;
        found = param;
    }
    return found;
}

bool space_parse_param(const char *written, Param *param, GError **error)
{
    const char *name = written + (*written == '$');
    *param = (Param){text_intern(name), name == written ? 0 : PARAM_RUNTIME};
    if (!*name)
        return fail_input(error, "a parameter has no name");
    return !strpbrk(name, "=\n") ||
           fail_input(error, "%s cannot be a parameter's name (write NAME: VALUES)", written);
}

bool space_parse_new_param(const char *written, GHashTable *seen, Param *param, GError **error)
{
    return space_parse_param(written, param, error) &&
           (g_hash_table_add(seen, (void *)param->name) ||
            fail_input(error, "%s is given twice (with or without $, it is one name)",
                       param->name));
}

static bool extend(GArray **values, const GArray *more, GError **error)
{
    GArray *joined = values_join(*values, more, error);
    if (!joined)
        return false;
    g_array_unref(*values);
    *values = joined;
    return true;
}

bool space_add_override(Space *space, const char *text, bool replaces, GError **error)
{
    size_t length = strcspn(text, ":=");
    if (!text[length])
        return fail_input(error, "no values (write NAME:VALUES, such as M:256,512)");
    g_autofree char *name = g_strndup(text, length);
    Override override = {.replaces = replaces};
    if (!space_parse_param(g_strstrip(name), &override.param, error))
        return false;
    g_autoptr(GArray) values = values_from_option(text + length + 1, error);
    if (!values)
        return false;
    for (unsigned i = 0; i < space->overrides->len; i++) {
        Override *earlier = &g_array_index(space->overrides, Override, i);
        if (earlier->param.name == override.param.name)
            return extend(&earlier->values, values, error);
    }
    override.values = g_steal_pointer(&values);
    g_array_append_val(space->overrides, override);
    return true;
}

/* Axes that share their values go on sharing them: `joined` maps the old ones to the new. */
static bool override_axis(const Override *override, Axis *axis, GHashTable *joined, GError **error)
{
    GArray *values =
        override->replaces ? override->values : g_hash_table_lookup(joined, axis->values);
    if (!values) {
        values = values_join(axis->values, override->values, error);
        if (!values)
            return fail_within(error, "--param %s", override->param.name);
        g_hash_table_insert(joined, g_array_ref(axis->values), values);
    }
    g_array_unref(axis->values);
    axis->values = g_array_ref(values);
    return true;
}

bool space_override(const Space *space, const GPtrArray *groups, bool may_add, GError **error)
{
    for (unsigned i = 0; i < space->overrides->len; i++) {
        const Override *override = &g_array_index(space->overrides, Override, i);
        g_autoptr(GHashTable) joined = g_hash_table_new_full(
            NULL, NULL, (GDestroyNotify)g_array_unref, (GDestroyNotify)g_array_unref);
        for (unsigned g = 0; g < groups->len; g++) {
            Axis *axis = group_find(groups->pdata[g], override->param.name);
            if (!axis && may_add)
                group_add(groups->pdata[g], override->param, override->values)->added = true;
            if (axis && !override_axis(override, axis, joined, error))
                return false;
        }
    }
    return true;
}
