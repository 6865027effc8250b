/* Measures a kernel by sending launches to a worker process (worker/main.c). Each slot keeps one
 * worker, and replaces it when it dies, hangs or asks to be restarted. */
#include <string.h>

#include "backends/python/triton.h"
#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "build/depends.h"
#include "device/select.h"
#include "measure/parser.h"
#include "runner/kernel_launch.h"
#include "runner/python_keywords.h"
#include "runner/reference_record.h"
#include "runner/runner.h"
#include "runner/wrappers.h"
#include "spec/custom.h"
#include "worker/subprocess.h"

typedef struct {
    Server *worker;  /* or NULL */
    int launches;    /* the requests that it has answered */
    double start_ms; /* what it cost to start the latest worker, and to give it its problem */
    char *env;       /* the folder and variables that it was started with */
    int layout;      /* that of the request that started it */
    GHashTable *references;  /* from a build's command to its binary */
    GHashTable *wrapped;     /* the keys of the points that have run under the wrappers */
    ReferenceRecord *record; /* or NULL */
} WorkerConnection;

static bool is_interpreted(const Plan *plan)
{
    return backend_of(plan->spec->kernel)->script != NULL;
}

static void stop_worker(WorkerConnection *connection)
{
    if (connection->worker)
        child_free(server_end(g_steal_pointer(&connection->worker)));
}

static void close_connection(void *state)
{
    WorkerConnection *connection = state;
    stop_worker(connection);
    g_hash_table_unref(connection->references);
    g_hash_table_unref(connection->wrapped);
    g_clear_pointer(&connection->record, reference_record_release);
    g_free(connection->env);
    g_free(connection);
}

static WorkerConnection *connection_of(const SampleRequest *request)
{
    if (!*request->state) {
        WorkerConnection *connection = *request->state = g_new0(WorkerConnection, 1);
        connection->references = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        connection->wrapped = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    }
    return *request->state;
}

static GPtrArray *worker_environment(const Plan *plan, const SampleRequest *request)
{
    GPtrArray *env = words_new();
    if (plan->confines && request->device_count)
        device_confine(env, request->devices, 1);
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        Placeholders placeholders = {
            .point = request->point, .file = plan->source, .env = words_lend(env)};
        g_autofree char *value = placeholders_fill_text(entry->value, &placeholders);
        words_add_printf(env, "%s=%s", entry->name, value);
    }
    return env;
}

static GPtrArray *whole_environment(const Plan *plan, const SampleRequest *request)
{
    GPtrArray *env = words_new();
    tracker_add_environment(plan->tracker, request->tree, env);
    g_ptr_array_extend_and_steal(env, worker_environment(plan, request));
    for (guint i = 0; i < env->len; i++)
        source_tree_redirect_in(request->tree, (char **)&env->pdata[i]);
    return env;
}

static void add_worker_arguments(GPtrArray *argv, const Plan *plan, const SampleRequest *request)
{
    const WorkerScript *script = backend_python.script;
    g_autofree char *include = cache_include_path(plan->cache);
    words_add(argv, plan->spec->kernel->backend);
    words_add_printf(argv, "%d", request->devices[0]->ordinal);
    words_add_printf(argv, "%s/%s/%s", include, script->folder, script->main);
}

/* Starts a worker unless a suitable one is running. A point whose `env` differs needs a new one. */
static bool start_worker(WorkerConnection *connection, const Plan *plan,
                         const SampleRequest *request, GError **error)
{
    g_autoptr(GPtrArray) env = whole_environment(plan, request);
    g_autofree char *dir = source_tree_path(request->tree, plan->spec->work_dir);
    g_autofree char *settings = text_join_words(words_lend(env));
    g_autofree char *joined = g_strconcat(dir, "\n", settings, NULL);
    if (connection->worker && g_str_equal(joined, connection->env) &&
        connection->layout == request->layout)
        return true;
    stop_worker(connection);
    connection->layout = request->layout;
    runner_pad_environment(env, request);
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, SPAWN_SELF, WORKER_ARGUMENT);
    add_worker_arguments(argv, plan, request);
    g_free(connection->env);
    connection->env = g_steal_pointer(&joined);
    connection->launches = 0;
    connection->worker = server_start(words_lend(argv), words_lend(env), dir, error);
    return connection->worker != NULL;
}

