/* Reads the keys that make up a file's Subspace: params, constants, groups, rules and derived. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "spec/keys.h"
#include "spec/values.h"

/* This limit is for all the groups of a file. Without it, a few short lines could ask for any
 * amount of memory. */
enum { FILE_MAX_VALUES = 10 * VALUES_MAX };

/* Aliases and merges use one node many times, so its values are cached and it is expanded once. */
typedef struct {
    const SpecReader *reader;
    GHashTable *values; /* Node to GArray */
    size_t total;
} Expansion;

/* Returns whether `text` is an expression, and more than a name, that reads only parameters of
 * `group`. */
static bool looks_derived(const char *text, const Node *group)
{
    g_autoptr(Expr) expr = strpbrk(text, "*/+-%(<>") ? expr_new(text, NULL) : NULL;
    if (!expr || !*expr_names(expr))
        return false;
    for (const char *const *name = expr_names(expr); *name; name++) {
        g_autofree char *runtime = g_strconcat("$", *name, NULL);
        if (!node_get(group, *name) && !node_get(group, runtime))
            return false;
    }
    return true;
}

static void warn_of_mistakes(const SpecReader *reader, const Node *group, int at,
                             const GArray *values)
{
    const char *name = group->keys[at]->text;
    const Node *node = group->items[at];
    if (node->kind == NODE_MAP && node->count && !node_is_null(node->items[0]))
        reader_warn(reader, node, "%s: only the keys of a map are taken as values", name);
    for (unsigned i = 0; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        if (value.type != VALUE_TEXT)
            continue;
        if (looks_derived(value.text, group))
            reader_warn(reader, node, "%s: %s stays text (to compute it, move it to derived)", name,
                        value.text);
        else if (node->kind == NODE_LIST && strchr(value.text, '(') && !strchr(value.text, ')'))
            reader_warn(reader, node, "%s: %s ends at a comma (put the whole item in quotes)", name,
                        value.text);
        else
            continue;
        return;
    }
}

/* Returns the values of the parameter `at` of `group`. The expansion owns them. */
static GArray *expand(Expansion *expansion, const Node *group, int at, GError **error)
{
    const Node *node = group->items[at];
    GArray *values = g_hash_table_lookup(expansion->values, node);
    if (values)
        return values;
    values = values_from_node(node, error);
    if (!values)
        return NULL;
    g_hash_table_insert(expansion->values, (void *)node, values);
    warn_of_mistakes(expansion->reader, group, at, values);
    expansion->total += values->len;
    if (expansion->total <= FILE_MAX_VALUES)
        return values;
    fail_input(error, "more than %d values in one file, which is the limit", FILE_MAX_VALUES);
    return NULL;
}

static bool read_group(Expansion *expansion, const Node *node, GArray *group, GError **error)
{
    const SpecReader *reader = expansion->reader;
    if (!reader_expect(reader, node, NODE_MAP, "a group such as {M: [256, 512]}", error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < node->count; i++) {
        const Node *key = node->keys[i];
        Param param;
        if (g_str_equal(key->text, "metadata"))
            continue;
        if (!space_parse_new_param(key->text, seen, &param, error))
            return reader_blame(reader, key, error);
        GArray *values = expand(expansion, node, i, error);
        if (!values) {
            fail_within(error, "%s", key->text);
            return reader_blame(reader, node->items[i], error);
        }
        group_add(group, param, values);
    }
    return true;
}

static Expansion expansion_start(const SpecReader *reader)
{
    return (Expansion){reader,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), 0};
}

static void expansion_clear(Expansion *expansion)
{
    g_hash_table_unref(expansion->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, expansion_clear)

/* Adds a group to `groups`, which owns it, and returns it. */
static GArray *add_group(Expansion *expansion, const Node *node, GPtrArray *groups, GError **error)
{
    GArray *group = group_new();
    g_ptr_array_add(groups, group);
    return read_group(expansion, node, group, error) ? group : NULL;
}

bool params_read(const SpecReader *reader, const Node *node, GError **error)
{
    g_auto(Expansion) expansion = expansion_start(reader);
    for (int i = 0; i < reader_count(node); i++) {
        if (!add_group(&expansion, reader_item(node, i), reader->subspace->groups, error))
            return false;
    }
    return true;
}

static bool check_counts(const SpecReader *reader, const Node *node, const GArray *group,
                         bool single, GError **error)
{
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        if (!axis->values->len)
            return reader_fail(reader, node, error, "%s has no values", axis->param.name);
        if (single && axis->values->len > 1)
            return reader_fail(reader, node, error, "%s has %u values (move it to params)",
                               axis->param.name, axis->values->len);
    }
    return true;
}

bool params_read_constants(const SpecReader *reader, const Node *node, GError **error)
{
    Subspace *subspace = reader->subspace;
    if (!subspace->cross_where)
        subspace->cross_where = reader_where(reader, node);
    g_auto(Expansion) expansion = expansion_start(reader);
    return reader_expect(reader, node, NODE_MAP, "a map such as {DTYPE: float}", error) &&
           read_group(&expansion, node, subspace->constants, error) &&
           check_counts(reader, node, subspace->constants, true, error);
}

static bool read_entries(Expansion *expansion, const Node *node, GError **error)
{
    const SpecReader *reader = expansion->reader;
    if (!reader_expect(reader, node, NODE_LIST,
                       "a list of entries such as [{A: 1, B: 2}, {A: 2, B: 1}]", error))
        return false;
    GPtrArray *entries = group_list_new();
    g_ptr_array_add(reader->subspace->tied, entries);
    for (int i = 0; i < node->count; i++) {
        const GArray *entry = add_group(expansion, node->items[i], entries, error);
        if (!entry || !check_counts(reader, node->items[i], entry, false, error))
            return false;
    }
    if (!node->count)
        reader_warn(reader, node, "a group has no entries, so there are no points");
    return true;
}

bool params_read_groups(const SpecReader *reader, const Node *node, GError **error)
{
    g_free(reader->subspace->cross_where);
    reader->subspace->cross_where = reader_where(reader, node);
    g_auto(Expansion) expansion = expansion_start(reader);
    for (int i = 0; i < reader_count(node); i++) {
        if (!read_entries(&expansion, reader_item(node, i), error))
            return false;
    }
    return true;
}

bool params_read_rules(const SpecReader *reader, const Node *node, GError **error)
{
    for (int i = 0; i < reader_count(node); i++) {
        Formula rule;
        if (!reader_formula(reader, reader_item(node, i), &rule, error))
            return false;
        g_array_append_val(reader->subspace->rules, rule);
    }
    return true;
}

/* `read` holds the names that the derived values so far have read, this one's included. */
static bool check_order(const SpecReader *reader, const Node *key, const Derived *derived,
                        GHashTable *read, GError **error)
{
    for (const char *const *name = expr_names(derived->formula.expr); *name; name++)
        g_hash_table_add(read, (void *)*name);
    return !g_hash_table_contains(read, derived->param.name) ||
           reader_fail(reader, key, error,
                       "%s is used before it is computed (each may use only those above it)",
                       derived->param.name);
}

bool params_read_derived(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {THREADS: BX*BY}", error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < node->count; i++) {
        Derived derived;
        if (!space_parse_new_param(node->keys[i]->text, seen, &derived.param, error))
            return reader_blame(reader, node->keys[i], error);
        if (!reader_formula(reader, node->items[i], &derived.formula, error))
            return false;
        derived.param.flags |= PARAM_DERIVED;
        g_array_append_val(reader->subspace->derived, derived);
        if (!check_order(reader, node->keys[i], &derived, read, error))
            return false;
    }
    return true;
}
