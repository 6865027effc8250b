#include "spec/custom_fit.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "spec/reader.h"
#include "spec/values.h"

#define LEADER "[ \\t]*(?:/\\*+|\\*|//+|#+|;+)?"

/* The block without its comment leaders, on the lines that it has in the file. Within a block
 * comment or a docstring the lines may have no leader. */
static char *extract_block(const char *text)
{
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n", text, 0, 0);
    g_autoptr(GRegex) mark =
        g_regex_new("^(" LEADER ")[ \\t]*(---|\\.\\.\\.)[ \\t]*(?:\\*/)?[ \\t]*$", 0, 0, NULL);
    g_autoptr(GRegex) leader = g_regex_new("^[ \\t]*(?:\\*|//+|#+|;+)", 0, 0, NULL);
    g_autoptr(GString) block = g_string_new(NULL);
    bool inside = false, led = false;
    for (char **line = lines; *line; line++) {
        bool is_mark = g_regex_match(mark, *line, 0, NULL);
        if (is_mark && strstr(*line, "---")) {
            gsize before = line - lines;
            memset(g_string_set_size(block, before)->str, '\n', before);
            inside = true;
            led = g_regex_match(leader, *line, 0, NULL);
        } else if (is_mark && inside) {
            return g_strdup(block->str);
        } else if (inside) {
            g_autofree char *bare = g_regex_replace_literal(leader, *line, -1, 0, "", 0, NULL);
            g_string_append(block, led || strstr(*line, " * ") == *line ? bare : *line);
        }
        g_string_append_c(block, '\n');
    }
    return NULL;
}

static bool read_fixed(const SpecReader *reader, const Node *node, GArray *group, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {BM: 8}", error))
        return false;
    for (int i = 0; i < node->count; i++) {
        Param param;
        g_autoptr(GArray) values = space_parse_param(node->keys[i]->text, &param, error)
                                       ? values_from_node(node->items[i], error)
                                       : NULL;
        if (!values)
            return reader_blame(reader, node->keys[i], error);
        if (values->len != 1 || group_find(group, param.name))
            return reader_fail(reader, node->keys[i], error, "%s must have one value", param.name);
        group_add(group, param, values);
    }
    return true;
}

/* Makes the rule pass wherever the kernel is another. */
static bool confine_rule(Formula *rule, const char *name, GError **error)
{
    g_autoptr(GString) quoted = g_string_new(name);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "'", "\\'", 0);
    g_autofree char *text =
        g_strdup_printf(PARAM_CUSTOM " != '%s' or (%s)", quoted->str, expr_source(rule->expr));
    expr_free(rule->expr);
    rule->expr = expr_new(text, error);
    return rule->expr || fail_within(error, "%s", rule->where);
}

static bool read_rules(const SpecReader *reader, const Node *node, const char *name, GArray *rules,
                       GError **error)
{
    for (int i = 0; i < reader_count(node); i++) {
        Formula rule;
        if (!reader_formula(reader, reader_item(node, i), &rule, error))
            return false;
        g_array_append_val(rules, rule);
        if (!confine_rule(&g_array_index(rules, Formula, rules->len - 1), name, error))
            return false;
    }
    return true;
}

static bool read_entry(CustomFit *fit, const SpecReader *reader, const Node *node, const char *name,
                       GError **error)
{
    if (g_str_equal(reader->key, "rules"))
        return read_rules(reader, node, name, fit->rules, error);
    if (g_str_equal(reader->key, "constants"))
        return read_fixed(reader, node, fit->constants, error);
    if (g_str_equal(reader->key, "params"))
        return read_fixed(reader, node, fit->params, error);
    reader_warn(reader, node, "unknown key, ignored (expected constants, rules or params)");
    return true;
}

static bool read_block(CustomFit *fit, Spec *spec, const Custom *custom, const char *block,
                       GError **error)
{
    g_autoptr(NodeTree) tree = node_tree_new(block, custom->path, error);
    if (!tree)
        return false;
    const Node *root = tree->root;
    if (root->kind != NODE_MAP && !node_is_null(root))
        return fail_input(error, "%s:%d: expected constants, rules or params, found %s",
                          custom->path, root->line, node_describe(root));
    for (int i = 0; i < root->count; i++) {
        SpecReader reader = {spec, NULL, custom->path, root->keys[i]->text};
        if (!node_is_null(root->items[i]) &&
            !read_entry(fit, &reader, root->items[i], custom->name, error))
            return false;
    }
    return true;
}

CustomFit *custom_fit_read(Spec *spec, const Custom *custom, GError **error)
{
    g_autoptr(CustomFit) fit = g_new(CustomFit, 1);
    *fit = (CustomFit){group_new(), group_new(), g_array_new(false, false, sizeof(Formula))};
    g_array_set_clear_func(fit->rules, (GDestroyNotify)formula_clear);
    if (!g_file_test(custom->path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&fit);
    /* Not as text: a compiler takes bytes that are no UTF-8, and a program may be a binary. */
    g_autofree char *bytes = file_read(custom->path, G_MAXINT, NULL, error);
    if (!bytes)
        return NULL;
    g_autofree char *text =
        g_utf8_make_valid(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0), -1);
    g_autofree char *block = extract_block(text);
    return !block || read_block(fit, spec, custom, block, error) ? g_steal_pointer(&fit) : NULL;
}

void custom_fit_free(CustomFit *fit)
{
    g_array_unref(fit->constants);
    g_array_unref(fit->params);
    g_array_unref(fit->rules);
    g_free(fit);
}

/* `*theirs` is missing if a problem lacks the name. */
static bool find_difference(const GPtrArray *problems, const char *name, Value ours, Value *theirs)
{
    for (unsigned g = 0; g < problems->len; g++) {
        const Axis *axis = group_find(problems->pdata[g], name);
        *theirs = value_missing();
        if (!axis)
            return true;
        for (unsigned i = 0; i < axis->values->len; i++) {
            *theirs = g_array_index(axis->values, Value, i);
            if (!value_equal(ours, *theirs))
                return true;
        }
    }
    return false;
}

static void append_field(GString *out, const char *name, Value value)
{
    bool missing = value.type == VALUE_MISSING;
    g_string_append_printf(out, missing ? " no %s" : " %s=", name);
    if (!missing)
        value_append(out, value);
}

char *custom_fit_compare(const CustomFit *fit, const GPtrArray *problems)
{
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) spec = g_string_new(NULL);
    for (unsigned i = 0; i < fit->constants->len; i++) {
        const Axis *axis = &g_array_index(fit->constants, Axis, i);
        Value ours = g_array_index(axis->values, Value, 0), theirs;
        if (!find_difference(problems, axis->param.name, ours, &theirs))
            continue;
        append_field(file, axis->param.name, ours);
        append_field(spec, axis->param.name, theirs);
    }
    return file->len ? g_strdup_printf("it has%s, the spec has%s", file->str, spec->str) : NULL;
}
