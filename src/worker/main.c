/* The worker: a child process that loads, checks and times kernels on one device.
 *
 * The engine sends it one Launch at a time (worker/protocol.h). Setting a device up is slow, so the
 * worker lasts for many configs and keeps two caches: loaded modules, and each problem's buffers
 * and test cases (worker/check.h). When it first meets a kernel on a problem, it launches the
 * kernel once and checks it. Only a kernel that passes is timed (worker/timing.h). It is then tried
 * on the other test cases if that is cheap, or if the request asks for the full check. Later
 * requests for the same kernel and problem only take more samples, and check them.
 *
 * A kernel may crash, hang or leak. So the worker reports each stage before it starts it, which
 * lets the engine blame the right code, and it asks to be restarted after a sticky error or when
 * its memory has grown. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/python/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "device/cgroup.h"
#include "worker/functions.h"
#include "worker/subprocess.h"
#include "worker/timing.h"

typedef struct {
    uint64_t key;
    void *value;
    double weight;
} LruEntry;

/* Keeps values up to a total weight, and releases the least recently used first. */
typedef struct {
    GDestroyNotify release;
    double budget, weight; /* in any one unit */
    GQueue entries;        /* of LruEntry; the most recently used is first */
} Lru;

static void *lru_find(Lru *lru, uint64_t key)
{
    for (GList *link = lru->entries.head; link; link = link->next) {
        const LruEntry *entry = link->data;
        if (entry->key == key) {
            g_queue_unlink(&lru->entries, link);
            g_queue_push_head_link(&lru->entries, link);
            return entry->value;
        }
    }
    return NULL;
}

/* Releases values until `weight` more would fit, or none is left. */
static void lru_make_room(Lru *lru, double weight)
{
    while (lru->entries.length && lru->weight + weight > lru->budget) {
        g_autofree LruEntry *oldest = g_queue_pop_tail(&lru->entries);
        lru->weight -= oldest->weight;
        lru->release(oldest->value);
    }
}

static void lru_add(Lru *lru, uint64_t key, void *value, double weight)
{
    g_queue_push_head(&lru->entries, g_memdup2(&(LruEntry){key, value, weight}, sizeof(LruEntry)));
    lru->weight += weight;
}

static void lru_clear(Lru *lru)
{
    lru_make_room(lru, INFINITY);
}

enum { MAX_MODULES = 48, MAX_PROBLEMS = 1024, GROWTH_BYTES = 48 << 20 };
static const double PROBLEMS_SHARE_OF_MEMORY = 0.25, PROGRESS_SECONDS = 0.01;

typedef struct {
    const Backend *backend;
    GError *open_error;  /* why the device did not open; or NULL */
    double memory_bytes; /* that it may use */
    Lru modules, problems;
    GHashTable *timing_states; /* of TimingState, for each kernel and problem that has passed */
    double baseline;           /* its bytes, less buffers, after its first good launch; or 0 */
} Worker;

static void send_reply(const Reply *reply)
{
    g_autofree char *line = reply_to_json(reply);
    dprintf(WORKER_FD, "%s\n", line);
}

/* The input set that the reference is running on, or that it has broken the device on; or -1. */
static int reference_set = -1;

static void report_stage(const char *stage)
{
    g_autoptr(Reply) reply = reply_new();
    reply->input_set = reference_set;
    reply->stage = stage;
    send_reply(reply);
}

static void report_reference_set(int id)
{
    reference_set = id;
    report_stage(STAGE_REFERENCE);
}

/* Each message restarts the engine's timeout, which therefore limits one launch and not the whole
 * request. */
static void report_progress(void)
{
    static double latest;
    if (clock_now() - latest < PROGRESS_SECONDS)
        return;
    report_stage(STAGE_KERNEL);
    latest = clock_now();
}

static Problem *make_problem(Worker *worker, Launch *launch, GError **error)
{
    Lru *problems = &worker->problems;
    const char *unchecked = NULL;
    if (functions_give_arguments(launch, worker->backend) &&
        !functions_make_inputs(launch, worker->backend, &unchecked, error))
        return NULL;
    double bytes = problem_estimate_bytes(launch);
    if (bytes > 2 * worker->memory_bytes) {
        g_autofree char *size = units_format_bytes(bytes);
        fail_work(error, "the arguments and their copies need %s of memory", size);
        return NULL;
    }
    if (problems->entries.length == MAX_PROBLEMS)
        lru_clear(problems);
    lru_make_room(problems, bytes);
    Problem *problem = problem_new(worker->backend, launch, unchecked, NULL);
    if (!problem) {
        /* The device may have less memory than the budget. */
        lru_clear(problems);
        problem = problem_new(worker->backend, launch, unchecked, error);
    }
    if (problem)
        lru_add(problems, launch->problem, problem, bytes);
    return problem;
}