/* Returns NULL if the reference needs no build. */
static const CompileCommand *reference_compile(const Plan *plan)
{
    bool is_config = plan->spec->kernel->reference->kind == REFERENCE_CONFIG;
    return is_config ? plan->compile : plan->reference_compile;
}

/* A reference that does not build ends the run, since no result could be trusted without it. */
static char *build_reference(const Plan *plan, const Builder *usual, const Point *point,
                             GError **error)
{
    Builder builder = *usual;
    builder.compile = reference_compile(plan);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Build) build = builder_build(&builder, point, &failure);
    const char *where = plan->spec->kernel->reference->where;
    if (build && !build->path)
        fail_input(error, "%s: the reference does not build: %s", where, build->error);
    if (failure)
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: the reference: ", where);
    return build ? g_steal_pointer(&build->path) : NULL;
}

/* The reference is built along with the kernel, so that --build leaves all that --run-only needs
 * and no device waits for a compiler. */
static bool build_more(const Plan *plan, const Builder *builder, const Point *point, GError **error)
{
    if (!plan->spec->kernel->reference || !reference_compile(plan))
        return true;
    g_autoptr(Point) reference = kernel_launch_reference_point(plan, point);
    g_autofree char *binary = build_reference(plan, builder, reference, error);
    return binary != NULL;
}

static const char *find_reference(const Plan *plan, const SampleRequest *request,
                                  const Point *point, GError **error)
{
    GHashTable *references = connection_of(request)->references;
    g_auto(GStrv) words =
        compile_command_words(reference_compile(plan), point, "", WORDS_TO_COMPARE);
    g_autofree char *command = text_join_words((const char **)words);
    char *path = g_hash_table_lookup(references, command);
    if (!path && (path = build_reference(plan, request->builder, point, error)))
        g_hash_table_insert(references, g_steal_pointer(&command), path);
    return path;
}

static bool find_binaries(Launch *launch, const Plan *plan, const SampleRequest *request,
                          const Point *reference, GError **error)
{
    launch->kernel.binary =
        g_strdup(is_interpreted(plan) ? custom_source(plan->spec, request->point, plan->source)
                                      : request->binary);
    if (!reference || launch->reference->binary)
        return true;
    launch->reference->binary = g_strdup(
        is_interpreted(plan) ? plan->source : find_reference(plan, request, reference, error));
    return launch->reference->binary != NULL;
}

/* Makes a reply for a worker that crashed or hung during `stage`. It returns NULL if the run was
 * cancelled. */
static Reply *explain_crash(WorkerConnection *connection, const SampleRequest *request,
                            const char *stage, Attempt *attempt)
{
    g_autoptr(Child) child = server_end(g_steal_pointer(&connection->worker));
    if (child_was_interrupted(child, request->cancel) || child->end == CHILD_CANCELLED)
        return NULL;
    Reply *reply = reply_new();
    g_autofree char *how = child_explain(child);
    bool building = g_str_equal(stage, STAGE_BUILD);
    reply->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT
                    : building                    ? STATUS_BUILD_FAILED
                                                  : STATUS_RUN_FAILED;
    reply->error =
        g_strconcat(g_str_equal(stage, STAGE_REFERENCE) ? REFERENCE_FAILED ": " : "",
                    child->end == CHILD_EXITED ? "it ended its worker with " : "", how, NULL);
    reply->restart = true;
    attempt->exit_status = child->status;
    attempt->out = g_steal_pointer(&child->err);
    return reply;
}

/* Returns the ms since `sent` that did not go to the request's first launch and its samples. */
static double count_overhead_ms(const Reply *reply, double sent)
{
    return (clock_now() - sent) * 1e3 - reply->warm_up_ms * (1 + reply->reading->samples->len);
}

/* A cutoff loses the worker, so a launch is first given the time that a new worker would cost. */
static double find_patience(const WorkerConnection *connection, const Plan *plan,
                            const SampleRequest *request)
{
    double seconds = MAX(request->cutoff_ms, connection->start_ms) / 1e3;
    return plan->timeout > 0 && plan->timeout <= seconds ? 0 : seconds;
}

