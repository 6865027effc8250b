#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/reaper.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/units.h"

/* From SIGTERM to SIGKILL, in seconds: enough for mpirun or a profiler to tidy up. */
static const double grace = 0.5;

/* A look at the child that is this late, in seconds, means that we were stopped, as by Ctrl-Z. */
static const double nap = 0.25, overslept = 0.75;

enum { WATCH_OUT, WATCH_ERR, WATCH_EXIT, WATCH_CANCEL, WATCH_COUNT };

typedef struct {
    pid_t pid;
    struct pollfd watched[WATCH_COUNT];
    Capture captures[2];
    /* The ends that it writes to. Were it the last to close them, that would wake us just
     * before its exit does. */
    int its_ends[2];
    bool was_unwatched;
} Running;

/* False once the stream has nothing more for now. */
static bool read_stream(Running *running, int stream)
{
    char buffer[65536];
    int fd = running->watched[stream].fd;
    ssize_t got = fd < 0 ? -1 : read(fd, buffer, sizeof buffer);
    if (got > 0)
        capture_add(&running->captures[stream], buffer, got);
    return got > 0;
}

/* It stays a zombie, so that its group's id cannot be given to someone else. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Reads its output until it exits. It is the exit that counts, not the end of the output, which a
 * grandchild may hold open. */
static ChildEnd watch(Running *running, double deadline)
{
    struct pollfd *watched = running->watched;
    bool must_ask = watched[WATCH_EXIT].fd < 0; /* kernels before 5.3 have no pidfd */
    for (;;) {
        double before = clock_now(), left_ms = ceil((deadline - before) * 1e3);
        int ready = poll(watched, WATCH_COUNT, (int)CLAMP(left_ms, 0, must_ask ? 1 : nap * 1e3));
        running->was_unwatched |= clock_now() - before > overslept;
        if (ready < 0)
            continue;
        if (watched[WATCH_EXIT].revents || (must_ask && has_exited(running->pid)))
            return CHILD_EXITED;
        if (watched[WATCH_CANCEL].revents)
            return CHILD_CANCELLED;
        if (left_ms <= 0)
            return CHILD_TIMED_OUT;
        for (int stream = WATCH_OUT; stream <= WATCH_ERR; stream++) {
            if (watched[stream].revents)
                read_stream(running, stream);
        }
    }
}

static void end_early(Running *running, const char *mark)
{
    kill(-running->pid, SIGTERM);
    running->watched[WATCH_CANCEL].fd = -1;
    watch(running, clock_now() + grace);
    kill(running->pid, SIGKILL);
    kill(-running->pid, SIGKILL);
    reaper_kill_marked(mark);
}

/* A process that is stuck in a driver cannot be killed, and is left behind. */
static void collect(Running *running, Child *child)
{
    kill(-running->pid, SIGKILL);
    reaper_forget(running->pid);
    if (child->end != CHILD_EXITED && watch(running, clock_now() + 5) != CHILD_EXITED) {
        child->status = 128 + SIGKILL;
        return;
    }
    int status = spawn_wait(running->pid);
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status) && child->end == CHILD_EXITED)
        child->end = CHILD_SIGNALLED;
}

static char *finish_stream(Running *running, int stream)
{
    /* What a pipe can hold, and no more: a writer outside the group may go on for ever. */
    for (int reads = 0; reads < 16 && read_stream(running, stream); reads++)
        continue;
    if (running->watched[stream].fd >= 0) {
        close(running->its_ends[stream]);
        close(running->watched[stream].fd);
    }
    return capture_finish(&running->captures[stream]);
}

/* Returns the child's end, or 0. */
static int open_stream(Running *running, int stream, const ChildRequest *request)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    running->watched[stream].fd = ends[0];
    running->captures[stream] = (Capture){.on_line = request->on_line, .context = request->context};
    return running->its_ends[stream] = ends[1];
}