/* The launch gets the problem's arguments, which the `inputs` function may have completed. */
static Problem *find_problem(Worker *worker, Launch *launch, GError **error)
{
    Problem *problem = lru_find(&worker->problems, launch->problem);
    if (!problem)
        return make_problem(worker, launch, error);
    g_ptr_array_unref(launch->args);
    launch->args = g_ptr_array_ref(problem_buffers(problem)->args);
    return problem;
}

/* A back end may fit a module to its block and its shared memory. */
static uint64_t module_key(const KernelEntry *entry)
{
    uint64_t key = hash_text(entry->binary);
    for (; entry; entry = entry->next) {
        key = hash_mix(hash_mix(key, hash_text(entry->name)), entry->shared);
        for (int i = 0; i < 3; i++)
            key = hash_mix(key, entry->block[i]);
    }
    return key;
}

static uint64_t launch_key(const Launch *launch)
{
    g_autofree char *description = launch_describe(launch);
    return hash_mix(hash_mix(module_key(&launch->kernel), launch->problem), hash_text(description));
}

static void *find_module(Worker *worker, const Check *check, GError **error)
{
    uint64_t key = module_key(&check->launch->kernel);
    void *module = lru_find(&worker->modules, key);
    if (module)
        return module;
    lru_make_room(&worker->modules, 1);
    if ((module = workspace_load(check->workspace, error)))
        lru_add(&worker->modules, key, module, 1);
    return module;
}

static bool probe(const Check *check, GError **error)
{
    const Backend *backend = problem_buffers(check->problem)->backend;
    return !backend->probe || backend->probe(error);
}

static bool launch_under_cutoff(Check *check, double *ms, GError **error)
{
    report_stage(STAGE_FIRST_LAUNCH);
    bool launched = check_launch(check, 1, ms, error);
    report_stage(STAGE_LAUNCHED);
    return launched;
}

/* The first call of an interpreted kernel also compiles it, so only a second shows that it is slow.
 */
static bool launch_first(Check *check, double *ms, GError **error)
{
    if (!(check->launch->cutoff_ms > 0))
        return check_launch(check, 1, ms, error) && check_results(check, error);
    double started = clock_now();
    if (!launch_under_cutoff(check, ms, error))
        return false;
    bool may_be_slow = problem_buffers(check->problem)->backend->script &&
                       (clock_now() - started) * 1e3 > check->launch->cutoff_ms;
    if (!check_results(check, error))
        return false;
    return !may_be_slow || (check_prepare(check, true, error) &&
                            launch_under_cutoff(check, ms, error) && check_results(check, error));
}

/* A kernel that is new to the worker is checked before it is timed, and on the other test cases if
 * they are cheap or the usual one proves nothing. */
static bool check_and_time(Check *check, TimingState *state, bool is_new, Reply *reply,
                           GError **error)
{
    const Launch *launch = check->launch;
    if (!check_begin(check, error))
        return false;
    if (is_new || !launch->samples) {
        if (!launch_first(check, &state->ms, error) || !probe(check, error))
            return false;
        report_progress();
    }
    double fastest = state->ms;
    bool checks_each = launch->checks_each || (is_new && check_is_cheap(check, state->ms));
    Timing timing = {check, state, launch->reference && checks_each, report_progress};
    if (!timing_sample(&timing, reply, error))
        return false;
    /* One launch that was held up must not cost a config its other cases. */
    for (guint i = 0; i < reply->reading->samples->len; i++)
        fastest = MIN(fastest, g_array_index(reply->reading->samples, double, i));
    bool wants_more = is_new && (check_is_cheap(check, fastest) || !check->is_conclusive);
    if (launch->full_check && launch->samples && !probe(check, error))
        return false;
    return !(launch->full_check || wants_more) || check_other_cases(check, error);
}

