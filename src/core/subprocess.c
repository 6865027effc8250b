#include "core/subprocess.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reaper.h"
#include "core/detach.h"
#include "core/event_log.h"
#include "core/run.h"
#include "slurm/task.h"
#include "worker/subprocess.h"

/* A task is an ordinary run of its share of the mesh, on the node that Slurm has given it. */
static int run_task(const char *folder, GError **error)
{
    g_autoptr(SlurmTask) task = slurm_task_open(folder, error);
    g_autoptr(RunConfig) config = task ? run_config_decode(task->job.config, error) : NULL;
    if (!config)
        return EXIT_WORK;
    run_config_place_here(config, config);
    config->share = task->job.share;
    g_free(config->output_dir);
    config->output_dir = g_strdup(task->output_dir);
    if (!config->search.seed)
        config->search.seed = g_strdup(task->job.seed);
    g_auto(GStrv) args = run_config_to_args(config);
    Listener listener = event_log_listener(stderr, config->report.verbose);
    RunRequest request = {
        .config = config,
        .history = task->history,
        .args = (const char **)args,
        .resume = task->resume,
        .spec_files = task->job.spec_files,
        .inputs = task->job.inputs,
        .listener = &listener,
    };
    return run_execute(&request, error);
}

/* `args` holds the folder that the tasks share. Standard error is the task's log. */
static int serve_task(char **args)
{
    g_autoptr(GError) error = NULL;
    int status = run_task(args[0], &error);
    if (!error)
        return status;
    event_log_note(stderr, error->message);
    return error_exit_status(error);
}

static const struct {
    const char *argument;
    int (*serve)(char **args);
} services[] = {
    {ENGINE_ARGUMENT, detach_serve}, {COMPILER_ARGUMENT, compiler_serve},
    {TASK_ARGUMENT, serve_task},     {PROBE_ARGUMENT, probe_serve},
    {WORKER_ARGUMENT, worker_serve}, {LIBRARY_ARGUMENT, library_serve},
    {ONCE_ARGUMENT, once_serve},
};

void subprocess_serve(char **argv)
{
    if (!argv[0] || !argv[1] || !argv[2])
        return;
    if (g_str_equal(argv[1], REAPER_ARGUMENT)) {
        reaper_serve(argv[2]);
        _exit(0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        if (g_str_equal(argv[1], services[i].argument))
            exit(services[i].serve(argv + 2));
    }
}
