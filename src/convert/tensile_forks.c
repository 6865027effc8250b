#include "convert/tensile_forks.h"

#include "base/text.h"
#include "expr/expr.h"
#include "spec/values.h"

enum { ENTRIES_MAX = 100000 };

static void append_node(GString *out, const Node *node)
{
    if (node->text) {
        value_append(out, node_value(node));
        return;
    }
    bool numbers = node->kind == NODE_LIST && node->count > 1;
    for (int i = 0; numbers && i < node->count; i++)
        numbers = node->items[i]->text && node_value(node->items[i]).type == VALUE_INT;
    g_string_append(out, numbers ? "" : "[");
    for (int i = 0; i < node->count; i++) {
        if (i)
            g_string_append(out, numbers ? "x" : ", ");
        if (node->kind == NODE_MAP)
            g_string_append_printf(out, "%s: ", node->keys[i]->text);
        append_node(out, node->items[i]);
    }
    g_string_append(out, numbers ? "" : "]");
}

Value forks_value(const Node *node)
{
    if (node->text)
        return node_value(node);
    g_autoptr(GString) text = g_string_new(NULL);
    append_node(text, node);
    return value_text(text->str);
}

static GArray *entry_new(void)
{
    return g_array_new(false, false, sizeof(Setting));
}

static Setting *entry_find(const GArray *entry, const char *name)
{
    for (unsigned i = 0; i < entry->len; i++) {
        if (g_array_index(entry, Setting, i).name == name)
            return &g_array_index(entry, Setting, i);
    }
    return NULL;
}

static void entry_set(GArray *entry, Setting setting)
{
    Setting *old = entry_find(entry, setting.name);
    if (old)
        *old = setting;
    else
        g_array_append_val(entry, setting);
}

static GPtrArray *entries_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static GPtrArray *entries_of_one(void)
{
    GPtrArray *entries = entries_new();
    g_ptr_array_add(entries, entry_new());
    return entries;
}

/* Replaces each entry that lacks `name` by one for each of the values. False if too many. */
static bool entries_expand(GPtrArray *entries, const char *name, const Node *const *values,
                           int count)
{
    unsigned old = entries->len;
    for (unsigned i = 0; i < old && entries->len - old <= ENTRIES_MAX; i++) {
        bool has = entry_find(entries->pdata[i], name);
        for (int v = 0; v < (has ? 1 : count); v++) {
            GArray *entry = g_array_copy(entries->pdata[i]);
            if (!has)
                entry_set(entry, (Setting){name, values[v]});
            g_ptr_array_add(entries, entry);
        }
    }
    g_ptr_array_remove_range(entries, 0, old);
    return entries->len <= ENTRIES_MAX;
}

/* Crosses `entries` with `group`, which wins a clash. False if too many. */
static bool entries_cross(GPtrArray *entries, const GPtrArray *group)
{
    unsigned old = entries->len;
    if ((uint64_t)old * group->len > ENTRIES_MAX)
        return false;
    for (unsigned i = 0; i < old * group->len; i++) {
        GArray *entry = g_array_copy(entries->pdata[i / group->len]);
        const GArray *later = group->pdata[i % group->len];
        for (unsigned s = 0; s < later->len; s++)
            entry_set(entry, g_array_index(later, Setting, s));
        g_ptr_array_add(entries, entry);
    }
    g_ptr_array_remove_range(entries, 0, old);
    return true;
}

static bool fail_too_many(const Draft *draft, const Node *node, GError **error)
{
    return draft_fail(draft, node, error, "a group of more than %d entries, which is the limit",
                      ENTRIES_MAX);
}

/* Whether a list in an entry is a set of choices, and not one value. */
static bool is_choice(const char *name, const Node *node)
{
    static const char *const lists[] = {"MatrixInstruction", "WorkGroup",   "ThreadTile",
                                        "MacroTile",         "MIWaveGroup", "MIWaveTile",
                                        "MIBlock",           "ISA",         NULL};
    if (node->kind != NODE_LIST)
        return false;
    return !g_strv_contains(lists, name) || (node->count && !node->items[0]->text);
}

static bool check_values(const Draft *draft, const char *name, const Node *list, GError **error)
{
    return draft_expect(draft, list, NODE_LIST, name, error) &&
           (list->count || draft_fail(draft, list, error, "%s has no values", name));
}

static bool read_entry(const Draft *draft, const Node *map, GPtrArray *group, GError **error)
{
    if (!draft_expect(draft, map, NODE_MAP, "an entry of a group", error))
        return false;
    g_autoptr(GPtrArray) entries = entries_of_one();
    for (int i = 0; i < map->count; i++) {
        const char *name = text_intern(map->keys[i]->text);
        const Node *node = map->items[i];
        bool choice = is_choice(name, node);
        if (!draft_check_name(draft, map->keys[i], error) ||
            (choice && !check_values(draft, name, node, error)))
            return false;
        if (!entries_expand(entries, name, choice ? node->items : &node, choice ? node->count : 1))
            return fail_too_many(draft, map, error);
    }
    g_ptr_array_extend_and_steal(group, g_steal_pointer(&entries));
    return group->len <= ENTRIES_MAX || fail_too_many(draft, map, error);
}