static Reply *send_launch(WorkerConnection *connection, const Plan *plan,
                          const SampleRequest *request, const char *json, Attempt *attempt,
                          GError **error)
{
    g_clear_pointer(&attempt->out, g_free);
    attempt->exit_status = 0;
    if (!start_worker(connection, plan, request, error))
        return NULL;
    server_send(connection->worker, json);
    int input_set = -1;
    double sent = clock_now(), patience = 0;
    for (const char *stage = STAGE_KERNEL;;) {
        bool is_kernel = g_str_equal(stage, STAGE_KERNEL);
        bool may_cut_off = is_kernel && patience > 0;
        double timeout = is_kernel ? plan->timeout : MAX(plan->timeout, plan->build_timeout);
        g_autofree char *line =
            server_receive(connection->worker, may_cut_off ? patience : timeout, request->cancel);
        g_autoptr(Reply) reply = line ? reply_from_json(line, NULL) : NULL;
        if (!reply) {
            Reply *crash = explain_crash(connection, request, stage, attempt);
            if (crash)
                crash->input_set = input_set;
            if (crash && may_cut_off && crash->status == STATUS_TIMEOUT)
                attempt_cut_off(attempt, patience * 1e3);
            return crash;
        }
        input_set = reply->input_set;
        stage = reply->stage;
        bool begins = g_strcmp0(stage, STAGE_FIRST_LAUNCH) == 0;
        if (begins || g_strcmp0(stage, STAGE_LAUNCHED) == 0) {
            patience = begins ? find_patience(connection, plan, request) : 0;
            stage = STAGE_KERNEL;
        }
        if (stage)
            continue;
        if (!connection->launches)
            connection->start_ms = count_overhead_ms(reply, sent);
        attempt->out = server_take_output(connection->worker);
        connection->launches++;
        if (reply->restart)
            stop_worker(connection);
        return g_steal_pointer(&reply);
    }
}

/* An earlier config may have corrupted the worker, so a crash counts only if it happens in a fresh
 * worker. */
static Reply *send_with_retry(const Plan *plan, const SampleRequest *request, const Launch *launch,
                              Attempt *attempt, GError **error)
{
    WorkerConnection *connection = connection_of(request);
    g_autofree char *json = launch_to_json(launch);
    source_tree_redirect_in(request->tree, &json);
    bool was_used = connection->worker && connection->launches;
    g_autoptr(Reply) reply = send_launch(connection, plan, request, json, attempt, error);
    if (reply && was_used && reply->restart && reply->status == STATUS_RUN_FAILED)
        return send_launch(connection, plan, request, json, attempt, error);
    return g_steal_pointer(&reply);
}

/* Where the reference ends a worker on some inputs, the next worker goes on without them. */
static Reply *send_past_faults(const Plan *plan, const SampleRequest *request, Launch *launch,
                               Attempt *attempt, GError **error)
{
    WorkerConnection *connection = connection_of(request);
    if (!launch->reference)
        return send_with_retry(plan, request, launch, attempt, error);
    if (!connection->record)
        connection->record = reference_record_acquire(plan);
    for (;;) {
        reference_record_fill(connection->record, launch);
        g_autoptr(Reply) reply = send_with_retry(plan, request, launch, attempt, error);
        if (!reply || reply->input_set < 0 || reply->fatal || !reply->error)
            return g_steal_pointer(&reply);
        const char *how = reply->error;
        if (g_str_has_prefix(how, REFERENCE_FAILED ": "))
            how += strlen(REFERENCE_FAILED ": ");
        if (!reference_record_add_fault(connection->record, launch, reply->input_set, how))
            return g_steal_pointer(&reply);
    }
}

/* Triton's interpreter gives the kernel's answers, but not its times. */
static bool uses_triton_interpreter(const Plan *plan)
{
    static const char variable[] = "TRITON_INTERPRET";
    const char *value = g_getenv(variable);
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        if (g_str_equal(entry->name, variable))
            value = entry->value;
    }
    return value && is_interpreted(plan) &&
           g_regex_match_simple("^(1|true|on|yes|y)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           plan_mentions(plan, "triton");
}

static bool copy_reply(Attempt *attempt, const SampleRequest *request, Reply *reply, GError **error)
{
    if (reply->fatal)
        return fail_work(error, "%s", reply->error ? reply->error : "the worker failed");
    if (attempt_was_cut_off(attempt)) {
        attempt->verified = VERIFIED_NO;
        return true;
    }
    attempt->status = reply->status;
    attempt->error = g_steal_pointer(&reply->error);
    attempt->flags = g_steal_pointer(&reply->flags);
    attempt->verified = reply->verified;
    attempt->unchecked = g_steal_pointer(&reply->unchecked);
    attempt->warm_up_ms = reply->warm_up_ms;
    if (reply->status != STATUS_OK)
        return true;
    attempt->fully_checked = request->full_check;
    if (!request->samples)
        return true;
    g_ptr_array_add(attempt->readings, g_steal_pointer(&reply->reading));
    measure_check_readings(attempt);
    return true;
}

