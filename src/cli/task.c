#include "cli/task.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "core/run.h"
#include "db/history.h"
#include "slurm/job_file.h"

/* A task that is submitted or queued again goes on from its own history. */
static bool has_begun(const char *path, bool *begun, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_SHARE, error);
    g_autoptr(GPtrArray) runs = history ? history_list_runs(history, error) : NULL;
    *begun = runs && runs->len;
    return runs != NULL;
}

static int run_task(const char *folder, GError **error)
{
    g_autoptr(JobFile) job = job_file_read(folder, error);
    const char *id = g_getenv("SLURM_ARRAY_TASK_ID");
    guint64 number;
    if (!job)
        return EXIT_WORK;
    if (!id || !g_ascii_string_to_unsigned(id, 10, 0, job->share.tasks - 1, &number, NULL))
        return fail_input(error, "SLURM_ARRAY_TASK_ID names no task of this job");
    if (chdir(job->dir) != 0)
        return fail_work(error, "%s: %s", job->dir, g_strerror(errno));
    g_autoptr(Options) options =
        options_parse((const char **)job->args, FOR_RUN | FOR_RESUME, error);
    g_autofree char *history = job_file_history(folder, (int)number);
    bool begun;
    if (!options || !has_begun(history, &begun, error))
        return EXIT_WORK;
    options->run.share = job->share;
    options->run.share.task = (int)number;
    options->run.slurm = 0;
    g_clear_pointer(&options->run.slurm_options, g_strfreev);
    g_free(options->run.output_dir);
    options->run.output_dir = g_strdup_printf("%s/task_%d", folder, (int)number);
    return session_run(&(Session){options, history, begun ? 1 : 0, job->files, job->inputs}, error);
}

int task_serve(char **args)
{
    g_autoptr(GError) error = NULL;
    int status = run_task(args[0], &error);
    if (error)
        command_note("%s", error->message);
    return error ? error_exit_status(error) : status;
}
