#include "core/measure_again.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "core/run.h"
#include "expr/expr.h"

static bool is_expressible(const char *name, Value value)
{
    return expr_can_name(name) && !g_str_equal(name, PARAM_INPUT_ID) &&
           (value.type != VALUE_FLOAT || isfinite(value.f));
}

/* Appends an expression that is true of just these points. It is a balanced tree, so that the
 * parser's limit on depth is not reached. */
static void append_any(GString *out, Point *const *points, size_t count)
{
    g_string_append_c(out, '(');
    if (count > 1) {
        append_any(out, points, count / 2);
        g_string_append(out, " or ");
        append_any(out, points + count / 2, count - count / 2);
    } else {
        g_string_append(out, "True");
        for (int i = 0; i < points[0]->count; i++) {
            const Binding *binding = &points[0]->bindings[i];
            if (!is_expressible(binding->param.name, binding->value))
                continue;
            g_string_append_printf(out, " and %s == ", binding->param.name);
            json_append_literal(out, binding->value);
        }
    }
    g_string_append_c(out, ')');
}

/* Tells whether the text can stand in a NAME=VALUE term without quotes. */
static bool is_plain(const char *text)
{
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.+-")];
}

/* A term on one parameter lets a vast mesh skip its other values unseen. */
static void add_values_term(GPtrArray *terms, const GPtrArray *points, const char *name)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) literals = g_string_new(NULL);
    bool plain = is_plain(name), expressible = true;
    for (guint i = 0; i < points->len; i++) {
        Value value = point_get(points->pdata[i], name);
        if (value.type == VALUE_MISSING)
            return;
        g_autofree char *word = value_to_string(value);
        plain &= is_plain(word);
        expressible &= is_expressible(name, value);
        g_string_append_printf(words, "%s%s", i ? "," : "", word);
        json_append_literal(g_string_append(literals, i ? ", " : ""), value);
    }
    if (plain)
        words_add_printf(terms, "%s=%s", name, words->str);
    else if (expressible)
        words_add_printf(terms, "(%s in [%s])", name, literals->str);
}

GStrv measure_again_filters(const GPtrArray *points)
{
    GPtrArray *terms = words_new();
    const Point *first = points->pdata[0];
    for (int i = 0; i < first->count; i++) {
        Param param = first->bindings[i].param;
        if (!(param.flags & PARAM_DERIVED) && !g_str_equal(param.name, PARAM_INPUT_ID))
            add_values_term(terms, points, param.name);
    }
    g_autoptr(GString) any = g_string_new(NULL);
    append_any(any, (Point *const *)points->pdata, points->len);
    words_add(terms, points->len > 1 ? any->str : NULL);
    return words_finish(terms);
}

/* The new run must not skip any of the points, nor take the first run's tags, upload or files. */
static void narrow(RunConfig *config, const GPtrArray *points)
{
    run_config_reset(config, AFFECTS_SELECTION | AFFECTS_REUSE | AFFECTS_PUBLISHING);
    config->filters = measure_again_filters(points);
    run_config_nest_output(config, "again");
}

char *measure_again_command(const History *history, const Run *run, const Point *point)
{
    g_autoptr(RunConfig) config = run_config_of(run, NULL);
    if (!config)
        return NULL;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_ptr_array_add(points, (Point *)point);
    narrow(config, points);
    config->report.verbose = false;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "kbench", "run", "-v");
    g_autofree char *usual = history_default_path(NULL);
    if (!g_str_equal(usual, history_path(history)))
        words_add(words, "--db", history_path(history));
    g_auto(GStrv) args = run_config_to_args(config);
    words_add_all(words, (const char **)args);
    return text_join_words(words_lend(words));
}

bool measure_again_start(DetachedEngine *engine, History *history, const Run *run,
                         const GPtrArray *points, GError **error)
{
    if (run->id <= 0)
        return fail_input(error, "a file of results has no spec to measure from");
    g_autoptr(GPtrArray) spec_files = NULL;
    g_autoptr(RunConfig) config = run_recall(history, run, &spec_files, error);
    if (!config)
        return false;
    narrow(config, points);
    run_config_reset(config, AFFECTS_STAGES);
    config->search.strategy = g_strdup("grid");
    g_auto(GStrv) args = run_config_to_args(config);
    DetachRequest request = {
        .history = history_path(history), .config = config, .args = (const char **)args};
    return detach_start(engine, &request, error);
}
