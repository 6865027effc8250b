#include "spec/emit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "spec/custom.h"
#include "spec/kernel.h"
#include "spec/source.h"
#include "spec/tuning.h"
#include "spec/values.h"
#include "spec/weight.h"
#include "spec/yaml_tree.h"

static bool needs_no_quotes(const char *text)
{
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$./")] &&
           node_resolve_scalar(text).type == VALUE_MISSING;
}

static void append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (c == ' ' || (g_unichar_isprint(c) && !g_unichar_isspace(c)))
            g_string_append_unichar(out, c);
        else
            g_string_append_printf(out, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
    }
    g_string_append_c(out, '"');
}

void emit_text(GString *out, const char *text)
{
    if (needs_no_quotes(text) || !g_utf8_validate(text, -1, NULL))
        g_string_append(out, text);
    else
        append_quoted(out, text);
}

void emit_param(GString *out, Param param)
{
    g_autofree char *name = g_strconcat(param.flags & PARAM_RUNTIME ? "$" : "", param.name, NULL);
    emit_text(out, name);
}

/* Text that would be evaluated goes in as a Python string. */
static void emit_text_value(GString *out, const char *text)
{
    g_autoptr(GArray) values = values_new();
    if (expr_expand(text, values, NULL) == EXPAND_TEXT) {
        emit_text(out, text);
        return;
    }
    g_autoptr(GString) literal = g_string_new("'");
    for (const char *at = text; *at; at++) {
        if (*at == '\'' || *at == '\\' || g_ascii_iscntrl(*at))
            g_string_append_printf(literal, "\\x%02x", *at);
        else
            g_string_append_c(literal, *at);
    }
    emit_text(out, g_string_append_c(literal, '\'')->str);
}

void emit_value(GString *out, Value value)
{
    if (value.type == VALUE_TEXT)
        emit_text_value(out, value.text);
    else if (value.type == VALUE_NONE)
        g_string_append(out, "null");
    else if (value.type == VALUE_FLOAT && isnan(value.f))
        g_string_append(out, ".nan");
    else if (value.type == VALUE_FLOAT && isinf(value.f))
        g_string_append(out, value.f < 0 ? "-.inf" : ".inf");
    else
        value_append(out, value);
}

void emit_entry(GString *out, const char *key, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, "%s: ", key);
    emit_text(out, text);
    g_string_append_c(out, '\n');
}

void emit_list(GString *out, const char *key, char *const *texts)
{
    if (!texts)
        return;
    g_string_append_printf(out, "%s: [", key);
    for (int i = 0; texts[i]; i++) {
        g_string_append(out, i ? ", " : "");
        emit_text(out, texts[i]);
    }
    g_string_append(out, "]\n");
}

static void emit_formula(GString *out, const char *key, const Formula *formula)
{
    emit_entry(out, key, formula->expr ? expr_source(formula->expr) : NULL);
}

void emit_derived(GString *out, const Subspace *subspace)
{
    for (unsigned i = 0; i < subspace->derived->len; i++) {
        const Derived *derived = &g_array_index(subspace->derived, Derived, i);
        if (param_is_weight(derived->param)) {
            emit_formula(out, PARAM_WEIGHT, &derived->formula); /* It comes last. */
            continue;
        }
        g_string_append(out, i ? "  " : "derived:\n  ");
        emit_param(out, derived->param);
        emit_formula(out, "", &derived->formula);
    }
}

/* The rest of this file writes the keys of a spec, apart from its search space. */

static void emit_env(GString *out, const GPtrArray *env)
{
    for (unsigned i = 0; i < env->len; i++) {
        const EnvEntry *entry = env->pdata[i];
        g_string_append(out, i ? "  " : "env:\n  ");
        emit_text(out, entry->name);
        emit_entry(out, "", entry->value);
    }
}

static void emit_metrics(GString *out, const GArray *metrics)
{
    for (unsigned i = 0; metrics && i < metrics->len; i++) {
        const MetricFormula *metric = &g_array_index(metrics, MetricFormula, i);
        g_string_append(out, i ? "  " : "metrics:\n  ");
        emit_text(out, metric->name);
        emit_formula(out, "", &metric->formula);
    }
}

static void emit_objectives(GString *out, const Tuning *tuning)
{
    Objectives objectives = tuning_objectives(tuning);
    if (objectives.count == 1 && !tuning->objective.metric && !tuning->constraints)
        return;
    g_string_append(out, "objective:\n");
    for (int i = 0; i < objectives.count; i++) {
        g_string_append(out, objectives.count > 1 ? "- " : "  ");
        emit_entry(out, objectives.all[i].maximise ? "max" : "min",
                   objective_name(objectives.all[i]));
    }
    for (guint i = 0; tuning->constraints && i < tuning->constraints->len; i++) {
        g_string_append(out, i ? "  - " : "  subject_to:\n  - ");
        emit_text(out, expr_source(g_array_index(tuning->constraints, Constraint, i).formula.expr));
        g_string_append_c(out, '\n');
    }
}

