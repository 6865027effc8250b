#include "engine/invocation.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "device/slots.h"
#include "engine/wrappers.h"
#include "spec/custom.h"
#include "toolchain/inputs.h"
#include "toolchain/template.h"

static void add_arguments(GPtrArray *words, const Point *point, unsigned runtime)
{
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if ((binding->param.flags & PARAM_RUNTIME) != runtime)
            continue;
        g_autofree char *value = value_to_string(binding->value);
        g_ptr_array_add(words, g_strconcat("--", binding->param.name, "=", value, NULL));
    }
}

/* Where nothing is built, what would have been defines are arguments too. */
static GStrv make_arguments(const Plan *plan, const Point *point)
{
    GPtrArray *words = words_new();
    g_autoptr(Point) stripped = plan->recipe ? NULL : custom_strip(plan->spec, point);
    if (stripped)
        add_arguments(words, stripped, 0);
    add_arguments(words, point, PARAM_RUNTIME);
    return words_finish(words);
}

/* A Filling, with what it points to. */
typedef struct {
    Filling filling;
    GStrv args, defines;
    char *csv;
    GPtrArray *env;
} Blanks;

static void blanks_clear(Blanks *blanks)
{
    g_strfreev(blanks->args);
    g_strfreev(blanks->defines);
    g_free(blanks->csv);
    g_clear_pointer(&blanks->env, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blanks, blanks_clear)

static Blanks blanks_for(const Plan *plan, const Trial *trial)
{
    Blanks blanks = {.args = make_arguments(plan, trial->point), .env = words_new()};
    blanks.csv = g_strconcat(trial->dir, "/output.csv", NULL);
    if (plan->spec->run.words)
        blanks.defines = toolchain_defines(toolchain_for(plan->source), trial->point);
    if (plan->confines && trial->device_count)
        slots_confine(blanks.env, trial->devices, trial->device_count);
    const char *source = custom_source(plan->spec, trial->point, plan->source);
    blanks.filling = (Filling){
        .point = trial->point,
        .defines = (const char **)blanks.defines,
        .args = (const char **)blanks.args,
        .file = source,
        .bin = plan->recipe ? trial->binary : source,
        .csv = blanks.csv,
        .dir = trial->dir,
        .env = words_lend(blanks.env),
    };
    return blanks;
}

/* Each variable may use those before it. */
static void add_variable(Blanks *blanks, const EnvEntry *entry)
{
    g_autofree char *value = template_fill_text(entry->value, &blanks->filling);
    words_add_printf(blanks->env, "%s=%s", entry->name, value);
    blanks->filling.env = words_lend(blanks->env);
}

static const char *const *command_template(const Plan *plan)
{
    static const char *const usual[] = {"{bin}", "{args}", "-o", "{csv}", NULL};
    return plan->spec->run.words ? (const char **)plan->spec->run.words : usual;
}

/* A script that is the whole program needs one, unless it is a shell script that names its own. */
static const Toolchain *find_interpreter(const Plan *plan)
{
    const Toolchain *toolchain = toolchain_for(plan->source);
    if (plan->recipe || !toolchain || toolchain->add_arguments ||
        !g_str_equal(command_template(plan)[0], "{bin}"))
        return NULL;
    return toolchain == &toolchain_shell && inputs_is_program(plan->source) ? NULL : toolchain;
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

static char *locate_trace(const Plan *plan, const Filling *filling, const char *dir)
{
    if (plan->spec->measure.from != MEASURE_TRACE)
        return NULL;
    g_autofree char *path = template_fill_text(trace_template(plan), filling);
    return g_canonicalize_filename(path, dir);
}

static void add_stats(Invocation *invocation, const Spec *spec, const Filling *filling)
{
    if (!spec->measure.stats.words)
        return;
    GPtrArray *words = words_new();
    template_fill_words(words, (const char **)spec->measure.stats.words, filling);
    if (!words->len)
        words_add(words, "");
    invocation->stats = words_finish(words);
    if (spec->measure.profile) {
        g_autofree char *path = template_fill_text(spec->measure.profile, filling);
        invocation->profile = g_canonicalize_filename(path, spec->dir);
    }
}

static bool check_stats(const Measure *measure, const Filling *filling, GError **error)
{
    return !measure->stats.words ||
           (template_check((const char **)measure->stats.words, filling, error) &&
            template_check((const char *[]){measure->profile, NULL}, filling, error)) ||
           fail_within(error, "%s", measure->stats.where);
}

Invocation *invocation_new(const Plan *plan, const Trial *trial)
{
    g_auto(Blanks) blanks = blanks_for(plan, trial);
    for (guint i = 0; i < plan->spec->env->len; i++)
        add_variable(&blanks, plan->spec->env->pdata[i]);
    GPtrArray *words = words_new();
    wrappers_add_before(words, plan, trial);
    add_interpreter(words, plan);
    template_fill_words(words, command_template(plan), &blanks.filling);
    wrappers_add_after(words, plan);

    Invocation *invocation = g_new0(Invocation, 1);
    add_stats(invocation, plan->spec, &blanks.filling);
    invocation->words = words_finish(words);
    invocation->env = words_finish(g_steal_pointer(&blanks.env));
    invocation->dir = plan->spec->run.words ? plan->spec->dir : NULL;
    invocation->trace = locate_trace(plan, &blanks.filling, invocation->dir);
    return invocation;
}

void invocation_free(Invocation *invocation)
{
    g_strfreev(invocation->words);
    g_strfreev(invocation->env);
    g_free(invocation->trace);
    g_strfreev(invocation->stats);
    g_free(invocation->profile);
    g_free(invocation);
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
    g_autofree char *program = inputs_find_program(run->words[0], plan->spec->dir);
    return program || fail_input(error, "%s: cannot find the program %s, or it is not executable",
                                 run->where, run->words[0]);
}

static bool check_interpreter(const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    add_interpreter(words, plan);
    g_autofree char *program = words->len ? inputs_find_program(words->pdata[0], NULL) : NULL;
    return !words->len || program ||
           fail_input(error, "%s: cannot find the interpreter %s (install it, or set %s)",
                      plan->spec->file_where, (char *)words->pdata[0],
                      find_interpreter(plan)->variable);
}

bool invocation_check(const Plan *plan, GError **error)
{
    Trial trial = {.point = plan->names,
                   .binary = "",
                   .dir = "",
                   .devices = (const Device *[]){plan_device(plan, 0)},
                   .device_count = 1};
    g_auto(Blanks) blanks = blanks_for(plan, &trial);
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        if (!template_check((const char *[]){entry->value, NULL}, &blanks.filling, error))
            return fail_within(error, "%s", entry->where);
        add_variable(&blanks, entry);
    }
    if (plan->spec->run.words && !template_check(command_template(plan), &blanks.filling, error))
        return fail_within(error, "%s", plan->spec->run.where);
    if (!template_check((const char *[]){trace_template(plan), NULL}, &blanks.filling, error))
        return fail_within(error, "%s", plan->spec->measure.where);
    if (!check_stats(&plan->spec->measure, &blanks.filling, error))
        return false;
    return plan_is_hands_off(plan) || plan->options->build_only ||
           (check_program(plan, &plan->spec->run, error) &&
            check_program(plan, &plan->spec->measure.stats, error) &&
            check_interpreter(plan, error) && wrappers_check(plan, error));
}

char *invocation_show(const Invocation *invocation)
{
    GString *line = g_string_new(NULL);
    if (invocation->dir) {
        g_autofree char *change = text_join_words((const char *[]){"cd", invocation->dir, NULL});
        g_string_append_printf(line, "%s && ", change);
    }
    if (*invocation->env) {
        g_autofree char *settings = text_join_words((const char **)invocation->env);
        g_string_append_printf(line, "env %s ", settings);
    }
    g_autofree char *command = text_join_words((const char **)invocation->words);
    g_string_append(line, command);
    if (invocation->stats) {
        g_autofree char *stats = text_join_words((const char **)invocation->stats);
        g_string_append_printf(line, " && %s", stats);
    }
    return g_string_free(line, false);
}
