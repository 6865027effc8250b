/* The worker: a child process that loads, checks and times kernels on one device.
 *
 * The engine sends it one Launch at a time (worker/protocol.h). Setting a device up is slow, so the
 * worker lasts for many configs and keeps two caches: loaded modules, and each problem's buffers
 * with the outputs of its reference. When it first meets a kernel on a problem, it resets the
 * buffers, launches the kernel once and compares the outputs (worker/verify.h). Only a kernel that
 * passes is timed (worker/timing.h), and its second launch is checked as well. Later requests for
 * the same kernel and problem only take more samples.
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

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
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
    GError *open_error; /* why the device did not open; or NULL */
    Lru modules, problems;
    GHashTable *timing_states; /* of TimingState, for each kernel and problem that has passed */
    double baseline;           /* its bytes, less buffers, after its first good launch; or 0 */
} Worker;

static void send_reply(const Reply *reply)
{
    g_autofree char *line = reply_to_json(reply);
    dprintf(WORKER_FD, "%s\n", line);
}

static void report_stage(const char *stage)
{
    g_autoptr(Reply) reply = reply_new();
    reply->stage = stage;
    send_reply(reply);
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

static double machine_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static Buffers *make_buffers(Worker *worker, const Launch *launch, GError **error)
{
    g_autoptr(Buffers) buffers = buffers_new(worker->backend, launch, NULL);
    if (!buffers) {
        /* The device may have less memory than the budget. */
        lru_clear(&worker->problems);
        buffers = buffers_new(worker->backend, launch, error);
    }
    if (!buffers || !launch->reference)
        return g_steal_pointer(&buffers);
    report_stage(STAGE_REFERENCE);
    return buffers_run_reference(buffers, launch, error) ? g_steal_pointer(&buffers) : NULL;
}

static Buffers *find_buffers(Worker *worker, const Launch *launch, GError **error)
{
    Lru *problems = &worker->problems;
    Buffers *buffers = lru_find(problems, launch->problem);
    double bytes = buffers_estimate_bytes(launch);
    if (buffers)
        return buffers;
    if (bytes > 2 * machine_bytes()) {
        g_autofree char *size = units_format_bytes(bytes);
        fail_work(error, "the arguments and their copies need %s of memory", size);
        return NULL;
    }
    if (problems->entries.length == MAX_PROBLEMS)
        lru_clear(problems);
    lru_make_room(problems, bytes);
    if ((buffers = make_buffers(worker, launch, error)))
        lru_add(problems, launch->problem, buffers, bytes);
    report_stage(STAGE_KERNEL);
    return buffers;
}

/* A back end may fit a module to its block and its shared memory. */
static uint64_t module_key(const KernelEntry *entry)
{
    uint64_t key = hash_mix(hash_text(entry->binary), hash_text(entry->name));
    for (int i = 0; i < 3; i++)
        key = hash_mix(key, entry->block[i]);
    return hash_mix(key, entry->shared);
}

static uint64_t launch_key(const Launch *launch)
{
    uint64_t key = hash_mix(module_key(&launch->kernel), launch->problem);
    for (int i = 0; i < 3; i++)
        key = hash_mix(key, launch->kernel.grid[i]);
    return key;
}

static void *find_module(Worker *worker, const Launch *launch, GError **error)
{
    uint64_t key = module_key(&launch->kernel);
    void *module = lru_find(&worker->modules, key);
    if (module)
        return module;
    lru_make_room(&worker->modules, 1);
    if ((module = worker->backend->load(&launch->kernel, launch->args, error)))
        lru_add(&worker->modules, key, module, 1);
    return module;
}

/* Launches a kernel for the first time and checks its outputs. `timing->state` is set only if they
 * are right. */
static bool check_first_launch(Worker *worker, Timing *timing, Reply *reply, GError **error)
{
    g_autofree TimingState *state = g_memdup2(&(TimingState){.batch = 1}, sizeof(TimingState));
    Timing first = *timing;
    first.state = state;
    if (!timing_launch(&first, error) ||
        !buffers_check(timing->buffers, timing->launch, &reply->error, error))
        return false;
    report_progress();
    if (reply->error)
        return true;
    uint64_t key = launch_key(timing->launch);
    timing->state = g_steal_pointer(&state);
    g_hash_table_insert(worker->timing_states, g_memdup2(&key, sizeof key), timing->state);
    timing->state->check_next = timing->launch->reference != NULL;
    return !timing->state->check_next ||
           buffers_reset(timing->buffers, timing->launch, timing->module, error);
}

static bool measure(Worker *worker, const Launch *launch, Reply *reply, GError **error)
{
    uint64_t key = launch_key(launch);
    g_autofree char *mismatch = NULL;
    Timing timing = {launch, .state = g_hash_table_lookup(worker->timing_states, &key),
                     .mismatch = &mismatch, .on_progress = report_progress};
    if (!(timing.module = find_module(worker, launch, error)) ||
        !(timing.buffers = find_buffers(worker, launch, error)) ||
        !buffers_reset(timing.buffers, launch, timing.module, error) ||
        (!timing.state && !check_first_launch(worker, &timing, reply, error)))
        return false;
    if (!timing.state) {
        reply->status = STATUS_WRONG;
        return true;
    }
    reply->verified = launch->reference ? VERIFIED_YES : VERIFIED_NO;
    if (!timing_sample(&timing, reply, error))
        return false;
    if (mismatch) {
        g_hash_table_remove(worker->timing_states, &key);
        reply->status = STATUS_WRONG;
        reply->verified = VERIFIED_UNKNOWN;
        reply->error = g_strconcat("on its second launch, ", mismatch, NULL);
    }
    return true;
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
        reply->status = STATUS_RUN_FAILED;
        reply->verified = VERIFIED_UNKNOWN;
        reply->error = g_strdelimit(g_strdup(error->message), "\n", ' ');
    }
    reply->fatal = !launch;
    reply->restart = !launch || !worker->backend->is_usable() || has_grown(worker, reply);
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
    FILE *requests = backend && backend->open && args[1] ? fdopen(WORKER_FD, "r") : NULL;
    if (!requests) {
        fprintf(stderr, "there is no worker for %s\n", args[0]);
        return EXIT_INPUT;
    }
    fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC);
    /* Crashes are routine during tuning, and each core dump would hold all the buffers. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    Worker worker = {
        .backend = backend,
        .modules = {.release = backend->unload, .budget = MAX_MODULES},
        .problems = {.release = (GDestroyNotify)buffers_free,
                     .budget = PROBLEMS_SHARE_OF_MEMORY * machine_bytes()},
        .timing_states = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    backend->open((int)g_ascii_strtoll(args[1], NULL, 10), &(Device){0}, &worker.open_error);
    serve_all(&worker, requests);
    /* Skipping the exit handlers avoids waiting for a kernel's threads, and a leak checker's report
     * of what a kernel has leaked. */
    _exit(EXIT_DONE);
}
