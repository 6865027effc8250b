/* Samples by asking a worker process, one a slot, to launch a kernel. */
#include "base/error.h"
#include "base/server.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "device/helpers.h"
#include "device/slots.h"
#include "engine/launches.h"
#include "engine/reference.h"
#include "engine/sampler.h"
#include "measure/meter.h"
#include "spec/custom.h"
#include "toolchain/inputs.h"
#include "toolchain/template.h"

typedef struct {
    Server *worker;         /* or NULL */
    int launches;           /* that it has answered */
    char *env;              /* the variables that it was started with */
    GHashTable *references; /* from a build's command to its binary */
} Station;

static bool is_python(const Plan *plan)
{
    return kernel_is_for(plan->spec->kernel, "python");
}

static void dismiss(Station *station)
{
    if (station->worker)
        child_free(server_end(g_steal_pointer(&station->worker)));
}

static void close_station(void *state)
{
    Station *station = state;
    dismiss(station);
    g_hash_table_unref(station->references);
    g_free(station->env);
    g_free(station);
}

static Station *station_of(const Trial *trial)
{
    if (!*trial->state) {
        Station *station = *trial->state = g_new0(Station, 1);
        station->references = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return *trial->state;
}

static GPtrArray *worker_environment(const Plan *plan, const Trial *trial)
{
    GPtrArray *env = words_new();
    if (plan->confines && trial->device_count)
        slots_confine(env, trial->devices, 1);
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        Filling filling = {.point = trial->point, .file = plan->source, .env = words_lend(env)};
        g_autofree char *value = template_fill_text(entry->value, &filling);
        words_add_printf(env, "%s=%s", entry->name, value);
    }
    return env;
}

/* A point whose `env` differs needs a worker of its own. */
static bool hire(Station *station, const Plan *plan, const Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) env = worker_environment(plan, trial);
    g_autofree char *joined = text_join_words(words_lend(env));
    if (station->worker && g_str_equal(joined, station->env))
        return true;
    dismiss(station);
    g_autoptr(GPtrArray) argv = words_new();
    if (is_python(plan)) {
        g_autofree char *include = cache_include_path(plan->cache);
        toolchain_add_program(&toolchain_python, argv);
        words_add_printf(argv, "%s/kbench.py", include);
    } else {
        words_add(argv, SPAWN_SELF, WORKER_ARGUMENT, plan->spec->kernel->backend);
        words_add_printf(argv, "%d", trial->devices[0]->ordinal);
    }
    g_free(station->env);
    station->env = g_steal_pointer(&joined);
    station->launches = 0;
    station->worker = server_start(words_lend(argv), words_lend(env), error);
    return station->worker != NULL;
}

static const Recipe *reference_recipe(const Plan *plan)
{
    return plan->spec->kernel->reference->name ? plan->reference_recipe : plan->recipe;
}

/* Without its reference no result could be trusted, so the run does not go on. */
static char *build_reference(const Plan *plan, const Builder *usual, const Point *point,
                             GError **error)
{
    Builder builder = *usual;
    builder.recipe = reference_recipe(plan);
    g_autoptr(GError) fault = NULL;
    g_autoptr(Build) build = builder_build(&builder, point, &fault);
    const char *where = plan->spec->kernel->reference->where;
    if (build && !build->path)
        fail_input(error, "%s: the reference does not build: %s", where, build->error);
    if (fault)
        g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: the reference: ", where);
    return build ? g_steal_pointer(&build->path) : NULL;
}

/* So that --build leaves all that --run-only needs, and no device waits for a compiler. */
static bool build_more(const Plan *plan, const Builder *builder, const Point *point, GError **error)
{
    if (!plan->spec->kernel->reference || !reference_recipe(plan))
        return true;
    g_autoptr(Point) reference = reference_point(plan, point);
    g_autofree char *binary = build_reference(plan, builder, reference, error);
    return binary != NULL;
}

static const char *find_reference(const Plan *plan, const Trial *trial, const Point *point,
                                  GError **error)
{
    GHashTable *references = station_of(trial)->references;
    g_auto(GStrv) words = recipe_command(reference_recipe(plan), point, "", NULL);
    g_autofree char *command = text_join_words((const char **)words);
    char *path = g_hash_table_lookup(references, command);
    if (!path && (path = build_reference(plan, trial->builder, point, error)))
        g_hash_table_insert(references, g_steal_pointer(&command), path);
    return path;
}

static bool find_binaries(Launch *launch, const Plan *plan, const Trial *trial,
                          const Point *reference, GError **error)
{
    launch->kernel.binary = g_strdup(
        is_python(plan) ? custom_source(plan->spec, trial->point, plan->source) : trial->binary);
    if (!reference)
        return true;
    const char *file = plan->spec->kernel->reference->file;
    launch->reference->binary =
        g_strdup(is_python(plan) ? (file ? file : plan->source)
                                 : find_reference(plan, trial, reference, error));
    return launch->reference->binary != NULL;
}

