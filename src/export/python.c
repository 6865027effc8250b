/* Exports tuned configs as a Python module whose `select` answers as the C header's does. */
#include <string.h>

#include "analysis/select.h"
#include "base/json.h"
#include "export/python_rules.h"

typedef struct {
    ConfigExport *export;
    const Selector *selector;
    SelectorCode *code;
    GString *configs;
    GHashTable *numbers; /* from a config's text to its index, plus one */
} Module;

static const char common_functions[] =
    "\n\ndef _closest(labels: tuple[Any, ...], sizes: tuple[Any, ...]) -> Optional[int]:\n"
    "    best, least = None, math.inf\n"
    "    for (their_labels, their_sizes), (config, rules) in _TUNED.items():\n"
    "        pairs = (sorted(pair) for pair in zip(sizes, their_sizes))\n"
    "        far = math.prod(high / low if low > 0 else 1 + high - low for low, high in pairs)\n"
    "        if their_labels == labels and far < least and _allows(rules, sizes):\n"
    "            best, least = config, far\n"
    "    return best\n"
    "\n\ndef _cheapest(choices: Any, costs: Any, sizes: tuple[Any, ...], *tilings: Any) -> "
    "Optional[int]:\n"
    "    \"\"\"A choice's cost grows by the work that its tiles waste.\"\"\"\n"
    "    best, least = None, math.inf\n"
    "    for i, ((config, rules), cost) in enumerate(zip(choices, costs)):\n"
    "        for size, tiles in tilings:\n"
    "            cost *= -(-size // tiles[i]) * tiles[i] / size if size > 0 else 1\n"
    "        if cost < least and _allows(rules, sizes):\n"
    "            best, least = config, cost\n"
    "    return best\n";

/* Appends the index of the row's config and that of its rules. */
static void append_choice(const Module *module, GString *out, guint32 row)
{
    const ConfigExport *export = module->export;
    g_autoptr(GString) text = g_string_new("    {");
    for (guint i = 0; i < export->config->len; i++) {
        int param = config_export_param(export->config, i);
        Value value = table_value(export->table, row, param);
        if (value.type == VALUE_MISSING)
            continue;
        json_append_key(text, config_export_name(export, param));
        config_export_append_python(text, value);
    }
    if (!g_hash_table_contains(module->numbers, text->str)) {
        g_hash_table_insert(module->numbers, g_strdup(text->str),
                            GUINT_TO_POINTER(g_hash_table_size(module->numbers) + 1));
        g_string_append_printf(module->configs, "%s},\n", text->str);
    }
    g_string_append_printf(out, "(%u, %u)",
                           GPOINTER_TO_UINT(g_hash_table_lookup(module->numbers, text->str)) - 1,
                           selector_code_rules(module->code, row));
}

/* A tuple of one item needs its comma. */
static const char *after_item(guint index, guint count)
{
    return index + 1 < count ? ", " : count == 1 ? "," : "";
}

static void append_labels(const Module *module, GString *out, guint32 row)
{
    const GArray *labels = module->selector->labels;
    g_string_append_c(out, '(');
    for (guint i = 0; i < labels->len; i++) {
        Value value = table_value(module->export->table, row, config_export_param(labels, i));
        if (value.type == VALUE_MISSING)
            g_string_append(out, "...");
        else
            config_export_append_python(out, value);
        g_string_append(out, after_item(i, labels->len));
    }
    g_string_append_c(out, ')');
}

static void append_problem(const Module *module, GString *out, guint32 row)
{
    const GArray *dimensions = module->selector->dimensions;
    append_labels(module, g_string_append(out, "    ("), row);
    g_string_append(out, ", (");
    for (guint d = 0; d < dimensions->len; d++) {
        config_export_append_python(
            out,
            table_value(module->export->table, row, g_array_index(dimensions, Dimension, d).param));
        g_string_append(out, after_item(d, dimensions->len));
    }
    g_string_append(out, "))");
}

static void append_tuned(const Module *module, GString *out)
{
    const GArray *rows = module->selector->rows, *unserved = module->selector->unserved;
    g_string_append(out, "\n# Each tuned problem has an index into CONFIGS and one into _RULES.\n"
                         "_TUNED: dict[Any, tuple[int, int]] = {\n");
    for (guint i = 0; i < rows->len; i++) {
        append_problem(module, out, select_at(rows, i));
        append_choice(module, g_string_append(out, ": "), select_at(rows, i));
        g_string_append(out, ",\n");
    }
    g_string_append(out, "}\n\n# These problems were tuned, and are known not to be "
                         "served.\n_UNSERVED: list[Any] = [");
    for (guint i = 0; i < unserved->len; i++) {
        append_problem(module, g_string_append(out, i ? "" : "\n"), select_at(unserved, i));
        g_string_append(out, ",\n");
    }
    g_string_append(out, "]\n");
}

