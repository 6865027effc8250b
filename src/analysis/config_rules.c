#include "analysis/config_rules.h"

#include <math.h>
#include <string.h>

#include "spec/kernel.h"
#include "spec/space.h"
#include "spec/tuning.h"
#include "spec/weight.h"

typedef struct {
    const Expr *expr;
    TranslatedTest test;
    const char *defines; /* the name of a derived value; or NULL */
} Condition;

struct ConfigRules {
    const Table *table;
    const Spec *spec;
    const GArray *dimensions;
    GArray *common;       /* of Condition: the launch's limits and the constraints */
    GPtrArray *exprs;     /* that `common` reads */
    GHashTable *prepared; /* row to Prepared */
    const char *untranslated;
};

typedef struct {
    Point *point;       /* with the limits of the device */
    GArray *conditions; /* of Condition; NULL if they allow no untuned shape */
} Prepared;

static void prepared_free(void *data)
{
    g_autofree Prepared *prepared = data;
    point_free(prepared->point);
    g_clear_pointer(&prepared->conditions, g_array_unref);
}

G_GNUC_PRINTF(2, 3) static void add_limit(ConfigRules *rules, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *source = g_strdup_vprintf(format, args);
    va_end(args);
    Expr *expr = expr_new(source, NULL);
    if (expr)
        g_ptr_array_add(rules->exprs, expr);
    g_array_append_val(rules->common, ((Condition){expr, TEST_TRUE, NULL}));
}

/* A comment at the end of a formula must not swallow what is put after it. */
static char *bracket(const Formula *formula)
{
    const char *source = expr_source(formula->expr);
    return g_strdup_printf("(%s%s)", source, strchr(source, '#') ? "\n" : "");
}

/* A `most` of 0 means no limit. */
static void add_count(ConfigRules *rules, const Formula *formula, int least, int most)
{
    if (!formula->expr)
        return;
    g_autofree char *count = bracket(formula);
    g_array_append_val(rules->common, ((Condition){formula->expr, TEST_WHOLE, NULL}));
    add_limit(rules, "%s >= %d", count, least);
    if (most)
        add_limit(rules, "%s <= %d", count, most);
}

static void add_launch(ConfigRules *rules, const LaunchSpec *launch)
{
    const Formula *grid = launch->grid, *block = launch->block, *shared = &launch->shared;
    bool is_cuda = g_strcmp0(rules->spec->kernel->backend, "cuda") == 0;
    g_autoptr(GString) threads = g_string_new(NULL);
    for (int i = 0; i < 3; i++) {
        add_count(rules, &grid[i], 1, !is_cuda ? 0 : i ? G_MAXUINT16 : G_MAXINT32);
        add_count(rules, &block[i], 1, is_cuda && i == 2 ? 64 : 0);
        add_count(rules, &launch->cluster[i], 1, 0);
        g_autofree char *blocks = grid[i].expr ? bracket(&grid[i]) : g_strdup("1");
        g_autofree char *cluster = launch->cluster[i].expr ? bracket(&launch->cluster[i]) : NULL;
        if (cluster)
            add_limit(rules, "%s %% %s == 0", blocks, cluster);
        g_autofree char *factor = block[i].expr ? bracket(&block[i]) : NULL;
        if (factor)
            g_string_append_printf(threads, "%s%s", threads->len ? " * " : "", factor);
    }
    if (threads->len)
        add_limit(rules, "%s <= %s", threads->str, limit_names[LIMIT_MAX_THREADS]);
    add_count(rules, shared, 0, 0);
    g_autofree char *bytes = shared->expr ? bracket(shared) : NULL;
    if (bytes)
        add_limit(rules, "%s <= %s", bytes, limit_names[LIMIT_MAX_SHARED]);
}

static bool has_rule(const Subspace *subspace, const char *source)
{
    for (guint i = 0; i < subspace->rules->len; i++) {
        if (g_str_equal(expr_source(g_array_index(subspace->rules, Formula, i).expr), source))
            return true;
    }
    return false;
}

/* The spec has the rules that the custom kernels' files have now. This adds those that they had. */
static void add_custom_rules(ConfigRules *rules)
{
    const char *fact = run_fact(rules->table->run, FACT_CUSTOM_RULES);
    g_auto(GStrv) lines = g_strsplit(fact ? fact : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *source = g_strcompress(*line);
        if (!has_rule(rules->spec->space->subspaces->pdata[0], source))
            add_limit(rules, "%s", source);
    }
}

/* Defines `name` ahead of the conditions from `first` on, if one of them reads it. */
static void add_metric(ConfigRules *rules, guint first, const char *name, const Expr *expr)
{
    bool is_read = false;
    for (guint i = first; i < rules->common->len; i++)
        is_read |=
            g_strv_contains(expr_names(g_array_index(rules->common, Condition, i).expr), name);
    if (is_read && expr && table_find_param(rules->table, name) < 0)
        g_array_insert_val(rules->common, first,
                           ((Condition){expr, TEST_DEFINED, text_intern(name)}));
}