static bool start(Running *running, const ChildRequest *request, const char *mark, GError **error)
{
    g_autoptr(GPtrArray) env = g_ptr_array_new();
    for (const char *const *entry = request->env; entry && *entry; entry++)
        g_ptr_array_add(env, (char *)*entry);
    g_ptr_array_add(env, (char *)mark);
    g_ptr_array_add(env, NULL);

    int out = open_stream(running, WATCH_OUT, request);
    int err = request->merge_output ? out : open_stream(running, WATCH_ERR, request);
    Spawn spawn = {.argv = request->argv,
                   .env = (const char **)env->pdata,
                   .dir = request->dir,
                   .fds = {0, out, err}};
    running->pid = spawn_start(&spawn, error);
    return running->pid > 0;
}

static void supervise(Running *running, const ChildRequest *request, const char *mark,
                      double started, Child *child)
{
    reaper_watch(running->pid);
    int exit_fd = (int)syscall(SYS_pidfd_open, running->pid, 0);
    running->watched[WATCH_EXIT].fd = exit_fd;
    running->watched[WATCH_CANCEL].fd = cancel_fd(request->cancel);
    child->end = watch(running, request->timeout > 0 ? started + request->timeout : INFINITY);
    child->wall_ms = (clock_now() - started) * 1e3;
    child->was_unwatched = running->was_unwatched;
    if (child->end != CHILD_EXITED)
        end_early(running, mark);
    collect(running, child);
    if (exit_fd >= 0)
        close(exit_fd);
}

Child *child_run(const ChildRequest *request)
{
    Running running = {0};
    for (int i = 0; i < WATCH_COUNT; i++)
        running.watched[i] = (struct pollfd){-1, POLLIN, 0};
    Child *child = g_new0(Child, 1);
    g_autofree char *mark = reaper_new_mark();
    g_autoptr(GError) error = NULL;
    double started = clock_now();
    if (cancel_fired(request->cancel)) {
        child->end = CHILD_CANCELLED;
    } else if (start(&running, request, mark, &error)) {
        supervise(&running, request, mark, started, child);
    } else {
        *child = (Child){.end = CHILD_NOT_STARTED, .status = 127};
        capture_add(&running.captures[WATCH_ERR], error->message, strlen(error->message));
    }
    child->out = finish_stream(&running, WATCH_OUT);
    child->err = finish_stream(&running, WATCH_ERR);
    return child;
}

void child_free(Child *child)
{
    if (!child)
        return;
    g_free(child->out);
    g_free(child->err);
    g_free(child);
}

bool child_succeeded(const Child *child)
{
    return child->end == CHILD_EXITED && child->status == 0;
}

bool child_was_interrupted(const Child *child, const Cancel *cancel)
{
    bool told_to_end = child->status == 128 + SIGTERM || child->status == 128 + SIGINT;
    if (told_to_end && child->end != CHILD_TIMED_OUT)
        cancel_sleep(cancel, 0.2); /* our own signal may be on its way */
    return !child_succeeded(child) && cancel_fired(cancel);
}

char *child_explain(const Child *child)
{
    if (child->end == CHILD_NOT_STARTED)
        return g_strdup(child->err);
    if (child->end == CHILD_TIMED_OUT) {
        g_autofree char *time = units_format_time(child->wall_ms);
        return g_strdup_printf("timed out after %s", time);
    }
    g_autofree char *how = child->end == CHILD_SIGNALLED
                               ? g_strdup_printf("killed by signal %d (%s)", child->status - 128,
                                                 g_strsignal(child->status - 128))
                               : g_strdup_printf("exit status %d", child->status);
    g_autofree char *line =
        text_telling_line(child->err[strspn(child->err, " \t\r\n")] ? child->err : child->out);
    return *line ? g_strdup_printf("%s: %s", how, line) : g_steal_pointer(&how);
}

char *child_ask(const char *const *argv, const char *dir)
{
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = argv, .dir = dir, .timeout = 30});
    return child_succeeded(child) ? g_strstrip(g_steal_pointer(&child->out)) : NULL;
}