static char *show(const Plan *plan, const SampleRequest *request)
{
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = kernel_launch_make(plan, request->point, &reference, NULL);
    if (request->hides_unread && launch && launch->kernel.params && !plan->compile &&
        !custom_source(plan->spec, request->point, NULL))
        python_keywords_drop_unread(launch->kernel.params,
                                    run_inputs_content(plan->inputs, plan->source),
                                    launch->kernel.name);
    g_autoptr(GPtrArray) env = worker_environment(plan, request);
    g_autofree char *settings = text_join_words(words_lend(env));
    g_autofree char *call =
        launch ? launch_describe(launch) : g_strdup(kernel_name(plan->spec->kernel));
    return g_strconcat(settings, *settings ? " " : "", call, NULL);
}

/* A Python kernel compiles in its first call, so that call is its build. Nothing is checked. */
static Attempt *build_by_calling(const Plan *plan, const SampleRequest *request, Launch *launch,
                                 Attempt *begun, GError **error)
{
    g_autoptr(Attempt) attempt = begun;
    launch_drop_reference(launch);
    attempt->command = launch_describe(launch);
    if (!find_binaries(launch, plan, request, NULL, error))
        return NULL;
    double started = clock_now();
    g_autoptr(Reply) reply = send_with_retry(plan, request, launch, attempt, error);
    attempt->wall_ms = (clock_now() - started) * 1e3;
    if (reply && reply->status == STATUS_OK) {
        reply->status = STATUS_BUILT;
        reply->verified = VERIFIED_UNKNOWN;
    }
    return reply && copy_reply(attempt, request, reply, error) ? g_steal_pointer(&attempt) : NULL;
}

/* Energy takes a second to measure, so that is done only if the user has named its metric. */
static bool wants_energy(const Plan *plan)
{
    bool is_named = g_strcmp0(plan->config->report.metric, METRIC_ENERGY) == 0;
    for (guint i = 0; i < plan->spec->files->len; i++)
        is_named |= strstr(((SpecFile *)plan->spec->files->pdata[i])->text, METRIC_ENERGY) != NULL;
    return is_named;
}

/* A wrapper's log is kept beside its report. If it fails, so does a point that was right. */
static bool keep_wrapped_outcome(Attempt *attempt, const Child *child, const char *report,
                                 GError **error)
{
    if (attempt->status == STATUS_OK && !child_succeeded(child)) {
        attempt->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT : STATUS_RUN_FAILED;
        attempt->error = child_explain(child);
        attempt->exit_status = child->status;
        g_ptr_array_set_size(attempt->readings, 0);
    }
    g_autofree char *before = attempt->out;
    attempt->out = g_strconcat(before ? before : "", child->out, NULL);
    g_autofree char *log = g_strconcat(report, ".log", NULL);
    return file_write(log, child->out, strlen(child->out), error);
}

/* A profiler would spoil the times, and would record the check's launches too. So each point is
 * measured as usual, and then launched once more under the wrappers, in a process of its own. It
 * returns false where `take` must return NULL. */
