#include "runner/command_line.h"

#include <string.h>

#include "base/error.h"
#include "base/placeholders.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/words.h"
#include "build/depends.h"
#include "device/select.h"
#include "measure/parser.h"
#include "runner/library.h"
#include "runner/wrappers.h"
#include "spec/custom.h"
#include "spec/weight.h"

static void add_suffix(GPtrArray *words, const Plan *plan)
{
    words_add_all(words, (const char **)plan->config->suffix);
    if (g_strcmp0(plan->config->profile, "ncu-single") == 0)
        words_add(words, "--bench-max-iters=0", "--bench-max-batch-size=1");
}

static void add_arguments(GPtrArray *words, const Point *point, unsigned runtime)
{
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if ((binding->param.flags & PARAM_RUNTIME) != runtime || param_is_weight(binding->param))
            continue;
        g_autofree char *value = value_to_string(binding->value);
        g_ptr_array_add(words, g_strconcat("--", binding->param.name, "=", value, NULL));
    }
}

/* If nothing is built, the compile-time parameters become arguments too. */
static GStrv make_arguments(const Plan *plan, const Point *point)
{
    GPtrArray *words = words_new();
    g_autoptr(Point) stripped = plan->compile ? NULL : custom_strip(plan->spec, point);
    if (stripped)
        add_arguments(words, stripped, 0);
    add_arguments(words, point, PARAM_RUNTIME);
    return words_finish(words);
}

/* The values of the placeholders, and the memory that they point to. */
typedef struct {
    Placeholders placeholders;
    GStrv args, defines;
    char *csv;
    GPtrArray *env;
} Substitutions;

static void substitutions_clear(Substitutions *values)
{
    g_strfreev(values->args);
    g_strfreev(values->defines);
    g_free(values->csv);
    g_clear_pointer(&values->env, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Substitutions, substitutions_clear)

static Substitutions substitutions_for(const Plan *plan, const SampleRequest *request)
{
    Substitutions values = {.args = make_arguments(plan, request->point), .env = words_new()};
    values.csv = g_strconcat(request->dir, "/output.csv", NULL);
    if (plan->spec->run.words)
        values.defines = toolchain_defines(toolchain_for(plan->source), request->point);
    if (plan->confines && request->device_count)
        device_confine(values.env, request->devices, request->device_count);
    const char *source = custom_source(plan->spec, request->point, plan->source);
    values.placeholders = (Placeholders){
        .point = request->point,
        .defines = (const char **)values.defines,
        .args = (const char **)values.args,
        .file = source,
        .bin = plan->compile ? request->binary : source,
        .csv = values.csv,
        .dir = request->dir,
        .env = words_lend(values.env),
    };
    return values;
}

/* Each variable may use those before it. */
static void add_variable(Substitutions *values, const EnvEntry *entry)
{
    g_autofree char *value = placeholders_fill_text(entry->value, &values->placeholders);
    words_add_printf(values->env, "%s=%s", entry->name, value);
    values->placeholders.env = words_lend(values->env);
}

static const char *const *command_template(const Plan *plan)
{
    static const char *const usual[] = {"{bin}", "{args}", "-o", "{csv}", NULL};
    if (plan->spec->run.words)
        return (const char **)plan->spec->run.words;
    const char *const *own = measure_format_of(&plan->spec->measure)->command;
    return own ? own : usual;
}

/* A script that is the whole program needs an interpreter, unless it is a shell script that names
 * its own. */
static const Toolchain *find_interpreter(const Plan *plan)
{
    const Toolchain *toolchain = toolchain_for(plan->source);
    if (plan->compile || !toolchain || toolchain->add_arguments ||
        !g_str_equal(command_template(plan)[0], "{bin}"))
        return NULL;
    return toolchain == &toolchain_shell && depends_is_program(plan->source) ? NULL : toolchain;
}

static void add_interpreter(GPtrArray *words, const Plan *plan)
{
    const Toolchain *toolchain = find_interpreter(plan);
    if (toolchain)
        toolchain_add_program(toolchain, words);
}

static const char *trace_template(const Plan *plan)
{
    return plan->spec->measure.trace.path ? plan->spec->measure.trace.path : "{dir}/trace";
}

static char *locate_trace(const Plan *plan, const Placeholders *placeholders, const char *dir)
{
    if (plan->spec->measure.from != MEASURE_TRACE)
        return NULL;
    g_autofree char *path = placeholders_fill_text(trace_template(plan), placeholders);
    return g_canonicalize_filename(path, dir);
}

static void add_stats(BenchmarkCommand *command, const Spec *spec, const Placeholders *placeholders)
{
    if (!spec->measure.stats.words)
        return;
    GPtrArray *words = words_new();
    placeholders_fill_words(words, (const char **)spec->measure.stats.words, placeholders);
    if (!words->len)
        words_add(words, "");
    command->stats = words_finish(words);
    if (spec->measure.profile) {
        g_autofree char *path = placeholders_fill_text(spec->measure.profile, placeholders);
        command->profile = g_canonicalize_filename(path, command->stats_dir);
    }
}

static bool check_stats(const Measure *measure, const Placeholders *placeholders, GError **error)
{
    return !measure->stats.words ||
           (placeholders_check((const char **)measure->stats.words, placeholders, error) &&
            placeholders_check((const char *[]){measure->profile, NULL}, placeholders, error)) ||
           fail_within(error, "%s", measure->stats.where);
}

static BenchmarkCommand *make_command(const Plan *plan, const SampleRequest *request,
                                      bool keep_variables)
{
    g_auto(Substitutions) values = substitutions_for(plan, request);
    values.placeholders.keep_variables = keep_variables;
    for (guint i = 0; i < plan->spec->env->len; i++)
        add_variable(&values, plan->spec->env->pdata[i]);
    GPtrArray *words = words_new();
    wrappers_add(words, plan, request);
    add_interpreter(words, plan);
    if (g_str_equal(command_template(plan)[0], "{bin}"))
        library_add_caller(words, plan, request->binary);
    placeholders_fill_words(words, command_template(plan), &values.placeholders);
    add_suffix(words, plan);

    BenchmarkCommand *command = g_new0(BenchmarkCommand, 1);
    const SourceTree *tree = keep_variables ? NULL : request->tree;
    command->stats_dir = source_tree_path(tree, plan->spec->dir);
    add_stats(command, plan->spec, &values.placeholders);
    command->words = words_finish(words);
    command->env = words_finish(g_steal_pointer(&values.env));
    command->dir =
        source_tree_path(tree, plan->spec->run.words ? plan->spec->dir : plan->spec->work_dir);
    command->trace = locate_trace(plan, &values.placeholders, command->dir);
    return command;
}

BenchmarkCommand *command_line_new(const Plan *plan, const SampleRequest *request)
{
    BenchmarkCommand *command = make_command(plan, request, false);
    GStrv lists[] = {command->words, command->env, command->stats};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (char **word = lists[i]; word && *word; word++)
            source_tree_redirect_in(request->tree, word);
    }
    GPtrArray *env = words_new();
    tracker_add_environment(plan->tracker, request->tree, env);
    words_add_all(env, (const char **)command->env);
    g_strfreev(command->env);
    command->env = words_finish(env);
    return command;
}

