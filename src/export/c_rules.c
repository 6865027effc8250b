#include "export/c_rules.h"

#include <string.h>

extern const char rule_helpers_text[];

static char *first_function(const char *paragraph)
{
    const char *end = strchr(paragraph, '('), *start = end;
    while (start[-1] != ' ')
        start--;
    return g_strndup(start, end - start + 1);
}

/* Each helper has a guard of its own, so that several headers can be included together. */
static void append_helpers(GString *out, const char *body)
{
    g_auto(GStrv) paragraphs = g_strsplit(rule_helpers_text, "\n\n", -1);
    g_autoptr(GString) helpers = g_string_new(NULL);
    for (guint i = g_strv_length(paragraphs); i-- > 1;) {
        g_autofree char *call = i > 1 ? first_function(paragraphs[i]) : g_strdup("kb_number ");
        if (!strstr(body, call) && !strstr(helpers->str, call))
            continue;
        call[strlen(call) - 1] = '\0';
        g_autofree char *text =
            g_strdup_printf("#ifndef KBENCH_%s\n#define KBENCH_%s\n%s\n#endif\n", call, call,
                            g_strchomp(paragraphs[i]));
        g_string_prepend(helpers, text);
    }
    g_string_append_printf(out, "%s%s", helpers->str, helpers->len ? "\n" : "");
}

static void append_case(GString *body, guint index, const GArray *rules)
{
    g_string_append_printf(body, "    case %u:\n", index);
    for (guint i = 0; i < rules->len; i++) {
        const TranslatedRule *rule = &g_array_index(rules, TranslatedRule, i);
        g_autofree char *source = config_export_comment(rule->source);
        if (!rule->code) {
            g_string_append_printf(body, "        return 0; /* only where it was tuned: %s */\n",
                                   source);
            return;
        }
        g_string_append_printf(
            body, "        /* %s */\n        if (!kb_holds(%s))\n            return 0;\n", source,
            rule->code);
    }
    g_string_append(body, "        return 1;\n");
}

void c_rules_append(GString *out, const SelectorCode *code, const char *name,
                    const char *parameters)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (char **variable = code->variables; *variable; variable++)
        g_string_append_printf(body, "    (void)%s;\n", *variable);
    g_string_append(body, "    switch (kb_rules) {\n");
    for (guint i = 0; i < code->rule_sets->len; i++)
        append_case(body, i, code->rule_sets->pdata[i]);
    append_helpers(out, body->str);
    g_string_append_printf(
        out,
        "/* The spec's rules and launch limits, with a config's values filled in. */\n"
        "static inline int %s(int kb_rules%s)\n{\n%s    default:\n        return 0;\n    }\n}\n",
        name, parameters, body->str);
}
