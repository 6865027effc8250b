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
#include "worker/main.h"
#include "worker/subprocess.h"
#include "worker/timing.h"

typedef struct {
    uint64_t key;
    void *thing;
    double weight;
} Resident;

void *lru_find(Lru *lru, uint64_t key)
{
    for (GList *link = lru->entries.head; link; link = link->next) {
        const Resident *resident = link->data;
        if (resident->key == key) {
            g_queue_unlink(&lru->entries, link);
            g_queue_push_head_link(&lru->entries, link);
            return resident->thing;
        }
    }
    return NULL;
}

void lru_make_room(Lru *lru, double weight)
{
    while (lru->entries.length && lru->weight + weight > lru->budget) {
        g_autofree Resident *oldest = g_queue_pop_tail(&lru->entries);
        lru->weight -= oldest->weight;
        lru->release(oldest->thing);
    }
}

void lru_add(Lru *lru, uint64_t key, void *thing, double weight)
{
    g_queue_push_head(&lru->entries, g_memdup2(&(Resident){key, thing, weight}, sizeof(Resident)));
    lru->weight += weight;
}

void lru_clear(Lru *lru)
{
    lru_make_room(lru, INFINITY);
}

/* The process that holds a device's buffers, and loads, checks and times kernels on it. */

enum { MOST_MODULES = 48, MOST_PROBLEMS = 1024, GROWTH_BYTES = 48 << 20 };
static const double PROBLEMS_SHARE_OF_MEMORY = 0.25, PROGRESS_SECONDS = 0.01;

typedef struct {
    const Backend *backend;
    GError *fault; /* why the device did not open; or NULL */
    Lru modules, problems;
    GHashTable *paces; /* of the kernels that have passed, each on one problem */
    double baseline;   /* its memory beyond buffers after the first sound launch; 0 until then */
} Worker;

static void send_answer(const Reply *reply)
{
    g_autofree char *line = reply_to_json(reply);
    dprintf(WORKER_FD, "%s\n", line);
}

static void announce(const char *doing)
{
    g_autoptr(Reply) reply = reply_new();
    reply->doing = doing;
    send_answer(reply);
}

/* Each line starts the engine's timeout again, which is thus for one launch rather than all. */
static void show_progress(void)
{
    static double latest;
    if (clock_now() - latest < PROGRESS_SECONDS)
        return;
    announce(DOING_KERNEL);
    latest = clock_now();
}

static double machine_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static Buffers *make_problem(Worker *worker, const Launch *launch, GError **error)
{
    g_autoptr(Buffers) problem = buffers_new(worker->backend, launch, NULL);
    if (!problem) {
        /* The device may have less memory than the budget. */
        lru_clear(&worker->problems);
        problem = buffers_new(worker->backend, launch, error);
    }
    if (!problem || !launch->reference)
        return g_steal_pointer(&problem);
    announce(DOING_REFERENCE);
    return buffers_solve(problem, launch, error) ? g_steal_pointer(&problem) : NULL;
}

static Buffers *find_problem(Worker *worker, const Launch *launch, GError **error)
{
    Lru *problems = &worker->problems;
    Buffers *problem = lru_find(problems, launch->problem);
    double bytes = buffers_weigh(launch);
    if (problem)
        return problem;
    if (bytes > 2 * machine_bytes()) {
        g_autofree char *size = units_format_bytes(bytes);
        fail_work(error, "the arguments and their copies need %s of memory", size);
        return NULL;
    }
    if (problems->entries.length == MOST_PROBLEMS)
        lru_clear(problems);
    lru_make_room(problems, bytes);
    if ((problem = make_problem(worker, launch, error)))
        lru_add(problems, launch->problem, problem, bytes);
    announce(DOING_KERNEL);
    return problem;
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

/* Launches a kernel for the first time. It gets a pace only if it is not wrong. */
static bool admit(Worker *worker, Timing *timing, Reply *reply, GError **error)
{
    g_autofree Pace *pace = g_memdup2(&(Pace){.batch = 1}, sizeof(Pace));
    Timing first = *timing;
    first.pace = pace;
    if (!timing_launch(&first, error) ||
        !buffers_check(timing->problem, timing->launch, &reply->error, error))
        return false;
    show_progress();
    if (reply->error)
        return true;
    uint64_t key = launch_key(timing->launch);
    timing->pace = g_steal_pointer(&pace);
    g_hash_table_insert(worker->paces, g_memdup2(&key, sizeof key), timing->pace);
    timing->pace->is_on_trial = timing->launch->reference != NULL;
    return !timing->pace->is_on_trial ||
           buffers_reset(timing->problem, timing->launch, timing->module, error);
}

static bool measure(Worker *worker, const Launch *launch, Reply *reply, GError **error)
{
    uint64_t key = launch_key(launch);
    g_autofree char *mismatch = NULL;
    Timing timing = {launch, .pace = g_hash_table_lookup(worker->paces, &key),
                     .mismatch = &mismatch, .on_progress = show_progress};
    if (!(timing.module = find_module(worker, launch, error)) ||
        !(timing.problem = find_problem(worker, launch, error)) ||
        !buffers_reset(timing.problem, launch, timing.module, error) ||
        (!timing.pace && !admit(worker, &timing, reply, error)))
        return false;
    if (!timing.pace) {
        reply->status = STATUS_WRONG;
        return true;
    }
    reply->verified = launch->reference ? VERIFIED_YES : VERIFIED_NO;
    if (!timing_sample(&timing, reply, error))
        return false;
    if (mismatch) {
        g_hash_table_remove(worker->paces, &key);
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

/* A driver that starts large is allowed to grow in proportion. */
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
    g_autoptr(GError) error = worker->fault ? g_error_copy(worker->fault) : NULL;
    g_autoptr(Launch) launch = error ? NULL : launch_from_json(line, &error);
    if (!launch || !measure(worker, launch, reply, &error)) {
        reply->status = STATUS_RUN_FAILED;
        reply->verified = VERIFIED_UNKNOWN;
        reply->error = g_strdelimit(g_strdup(error->message), "\n", ' ');
    }
    reply->general = !launch;
    reply->spent = !launch || !worker->backend->is_usable() || has_grown(worker, reply);
    fflush(stdout);
    send_answer(reply);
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
    /* Crashes are routine in a mesh, and each dump would hold all the buffers. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    Worker worker = {
        .backend = backend,
        .modules = {.release = backend->unload, .budget = MOST_MODULES},
        .problems = {.release = (GDestroyNotify)buffers_free,
                     .budget = PROBLEMS_SHARE_OF_MEMORY * machine_bytes()},
        .paces = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    backend->open((int)g_ascii_strtoll(args[1], NULL, 10), &(Device){0}, &worker.fault);
    serve_all(&worker, requests);
    /* What a kernel has leaked or left running is not waited for, nor blamed on us. */
    _exit(EXIT_DONE);
}