/* A constraint that needs a measurement meets an unknown name, and so it passes. */
static void add_constraints(ConfigRules *rules)
{
    const Spec *spec = rules->spec;
    const GArray *constraints = spec->tuning->constraints;
    guint first = rules->common->len;
    for (guint i = 0; constraints && i < constraints->len; i++) {
        Condition condition = {g_array_index(constraints, Constraint, i).formula.expr, TEST_TRUE,
                               NULL};
        g_array_append_val(rules->common, condition);
    }
    for (guint i = spec->metrics ? spec->metrics->len : 0; i-- > 0;) {
        const MetricFormula *metric = &g_array_index(spec->metrics, MetricFormula, i);
        add_metric(rules, first, metric->name, metric->formula.expr);
    }
    add_metric(rules, first, "flops", spec->flops.expr);
    add_metric(rules, first, "bytes", spec->bytes.expr);
}

ConfigRules *config_rules_new(const Table *table, const Spec *spec, const GArray *dimensions)
{
    ConfigRules *rules = g_new(ConfigRules, 1);
    *rules = (ConfigRules){table,
                           spec,
                           dimensions,
                           g_array_new(false, false, sizeof(Condition)),
                           g_ptr_array_new_with_free_func((GDestroyNotify)expr_free),
                           .prepared = g_hash_table_new_full(NULL, NULL, NULL, prepared_free)};
    for (guint i = 0; spec && spec->kernel && i < spec->kernel->launches->len; i++)
        add_launch(rules, spec->kernel->launches->pdata[i]);
    if (spec) {
        add_custom_rules(rules);
        add_constraints(rules);
    }
    return rules;
}

void config_rules_free(ConfigRules *rules)
{
    g_array_unref(rules->common);
    g_ptr_array_unref(rules->exprs);
    g_hash_table_unref(rules->prepared);
    g_free(rules);
}

static bool axis_has(const Axis *axis, Value value)
{
    for (guint i = 0; i < axis->values->len; i++) {
        if (value_equal(g_array_index(axis->values, Value, i), value))
            return true;
    }
    return false;
}

static bool subspace_has(const Subspace *subspace, const Table *table, size_t row)
{
    for (guint g = 0; g < subspace->groups->len; g++) {
        const GArray *group = subspace->groups->pdata[g];
        bool fits = true;
        for (guint i = 0; fits && i < group->len; i++) {
            const Axis *axis = &g_array_index(group, Axis, i);
            int param = table_find_param(table, axis->param.name);
            fits = param >= 0 && (table_param(table, param)->param.flags & PARAM_SHAPE ||
                                  axis_has(axis, table_value(table, row, param)));
        }
        if (fits)
            return true;
    }
    return false;
}

static void add_subspace(GArray *conditions, const Subspace *subspace)
{
    for (guint i = 0; i < subspace->derived->len; i++) {
        const Derived *derived = &g_array_index(subspace->derived, Derived, i);
        Condition condition = {derived->formula.expr, TEST_DEFINED, derived->param.name};
        if (!param_is_weight(derived->param))
            g_array_append_val(conditions, condition);
    }
    for (guint i = 0; i < subspace->rules->len; i++) {
        Condition condition = {g_array_index(subspace->rules, Formula, i).expr, TEST_TRUE, NULL};
        g_array_append_val(conditions, condition);
    }
}

/* Joined specs each have rules of their own. A row that is of none of them must keep them all. */
static GArray *list_conditions(const ConfigRules *rules, size_t row)
{
    GArray *conditions = g_array_new(false, false, sizeof(Condition));
    if (!rules->spec) {
        if (rules->table->run->id > 0 && rules->table->run->config)
            g_array_append_val(conditions, ((Condition){0}));
        return conditions;
    }
    const GPtrArray *subspaces = rules->spec->space->subspaces;
    bool is_placed = false;
    for (guint i = 0; subspaces->len > 1 && i < subspaces->len; i++) {
        if (!subspace_has(subspaces->pdata[i], rules->table, row))
            continue;
        add_subspace(conditions, subspaces->pdata[i]);
        is_placed = true;
    }
    for (guint i = 0; !is_placed && i < subspaces->len; i++)
        add_subspace(conditions, subspaces->pdata[i]);
    return g_array_append_vals(conditions, rules->common->data, rules->common->len);
}

static void set_value(Point **point, const char *name, Value value)
{
    g_autoptr(Point) before = *point;
    *point = point_with(before, name, value);
}

static Point *point_with_limits(const Table *table, size_t row)
{
    Point *point = table_point(table, row);
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const char *fact = run_fact(table->run, limit_names[i]);
        if (fact)
            set_value(&point, text_intern(limit_names[i]),
                      i == LIMIT_ARCH ? value_text(fact) : value_from_cell(fact));
    }
    return point;
}