static void append_predictor(const Module *module, GString *out, guint index)
{
    const Predictor *predictor = module->selector->predictors->pdata[index];
    g_autoptr(GString) tree = g_string_new(NULL), costs = g_string_new(NULL);
    selector_code_tree(module->code, predictor, tree, costs);
    g_string_append_printf(out,
                           "\n\ndef _predict%u(sizes: tuple[Any, ...]) -> Optional[int]:\n    [%s] "
                           "= sizes\n    choices = [",
                           index, module->code->arguments);
    for (guint i = 0; i < predictor->choices->len; i++)
        append_choice(module, g_string_append(out, i ? ", " : ""),
                      predictor->workload->rows[select_at(predictor->choices, i)]);
    g_string_append_printf(out,
                           "]\n    costs = (\n%s    )\n%s    return _cheapest(\n        choices,\n "
                           "       costs[kb_leaf],\n        sizes,\n",
                           costs->str, tree->str);
    for (guint i = 0; i < predictor->tilings->len; i++) {
        Tiling tiling = g_array_index(predictor->tilings, Tiling, i);
        g_autofree char *name =
            config_export_comment(config_export_name(module->export, tiling.param));
        g_string_append_printf(out, "        (%s, [", module->code->variables[tiling.dimension]);
        for (guint j = 0; j < predictor->choices->len; j++)
            value_append(g_string_append(out, j ? ", " : ""),
                         value_int(tiling_tile(predictor->workload, tiling,
                                               select_at(predictor->choices, j))));
        g_string_append_printf(out, "]),  # %s\n", name);
    }
    g_string_append(out, "    )\n");
}

static void append_select(const Module *module, GString *out)
{
    const Selector *selector = module->selector;
    g_string_append(out,
                    "\n\n_PREDICTORS: dict[Any, Callable[[tuple[Any, ...]], Optional[int]]] = {\n");
    for (guint i = 0; i < selector->predictors->len; i++) {
        append_labels(module, g_string_append(out, "    "),
                      ((Predictor *)selector->predictors->pdata[i])->workload->rows[0]);
        g_string_append_printf(out, ": _predict%u,\n", i);
    }
    g_string_append(out, "}\n\n\ndef select(**problem: Any) -> Optional[dict[str, Any]]:\n"
                         "    \"\"\"Returns the config that is likely to be fastest, or None if "
                         "the rules allow none.\"\"\"\n"
                         "    labels = (");
    for (guint i = 0; i < selector->labels->len; i++) {
        json_append_text(
            g_string_append(out, "problem.get("),
            config_export_name(module->export, config_export_param(selector->labels, i)));
        g_string_append_printf(out, ", ...)%s", after_item(i, selector->labels->len));
    }
    g_string_append(out, ")\n    sizes = (");
    for (guint d = 0; d < selector->dimensions->len; d++) {
        const Dimension *dimension = &g_array_index(selector->dimensions, Dimension, d);
        json_append_text(
            g_string_append(out, dimension->is_int ? "_size(problem[" : "float(problem["),
            dimension->name);
        g_string_append_printf(out, "])%s", after_item(d, selector->dimensions->len));
    }
    const char *const ways[] = {"_PREDICTORS[labels](sizes)", "_closest(labels, sizes)"};
    g_string_append_printf(
        out,
        ")\n    if (labels, sizes) in _TUNED:\n        return "
        "dict(CONFIGS[_TUNED[labels, sizes][0]])\n"
        "    if labels not in _PREDICTORS or (labels, sizes) in _UNSERVED:\n        return None\n"
        "    config = %s\n    if config is None:\n        config = %s\n"
        "    return None if config is None else dict(CONFIGS[config])\n"
        "\n\ndef _size(number: Any) -> Any:\n    return int(number) if number "
        "== int(number) else float(number)\n",
        ways[selector->prefers_nearest], ways[!selector->prefers_nearest]);
}

static bool write_python(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    g_autoptr(SelectorCode) code = selector_code_new(export->request->selector, LANGUAGE_PYTHON);
    g_autoptr(GString) configs = g_string_new(NULL), tuned = g_string_new(NULL),
                       predictors = g_string_new(NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Module module = {export, export->request->selector, code, configs, numbers};
    append_tuned(&module, tuned);
    for (guint i = 0; i < module.selector->predictors->len; i++)
        append_predictor(&module, predictors, i);
    GString *out = g_string_append(
        export->out,
        "# Written by kbench. Call select() with the problem's parameters as keywords.\n");
    config_export_append_remarks(export, "# ");
    g_string_append_printf(out,
                           "import math\nfrom typing import Any, Callable, Optional\n\n"
                           "CONFIGS: list[dict[str, Any]] = [\n%s]\n%s",
                           configs->str, tuned->str);
    python_rules_append(out, code);
    g_string_append(g_string_append(out, common_functions), predictors->str);
    append_select(&module, out);
    return true;
}

const ConfigFormat config_python = {write_python,
                                    "For an untuned shape, select() gives a predicted config.",
                                    UNSEEN_SELECT, .is_selector = true};
