#include "engine/run_metadata.h"

#include "plan/devices.h"

#include "base/child.h"
#include "base/error.h"
#include "base/secrets.h"
#include "config.h"
#include "measure/parser.h"
#include "spec/custom.h"

/* Returns the commit of the repository that holds the source, or else the spec. */
static char *find_commit(const Plan *plan)
{
    g_autofree char *dir =
        plan->source ? g_path_get_dirname(plan->source) : g_strdup(plan->spec->dir);
    g_autofree char *commit =
        child_ask((const char *[]){"git", "rev-parse", "--short", "HEAD", NULL}, dir);
    if (!commit)
        return NULL;
    g_autofree char *changes = child_ask(
        (const char *[]){"git", "--no-optional-locks", "status", "--porcelain", "-uno", NULL}, dir);
    return g_strconcat(commit, changes && *changes ? "+" : "", NULL);
}

/* Returns text such as "x = 0, y = normal 0 1". Times may depend on the values in the arrays. */
static char *describe_fills(const Kernel *kernel)
{
    GString *text = g_string_new(NULL);
    if (kernel->inputs)
        g_string_append_printf(text, "from %s", kernel->inputs->name);
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (arg->value.expr || arg->fill == FILL_RANDOM)
            continue;
        g_string_append_printf(text, "%s%s =", text->len ? ", " : "", arg->name);
        if (arg->fill <= FILL_INDEX)
            g_string_append_printf(text, " %s", fill_names[arg->fill]);
        if (arg->fill == FILL_FILE) {
            g_autofree char *name = g_path_get_basename(arg->file);
            g_string_append_printf(text, " %s", name);
        }
        for (guint j = 0; j < arg->formulas->len; j++)
            g_string_append_printf(text, " %s",
                                   expr_source(g_array_index(arg->formulas, Formula, j).expr));
    }
    if (!text->len)
        g_string_append(text, "random");
    return g_string_free(text, false);
}

/* An exported selector keeps to the limits that the rules read, and to those of a launch. */
static void add_limits(Run *run, const Plan *plan)
{
    Value of_device[LIMIT_COUNT] = {0};
    limits_to_values(&plan_device(plan, 0)->limits, of_device);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        Value value = plan->spec->limits[limit] ? mesh_limits(plan->mesh)[limit] : value_missing();
        if (value.type == VALUE_MISSING && plan->spec->kernel && limit <= LIMIT_MAX_SHARED)
            value = of_device[limit];
        g_autofree char *text = value.type == VALUE_MISSING ? NULL : value_to_string(value);
        run_set_fact(run, limit_names[limit], text);
    }
}

static void add_facts(Run *run, const Plan *plan)
{
    g_autofree char *commit = find_commit(plan);
    g_autofree char *flags = plan->compile ? compile_command_describe(plan->compile) : NULL;
    secrets_hide_in(&flags);
    run_set_fact(run, FACT_HOST, g_get_host_name());
    run_set_fact(run, FACT_CPU, device_cpu().model);
    run_set_fact(run, FACT_COMMIT, commit);
    run_set_fact(run, FACT_COMPILER, plan->compile ? plan->compile->compiler : NULL);
    run_set_fact(run, FACT_FLAGS, flags);
    run_set_fact(run, FACT_DEVICE, plan_device(plan, 0)->model);
    run_set_fact(run, FACT_DRIVER, plan_device(plan, 0)->driver);
    const Kernel *kernel = plan->spec->kernel;
    run_set_fact(run, FACT_MEASURE,
                 kernel ? "kernel" : measure_format_of(&plan->spec->measure)->name);
    run_set_fact(run, FACT_CACHE, !kernel ? NULL : plan_flushes_cache(plan) ? "cold" : "warm");
    g_autofree char *fills = kernel ? describe_fills(kernel) : NULL;
    run_set_fact(run, "fill", fills);
    run_set_fact(run, FACT_VERSION, PACKAGE_VERSION);
}