static void emit_measure(GString *out, const Measure *measure)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    emit_entry(out, "measure:\n  from",
               measure->from == MEASURE_CSV ? NULL : measure_names[measure->from]);
    emit_entry(out, "  path", measure->trace.path);
    emit_entry(out, "  event", measure->trace.event);
    emit_entry(out, "  per", measure->trace.per);
    emit_entry(out, "  dialect", measure->xla ? "xla" : NULL);
    emit_entry(out, "  profile", measure->profile);
    emit_list(out, "  stats", measure->stats.words);
    emit_entry(out, "  regex", measure->regex ? g_regex_get_pattern(measure->regex) : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (units_time_scale(units[i]) == measure->unit_ms)
            emit_entry(out, "  unit", units[i]);
    }
}

/* A source that only the spec's folder leads to gets its whole path, as the copy may lie elsewhere.
 */
static void emit_file(GString *out, const Spec *spec)
{
    g_autofree char *from_here = source_find(spec->file, spec->work_dir, spec->work_dir, NULL);
    g_autofree char *path = from_here ? NULL : spec_find_source(spec, NULL);
    g_autoptr(GString) file = g_string_new(path ? path : spec->file);
    if (path)
        g_string_replace(file, "$", "$$", 0);
    emit_entry(out, "file", file->str);
}

static void emit_customs(GString *out, const Spec *spec)
{
    for (unsigned i = 0; custom_at(spec, i); i++) {
        g_string_append(out, i ? "- " : "custom:\n- ");
        emit_text(out, custom_at(spec, i)->path);
        g_string_append_c(out, '\n');
    }
}

/* A path stays relative only if the spec's folder is the working one. `path` may be NULL. */
static const char *shorten(const Spec *spec, const char *path)
{
    g_autofree char *here = realpath(spec->work_dir, NULL);
    g_autofree char *dir = realpath(spec->dir, NULL);
    size_t length = strlen(spec->dir);
    bool within = path && g_str_has_prefix(path, spec->dir) && path[length] == '/';
    return within && !g_strcmp0(here, dir) ? path + length + 1 : path;
}

static void emit_number(GString *out, const char *key, double number, bool given)
{
    if (!given)
        return;
    g_string_append_printf(out, "%s: ", key);
    emit_value(out, number == floor(number) && number < 1e15 ? value_int((int64_t)number)
                                                             : value_float(number));
    g_string_append_c(out, '\n');
}

static void emit_dimensions(GString *out, const char *key, const Formula *formulas, int most)
{
    const char *texts[TENSOR_MAP_MAX_RANK + 1] = {NULL};
    for (int i = 0; i < most && formulas[i].expr; i++)
        texts[i] = expr_source(formulas[i].expr);
    emit_list(out, key, *texts ? (char **)texts : NULL);
}

static void emit_formulas(GString *out, const char *key, const Formula formulas[3])
{
    emit_dimensions(out, key, formulas, 3);
}

static void emit_tolerance(GString *out, const char *indent, Tolerance tolerance)
{
    const char *keys[] = {"rtol", "atol", "outliers"};
    const double numbers[] = {tolerance.rtol, tolerance.atol, tolerance.outliers};
    if (!isnan(tolerance.rtol) || !isnan(tolerance.atol) || !isnan(tolerance.outliers))
        g_string_append_printf(out, "%stolerance:\n", indent);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *key = g_strconcat(indent, "  ", keys[i], NULL);
        emit_number(out, key, numbers[i], !isnan(numbers[i]));
    }
}

static void emit_fill(GString *out, const Spec *spec, const KernelArg *arg)
{
    g_autofree const char **texts = g_new0(const char *, arg->formulas->len + 1);
    for (guint i = 0; i < arg->formulas->len; i++)
        texts[i] = expr_source(g_array_index(arg->formulas, Formula, i).expr);
    g_autofree char *key = arg->fill <= FILL_INDEX
                               ? g_strconcat("    fill:\n      ", fill_names[arg->fill], NULL)
                               : g_strdup("    fill");
    if (arg->fill == FILL_FILE)
        emit_entry(out, key, shorten(spec, arg->file));
    else if (arg->fill == FILL_NUMBER || arg->fill == FILL_INDEX)
        emit_entry(out, key, texts[0]);
    else if (arg->fill != FILL_RANDOM)
        emit_list(out, key, (char **)texts);
}