void command_line_free(BenchmarkCommand *command)
{
    g_strfreev(command->words);
    g_strfreev(command->env);
    g_free(command->dir);
    g_free(command->stats_dir);
    g_free(command->trace);
    g_strfreev(command->stats);
    g_free(command->profile);
    g_free(command);
}

static bool check_program(const Plan *plan, const CommandLine *run, GError **error)
{
    if (!run->words || strchr(run->words[0], '{'))
        return true;
    /* The spec's `env` may be what puts it on the path. */
    for (guint i = 0; i < plan->spec->env->len; i++) {
        if (g_str_equal(((EnvEntry *)plan->spec->env->pdata[i])->name, "PATH"))
            return true;
    }
    g_autofree char *program = depends_find_program(run->words[0], plan->spec->dir);
    return program || fail_input(error, "%s: cannot find the program %s, or it is not executable",
                                 run->where, run->words[0]);
}

static bool check_interpreter(const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    add_interpreter(words, plan);
    g_autofree char *program =
        words->len ? depends_find_program(words->pdata[0], plan->spec->work_dir) : NULL;
    return !words->len || program ||
           fail_input(error, "%s: cannot find the interpreter %s (install it, or set %s)",
                      plan->spec->file_where, (char *)words->pdata[0],
                      find_interpreter(plan)->variable);
}

bool command_line_check(const Plan *plan, GError **error)
{
    SampleRequest request = {.point = plan->names,
                             .binary = "",
                             .dir = "",
                             .devices = (const Device *[]){plan_device(plan, 0)},
                             .device_count = 1};
    g_auto(Substitutions) values = substitutions_for(plan, &request);
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        if (!placeholders_check((const char *[]){entry->value, NULL}, &values.placeholders, error))
            return fail_within(error, "%s", entry->where);
        add_variable(&values, entry);
    }
    if (plan->spec->run.words &&
        !placeholders_check(command_template(plan), &values.placeholders, error))
        return fail_within(error, "%s", plan->spec->run.where);
    if (!placeholders_check((const char *[]){trace_template(plan), NULL}, &values.placeholders,
                            error))
        return fail_within(error, "%s", plan->spec->measure.where);
    if (!check_stats(&plan->spec->measure, &values.placeholders, error))
        return false;
    return plan_runs_nothing_here(plan) || plan->config->build_only ||
           (check_program(plan, &plan->spec->run, error) &&
            check_program(plan, &plan->spec->measure.stats, error) &&
            check_interpreter(plan, error) && wrappers_check(plan, error));
}

char *command_line_show(const Plan *plan, const SampleRequest *request, bool with_folder)
{
    g_autoptr(BenchmarkCommand) command = make_command(plan, request, true);
    g_autoptr(GString) line = g_string_new(NULL);
    if (with_folder && plan->spec->run.words) {
        g_autofree char *change = text_join_words((const char *[]){"cd", command->dir, NULL});
        g_string_append_printf(line, "%s && ", change);
    }
    if (*command->env) {
        g_autofree char *settings = text_join_words((const char **)command->env);
        g_string_append_printf(line, "env %s ", settings);
    }
    g_autofree char *words = text_join_words((const char **)command->words);
    g_string_append(line, words);
    if (command->stats) {
        g_autofree char *stats = text_join_words((const char **)command->stats);
        g_string_append_printf(line, " && %s", stats);
    }
    return secrets_hide(line->str);
}