/* The worker has crashed or hung while it was at `doing`. NULL if that was our own doing. */
static Answer *hold_inquest(Station *station, const Trial *trial, const char *doing,
                            Attempt *attempt)
{
    g_autoptr(Child) child = server_end(g_steal_pointer(&station->worker));
    if (child_was_interrupted(child, trial->cancel) || child->end == CHILD_CANCELLED)
        return NULL;
    Answer *answer = answer_new();
    g_autofree char *how = child_explain(child);
    bool building = g_str_equal(doing, DOING_BUILD);
    answer->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT
                     : building                    ? STATUS_BUILD_FAILED
                                                   : STATUS_RUN_FAILED;
    answer->error =
        g_strconcat(g_str_equal(doing, DOING_REFERENCE) ? "the reference failed: " : "",
                    child->end == CHILD_EXITED ? "it ended its worker with " : "", how, NULL);
    answer->spent = true;
    attempt->exit_status = child->status;
    attempt->out = g_steal_pointer(&child->err);
    return answer;
}

static Answer *ask(Station *station, const Plan *plan, const Trial *trial, const char *request,
                   Attempt *attempt, GError **error)
{
    g_clear_pointer(&attempt->out, g_free);
    attempt->exit_status = 0;
    if (!hire(station, plan, trial, error))
        return NULL;
    server_send(station->worker, request);
    for (const char *doing = DOING_KERNEL;;) {
        bool is_kernel = g_str_equal(doing, DOING_KERNEL);
        g_autofree char *line = server_receive(
            station->worker, is_kernel ? plan->timeout : MAX(plan->timeout, plan->build_timeout),
            trial->cancel);
        g_autoptr(Answer) answer = line ? answer_from_json(line, NULL) : NULL;
        if (!answer)
            return hold_inquest(station, trial, doing, attempt);
        if ((doing = answer->doing))
            continue;
        attempt->out = server_take_output(station->worker);
        station->launches++;
        if (answer->spent)
            dismiss(station);
        return g_steal_pointer(&answer);
    }
}

/* An earlier config may have done the damage, so only a crash in a fresh worker is blamed. */
static Answer *ask_fairly(const Plan *plan, const Trial *trial, const Launch *launch,
                          Attempt *attempt, GError **error)
{
    Station *station = station_of(trial);
    g_autofree char *request = launch_to_json(launch);
    bool was_used = station->worker && station->launches;
    g_autoptr(Answer) answer = ask(station, plan, trial, request, attempt, error);
    if (answer && was_used && answer->spent && answer->status == STATUS_RUN_FAILED)
        return ask(station, plan, trial, request, attempt, error);
    return g_steal_pointer(&answer);
}

static bool take_answer(Attempt *attempt, Answer *answer, GError **error)
{
    if (answer->general)
        return fail_work(error, "%s", answer->error ? answer->error : "the worker failed");
    attempt->status = answer->status;
    attempt->error = g_steal_pointer(&answer->error);
    attempt->flags = g_steal_pointer(&answer->flags);
    attempt->verified = answer->verified;
    attempt->warm_up_ms = answer->warm_up_ms;
    if (answer->status != STATUS_OK)
        return true;
    g_ptr_array_add(attempt->readings, g_steal_pointer(&answer->reading));
    meter_check_readings(attempt);
    return true;
}

static char *show(const Plan *plan, const Trial *trial)
{
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = launches_make(plan, trial->point, &reference, NULL);
    g_autoptr(GPtrArray) env = worker_environment(plan, trial);
    g_autofree char *settings = text_join_words(words_lend(env));
    g_autofree char *call = launch ? launch_describe(launch) : g_strdup(plan->spec->kernel->name);
    return g_strconcat(settings, *settings ? " " : "", call, NULL);
}

static Attempt *take(const Plan *plan, const Trial *trial, GError **error)
{
    g_autoptr(Attempt) attempt = attempt_new();
    g_autoptr(GError) fault = NULL;
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = launches_make(plan, trial->point, &reference, &fault);
    attempt->started = clock_calendar();
    if (!launch) {
        attempt->status = STATUS_RUN_FAILED;
        attempt->error = g_strdup(fault->message);
        return g_steal_pointer(&attempt);
    }
    launch->samples = trial->samples;
    attempt->command = launch_describe(launch);
    if (!find_binaries(launch, plan, trial, reference, error))
        return NULL;
    double started = clock_now();
    g_autoptr(Answer) answer = ask_fairly(plan, trial, launch, attempt, error);
    attempt->wall_ms = (clock_now() - started) * 1e3;
    return answer && take_answer(attempt, answer, error) ? g_steal_pointer(&attempt) : NULL;
}

static bool check(const Plan *plan, GError **error)
{
    const RunOptions *options = plan->options;
    if (options->prefix || options->suffix || options->profile || options->ranks > 1)
        return fail_input(error,
                          "%s: --exec-prefix, --exec-suffix, --profile and --mpirun-np are for "
                          "programs, not kernels",
                          plan->spec->kernel->where);
    g_autoptr(GPtrArray) python = words_new();
    toolchain_add_program(&toolchain_python, python);
    g_autofree char *found = inputs_find_program(python->pdata[0], NULL);
    if (is_python(plan) && !found)
        return fail_input(error, "cannot find the interpreter %s (install it, or set PYTHON)",
                          (char *)python->pdata[0]);
    return launches_check(plan, error);
}

const Sampler sampler_kernel = {
    .check = check,
    .build_more = build_more,
    .show = show,
    .take = take,
    .close = close_station,
    .takes_count = true,
    .usual_count = 10,
};
