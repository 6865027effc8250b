#include "export/config.h"

#include <math.h>

#include "analysis/select.h"
#include "analysis/weights.h"
#include "backends/python/triton.h"
#include "base/error.h"
#include "base/json.h"
#include "base/words.h"
#include "report/unseen.h"
#include "spec/problem.h"
#include "spec/space.h"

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
    for (guint i = 0; i < export->shipped->len; i++) {
        if (table_value(export->table, select_at(export->shipped, i), param).type != VALUE_MISSING)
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

/* Whether a derived value is the same on every shape that may get the config. */
static bool is_fixed(const ConfigExport *export, const GArray *tuned, int param)
{
    for (guint i = 0; i < export->shipped->len; i++) {
        if (config_rules_varies(export->request->selector->rules, select_at(export->shipped, i),
                                config_export_name(export, param)))
            return false;
    }
    return follows_config(export->table, tuned, param);
}

static bool is_constant(const ConfigExport *export, int param)
{
    const Spec *spec = export->request->spec;
    const ParamColumn *column = table_param(export->table, param);
    for (guint i = 0; spec && i < spec->space->subspaces->len; i++) {
        const Subspace *subspace = spec->space->subspaces->pdata[i];
        const Axis *axis =
            subspace->constants ? group_find(subspace->constants, column->param.name) : NULL;
        if (axis && column->values->len == 2)
            return true;
    }
    return false;
}

/* A kernel refuses a keyword that it does not know. */
static bool is_wanted(const ConfigExport *export, int param)
{
    Param named = table_param(export->table, param)->param;
    return !export->format->gives_keywords || problem_lists(export->request->keep, named.name) ||
           config_export_keyword(named.name) != named.name ||
           !(named.flags & PARAM_DERIVED || is_constant(export, param));
}

/* Sorts the parameters into problem and config. A derived value that changes with the problem would
 * be wrong for another shape, so it is left out. So is a parameter that had no effect. */
static void divide_params(ConfigExport *export)
{
    const Ranking *ranking = export->request->selector->cover->ranking;
    g_autoptr(GArray) tuned = g_array_new(false, false, sizeof(int));
    int count = (int)export->table->params->len, weights = weights_column(ranking);
    for (int i = 0; i < count; i++) {
        Param param = table_param(export->table, i)->param;
        if (param.flags & PARAM_DERIVED || i == weights || !is_used(export, i))
            continue;
        bool problem = split_is_problem(ranking->split, param.name);
        if (problem ||
            (!run_has_idle_param(export->table->run, param.name) && is_wanted(export, i)))
            g_array_append_val(problem ? export->problem : tuned, i);
    }
    g_array_append_vals(export->config, tuned->data, tuned->len);
    for (int i = 0; i < count; i++) {
        if (table_param(export->table, i)->param.flags & PARAM_DERIVED && i != weights &&
            is_used(export, i) && is_wanted(export, i) && is_fixed(export, tuned, i))
            g_array_append_val(export->config, i);
    }
}

static bool check_request(const ConfigFormat *format, const ConfigExportRequest *request,
                          GError **error)
{
    const Ranking *ranking = request->selector->cover->ranking;
    const Run *run = ranking->table->run;
    g_autofree char *names = g_strjoinv(",", ranking->split->problem);
    if (ranking->split->guessed)
        return fail_input(error,
                          "an export is not made from a guessed split: say --problem %s if that "
                          "is right, or else name what is tuned with --tune",
                          *names ? names : "''");
    for (guint i = 0; i < request->selector->rows->len; i++) {
        if (row_has_flag(table_row(ranking->table, select_at(request->selector->rows, i)),
                         FLAG_INTERPRETED))
            return fail_input(error, "these times are those of Triton's interpreter, and say "
                                     "nothing of a GPU, so no config is exported");
    }
    if (run->state != RUN_DONE && !request->allows_unfinished)
        return fail_input(error,
                          "the run is unfinished (%s), so better configs may be missing; --allow "
                          "unfinished exports it anyway",
                          run_state_name(run->state));
    if (request->keep && !format->gives_keywords)
        return fail_input(error, "--keep is for the formats vllm, sglang and triton");
    return request->selector->rows->len || fail_work(error, "no problem has a config to export");
}

static bool check_kept(const ConfigExport *export, GError **error)
{
    for (const char *const *name = export->request->keep; name && *name; name++) {
        int param = table_find_param(export->table, *name + (**name == '$'));
        guint i = 0;
        while (i < export->config->len && config_export_param(export->config, i) != param)
            i++;
        if (param < 0)
            return fail_input(error, "--keep: no parameter is named %s", *name);
        if (i == export->config->len)
            return fail_input(
                error,
                "--keep: %s is no part of a config: it changes with the problem, or has no effect",
                *name);
    }
    return true;
}

static bool check_keywords(const ConfigExport *export, GError **error)
{
    for (guint i = 0; export->format->gives_keywords && i < export->config->len; i++) {
        const char *name = config_export_name(export, config_export_param(export->config, i));
        for (guint j = 0; j < i; j++) {
            const char *other = config_export_name(export, config_export_param(export->config, j));
            if (config_export_keyword(name) == config_export_keyword(other))
                return fail_input(error, "%s and %s would have one key", other, name);
        }
    }
    return true;
}

bool config_export_write(FILE *out, const ConfigFormat *format, const ConfigExportRequest *request,
                         GError **error)
{
    if (!check_request(format, request, error))
        return false;
    const Selector *selector = request->selector;
    g_autoptr(GArray) rows = g_array_copy(selector->rows);
    g_autoptr(GArray) shipped = format->is_selector ? selector_list_choices(selector)
                                                    : g_array_new(false, false, sizeof(guint32));
    g_autoptr(GArray) problem = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) config = g_array_new(false, false, sizeof(int));
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_append_vals(shipped, rows->data, rows->len);
    ConfigExport export = {format, request, selector->cover->ranking->table, rows, shipped, problem,
                           config, text};
    divide_params(&export);
    const char *idle = run_fact(export.table->run, FACT_IDLE);
    if (!config->len && idle && *idle && format != &config_tuning_yaml)
        return fail_work(error, "nothing was tuned: no binary and no launch depends on %s", idle);
    for (guint i = problem->len; i-- > 0;)
        select_sort_by_param(export.table, rows, config_export_param(problem, i), false);
    if (!check_kept(&export, error) || !check_keywords(&export, error) ||
        !format->write(&export, error))
        return false;
    fputs(text->str, out);
    return true;
}

