/* Exports tuned configs as a Python module for @triton.autotune. */
#include "base/json.h"
#include "export/config.h"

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

static bool write_triton(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    GString *out = export->out;
    g_string_append(out, "# Written by kbench, for @triton.autotune(configs=configs, key=key).\n");
    config_export_append_remarks(export, "# ");
    g_string_append(out, "import triton\n\nkey = [");
    for (guint i = 0; i < export->problem->len; i++)
        json_append_text(g_string_append(out, i ? ", " : ""),
                         config_export_name(export, config_export_param(export->problem, i)));
    g_string_append(out, "]\nconfigs = [\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (config_export_first_alike(export, export->config, entry) == entry)
            append_triton_config(export, entry);
    }
    g_string_append(out, "]\n");
    return true;
}

const ConfigFormat config_triton = {
    write_triton, "For every new shape, tuned or untuned, Triton times the whole list.",
    UNSEEN_TIMED, .gives_keywords = true};
