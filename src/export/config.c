#include "export/config.h"

#include "analysis/select.h"
#include "base/error.h"

/* Returns the first of `params` in which two entries differ, or -1 if they agree in all. */
static int first_difference(const ConfigExport *export, const GArray *params, guint a, guint b)
{
    for (guint i = 0; i < params->len; i++) {
        int param = config_export_param(params, i);
        if (!value_equal(config_export_value(export, a, param),
                         config_export_value(export, b, param)))
            return param;
    }
    return -1;
}

guint config_export_first_alike(const ConfigExport *export, const GArray *params, guint entry)
{
    guint first = 0;
    while (first_difference(export, params, first, entry) >= 0)
        first++;
    return first;
}

bool config_export_check_keys(const ConfigExport *export, const GArray *keys, const char *holder,
                              GError **error)
{
    for (guint entry = 0; entry < export->rows->len; entry++) {
        guint other = config_export_first_alike(export, keys, entry);
        int param = first_difference(export, export->problem, other, entry);
        if (param < 0)
            continue;
        const char *name = config_export_name(export, param);
        g_autofree char *a = value_to_string(config_export_value(export, other, param));
        g_autofree char *b = value_to_string(config_export_value(export, entry, param));
        return fail_input(error,
                          "%s lacks %s, so the problems with %s=%s and %s=%s would have one key "
                          "(choose one with a filter, such as %s=%s)",
                          holder, name, name, a, name, b, name, a);
    }
    return true;
}

static bool is_used(const ConfigExport *export, int param)
{
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (config_export_value(export, entry, param).type != VALUE_MISSING)
            return true;
    }
    return false;
}

/* Tells whether rows that agree in the `tuned` parameters always agree in `param`. */
static bool follows_config(const Table *table, const GArray *tuned, int param)
{
    g_autofree uint64_t *keys = g_new0(uint64_t, table_size(table));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t row = 0; row < table_size(table); row++) {
        for (guint i = 0; i < tuned->len; i++) {
            int other = config_export_param(tuned, i);
            keys[row] +=
                binding_key(table_param(table, other)->param.name, table_value(table, row, other));
        }
        const uint64_t *first = g_hash_table_lookup(seen, &keys[row]);
        if (!first)
            g_hash_table_add(seen, &keys[row]);
        else if (table_cell(table, first - keys, param) != table_cell(table, row, param))
            return false;
    }
    return true;
}

/* Sorts the parameters into problem and config. A derived value that changes with the problem would
 * be wrong for another shape, so it is left out. So is a parameter that had no effect. */
static void divide_params(ConfigExport *export)
{
    g_autoptr(GArray) tuned = g_array_new(false, false, sizeof(int));
    int count = (int)export->table->params->len;
    for (int i = 0; i < count; i++) {
        Param param = table_param(export->table, i)->param;
        if (param.flags & PARAM_DERIVED || !is_used(export, i))
            continue;
        bool problem = split_is_problem(export->request->ranking->split, param.name);
        if (problem || !run_has_idle_param(export->table->run, param.name))
            g_array_append_val(problem ? export->problem : tuned, i);
    }
    g_array_append_vals(export->config, tuned->data, tuned->len);
    for (int i = 0; i < count; i++) {
        if (table_param(export->table, i)->param.flags & PARAM_DERIVED && is_used(export, i) &&
            follows_config(export->table, tuned, i))
            g_array_append_val(export->config, i);
    }
}

static bool check_request(const ConfigExportRequest *request, GError **error)
{
    const Split *split = request->ranking->split;
    g_autofree char *names = g_strjoinv(",", split->problem);
    if (split->guessed)
        return fail_input(error,
                          "an export is not made from a guessed split: say --problem %s if that "
                          "is right, or else name what is tuned with --tune",
                          *names ? names : "''");
    return request->rows->len || fail_work(error, "no problem has a config to export");
}

bool config_export_write(FILE *out, const ConfigExportRequest *request, GError **error)
{
    if (!check_request(request, error))
        return false;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    g_autoptr(GArray) problem = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) config = g_array_new(false, false, sizeof(int));
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_append_vals(rows, request->rows->data, request->rows->len);
    ConfigExport export = {request, request->ranking->table, rows, problem, config, text};
    divide_params(&export);
    const char *idle = run_fact(export.table->run, FACT_IDLE);
    if (!config->len && idle && *idle && request->format != &config_tuning_yaml)
        return fail_work(error, "nothing was tuned: no binary and no launch depends on %s", idle);
    for (guint i = problem->len; i-- > 0;)
        select_sort_by_param(request->ranking->table, rows, config_export_param(problem, i), false);
    if (!request->format->write(&export, error))
        return false;
    fputs(text->str, out);
    return true;
}
