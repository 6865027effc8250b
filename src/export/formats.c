#include "export/formats.h"

#include "analysis/select.h"
#include "base/error.h"
#include "base/words.h"
#include "compat/xla/results.h"
#include "export/export.h"
#include "export/jax.h"
#include "export/t4.h"
#include "report/logs.h"
#include "report/results.h"

static ResultLogs *load_logs(const OutputRequest *request, size_t row, GError **error)
{
    return history_get_logs(request->history, request->ranking->table->run->id, row, error);
}

static bool write_for_people(FILE *out, const OutputRequest *request, GError **error)
{
    Format layout = request->format->layout;
    results_print(out, layout, request->ranking, request->rows);
    for (guint i = 0; request->logs && i < request->rows->len; i++) {
        guint32 row = select_at(request->rows, i);
        g_autoptr(ResultLogs) logs = load_logs(request, row, error);
        if (!logs)
            return false;
        logs_print(out, layout, request->ranking->table, row, logs);
    }
    return true;
}

static bool write_csv(FILE *out, const OutputRequest *request, G_GNUC_UNUSED GError **error)
{
    export_csv(out, request->ranking, request->rows);
    return true;
}

static bool append_logs(void *request, GString *out, size_t row, GError **error)
{
    g_autoptr(ResultLogs) logs = load_logs(request, row, error);
    if (logs)
        logs_append_json(out, logs);
    return logs != NULL;
}

static bool write_json(FILE *out, const OutputRequest *request, GError **error)
{
    return export_json(out, request->format->layout, request->ranking, request->rows,
                       request->logs ? append_logs : NULL, (void *)request, error);
}

static bool write_xla(FILE *out, const OutputRequest *request, GError **error)
{
    return xla_results_write(out, request->history, request->ranking->table, request->rows, error);
}

static bool write_jax(FILE *out, const OutputRequest *request, G_GNUC_UNUSED GError **error)
{
    jax_write(out, request->ranking->table, request->rows);
    return true;
}

static bool write_t4(FILE *out, const OutputRequest *request, G_GNUC_UNUSED GError **error)
{
    t4_write(out, request->ranking, request->rows);
    return true;
}

static bool write_configs(FILE *out, const OutputRequest *request, GError **error)
{
    return config_export_write(out, request->format->config, &request->configs, error);
}

enum {
    EVERYWHERE = OUTPUT_IN_SHOW | OUTPUT_IN_BEST | OUTPUT_IN_DIALOG,
    FOREIGN = OUTPUT_IN_SHOW | OUTPUT_IS_FOREIGN,
    CONFIGS = OUTPUT_IN_BEST | OUTPUT_IN_DIALOG,
};

/* clang-format off */
const OutputFormat output_formats[] = {
    {"table", "txt", "a table for the terminal", OUTPUT_IN_SHOW | OUTPUT_IN_BEST | OUTPUT_HAS_LOGS, FORMAT_TABLE, .write = write_for_people},
    {"csv", "csv", "a line a result", EVERYWHERE, FORMAT_CSV, .write = write_csv},
    {"json", "json", "the results, and all that is known of the run", EVERYWHERE | OUTPUT_HAS_LOGS, FORMAT_JSON, .write = write_json},
    {"jsonl", "jsonl", "an object a line", EVERYWHERE | OUTPUT_HAS_LOGS, FORMAT_JSONL, .write = write_json},
    {"markdown", "md", "a table to paste", EVERYWHERE | OUTPUT_HAS_LOGS, FORMAT_MARKDOWN, .write = write_for_people},

    {"xla", "json", "one result, for OpenXLA's tools", FOREIGN, FORMAT_JSON, .write = write_xla},
    {"jax-metrics", "jsonl", "the report of the JAX microbenchmarks", FOREIGN, FORMAT_JSONL, .write = write_jax, .append = jax_append},
    {"t4", "json", "the results, for other tuners", FOREIGN | OUTPUT_IN_DIALOG, FORMAT_JSON, .write = write_t4},

    {"c-header", "h", "a header that selects a config for any shape", CONFIGS, .write = write_configs, .config = &config_c_header},
    {"triton", "py", "each problem's config, for Triton", CONFIGS, .write = write_configs, .config = &config_triton},
    {"vllm", "json", "each problem's config, for vLLM", CONFIGS, .write = write_configs, .config = &config_vllm},
    {"tuning-yaml", "yaml", "each problem's config, as a spec", CONFIGS, .write = write_configs, .config = &config_tuning_yaml},
    {"template", "txt", "each problem's config, in a file of yours that has [@NAME]", OUTPUT_IN_DIALOG | OUTPUT_NEEDS_TEMPLATE, .write = write_configs, .config = &config_template},
    {"python", "py", "a module that selects a config for any shape", CONFIGS, .write = write_configs, .config = &config_python},
    {"sglang", "json", "each problem's config, for SGLang", CONFIGS, .write = write_configs, .config = &config_sglang},
    {0},
};
/* clang-format on */

const OutputFormat *output_format_find(const char *name, OutputFlags where)
{
    for (const OutputFormat *format = output_formats; format->name; format++) {
        if (format->flags & where && (!name || g_ascii_strcasecmp(format->name, name) == 0))
            return format;
    }
    return NULL;
}

GStrv output_format_names(OutputFlags where)
{
    GPtrArray *names = words_new();
    for (const OutputFormat *format = output_formats; format->name; format++) {
        if (format->flags & where)
            words_add(names, format->name);
    }
    return words_finish(names);
}

const OutputFormat *output_format_for_show(const char *name, bool logs, GError **error)
{
    const OutputFormat *format = output_format_find(name, OUTPUT_IN_SHOW);
    if (!format) {
        g_auto(GStrv) names = output_format_names(OUTPUT_IN_SHOW);
        g_autofree char *list = g_strjoinv(", ", names);
        fail_input(error, "--format: %s is not one of %s", name, list);
        return NULL;
    }
    if (logs && !(format->flags & OUTPUT_HAS_LOGS)) {
        fail_input(error, "--logs: %s has no place for them; use --format json",
                   format->layout == FORMAT_CSV ? "CSV" : name);
        return NULL;
    }
    return format;
}

const OutputFormat *output_format_for_best(const char *name, bool has_template, GError **error)
{
    if (has_template && name) {
        fail_input(error, "give --format or --template, not both");
        return NULL;
    }
    if (has_template)
        return output_format_find("template", OUTPUT_NEEDS_TEMPLATE);
    const OutputFormat *format = output_format_find(name, OUTPUT_IN_BEST);
    if (format)
        return format;
    g_auto(GStrv) names = output_format_names(OUTPUT_IN_BEST);
    g_autofree char *last = g_steal_pointer(&names[g_strv_length(names) - 1]);
    g_autofree char *others = g_strjoinv(", ", names);
    fail_input(error, "--format: wants %s or %s, not '%s'", others, last, name);
    return NULL;
}