static void emit_fields(GString *out, const GPtrArray *fields)
{
    g_string_append(out, "struct: [");
    for (guint i = 0; i < fields->len; i++) {
        const KernelArg *field = fields->pdata[i];
        g_string_append(out, i ? ", {" : "{");
        if (field->form == FORM_STRUCT)
            emit_fields(out, field->fields);
        else if (field->form == FORM_POINTER)
            emit_text(g_string_append(out, "pointer: "), field->target);
        else if (field->form == FORM_NULL)
            g_string_append(out, "value: null");
        else
            emit_text(g_string_append(out, "type: "), field->type);
        for (guint v = 0; v < field->formulas->len; v++)
            emit_text(g_string_append(out, v ? ", " : ", value: ["),
                      expr_source(g_array_index(field->formulas, Formula, v).expr));
        g_string_append(out, field->formulas->len ? "]}" : "}");
    }
    g_string_append_c(out, ']');
}

static void emit_form(GString *out, const KernelArg *arg)
{
    if (arg->form == FORM_NULL)
        g_string_append(out, "    value: null\n");
    if (arg->form == FORM_STRUCT) {
        emit_fields(g_string_append(out, "    "), arg->fields);
        g_string_append_c(out, '\n');
    }
    if (arg->form == FORM_TENSOR_MAP) {
        emit_entry(out, "    tensor_map:\n      of", arg->target);
        emit_dimensions(out, "      dims", arg->map.dims, TENSOR_MAP_MAX_RANK);
        emit_dimensions(out, "      box", arg->map.box, TENSOR_MAP_MAX_RANK);
        emit_dimensions(out, "      strides", arg->map.strides, TENSOR_MAP_MAX_RANK);
        emit_formula(out, "      swizzle", &arg->map.swizzle);
    }
}

static void emit_args(GString *out, const Spec *spec, bool symbols)
{
    const char *heading = symbols ? "  symbols:\n" : "  args:\n";
    for (guint i = 0; i < spec->kernel->args->len; i++) {
        const KernelArg *arg = spec->kernel->args->pdata[i];
        if (arg->symbol != symbols)
            continue;
        emit_entry(g_string_append(out, heading), "  - name", arg->name);
        emit_entry(out, "    type", arg->type);
        emit_form(out, arg);
        emit_formula(out, "    value", &arg->value);
        emit_formula(out, "    size", &arg->size);
        emit_fill(out, spec, arg);
        emit_entry(out, "    role", arg->role == ROLE_IN ? NULL : role_names[arg->role]);
        emit_tolerance(out, "    ", arg->tolerance);
        heading = "";
    }
}

/* These values are never evaluated, so text stays as it is. */
static void emit_reference_params(GString *out, const Point *params)
{
    g_string_append(out, "    params: {");
    for (int i = 0; i < params->count; i++) {
        Value value = params->bindings[i].value;
        emit_param(g_string_append(out, i ? ", " : ""), params->bindings[i].param);
        g_string_append(out, ": ");
        if (value.type == VALUE_TEXT)
            emit_text(out, value.text);
        else
            emit_value(out, value);
    }
    g_string_append(out, "}\n");
}

static void emit_function(GString *out, const Spec *spec, const char *key,
                          const KernelFunction *function)
{
    if (!function)
        return;
    g_string_append_printf(out, "  %s:\n", key);
    emit_entry(out, "    name", function->name);
    emit_entry(out, "    file", shorten(spec, function->file));
}

static void emit_check(GString *out, const Spec *spec)
{
    const Kernel *kernel = spec->kernel;
    const KernelReference *reference = kernel->reference;
    if (reference) {
        emit_entry(g_string_append(out, "  reference:\n"), "    name", reference->name);
        emit_entry(out, "    file", shorten(spec, reference->file));
        emit_formulas(out, "    grid", reference->grid);
        emit_formulas(out, "    block", reference->block);
        emit_formula(out, "    shared", &reference->shared);
        emit_list(out, "    args", reference->args);
        if (reference->params)
            emit_reference_params(out, reference->params);
    }
    emit_function(out, spec, "inputs", kernel->inputs);
    emit_function(out, spec, "check", kernel->check);
    emit_tolerance(out, "  ", kernel->tolerance);
    if (kernel->precision != PRECISION_F64)
        emit_entry(out, "  precision", precision_names[kernel->precision]);
}

