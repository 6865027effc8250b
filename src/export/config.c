#include "export/config.h"

#include <math.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/json.h"
#include "spec/emit.h"

/* The first of `params` in which two entries differ, or -1. */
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

/* The first entry that agrees with `entry` in `params`; at the latest, itself. */
static guint first_alike(const ConfigExport *export, const GArray *params, guint entry)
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
        guint other = first_alike(export, keys, entry);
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

/* The problem's parameter that counts tokens, or -1. */
static int find_tokens(const ConfigExport *export)
{
    static const char *const names[] = {"M", "num_tokens", "tokens", "batch_size", "batch"};
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        for (guint i = 0; i < export->problem->len; i++) {
            int param = config_export_param(export->problem, i);
            if (!g_ascii_strcasecmp(config_export_name(export, param), names[n]))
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
            json_put_value(export->out, config_export_name(export, param), value);
    }
    g_string_append_c(export->out, '}');
    return true;
}

static bool ship_vllm(ConfigExport *export, GError **error)
{
    int tokens = find_tokens(export);
    if (tokens < 0)
        return fail_input(error, "--format vllm: its key is the token count, but the problem has "
                                 "no parameter M, num_tokens, tokens, batch_size or batch");
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(int));
    g_array_append_val(keys, tokens);
    if (!config_export_check_keys(export, keys, "--format vllm: its key", error))
        return false;
    g_string_append_c(export->out, '{');
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (!append_vllm_entry(export, entry, tokens, error))
            return false;
    }
    g_string_append(export->out, "\n}\n");
    return true;
}

static void append_python(GString *out, Value value)
{
    if (value.type == VALUE_FLOAT && !isfinite(value.f))
        g_string_append_printf(out, "float(\"%s\")",
                               isnan(value.f) ? "nan" : (value.f < 0 ? "-inf" : "inf"));
    else
        json_append_literal(out, value);
}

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
            append_python(out, value);
        }
    }
    g_string_append_c(out, '}');
    for (size_t i = 0; i < G_N_ELEMENTS(settings) && settings[i].type != VALUE_MISSING; i++) {
        g_string_append_printf(out, ", %s=", options[i]);
        append_python(out, settings[i]);
    }
    g_string_append(out, "),\n");
}

static bool ship_triton(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    GString *out = export->out;
    g_string_append_printf(out,
                           "# Written by kbench, for @triton.autotune(configs=configs, key=key).\n"
                           "# %s\nimport triton\n\nkey = [",
                           export->rule);
    for (guint i = 0; i < export->problem->len; i++)
        json_append_text(g_string_append(out, i ? ", " : ""),
                         config_export_name(export, config_export_param(export->problem, i)));
    g_string_append(out, "]\nconfigs = [\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (first_alike(export, export->config, entry) == entry)
            append_triton_config(export, entry);
    }
    g_string_append(out, "]\n");
    return true;
}

static void append_yaml_entry(GString *out, const Point *point, bool with_derived)
{
    const char *lead = "- ";
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (binding->param.flags & PARAM_DERIVED && !with_derived)
            continue;
        emit_param(g_string_append(out, lead), binding->param);
        emit_value(g_string_append(out, ": "), binding->value);
        g_string_append_c(out, '\n');
        lead = "  ";
    }
}

static bool ship_tuning_yaml(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    GString *out = export->out;
    g_string_append_printf(out, "# Written by kbench: an entry for each problem.\n# %s\n",
                           export->rule);
    const Spec *spec = export->request->spec;
    /* Modular's tools want every value, but a kernel's reference may have to derive its own. */
    bool derives = spec && spec->kernel && spec->space->blocks->len == 1;
    if (spec)
        emit_settings(out, spec);
    else
        emit_entry(
            g_string_append(out, "# These results came with no spec: to run it, add a `file`.\n"),
            "name", export->table->run->name);
    if (derives)
        emit_derived(out, spec->space->blocks->pdata[0]);
    g_string_append(out, "problem: [");
    for (guint i = 0; i < export->problem->len; i++)
        emit_text(g_string_append(out, i ? ", " : ""),
                  config_export_name(export, config_export_param(export->problem, i)));
    g_string_append(out, "]\nparams:\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        g_autoptr(Point) point = table_point(export->table, select_at(export->rows, entry));
        append_yaml_entry(out, point, !derives);
    }
    return true;
}

typedef struct {
    const char *name;
    bool (*write)(ConfigExport *export, GError **error);
    const char *rule;
} Target;

static const Target targets[] = {
    {"c-header", export_c_header,
     "For an untuned shape, _lookup gives NULL and _nearest gives the closest shape's config."},
    {"vllm", ship_vllm, "For an untuned shape, vLLM takes the nearest M; of two, the smaller."},
    {"triton", ship_triton, "For every new shape, tuned or untuned, Triton times the whole list."},
    {"tuning-yaml", ship_tuning_yaml,
     "For an untuned shape, Modular's dispatch matches N and K and takes the next M upward."},
};

static const Target template_target = {
    "template", export_template,
    "An untuned shape has no entry: the code around the template decides what it gets."};

static const Target *find_target(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(targets); i++) {
        if (!g_ascii_strcasecmp(name, targets[i].name))
            return &targets[i];
    }
    return NULL;
}

bool export_config_has_format(const char *name)
{
    return find_target(name);
}

static bool is_used(const ConfigExport *export, int param)
{
    for (guint entry = 0; entry < export->rows->len; entry++) {
        if (config_export_value(export, entry, param).type != VALUE_MISSING)
            return true;
    }
    return false;
}

/* Whether rows that agree in the `tuned` parameters always agree in `param`. */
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

/* A derived value that changes with the problem would be wrong for another shape, so it is left
 * out. */
static void divide_params(ConfigExport *export)
{
    g_autoptr(GArray) tuned = g_array_new(false, false, sizeof(int));
    int count = (int)export->table->params->len;
    for (int i = 0; i < count; i++) {
        Param param = table_param(export->table, i)->param;
        if (param.flags & PARAM_DERIVED || !is_used(export, i))
            continue;
        bool problem = split_is_problem(export->request->ranking->split, param.name);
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

char *export_config(const ConfigExportRequest *request, char **note, GError **error)
{
    if (!check_request(request, error))
        return NULL;
    const Target *target = request->template ? &template_target : find_target(request->format);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    g_autoptr(GArray) problem = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) config = g_array_new(false, false, sizeof(int));
    g_autoptr(GString) out = g_string_new(NULL);
    g_array_append_vals(rows, request->rows->data, request->rows->len);
    ConfigExport export = {request,     request->ranking->table, rows, problem, config, out,
                           target->rule};
    divide_params(&export);
    for (guint i = problem->len; i-- > 0;)
        select_sort(request->ranking, rows, SORT_PARAM, config_export_param(problem, i), false);
    if (!target->write(&export, error))
        return NULL;
    *note = g_strdup(target->rule);
    return g_string_free(g_steal_pointer(&out), false);
}
