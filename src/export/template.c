/* Exports tuned configs through the user's template. Its text is repeated for each problem, with
 * every [@NAME] filled in. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "export/config.h"

enum { TEMPLATE_LIMIT = 1 << 20 };

typedef struct {
    ConfigExport *export;
    GArray *named; /* int: the parameters that the template names */
    guint entry;
    int line;
    bool quoted; /* the scan is inside double quotes */
} Placeholders;

static bool refuse_name(const Placeholders *placeholders, const char *name, GError **error)
{
    const ConfigExport *export = placeholders->export;
    g_autofree const char **names = g_new0(const char *, export->table->params->len + 1);
    for (guint i = 0; i < export->table->params->len; i++)
        names[i] = config_export_name(export, (int)i);
    g_autofree char *hint = text_suggestion(name, names);
    return fail_input(error, "%s:%d: no parameter is named %s%s", export->request->template,
                      placeholders->line, name, hint);
}

static bool fill_name(Placeholders *placeholders, const char *name, bool apostrophes,
                      GError **error)
{
    ConfigExport *export = placeholders->export;
    int param = table_find_param(export->table, name + (*name == '$'));
    if (param < 0)
        return refuse_name(placeholders, name, error);
    Value value = config_export_value(export, placeholders->entry, param);
    if (value.type == VALUE_MISSING)
        return fail_input(error, "%s:%d: a chosen config has no %s", export->request->template,
                          placeholders->line, name);
    if (!placeholders->entry)
        g_array_append_val(placeholders->named, param);
    g_autoptr(GString) literal = g_string_new(NULL);
    if ((placeholders->quoted || apostrophes) && value.type == VALUE_TEXT) {
        json_append_text(literal, value.text);
        if (!placeholders->quoted)
            g_string_replace(literal, "'", "\\'", 0);
        g_string_append_len(export->out, literal->str + 1, (gssize)literal->len - 2);
    } else {
        value_append(export->out, value);
    }
    return true;
}

static bool fill(Placeholders *placeholders, const char *text, GError **error)
{
    GString *out = placeholders->export->out;
    for (const char *at = text; *at; at++) {
        size_t length = g_str_has_prefix(at, "[@") ? strcspn(at, "]\n") : 0;
        if (length > 2 && at[length] == ']') {
            g_autofree char *name = g_strndup(at + 2, length - 2);
            bool apostrophes = at > text && at[-1] == '\'' && at[length + 1] == '\'';
            if (!fill_name(placeholders, name, apostrophes, error))
                return false;
            at += length;
            continue;
        }
        if (*at == '\\' && (at[1] == '"' || at[1] == '\\'))
            g_string_append_c(out, *at++);
        else if (*at == '"' || *at == '\n')
            placeholders->quoted = *at == '"' && !placeholders->quoted;
        placeholders->line += *at == '\n';
        g_string_append_c(out, *at);
    }
    if (!g_str_has_suffix(text, "\n"))
        g_string_append_c(out, '\n');
    return true;
}

/* Returns those of the named parameters that tell problems apart, which a config does not. */
static GArray *list_keys(const ConfigExport *export, const GArray *named)
{
    GArray *keys = g_array_new(false, false, sizeof(int));
    const Split *split = export->request->selector->cover->ranking->split;
    for (guint i = 0; i < named->len; i++) {
        int param = config_export_param(named, i);
        bool is_key = table_param(export->table, param)->param.flags & PARAM_DERIVED ||
                      split_is_problem(split, config_export_name(export, param));
        for (guint j = 0; j < export->config->len; j++)
            is_key &= config_export_param(export->config, j) != param;
        if (is_key)
            g_array_append_val(keys, param);
    }
    return keys;
}

static bool write_template(ConfigExport *export, GError **error)
{
    const char *path = export->request->template;
    g_autofree char *text = file_read_text(path, TEMPLATE_LIMIT, error);
    if (!text)
        return false;
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(int));
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (!fill(&(Placeholders){export, named, entry, 1, false}, text, error))
            return false;
    }
    if (!named->len)
        return fail_input(error, "%s: there is no [@NAME] to fill in", path);
    g_autoptr(GArray) keys = list_keys(export, named);
    return config_export_check_keys(export, keys->len ? keys : named, path, error);
}

const ConfigFormat config_template = {
    write_template,
    "An untuned shape has no entry: the code around the template decides what it gets. The "
    "slowdown is that of taking the nearest shape.",
    .rule = UNSEEN_NEAREST};
