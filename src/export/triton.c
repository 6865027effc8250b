/* Exports tuned configs as a Python module for @triton.autotune. */
#include "analysis/select.h"
#include "base/json.h"
#include "export/python_rules.h"

/* Triton checks no answer, so a config that is wrong on a shape could win there. */
static const char prune[] =
    "\n\ndef _prune(offered: Any, named_args: Any, **kwargs: Any) -> Any:\n"
    "    \"\"\"A parameter that is no argument of the kernel is taken to be as it was "
    "tuned.\"\"\"\n"
    "    given = {**named_args, **kwargs}\n\n"
    "    def fits(problem: Any, ignored: Any = ()) -> bool:\n"
    "        return all(given.get(k, v) == v for k, v in problem.items() if k not in ignored)\n\n"
    "    failed = [config for problem, config in _FAILED if fits(problem)]\n"
    "    barred = dict(enumerate(configs))\n"
    "    for problem, config, rules in [t for t in _TUNED if fits(t[0], _SIZES)] or _TUNED:\n"
    "        sizes = tuple(given.get(name, problem[name]) for name in _SIZES)\n"
    "        if fits(problem) or (config not in failed and _allows(rules, sizes)):\n"
    "            barred.pop(config, None)\n"
    "    return [config for config in offered if config not in barred.values()]\n"
    "\n\nprune_configs_by = {\"early_config_prune\": _prune}\n";

static void append_triton_config(ConfigExport *export, guint entry)
{
    static const char *const options[] = {"num_warps", "num_stages", "num_ctas", "maxnreg", NULL};
    Value settings[] = {value_int(4), value_int(3), value_int(1), value_missing()};
    GString *out = g_string_append(export->out, "    triton.Config({");
    for (guint i = 0; i < export->config->len; i++) {
        int param = config_export_param(export->config, i), option = 0;
        Value value = config_export_value(export, entry, param);
        if (value.type == VALUE_MISSING)
            continue;
        const char *name = config_export_name(export, param);
        while (options[option] && g_ascii_strcasecmp(options[option], name))
            option++;
        if (options[option]) {
            settings[option] = value;
        } else {
            json_append_key(out, name);
            config_export_append_python(out, value);
        }
    }
    g_string_append_c(out, '}');
    for (size_t i = 0; i < G_N_ELEMENTS(settings) && settings[i].type != VALUE_MISSING; i++) {
        g_string_append_printf(out, ", %s=", options[i]);
        config_export_append_python(out, settings[i]);
    }
    g_string_append(out, "),\n");
}

/* Begins a tuple with the row's problem and the index of a config. */
static void begin_tuple(const ConfigExport *export, guint32 row, guint config)
{
    GString *out = g_string_append(export->out, "    ({");
    for (guint i = 0; i < export->problem->len; i++) {
        int param = config_export_param(export->problem, i);
        Value value = table_value(export->table, row, param);
        if (value.type == VALUE_MISSING)
            continue;
        json_append_key(out, config_export_name(export, param));
        config_export_append_python(out, value);
    }
    g_string_append_printf(out, "}, %u", config);
}

/* `numbers` has the index of each entry's config. */
static void append_failed(const ConfigExport *export, const guint *numbers)
{
    const Ranking *ranking = export->request->selector->cover->ranking;
    g_autofree uint64_t *keys = cover_config_keys(ranking);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint entry = 0; entry < export->rows->len; entry++)
        g_hash_table_insert(listed, &keys[select_at(export->rows, entry)], (void *)&numbers[entry]);
    g_string_append(export->out,
                    "# These configs failed on these problems.\n_FAILED: list[Any] = [\n");
    for (guint32 row = 0; row < ranking->size; row++) {
        const guint *number = g_hash_table_lookup(listed, &keys[row]);
        if (!number || !cover_row_fails(ranking, row))
            continue;
        begin_tuple(export, row, *number);
        g_string_append(export->out, "),\n");
    }
    g_string_append(export->out, "]\n");
}

static void append_prune(const ConfigExport *export, const guint *numbers)
{
    const Selector *selector = export->request->selector;
    g_autoptr(SelectorCode) code = selector_code_new(selector, LANGUAGE_PYTHON);
    GString *out = g_string_append(export->out, "\n_SIZES = [");
    for (guint d = 0; d < selector->dimensions->len; d++)
        json_append_text(g_string_append(out, d ? ", " : ""),
                         g_array_index(selector->dimensions, Dimension, d).name);
    g_string_append(out, "]\n# Each tuned problem has an index into configs and one into _RULES.\n"
                         "_TUNED: list[Any] = [\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        guint32 row = select_at(export->rows, entry);
        begin_tuple(export, row, numbers[entry]);
        g_string_append_printf(out, ", %u),\n", selector_code_rules(code, row));
    }
    g_string_append(out, "]\n");
    append_failed(export, numbers);
    python_rules_append(out, code);
    g_string_append(out, prune);
}

static bool write_triton(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    GString *out = export->out;
    g_string_append(out,
                    "# Written by kbench, for @triton.autotune(configs, key, prune_configs_by).\n");
    config_export_append_remarks(export, "# ");
    g_string_append(out,
                    "import math\nfrom typing import Any, Callable\n\nimport triton\n\nkey = [");
    for (guint i = 0; i < export->problem->len; i++)
        json_append_text(g_string_append(out, i ? ", " : ""),
                         config_export_name(export, config_export_param(export->problem, i)));
    g_string_append(out, "]\nconfigs = [\n");
    g_autofree guint *numbers = g_new(guint, export->rows->len);
    for (guint entry = 0, count = 0; entry < export->rows->len; entry++) {
        guint first = config_export_first_alike(export, export->config, entry);
        numbers[entry] = first == entry ? count++ : numbers[first];
        if (first == entry)
            append_triton_config(export, entry);
    }
    g_string_append(out, "]\n");
    append_prune(export, numbers);
    return true;
}

const ConfigFormat config_triton = {write_triton,
                                    "For every new shape, tuned or untuned, Triton times the whole "
                                    "list, less the configs that prune_configs_by rules out there.",
                                    UNSEEN_TIMED, .gives_keywords = true};
