#include "export/selector_code.h"

#include "base/words.h"

char *selector_code_identifier(const char *name)
{
    char *text = g_strconcat(g_ascii_isalpha(*name) ? "" : "k", name, NULL);
    return g_strcanon(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
}

SelectorCode *selector_code_new(const Selector *selector, Language language)
{
    GPtrArray *variables = words_new();
    for (guint d = 0; d < selector->dimensions->len; d++) {
        g_autofree char *plain =
            selector_code_identifier(g_array_index(selector->dimensions, Dimension, d).name);
        g_autoptr(GString) name = g_string_append(g_string_new("at_"), plain);
        while (g_strv_contains(words_lend(variables), name->str))
            g_string_append_c(name, '_');
        words_add(variables, name->str);
    }
    SelectorCode *code = g_new(SelectorCode, 1);
    *code =
        (SelectorCode){selector, language, words_finish(variables),
                       .rule_sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       .by_code = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    code->arguments = g_strjoinv(", ", code->variables);
    return code;
}

void selector_code_free(SelectorCode *code)
{
    g_strfreev(code->variables);
    g_free(code->arguments);
    g_ptr_array_unref(code->rule_sets);
    g_hash_table_unref(code->by_code);
    g_free(code);
}

guint selector_code_rules(SelectorCode *code, guint32 row)
{
    g_autoptr(GArray) rules = config_rules_translate(code->selector->rules, row, code->language,
                                                     (const char **)code->variables);
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < rules->len; i++) {
        const char *text = g_array_index(rules, TranslatedRule, i).code;
        g_string_append_printf(key, "%s\n", text ? text : "");
    }
    void *found;
    if (g_hash_table_lookup_extended(code->by_code, key->str, NULL, &found))
        return GPOINTER_TO_UINT(found);
    g_hash_table_insert(code->by_code, g_strdup(key->str), GUINT_TO_POINTER(code->rule_sets->len));
    g_ptr_array_add(code->rule_sets, g_steal_pointer(&rules));
    return code->rule_sets->len - 1;
}

typedef struct {
    const SelectorCode *code;
    GString *out, *costs;
    guint choices, leaves;
} TreeWriter;

static void append_test(const TreeWriter *writer, const Branch *branch)
{
    const char *before =
        writer->code->language == LANGUAGE_C && !branch->multiple ? "(double)" : "";
    for (guint d = 0; d < 32; d++) {
        if (!(branch->dimensions >> d & 1))
            continue;
        g_string_append_printf(writer->out, "%s%s", before, writer->code->variables[d]);
        before = writer->code->language == LANGUAGE_C ? " * (double)" : " * ";
    }
    if (branch->multiple)
        g_string_append_printf(writer->out, " %% %d == 0", branch->multiple);
    else
        value_append(g_string_append(writer->out, " <= "), value_float(branch->limit));
}

static void append_branch(TreeWriter *writer, const Branch *branch, int indent)
{
    bool in_c = writer->code->language == LANGUAGE_C;
    GString *out = writer->out;
    if (!branch->yes) {
        g_string_append_printf(out, "%*skb_leaf = %u%s\n", indent, "", writer->leaves++,
                               in_c ? ";" : "");
        g_string_append(writer->costs, in_c ? "        {" : "        (");
        for (guint i = 0; i < writer->choices; i++)
            g_string_append_printf(writer->costs, "%s%d", i ? ", " : "", branch->costs[i]);
        g_string_append(writer->costs, in_c ? "},\n" : writer->choices > 1 ? "),\n" : ",),\n");
        return;
    }
    g_string_append_printf(out, "%*sif %s", indent, "", in_c ? "(" : "");
    for (;;) {
        append_test(writer, branch);
        g_string_append(out, in_c ? ") {\n" : ":\n");
        append_branch(writer, branch->yes, indent + 4);
        branch = branch->no;
        if (!branch->yes)
            break;
        g_string_append_printf(out, "%*s%s", indent, "", in_c ? "} else if (" : "elif ");
    }
    g_string_append_printf(out, "%*s%s\n", indent, "", in_c ? "} else {" : "else:");
    append_branch(writer, branch, indent + 4);
    if (in_c)
        g_string_append_printf(out, "%*s}\n", indent, "");
}

void selector_code_tree(const SelectorCode *code, const Predictor *predictor, GString *out,
                        GString *costs)
{
    append_branch(&(TreeWriter){code, out, costs, predictor->choices->len, 0}, predictor->tree, 4);
}