/* A lone launch of all the arguments is written in the section itself. */
static void emit_launches(GString *out, const GPtrArray *launches)
{
    bool is_list = launches->len > 1 || ((const LaunchSpec *)launches->pdata[0])->args;
    int outdent = is_list ? 0 : 2;
    g_string_append(out, is_list ? "  launches:\n" : "");
    for (guint i = 0; i < launches->len; i++) {
        const LaunchSpec *launch = launches->pdata[i];
        emit_entry(out, is_list ? "  - name" : "  name", launch->name);
        emit_formulas(out, &"    grid"[outdent], launch -> grid);
        emit_formulas(out, &"    block"[outdent], launch -> block);
        emit_formulas(out, &"    cluster"[outdent], launch -> cluster);
        emit_formula(out, &"    shared"[outdent], &launch -> shared);
        if (launch->cooperative)
            g_string_append(out, &"    cooperative: true\n"[outdent]);
        emit_list(out, "    args", launch->args);
    }
}

static void emit_kernel(GString *out, const Spec *spec)
{
    const Kernel *kernel = spec->kernel;
    emit_launches(g_string_append(out, "kernel:\n"), kernel->launches);
    emit_entry(out, "  backend", kernel->backend);
    emit_entry(out, "  compiler", kernel->compiler);
    emit_args(out, spec, false);
    emit_args(out, spec, true);
    emit_check(out, spec);
    emit_entry(out, "  cache", kernel->cold ? "cold" : kernel->warm ? "warm" : NULL);
    g_autofree char *options = text_join_words((const char **)kernel->options.words);
    emit_entry(out, "  options", *options ? options : NULL);
    for (int i = 0; kernel->include[i]; i++) {
        emit_text(g_string_append(out, i ? "  - " : "  include:\n  - "),
                  shorten(spec, kernel->include[i]));
        g_string_append_c(out, '\n');
    }
}

void emit_settings(GString *out, const Spec *spec)
{
    emit_entry(out, "name", spec->name);
    if (spec->file)
        emit_file(out, spec);
    emit_customs(out, spec);
    emit_list(out, "build", spec->build.words);
    emit_entry(out, "output", spec->output);
    emit_list(out, "run", spec->run.words);
    emit_env(out, spec->env);
    emit_list(out, "depends", spec->depends);
    emit_measure(out, &spec->measure);
    emit_formula(out, "flops", &spec->flops);
    emit_formula(out, "bytes", &spec->bytes);
    emit_metrics(out, spec->metrics);
    emit_formula(out, "devices", &spec->devices);
    emit_list(out, spec->xla_naming ? "artifacts:\n  naming: xla\n  files" : "artifacts",
              spec->artifacts.words);
    emit_objectives(out, spec->tuning);
    if (spec->kernel)
        emit_kernel(out, spec);
}

static void emit_race(GString *out, const Tuning *tuning)
{
    const RaceSettings *race = &tuning->race;
    g_string_append_printf(out, "race:\n  adaptive: %s\n", race->fixed ? "false" : "true");
    emit_number(out, "  min_samples", race->min_samples, race->min_samples);
    emit_number(out, "  max_samples", race->max_samples, race->max_samples);
    emit_number(out, "  short_circuit_samples", race->short_circuit_samples,
                race->short_circuit_samples);
    emit_number(out, "  speed_factor", race->speed_factor, race->speed_factor > 0);
    emit_number(out, "  cutoff", race->cutoff, race->cutoff > 0 && isfinite(race->cutoff));
    g_string_append(out, isinf(race->cutoff) ? "  cutoff: false\n" : "");
    Formula priorities[3] = {tuning->group_priority, tuning->priority};
    if (tuning->group_priority.expr)
        emit_formulas(out, "  priority", priorities);
    else
        emit_formula(out, "  priority", &tuning->priority);
    emit_number(out, "  good_enough", tuning->enough_ms, tuning->enough_ms > 0);
    emit_number(out, "  good_enough:\n    share", tuning->share, tuning->share > 0);
    emit_number(out, "    gflops", tuning->gflops, tuning->gflops > 0);
    emit_number(out, "    gbps", tuning->gbps, tuning->gbps > 0);
}

void emit_method(GString *out, const Spec *spec)
{
    const SearchSettings *search = &spec->tuning->search;
    if (search->strategy || search->budget || search->time_budget > 0 || search->seed)
        g_string_append(out, "search:\n");
    emit_entry(out, "  strategy", search->strategy);
    emit_entry(out, "  budget", search->budget == BUDGET_AUTO ? "auto" : NULL);
    emit_number(out, "  budget", search->budget, search->budget > 0);
    emit_number(out, "  time_budget", search->time_budget, search->time_budget > 0);
    emit_entry(out, "  seed", search->seed);
    if (spec->tuning->races)
        emit_race(out, spec->tuning);
    else if (spec->tuning->never_races)
        g_string_append(out, "race: false\n");
}