static bool launch_wrapped(const Plan *plan, const SampleRequest *request, Launch *launch,
                           Attempt *attempt, GError **error)
{
    WorkerConnection *connection = connection_of(request);
    g_autoptr(GPtrArray) argv = words_new();
    wrappers_add(argv, plan, request);
    uint64_t key = point_key(request->point);
    if (!argv->len || !request->samples || attempt->status == STATUS_TIMEOUT ||
        !g_hash_table_add(connection->wrapped, g_memdup2(&key, sizeof key)))
        return true;
    stop_worker(connection);
    g_clear_pointer(&launch->answers, g_free);
    g_autofree char *json = launch_to_json(launch);
    source_tree_redirect_in(request->tree, &json);
    g_autofree char *report = wrappers_report_path(plan, request);
    g_autofree char *path = g_strconcat(report, ".launch", NULL);
    g_autofree char *self = g_file_read_link(SPAWN_SELF, error);
    if (!self || !folder_make(request->dir, error) || !file_write(path, json, strlen(json), error))
        return false;
    words_add(argv, self, ONCE_ARGUMENT);
    add_worker_arguments(argv, plan, request);
    words_add(argv, path);
    g_autoptr(GPtrArray) env = whole_environment(plan, request);
    g_autofree char *dir = source_tree_path(request->tree, plan->spec->work_dir);
    g_autoptr(Child) child =
        child_run(&(ChildRequest){.argv = words_lend(argv),
                                  .env = words_lend(env),
                                  .dir = dir,
                                  .timeout = MAX(plan->timeout, plan->build_timeout),
                                  .cancel = request->cancel,
                                  .merge_output = true});
    return !child_was_interrupted(child, request->cancel) &&
           keep_wrapped_outcome(attempt, child, report, error);
}

static Attempt *take(const Plan *plan, const SampleRequest *request, GError **error)
{
    g_autoptr(Attempt) attempt = attempt_new();
    g_autoptr(GError) failure = NULL;
    g_autoptr(Point) reference = NULL;
    g_autoptr(Launch) launch = kernel_launch_make(plan, request->point, &reference, &failure);
    attempt->started = clock_calendar();
    if (!launch) {
        attempt->status = STATUS_RUN_FAILED;
        attempt->error = g_strdup(failure->message);
        return g_steal_pointer(&attempt);
    }
    if (plan->config->build_only)
        return build_by_calling(plan, request, launch, g_steal_pointer(&attempt), error);
    launch->samples = request->samples;
    launch->wants_energy = launch->on_gpu && request->phase != PHASE_WARM_UP && wants_energy(plan);
    launch->ranks_by_energy = g_strcmp0(plan->spec->tuning->objective.metric, METRIC_ENERGY) == 0;
    launch->cutoff_ms = request->cutoff_ms;
    launch->full_check = request->full_check;
    launch->checks_each = request->full_check || request->phase == PHASE_FINAL;
    attempt->command = launch_describe(launch);
    if (!find_binaries(launch, plan, request, reference, error))
        return NULL;
    double started = clock_now();
    g_autoptr(Reply) reply = send_past_faults(plan, request, launch, attempt, error);
    if (reply && reply->status == STATUS_OK && uses_triton_interpreter(plan)) {
        g_autofree char *others = reply->flags;
        reply->flags = g_strjoin(" ", FLAG_INTERPRETED, others, NULL);
    }
    attempt->wall_ms = (clock_now() - started) * 1e3;
    bool is_done = reply && copy_reply(attempt, request, reply, error) &&
                   launch_wrapped(plan, request, launch, attempt, error);
    return is_done ? g_steal_pointer(&attempt) : NULL;
}

static bool needs_python(const Plan *plan)
{
    const Kernel *kernel = plan->spec->kernel;
    bool has_function = kernel->inputs || kernel->check ||
                        (kernel->reference && kernel->reference->kind == REFERENCE_PYTHON);
    return is_interpreted(plan) || (has_function && !plan->config->build_only);
}

static bool check_interpreter(const Plan *plan, GError **error)
{
    const WorkerScript *script = backend_python.script;
    g_autoptr(GPtrArray) argv = words_new();
    backend_add_interpreter(argv, script);
    const char *program = argv->pdata[0];
    g_autofree char *found = depends_find_program(program, plan->spec->work_dir);
    return found || fail_input(error, "cannot find the interpreter %s (install it, or set %s)",
                               program, script->variable);
}

static bool check(const Plan *plan, GError **error)
{
    const RunConfig *options = plan->config;
    if (options->suffix || options->ranks > 1)
        return fail_input(error, "%s: --exec-suffix and --mpirun-np are for programs, not kernels",
                          plan->spec->kernel->where);
    if (!plan_runs_nothing_here(plan) && !options->build_only && !wrappers_check(plan, error))
        return false;
    if (needs_python(plan) && !check_interpreter(plan, error))
        return false;
    return kernel_launch_check(plan, error);
}

const Runner runner_kernel = {
    .check = check,
    .build_more = build_more,
    .can_launch = kernel_launch_is_possible,
    .show = show,
    .take = take,
    .close = close_connection,
    .takes_count = true,
    .usual_count = 10,
};