static Translator *start_translator(const ConfigRules *rules, size_t row, Language language,
                                    const char *const *variables)
{
    Translator *translator = translator_new(language);
    g_autoptr(Point) point = point_with_limits(rules->table, row);
    for (int i = 0; i < point->count; i++)
        translator_bind_value(translator, point->bindings[i].param.name, point->bindings[i].value);
    for (guint i = 0; i < rules->dimensions->len; i++) {
        const Dimension *dimension = &g_array_index(rules->dimensions, Dimension, i);
        translator_bind_variable(translator, dimension->name,
                                 variables ? variables[i] : dimension->name, dimension->is_int);
    }
    return translator;
}

static const char *describe(const Condition *condition)
{
    static const char *const endings[] = {"", " is whole", " has a value"};
    if (!condition->expr)
        return "the spec could not be read";
    g_autofree char *text =
        g_strconcat(expr_source(condition->expr), endings[condition->test], NULL);
    return text_intern(text);
}

static GArray *translate(const ConfigRules *rules, size_t row, Language language,
                         const char *const *variables, const char **untranslated)
{
    GArray *translated = g_array_new(false, false, sizeof(TranslatedRule));
    g_autoptr(GArray) conditions = list_conditions(rules, row);
    g_autoptr(Translator) translator = start_translator(rules, row, language, variables);
    for (guint i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        const char *code = NULL;
        Translated outcome =
            condition->expr ? translator_test(translator, condition->expr, condition->test, &code)
                            : TRANSLATED_NOT;
        if (condition->defines)
            translator_bind_expr(translator, condition->defines, condition->expr);
        if (outcome == TRANSLATED_ALWAYS)
            continue;
        TranslatedRule rule = {describe(condition),
                               outcome == TRANSLATED_CODE ? text_intern(code) : NULL};
        if (outcome == TRANSLATED_NOT && untranslated)
            *untranslated = rule.source;
        if (!rule.code)
            return g_array_append_val(g_array_set_size(translated, 0), rule);
        g_array_append_val(translated, rule);
    }
    return translated;
}

GArray *config_rules_translate(const ConfigRules *rules, size_t row, Language language,
                               const char *const *variables)
{
    return translate(rules, row, language, variables, NULL);
}

static const Prepared *prepare(ConfigRules *rules, size_t row)
{
    Prepared *prepared = g_hash_table_lookup(rules->prepared, GSIZE_TO_POINTER(row));
    if (prepared)
        return prepared;
    g_autoptr(GArray) open = translate(rules, row, LANGUAGE_C, NULL, &rules->untranslated);
    bool is_closed = open->len && !g_array_index(open, TranslatedRule, 0).code;
    prepared = g_new(Prepared, 1);
    *prepared = (Prepared){point_with_limits(rules->table, row),
                           is_closed ? NULL : list_conditions(rules, row)};
    g_hash_table_insert(rules->prepared, GSIZE_TO_POINTER(row), prepared);
    return prepared;
}

static bool holds(const Condition *condition, Point **point)
{
    const char *const *names = expr_names(condition->expr);
    guint count = g_strv_length((GStrv)names);
    g_autofree Value *values = g_new(Value, count + 1);
    for (guint i = 0; i < count; i++)
        values[i] = point_get(*point, names[i]);
    bool truth = true;
    Value value = value_missing();
    ExprOutcome outcome = condition->test == TEST_TRUE
                              ? expr_test(condition->expr, values, &truth, NULL)
                              : expr_eval(condition->expr, values, &value, NULL);
    if (condition->defines)
        set_value(point, condition->defines, outcome == EXPR_OK ? value : value_missing());
    if (outcome != EXPR_OK)
        return outcome == EXPR_MISSING;
    return condition->test == TEST_WHOLE
               ? value_is_number(value) && fmod(value_as_double(value), 1) == 0
               : truth;
}

bool config_rules_allow(ConfigRules *rules, size_t row, const double *sizes)
{
    const Prepared *prepared = prepare(rules, row);
    if (!prepared->conditions || !prepared->conditions->len)
        return prepared->conditions != NULL;
    g_autoptr(Point) point = point_copy(prepared->point);
    for (guint i = 0; i < rules->dimensions->len; i++) {
        const Dimension *dimension = &g_array_index(rules->dimensions, Dimension, i);
        if (dimension->is_int && !(fabs(sizes[i]) < 0x1p63))
            return false;
        set_value(&point, dimension->name,
                  dimension->is_int ? value_int((int64_t)sizes[i]) : value_float(sizes[i]));
    }
    for (guint i = 0; i < prepared->conditions->len; i++) {
        if (!holds(&g_array_index(prepared->conditions, Condition, i), &point))
            return false;
    }
    return true;
}

const char *config_rules_untranslated(const ConfigRules *rules)
{
    return rules->untranslated;
}

bool config_rules_varies(const ConfigRules *rules, size_t row, const char *name)
{
    g_autoptr(GArray) conditions = list_conditions(rules, row);
    g_autoptr(Translator) translator = start_translator(rules, row, LANGUAGE_C, NULL);
    for (guint i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        if (condition->defines &&
            translator_bind_expr(translator, condition->defines, condition->expr) &&
            condition->defines == name)
            return true;
    }
    return false;
}