static bool read_groups(const Draft *draft, const Node *list, Forks *forks, GError **error)
{
    g_ptr_array_set_size(forks->groups, 0);
    bool ok = draft_expect(draft, list, NODE_LIST, "Groups", error);
    for (int i = 0; ok && i < list->count; i++) {
        const Node *node = list->items[i];
        GPtrArray *group = entries_new();
        g_ptr_array_add(forks->groups, group);
        ok = draft_expect(draft, node, NODE_LIST, "a group", error);
        for (int e = 0; ok && e < node->count; e++)
            ok = read_entry(draft, node->items[e], group, error);
    }
    return ok;
}

static bool read_parameter(const Draft *draft, const Node *key, const Node *values, bool fork,
                           Forks *forks, GError **error)
{
    if (g_str_equal(key->text, "Groups"))
        return fork ? read_groups(draft, values, forks, error)
                    : draft_fail(draft, key, error, "Groups belongs in ForkParameters");
    entry_set(forks->axes, (Setting){text_intern(key->text), values});
    return draft_check_name(draft, key, error) && check_values(draft, key->text, values, error);
}

static bool read_section(const Draft *draft, const Node *step, bool fork, Forks *forks,
                         GError **error)
{
    const char *key = fork ? "ForkParameters" : "BenchmarkCommonParameters";
    const Node *list = draft_get(step, key);
    forks->any = fork && list && list->count;
    bool ok = !list || draft_expect(draft, list, NODE_LIST, key, error);
    for (int i = 0; ok && list && i < list->count; i++) {
        const Node *map = list->items[i];
        ok = draft_expect(draft, map, NODE_MAP, "a parameter", error);
        for (int k = 0; ok && k < map->count; k++)
            ok = read_parameter(draft, map->keys[k], map->items[k], fork, forks, error);
    }
    return ok;
}

bool forks_group_sets(const Forks *forks, const char *name)
{
    for (unsigned g = 0; g < forks->groups->len; g++) {
        const GPtrArray *group = forks->groups->pdata[g];
        for (unsigned e = 0; e < group->len; e++) {
            if (entry_find(group->pdata[e], name))
                return true;
        }
    }
    return false;
}

/* A spec's list drops repeats, and evaluates either all of its text or none. */
static bool fits_a_list(const Node *list)
{
    g_autoptr(GArray) values = values_new();
    g_autoptr(GArray) scratch = values_new();
    bool plain = false, evaluated = false;
    for (int i = 0; i < list->count; i++) {
        Value value = forks_value(list->items[i]);
        g_array_append_val(values, value);
        if (value.type == VALUE_TEXT)
            *(expr_expand(value.text, scratch, NULL) == EXPAND_TEXT ? &plain : &evaluated) = true;
        g_array_set_size(scratch, 0);
    }
    values_drop_repeats(values);
    return (int)values->len == list->count && !(plain && evaluated);
}

/* An entry that sets the axis must count once, so then all the groups become one. */
static bool move_to_group(Forks *forks, Setting axis)
{
    GPtrArray *entries = entries_of_one();
    bool ok = true;
    if (forks_group_sets(forks, axis.name)) {
        for (unsigned g = 0; ok && g < forks->groups->len; g++)
            ok = entries_cross(entries, forks->groups->pdata[g]);
        g_ptr_array_set_size(forks->groups, 0);
    }
    g_ptr_array_add(forks->groups, entries);
    return ok && entries_expand(entries, axis.name, axis.node->items, axis.node->count);
}

Forks *forks_read(const Draft *draft, const Node *step, GError **error)
{
    g_autoptr(Forks) forks = g_new0(Forks, 1);
    forks->axes = entry_new();
    forks->groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (!read_section(draft, step, false, forks, error) ||
        !read_section(draft, step, true, forks, error))
        return NULL;
    for (unsigned i = forks->axes->len; i-- > 0;) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (fits_a_list(axis.node))
            continue;
        if (!move_to_group(forks, axis)) {
            fail_too_many(draft, axis.node, error);
            return NULL;
        }
        g_array_remove_index(forks->axes, i);
    }
    for (unsigned g = 0; g < forks->groups->len; g++)
        forks->any &= ((GPtrArray *)forks->groups->pdata[g])->len > 0;
    return g_steal_pointer(&forks);
}

void forks_free(Forks *forks)
{
    g_array_unref(forks->axes);
    g_ptr_array_unref(forks->groups);
    g_free(forks);
}
