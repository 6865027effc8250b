#include "core/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/error.h"
#include "base/file.h"
#include "base/reaper.h"
#include "base/spawn.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/task.h"
#include "slurm/job_file.h"
#include "worker/subprocess.h"

/* A detached engine answers on this descriptor, once: "0 RUN", or "STATUS MESSAGE". */
enum { ANSWER_FD = 3 };
#define ENGINE_ARGUMENT "--serve-as-engine"

static bool detached, answered;

static void answer(int status, const char *text)
{
    if (!detached || answered)
        return;
    dprintf(ANSWER_FD, "%d %s", status, text);
    close(ANSWER_FD);
    answered = true;
}

bool detach_is_detached(void)
{
    return detached;
}

void detach_announce(int64_t run)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, run);
    answer(EXIT_DONE, id);
}

static int serve_as_engine(char **args)
{
    /* The process that was started ends at once, so that the caller has no child to wait for. */
    if (fork() > 0)
        _exit(0);
    fcntl(ANSWER_FD, F_SETFD, FD_CLOEXEC);
    detached = true;
    g_autoptr(GError) error = NULL;
    int status = command_dispatch((const char **)args, &error);
    if (error)
        answer(error_exit_status(error), error->message);
    return status;
}

static const struct {
    const char *argument;
    int (*serve)(char **args);
} helpers[] = {
    {ENGINE_ARGUMENT, serve_as_engine}, {COMPILER_ARGUMENT, compiler_serve},
    {TASK_ARGUMENT, task_serve},        {PROBE_ARGUMENT, probe_serve},
    {WORKER_ARGUMENT, worker_serve},
};

void detach_serve_helper(char **argv)
{
    if (!argv[0] || !argv[1] || !argv[2])
        return;
    if (g_str_equal(argv[1], REAPER_ARGUMENT)) {
        reaper_serve(argv[2]);
        _exit(0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (g_str_equal(argv[1], helpers[i].argument))
            exit(helpers[i].serve(argv + 2));
    }
}

static int64_t read_answer(int fd, GError **error)
{
    g_autofree char *text = file_read_descriptor(fd);
    char *rest;
    long status = strtol(text, &rest, 10);
    if (*rest != ' ')
        return fail_work(error, "the engine ended before it had started the run");
    if (status == EXIT_DONE)
        return g_ascii_strtoll(rest, NULL, 10);
    g_set_error_literal(error, KBENCH_ERROR, (int)status, rest + 1);
    return 0;
}

bool detach_begin(DetachedEngine *launch, const char *const *args, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_work(error, "cannot start an engine: %s", g_strerror(errno));
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "kbench", ENGINE_ARGUMENT);
    words_add_all(argv, args);
    Spawn spawn = {.program = SPAWN_SELF, .argv = words_lend(argv), .new_session = true};
    spawn.fds[ANSWER_FD] = ends[1];
    *launch = (DetachedEngine){spawn_start(&spawn, error), ends[0]};
    close(ends[1]);
    if (launch->group > 0)
        spawn_wait(launch->group);
    else
        close(ends[0]);
    return launch->group > 0;
}

int64_t detach_await(const DetachedEngine *launch, GError **error)
{
    enum { LOOK_MS = 20 };
    struct pollfd answered_yet = {launch->answer, POLLIN, 0};
    while (!cancel_asked() && poll(&answered_yet, 1, LOOK_MS) <= 0)
        continue;
    int64_t run = answered_yet.revents ? read_answer(launch->answer, error)
                                       : fail_work(error, "the start of the run was cancelled");
    close(launch->answer);
    return run;
}

void detach_stop(const DetachedEngine *launch)
{
    kill(-launch->group, SIGINT);
}

int64_t detach_detached(const char *const *args, GError **error)
{
    DetachedEngine launch = {0};
    return detach_begin(&launch, args, error) ? detach_await(&launch, error) : 0;
}