static bool measure(Worker *worker, Launch *launch, Reply *reply, GError **error)
{
    if (!functions_select(launch, worker->backend, error))
        return false;
    Check check = {.launch = launch, .problem = find_problem(worker, launch, error)};
    g_autoptr(Workspace) workspace = check.workspace =
        check.problem ? workspace_new(problem_buffers(check.problem), &launch->kernel, error)
                      : NULL;
    if (!workspace || !(check.module = find_module(worker, &check, error)))
        return false;
    uint64_t key = launch_key(launch);
    const TimingState *known = g_hash_table_lookup(worker->timing_states, &key);
    TimingState state = known ? *known : (TimingState){.batch = 1};
    check.is_conclusive = state.is_conclusive;
    if (!check_and_time(&check, &state, !known, reply, error)) {
        g_hash_table_remove(worker->timing_states, &key);
        return false;
    }
    state.is_conclusive = check.is_conclusive;
    g_hash_table_insert(worker->timing_states, g_memdup2(&key, sizeof key),
                        g_memdup2(&state, sizeof state));
    reply->verified = check.is_conclusive ? VERIFIED_YES : VERIFIED_NO;
    reply->unchecked = check_list_omissions(&check);
    if (check.is_conclusive)
        metrics_set(reply->reading->metrics, "max_error", check.max_error);
    return true;
}

static Status status_of(const GError *error)
{
    if (g_error_matches(error, BACKEND_ERROR, BACKEND_WRONG))
        return STATUS_WRONG;
    bool is_build = g_error_matches(error, BACKEND_ERROR, BACKEND_BUILD_FAILED);
    return is_build ? STATUS_BUILD_FAILED : STATUS_RUN_FAILED;
}

static double resident_bytes(void)
{
    g_autofree char *text = file_read("/proc/self/statm", 4096, NULL, NULL);
    const char *second = text ? strchr(text, ' ') : NULL;
    return second ? g_ascii_strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

/* Tells whether the worker has leaked too much. A driver that starts large may grow in
 * proportion. */
static bool has_grown(Worker *worker, const Reply *reply)
{
    double own = MAX(resident_bytes() - worker->problems.weight, 1);
    if (worker->baseline == 0 && reply->status != STATUS_RUN_FAILED)
        worker->baseline = own;
    return worker->baseline > 0 && own - worker->baseline > MAX(worker->baseline, GROWTH_BYTES);
}

static void serve(Worker *worker, const char *line)
{
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) error = worker->open_error ? g_error_copy(worker->open_error) : NULL;
    g_autoptr(Launch) launch = error ? NULL : launch_from_json(line, &error);
    if (!launch || !measure(worker, launch, reply, &error)) {
        reply->status = status_of(error);
        reply->input_set = reference_set;
        reply->error = g_strdelimit(g_strdup(error->message), "\n", ' ');
    }
    reply->fatal = !launch || g_error_matches(error, BACKEND_ERROR, BACKEND_FATAL);
    reply->restart = !launch || !worker->backend->is_usable() || !python_is_usable() ||
                     buffers_may_be_corrupt() || has_grown(worker, reply);
    fflush(stdout);
    send_reply(reply);
}

static void serve_all(Worker *worker, FILE *requests)
{
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, requests) > 0;)
        serve(worker, line);
    free(line);
}

int worker_serve(char **args)
{
    const Backend *backend = backend_find(args[0]);
    FILE *requests = backend && backend->open && args[1] && args[2] ? fdopen(WORKER_FD, "r") : NULL;
    if (!requests) {
        fprintf(stderr, "there is no worker for %s\n", args[0]);
        return EXIT_INPUT;
    }
    fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC);
    /* Crashes are routine during tuning, and each core dump would hold all the buffers. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    python_set_script(args[2]);
    backend_on_stage = report_stage;
    reference_on_set = report_reference_set;
    double memory_bytes = cgroup_memory_bytes("");
    Worker worker = {
        .backend = backend,
        .memory_bytes = memory_bytes,
        .modules = {.release = backend->unload, .budget = MAX_MODULES},
        .problems = {.release = (GDestroyNotify)problem_free,
                     .budget = PROBLEMS_SHARE_OF_MEMORY * memory_bytes},
        .timing_states = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    int ordinal = (int)g_ascii_strtoll(args[1], NULL, 10);
    device_arrays_choose(backend, ordinal);
    backend->open(ordinal, &(Device){0}, &worker.open_error);
    serve_all(&worker, requests);
    /* Skipping the exit handlers avoids waiting for a kernel's threads, and a leak checker's report
     * of what a kernel has leaked. */
    _exit(EXIT_DONE);
}
