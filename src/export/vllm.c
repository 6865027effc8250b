/* Exports tuned configs as the JSON file of vLLM and SGLang, whose key is the number of tokens. */
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "export/vllm_name.h"

/* Returns the problem's parameter that counts tokens, or -1 if it has none. */
static int find_tokens(const ConfigExport *export)
{
    for (const char *const *name = unseen_token_names; *name; name++) {
        for (guint i = 0; i < export->problem->len; i++) {
            int param = config_export_param(export->problem, i);
            if (!g_ascii_strcasecmp(config_export_name(export, param), *name))
                return param;
        }
    }
    return -1;
}

static bool append_vllm_entry(ConfigExport *export, guint entry, int tokens, GError **error)
{
    Value count = config_export_value(export, entry, tokens);
    g_autofree char *key = value_to_string(count);
    if (count.type != VALUE_INT)
        return fail_input(error, "--format vllm: %s must be a whole number, not '%s'",
                          config_export_name(export, tokens), key);
    g_string_append_printf(export->out, "%s\n    \"%s\": {", entry ? "," : "", key);
    for (guint i = 0; i < export->config->len; i++) {
        int param = config_export_param(export->config, i);
        Value value = config_export_value(export, entry, param);
        if (value.type != VALUE_MISSING)
            json_put_value(export->out, config_export_keyword(config_export_name(export, param)),
                           value);
    }
    g_string_append_c(export->out, '}');
    return true;
}

static bool write_vllm(ConfigExport *export, GError **error)
{
    int tokens = find_tokens(export);
    if (tokens < 0)
        return fail_input(error, "--format vllm: its key is the token count, but the problem has "
                                 "no parameter M, num_tokens, tokens, batch_size or batch");
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(int));
    g_array_append_val(keys, tokens);
    if (!config_export_check_keys(export, keys, "--format vllm: its key", error) ||
        !vllm_name_check(export->request->path, export->table, export->rows, error))
        return false;
    g_string_append_c(export->out, '{');
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (!append_vllm_entry(export, entry, tokens, error))
            return false;
    }
    g_string_append(export->out, "\n}\n");
    return true;
}

static char *name_for_vllm(const Selector *selector, GError **error)
{
    return vllm_name_make(selector->cover->ranking->table, selector->rows, false, error);
}

static char *name_for_sglang(const Selector *selector, GError **error)
{
    const Table *table = selector->cover->ranking->table;
    const char *version = run_fact(table->run, "triton");
    if (!version) {
        fail_input(error, "SGLang's folder is named after Triton's version, which this run did not "
                          "record (give -o the whole path)");
        return NULL;
    }
    /* The package's version may end in a build's name, which triton.__version__ lacks. */
    g_autofree char *folder = g_strdelimit(g_strndup(version, strcspn(version, "+ ")), "./", '_');
    g_autofree char *name = vllm_name_make(table, selector->rows, true, error);
    return name ? g_strdup_printf("configs/triton_%s/%s", folder, name) : NULL;
}

const ConfigFormat config_vllm = {
    write_vllm, "For an untuned shape, vLLM takes the nearest M; of two, the smaller.",
    UNSEEN_NEAREST_TOKENS, .gives_keywords = true, .name_file = name_for_vllm};

const ConfigFormat config_sglang = {
    write_vllm, "For an untuned shape, SGLang takes the nearest M; of two, the smaller.",
    UNSEEN_NEAREST_TOKENS, .gives_keywords = true, .name_file = name_for_sglang};