static bool has_unchecked(const Selector *selector)
{
    for (guint i = 0; i < selector->rows->len; i++) {
        if (row_is_unchecked(
                table_row(selector->cover->ranking->table, select_at(selector->rows, i))))
            return true;
    }
    return false;
}

GStrv config_export_remarks(const ConfigFormat *format, const Selector *selector)
{
    const Run *run = selector->cover->ranking->table->run;
    GPtrArray *remarks = words_new();
    g_autofree char *loss = unseen_describe(selector, format->rule),
                    *next = unseen_describe_next(selector, format->rule);
    words_add(remarks, loss, next);
    words_add(remarks, format->untuned);
    const char *untranslated = config_rules_untranslated(selector->rules);
    bool has_rules = format->is_selector || format == &config_triton;
    if (has_rules && untranslated)
        words_add_printf(remarks,
                         "Some configs serve only the shapes that they were tuned for, since this "
                         "cannot be tested at run time: %s",
                         untranslated);
    if (format->is_selector && !run->config)
        words_add(remarks, "These results came with no spec, so no rules are known.");
    if (run_fact(run, FACT_CONSTRAINTS))
        words_add(
            remarks,
            "A constraint that needs a measurement is known to hold only on the tuned shapes.");
    if (has_unchecked(selector))
        words_add(
            remarks,
            "These configs are unchecked: no reference has shown that their answers are right.");
    if (run->state != RUN_DONE)
        words_add(remarks, "The run was unfinished, so better configs may be missing.");
    return words_finish(remarks);
}

char *config_export_comment(const char *text)
{
    GString *line = g_string_new(NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_plain = g_unichar_isgraph(letter) && letter != '\\';
        g_string_append_unichar(line, is_plain ? letter : ' ');
        if ((*at == '*' && at[1] == '/') || (*at == '/' && at[1] == '*') ||
            (*at == '?' && at[1] == '?'))
            g_string_append_c(line, ' ');
    }
    return g_string_free(line, false);
}

void config_export_append_remarks(ConfigExport *export, const char *lead)
{
    g_auto(GStrv) remarks = config_export_remarks(export->format, export->request->selector);
    for (char **remark = remarks; *remark; remark++) {
        g_autofree char *line = config_export_comment(*remark);
        g_string_append_printf(export->out, "%s%s\n", lead, line);
    }
}

void config_export_append_python(GString *out, Value value)
{
    if (value.type == VALUE_FLOAT && !isfinite(value.f))
        g_string_append_printf(out, "float(\"%s\")",
                               isnan(value.f) ? "nan" : (value.f < 0 ? "-inf" : "inf"));
    else
        json_append_literal(out, value);
}

const char *config_export_keyword(const char *name)
{
    static const char *const options[] = {"num_warps", "num_stages", "num_ctas", "maxnreg", NULL};
    for (const char *const *option = options; *option; option++) {
        if (!g_ascii_strcasecmp(*option, name))
            return *option;
    }
    return name;
}
