/* The user's own text, once for each problem, with every [@NAME] filled in. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/shipment.h"

enum { TEMPLATE_LIMIT = 1 << 20 };

typedef struct {
    Shipment *shipment;
    GArray *named; /* of int: the parameters that the template has */
    guint entry;
    int line;
    bool quoted; /* within double quotes */
} Filling;

static bool refuse_name(const Filling *filling, const char *name, GError **error)
{
    const Shipment *shipment = filling->shipment;
    g_autofree const char **names = g_new0(const char *, shipment->table->params->len + 1);
    for (guint i = 0; i < shipment->table->params->len; i++)
        names[i] = shipment_name(shipment, (int)i);
    g_autofree char *hint = text_suggestion(name, names);
    return fail_input(error, "%s:%d: no parameter is named %s%s", shipment->request->template,
                      filling->line, name, hint);
}

static bool fill_name(Filling *filling, const char *name, bool apostrophes, GError **error)
{
    Shipment *shipment = filling->shipment;
    int param = table_find_param(shipment->table, name + (*name == '$'));
    if (param < 0)
        return refuse_name(filling, name, error);
    Value value = shipment_value(shipment, filling->entry, param);
    if (value.type == VALUE_MISSING)
        return fail_input(error, "%s:%d: a chosen config has no %s", shipment->request->template,
                          filling->line, name);
    if (!filling->entry)
        g_array_append_val(filling->named, param);
    g_autoptr(GString) literal = g_string_new(NULL);
    if ((filling->quoted || apostrophes) && value.type == VALUE_TEXT) {
        json_append_text(literal, value.text);
        if (!filling->quoted)
            g_string_replace(literal, "'", "\\'", 0);
        g_string_append_len(shipment->out, literal->str + 1, (gssize)literal->len - 2);
    } else {
        value_append(shipment->out, value);
    }
    return true;
}

static bool fill(Filling *filling, const char *text, GError **error)
{
    GString *out = filling->shipment->out;
    for (const char *at = text; *at; at++) {
        size_t length = g_str_has_prefix(at, "[@") ? strcspn(at, "]\n") : 0;
        if (length > 2 && at[length] == ']') {
            g_autofree char *name = g_strndup(at + 2, length - 2);
            bool apostrophes = at > text && at[-1] == '\'' && at[length + 1] == '\'';
            if (!fill_name(filling, name, apostrophes, error))
                return false;
            at += length;
            continue;
        }
        if (*at == '\\' && (at[1] == '"' || at[1] == '\\'))
            g_string_append_c(out, *at++);
        else if (*at == '"' || *at == '\n')
            filling->quoted = *at == '"' && !filling->quoted;
        filling->line += *at == '\n';
        g_string_append_c(out, *at);
    }
    if (!g_str_has_suffix(text, "\n"))
        g_string_append_c(out, '\n');
    return true;
}

bool ship_template(Shipment *shipment, GError **error)
{
    const char *path = shipment->request->template;
    g_autofree char *text = file_read_text(path, TEMPLATE_LIMIT, error);
    if (!text)
        return false;
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(int));
    for (guint entry = 0; entry < shipment->rows->len; entry++) {
        if (!fill(&(Filling){shipment, named, entry, 1, false}, text, error))
            return false;
    }
    if (!named->len)
        return fail_input(error, "%s: there is no [@NAME] to fill in", path);
    return shipment_check_keys(shipment, named, path, error);
}
