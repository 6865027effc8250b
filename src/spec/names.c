/* Checks the names in rules, derived values, overrides and the split against the spec's
 * parameters. */
#include "base/error.h"
#include "base/text.h"
#include "spec/keys.h"
#include "spec/space.h"

/* Sets here hold interned names. */
static GHashTable *set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static void add_axes(GHashTable *names, const Subspace *subspace, bool with_added)
{
    for (unsigned g = 0; g < subspace->groups->len; g++) {
        const GArray *group = subspace->groups->pdata[g];
        for (unsigned i = 0; i < group->len; i++) {
            const Axis *axis = &g_array_index(group, Axis, i);
            if (with_added || !axis->added)
                g_hash_table_add(names, (void *)axis->param.name);
        }
    }
}

static void add_derived(GHashTable *names, const Subspace *subspace)
{
    for (unsigned i = 0; i < subspace->derived->len; i++)
        g_hash_table_add(names, (void *)g_array_index(subspace->derived, Derived, i).param.name);
}

/* Returns the names of the specs' axes, and all names that the shapes give. */
static GHashTable *list_axes(const Space *space, bool with_added)
{
    GHashTable *names = set_new();
    for (unsigned i = 0; i < space->subspaces->len; i++)
        add_axes(names, space->subspaces->pdata[i], with_added);
    for (unsigned i = 0; i < space->shapes->len; i++) {
        add_axes(names, space->shapes->pdata[i], with_added);
        add_derived(names, space->shapes->pdata[i]);
    }
    return names;
}

static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

static char *suggest(const char *name, GHashTable *names)
{
    unsigned count;
    g_autofree void **list = g_hash_table_get_keys_as_array(names, &count);
    qsort(list, count, sizeof *list, compare_names);
    return text_suggestion(name, (const char *const *)list);
}

static void warn_of_overrides(Spec *spec)
{
    g_autoptr(GHashTable) names = list_axes(spec->space, false);
    for (unsigned i = 0; i < spec->space->overrides->len; i++) {
        const Override *override = &g_array_index(spec->space->overrides, Override, i);
        const char *name = override->param.name;
        bool known = g_hash_table_contains(names, name);
        g_autofree char *suggestion = suggest(name, names);
        if (known && !override->replaces)
            spec_warn(spec, "--param adds to the values that %s has (--set replaces them)", name);
        else if (!known && override->replaces && *suggestion)
            spec_warn(spec, "--set: %s is a new parameter%s", name, suggestion);
    }
}

static bool note_limit(Spec *spec, const Formula *formula, const char *name, GError **error)
{
    Limit limit = limit_find(name);
    if (limit == LIMIT_COUNT) {
        g_autofree char *suggestion = text_suggestion(name, limit_names);
        g_autofree char *all = g_strjoinv(", ", (char **)limit_names);
        return fail_input(error, "%s: there is no %s%s; the limits are %s", formula->where, name,
                          suggestion, all);
    }
    if (!spec->limits[limit])
        spec->limits[limit] = formula->where;
    return true;
}

static bool check_formula(Spec *spec, const Formula *formula, GHashTable *names, const char *effect,
                          GError **error)
{
    for (const char *const *name = expr_names(formula->expr); *name; name++) {
        if (g_hash_table_contains(names, *name))
            continue;
        if (g_str_has_prefix(*name, LIMIT_PREFIX)) {
            if (!note_limit(spec, formula, *name, error))
                return false;
            continue;
        }
        g_autofree char *suggestion = suggest(*name, names);
        spec_warn(spec, "%s: no parameter is named %s, so %s%s", formula->where, *name, effect,
                  *suggestion ? suggestion : " (if it is text, put it in quotes)");
    }
    return true;
}

static bool check_formulas(Spec *spec, const Subspace *subspace, GHashTable *names, GError **error)
{
    bool ok = true;
    for (unsigned i = 0; ok && i < subspace->derived->len; i++)
        ok = check_formula(spec, &g_array_index(subspace->derived, Derived, i).formula, names,
                           "this value is left out where it needs it", error);
    for (unsigned i = 0; ok && i < subspace->rules->len; i++)
        ok = check_formula(spec, &g_array_index(subspace->rules, Formula, i), names,
                           "this rule passes where it needs it", error);
    return ok;
}

static bool check_not_axes(const Subspace *subspace, GHashTable *axes, GError **error)
{
    for (unsigned i = 0; i < subspace->derived->len; i++) {
        const Derived *derived = &g_array_index(subspace->derived, Derived, i);
        if (g_hash_table_contains(axes, derived->param.name))
            return fail_input(error, "%s: %s is also given values as a parameter (keep one)",
                              derived->formula.where, derived->param.name);
    }
    return true;
}

/* Adds the derived names of `subspaces` to `names`, which holds the axes that they see. */
static bool check_subspaces(Spec *spec, Subspace *const *subspaces, unsigned count,
                            GHashTable *names, GError **error)
{
    for (unsigned i = 0; i < count; i++) {
        if (!check_not_axes(subspaces[i], names, error))
            return false;
    }
    for (unsigned i = 0; i < count; i++)
        add_derived(names, subspaces[i]);
    for (unsigned i = 0; i < count; i++) {
        if (!check_formulas(spec, subspaces[i], names, error))
            return false;
    }
    return true;
}

static bool check_split(const Spec *spec, GHashTable *names, GError **error)
{
    for (char **name = spec->problem ? spec->problem : spec->tune; name && *name; name++) {
        if (g_hash_table_contains(names, text_intern(*name)) || g_str_equal(*name, PARAM_INPUT_ID))
            continue;
        g_autofree char *suggestion = suggest(*name, names);
        return fail_input(error, "%s: no parameter is named %s%s", spec->split_where, *name,
                          suggestion);
    }
    return true;
}

bool names_check(Spec *spec, GError **error)
{
    const Space *space = spec->space;
    for (unsigned i = 0; i < space->shapes->len; i++) {
        Subspace *subspace = space->shapes->pdata[i];
        g_autoptr(GHashTable) own = set_new();
        add_axes(own, subspace, true);
        if (!check_subspaces(spec, &subspace, 1, own, error))
            return false;
    }
    warn_of_overrides(spec);
    g_autoptr(GHashTable) names = list_axes(space, true);
    return check_subspaces(spec, (Subspace **)space->subspaces->pdata, space->subspaces->len, names,
                           error) &&
           check_split(spec, names, error);
}
