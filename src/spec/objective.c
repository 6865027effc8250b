#include "spec/objective.h"

#include <string.h>

#include "spec/keys.h"
#include "spec/tuning.h"

bool objective_name_is_time(const char *name)
{
    return !g_ascii_strcasecmp(name, "time") || !g_ascii_strcasecmp(name, "time_ms");
}

Objective objective_named(const char *name, bool maximise)
{
    bool is_time = !name || objective_name_is_time(name);
    return (Objective){is_time ? NULL : g_intern_string(name), maximise};
}

Objective objective_guess(const char *name)
{
    static const char more_is_better[] = "/s(ec(ond)?)?\\b|flops|per.?sec|throughput|bandwidth|"
                                         "[gtm]bps|speed|occupancy|efficiency|accuracy|score";
    return objective_named(
        name, g_regex_match_simple(more_is_better, name, G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

const char *objective_name(Objective objective)
{
    return objective.metric ? objective.metric : "time";
}

bool objective_is_better(Objective objective, double value, double other)
{
    return objective.maximise ? value > other : value < other;
}

double objective_ratio(Objective objective, double value, double reference)
{
    return objective.maximise ? reference / value : value / reference;
}

char *objectives_to_text(const Objectives *objectives)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < objectives->count; i++)
        g_string_append_printf(text, "%s%s %s", i ? "; " : "",
                               objectives->all[i].maximise ? "max" : "min",
                               objective_name(objectives->all[i]));
    return g_string_free(text, false);
}

Objectives objectives_parse(const char *text)
{
    Objectives objectives = {0};
    g_auto(GStrv) items = g_strsplit(text, "; ", MOST_OBJECTIVES);
    for (char **item = items; *item; item++) {
        bool maximise = g_str_has_prefix(*item, "max ");
        if (maximise || g_str_has_prefix(*item, "min "))
            objectives.all[objectives.count++] = objective_named(*item + strlen("min "), maximise);
    }
    return objectives;
}

Objectives tuning_objectives(const Tuning *tuning)
{
    Objectives objectives = {1, {tuning->objective}};
    for (int i = 0; i < tuning->further.count; i++)
        objectives.all[objectives.count++] = tuning->further.all[i];
    return objectives;
}

static void constraint_clear(void *data)
{
    Constraint *constraint = data;
    formula_clear(&constraint->formula);
    g_clear_pointer(&constraint->left, expr_free);
    g_clear_pointer(&constraint->right, expr_free);
}

static void find_sides(Constraint *constraint)
{
    g_auto(GStrv) sides =
        g_regex_split_simple("[<>]=?", expr_source(constraint->formula.expr), G_REGEX_RAW, 0);
    if (g_strv_length(sides) != 2)
        return;
    constraint->left = expr_new(g_strstrip(sides[0]), NULL);
    constraint->right = expr_new(g_strstrip(sides[1]), NULL);
}

static bool read_constraints(const SpecReader *reader, const Node *node, GError **error)
{
    Tuning *tuning = reader->spec->tuning;
    for (int i = 0; node && i < reader_count(node); i++) {
        Constraint constraint = {0};
        if (!reader_formula(reader, reader_item(node, i), &constraint.formula, error))
            return false;
        find_sides(&constraint);
        if (!tuning->constraints) {
            tuning->constraints = g_array_new(false, false, sizeof(Constraint));
            g_array_set_clear_func(tuning->constraints, constraint_clear);
        }
        g_array_append_val(tuning->constraints, constraint);
    }
    return true;
}

static bool read_one(const SpecReader *reader, const Node *node, Objective *objective,
                     GError **error)
{
    bool maximise = false;
    if (node->kind == NODE_MAP) {
        if (!reader_check_map(reader, node, (const char *[]){"min", "max", "subject_to", NULL},
                              error) ||
            !read_constraints(reader, node_get(node, "subject_to"), error))
            return false;
        const Node *min = node_get(node, "min"), *max = node_get(node, "max");
        if (!min == !max)
            return reader_fail(reader, node, error, "expected {min: METRIC} or {max: METRIC}");
        maximise = max != NULL;
        node = maximise ? max : min;
    } else if (g_strcmp0(node->text, "time") != 0) {
        return reader_fail(reader, node, error,
                           "say which way is better: {min: METRIC} or {max: METRIC}");
    }
    g_autofree char *name = reader_text(reader, node, error);
    if (!name)
        return false;
    if (maximise && objective_name_is_time(name))
        return reader_fail(reader, node, error, "time is always minimised");
    *objective = objective_named(name, maximise);
    return true;
}

static bool check_among_others(const SpecReader *reader, const Node *node, const Objectives *read,
                               GError **error)
{
    for (int i = 0; i < read->count; i++) {
        const char *name = objective_name(read->all[i]);
        if (strstr(name, "; "))
            return reader_fail(reader, node, error, "in a list, a metric's name may not have '; '");
        for (int j = 0; j < i; j++) {
            if (!g_ascii_strcasecmp(name, objective_name(read->all[j])))
                return reader_fail(reader, node, error, "%s comes twice", name);
        }
    }
    return true;
}

bool tuning_read_objective(const SpecReader *reader, const Node *node, GError **error)
{
    Tuning *tuning = reader->spec->tuning;
    Objectives read = {.count = reader_count(node)};
    if (read.count < 1 || read.count > MOST_OBJECTIVES)
        return reader_fail(reader, node, error, "a list has 1 to %d objectives", MOST_OBJECTIVES);
    g_clear_pointer(&tuning->constraints, g_array_unref);
    for (int i = 0; i < read.count; i++) {
        if (!read_one(reader, reader_item(node, i), &read.all[i], error))
            return false;
    }
    tuning->objective = read.all[0];
    tuning->further.count = read.count - 1;
    for (int i = 1; i < read.count; i++)
        tuning->further.all[i - 1] = read.all[i];
    return read.count == 1 || check_among_others(reader, node, &read, error);
}