/* A resumed run reads these back, so that its search takes the same path. */
static void add_method(Run *run, const Plan *plan)
{
    const Method *method = &plan->method;
    g_autofree char *seed =
        method->seed ? g_strdup(method->seed) : g_strdup_printf("%u", g_random_int());
    if (method->races || method->by_problem)
        run_set_fact(run, FACT_SEED, seed);
    if (!method->by_problem)
        return;
    /* The lag is just enough to keep the pools busy, since each pending proposal is one result
     * that the search does not know yet. */
    int busy = MAX((int)plan->devices->len, plan->compile ? MIN(plan->build_jobs, 8) : 1);
    g_autofree char *lag =
        g_strdup_printf("%d", busy + (plan->compile && !plan_device(plan, 0)->is_cpu));
    run_set_fact(run, FACT_SEARCH, method->strategy);
    run_set_fact(run, FACT_LAG, lag);
    g_autofree char *cover = g_strdup_printf("%d", plan->config->cover);
    run_set_fact(run, FACT_COVER, plan->config->cover ? cover : NULL);
    g_autofree char *budget = method->budget > 0 ? g_strdup_printf("%d", method->budget) : NULL;
    run_set_fact(run, FACT_BUDGET, budget);
}

static void add_objectives(Run *run, const Tuning *tuning)
{
    run->objective = tuning->objective;
    Objectives all = tuning_objectives(tuning);
    g_autofree char *listed = all.count > 1 ? objectives_to_text(&all) : NULL;
    run_set_fact(run, FACT_OBJECTIVES, listed);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; tuning->constraints && i < tuning->constraints->len; i++) {
        const Constraint *constraint = &g_array_index(tuning->constraints, Constraint, i);
        g_string_append_printf(text, "%s%s", i ? "; " : "", expr_source(constraint->formula.expr));
    }
    run_set_fact(run, FACT_CONSTRAINTS, text->len ? text->str : NULL);
}

/* The history keeps the spec, but an export needs these rules too, however the files change. */
static void add_custom_rules(Run *run, const Spec *spec)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; custom_at(spec, i); i++) {
        for (char **rule = custom_at(spec, i)->rules; rule && *rule; rule++) {
            g_autofree char *line = g_strescape(*rule, NULL);
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", line);
        }
    }
    run_set_fact(run, FACT_CUSTOM_RULES, text->len ? text->str : NULL);
}

static void replace_words(GStrv *words, const char *const *others)
{
    if (!others)
        return;
    g_strfreev(*words);
    *words = g_strdupv((char **)others);
}

Run *run_metadata_new(const Plan *plan, const char *const *args)
{
    Run *run = run_new();
    run->name = g_strdup(plan->spec->name);
    run->stem = g_strdup(plan->spec->stem);
    run->dir = g_strdup(plan->spec->work_dir);
    run->split = split_copy(plan->split);
    replace_words(&run->args, args);
    for (char **word = run->args; *word; word++)
        secrets_hide_in(word);
    replace_words(&run->tags, (const char **)plan->config->tags);
    add_objectives(run, plan->spec->tuning);
    add_custom_rules(run, plan->spec);
    add_facts(run, plan);
    add_limits(run, plan);
    add_method(run, plan);
    return run;
}

Run *run_metadata_new_rerun(const Plan *plan, const Run *original)
{
    static const char *const built_with[] = {FACT_COMMIT, FACT_COMPILER, FACT_FLAGS, SOFTWARE_FACTS,
                                             NULL};
    Run *run = run_metadata_new(plan, (const char **)original->args);
    for (const char *const *name = built_with; *name; name++) {
        g_hash_table_remove(run->facts, *name);
        run_set_fact(run, *name, run_fact(original, *name));
    }
    run->config = g_strdup(original->config);
    run->rerun_of = g_strdup(original->uuid);
    return run;
}

bool run_metadata_check_same(const Run *earlier, const Run *now, GError **error)
{
    static const char *const names[] = {FACT_COMPILER, FACT_FLAGS, FACT_DEVICE, NULL};
    for (const char *const *name = names; *name; name++) {
        const char *before = run_fact(earlier, *name), *after = run_fact(now, *name);
        if (g_strcmp0(before, after) != 0)
            return fail_input(error, "its %s changed from `%s` to `%s`", *name,
                              before ? before : "", after ? after : "");
    }
    return true;
}

uint64_t run_metadata_number(const Run *run, const char *name)
{
    return run_fact(run, name) ? g_ascii_strtoull(run_fact(run, name), NULL, 10) : 0;
}
