#include "export/python_rules.h"

#include <string.h>

static const char allows[] =
    "\n\ndef _allows(rules: int, sizes: tuple[Any, ...]) -> bool:\n"
    "    for rule in _RULES[rules]:\n"
    "        try:\n"
    "            if not rule(*sizes):\n"
    "                return False\n"
    "        except LookupError:  # A rule that needs an unknown name passes.\n"
    "            continue\n"
    "        except (ArithmeticError, TypeError, ValueError):\n"
    "            return False\n"
    "    return True\n";

static const char *const rule_helpers[][2] = {
    {"_ceil_div(", "\n\ndef _ceil_div(a: Any, b: Any) -> Any:\n    return a // b + bool(a % b)\n"},
    {"_whole(", "\n\ndef _whole(a: Any) -> bool:\n    return bool(a == int(a))\n"},
    {"_error(", "\n\ndef _error() -> Any:\n    raise ValueError\n"},
    {"_unknown(", "\n\ndef _unknown() -> Any:\n    raise LookupError\n"},
};

void python_rules_append(GString *out, const SelectorCode *code)
{
    g_autoptr(GString) calls = g_string_new(NULL);
    g_string_append(out,
                    "\n# The spec's rules and launch limits, with a config's values filled in.\n"
                    "_RULES: list[list[Callable[..., Any]]] = [\n");
    for (guint i = 0; i < code->rule_sets->len; i++) {
        const GArray *rules = code->rule_sets->pdata[i];
        g_string_append(out, rules->len ? "    [\n" : "    [");
        for (guint j = 0; j < rules->len; j++) {
            const TranslatedRule *rule = &g_array_index(rules, TranslatedRule, j);
            g_autofree char *source = config_export_comment(rule->source);
            g_string_append_printf(out, "        lambda %s: %s,  # %s%s\n", code->arguments,
                                   rule->code ? rule->code : "False",
                                   rule->code ? "" : "only where it was tuned: ", source);
            g_string_append(calls, rule->code ? rule->code : "");
        }
        g_string_append(out, rules->len ? "    ],\n" : "],\n");
    }
    g_string_append(out, "]\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rule_helpers); i++)
        g_string_append(out, strstr(calls->str, rule_helpers[i][0]) ? rule_helpers[i][1] : "");
    g_string_append(out, allows);
}
