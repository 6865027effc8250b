/* How a child is supervised.
 *
 * A child gets its own process group, and a mark in its environment by which the reaper finds any
 * descendant that has left the group. One poll loop waits for its output, its exit, the Cancel and,
 * for a server, its socket. We wait for the exit, not for the end of the output, because a
 * grandchild may hold the pipes open. An exited child stays a zombie until its group has been
 * killed, so that the group's id cannot pass to another process first. */
#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reaper.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"

/* The seconds from SIGTERM to SIGKILL, which are enough for mpirun or a profiler to tidy up. */
static const double grace = 0.5;

/* A poll waits at most `longest_poll` seconds. If it takes over `overslept`, then we were stopped
 * meanwhile, as by Ctrl-Z. */
static const double longest_poll = 0.25, overslept = 0.75;

enum { WATCH_OUT, WATCH_ERR, WATCH_EXIT, WATCH_CANCEL, WATCH_SOCKET, WATCH_COUNT };

typedef enum { WAKE_EXIT, WAKE_CANCEL, WAKE_DEADLINE, WAKE_SOCKET } Wake;

typedef struct {
    pid_t pid;
    char *mark;
    struct pollfd watched[WATCH_COUNT];
    Capture captures[2];
    /* We keep the ends that it writes to open. If it were the last to close them, that would wake
     * us just before its exit does. */
    int write_ends[2];
    bool was_unwatched;
    GString *whole_out;
    size_t whole_out_limit;
} Process;

static void process_init(Process *process, LineFunc *on_line, void *context)
{
    *process = (Process){.pid = -1, .mark = reaper_new_mark(), .write_ends = {-1, -1}};
    for (int i = 0; i < WATCH_COUNT; i++)
        process->watched[i] = (struct pollfd){-1, POLLIN, 0};
    for (int stream = WATCH_OUT; stream <= WATCH_ERR; stream++)
        process->captures[stream] = (Capture){.on_line = on_line, .context = context};
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void process_clear(Process *process)
{
    for (int stream = WATCH_OUT; stream <= WATCH_ERR; stream++) {
        close_if_open(&process->write_ends[stream]);
        close_if_open(&process->watched[stream].fd);
    }
    close_if_open(&process->watched[WATCH_EXIT].fd);
    g_free(process->mark);
}

static bool open_stream(Process *process, int stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    process->watched[stream].fd = ends[0];
    process->write_ends[stream] = ends[1];
    return true;
}

/* Returns 0, or the errno of the failure. `socket`, unless it is 0, becomes its descriptor 3. */
static int process_start(Process *process, const ChildRequest *request, int socket)
{
    if (!open_stream(process, WATCH_OUT))
        return errno;
    if (!request->merge_output && !open_stream(process, WATCH_ERR))
        return errno;
    int out = process->write_ends[WATCH_OUT];
    int err = request->merge_output ? out : process->write_ends[WATCH_ERR];
    g_autoptr(GPtrArray) env = words_new();
    words_add_all(env, request->env);
    words_add(env, process->mark);
    Spawn spawn = {.argv = request->argv,
                   .env = words_lend(env),
                   .dir = request->dir,
                   .fds = {0, out, err, socket},
                   .observer = request->observer};
    process->pid = spawn_start(&spawn, NULL);
    if (process->pid < 0)
        return errno;
    reaper_watch(process->pid);
    process->watched[WATCH_EXIT].fd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    return 0;
}

/* Returns false if the stream has nothing more for now. */
static bool read_stream(Process *process, int stream)
{
    char buffer[65536];
    int fd = process->watched[stream].fd;
    ssize_t got = fd < 0 ? -1 : read(fd, buffer, sizeof buffer);
    if (got > 0)
        capture_add(&process->captures[stream], buffer, got);
    GString *whole = stream == WATCH_OUT ? process->whole_out : NULL;
    if (got > 0 && whole && whole->len <= process->whole_out_limit)
        g_string_append_len(whole, buffer, got);
    return got > 0;
}

static char *take_stream(Process *process, int stream)
{
    /* Read only what a pipe can hold, since a writer outside the group may go on for ever. */
    for (int reads = 0; reads < 16 && read_stream(process, stream); reads++)
        continue;
    return capture_finish(&process->captures[stream]);
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Captures the output until something else happens. */
static Wake watch(Process *process, double deadline, const Cancel *cancel)
{
    struct pollfd *watched = process->watched;
    watched[WATCH_CANCEL].fd = cancel_fd(cancel);
    bool must_ask = watched[WATCH_EXIT].fd < 0; /* kernels before 5.3 have no pidfd */
    double longest_ms = must_ask ? 1 : longest_poll * 1e3;
    for (;;) {
        double before = clock_now();
        double left_ms = ceil((deadline - before) * 1e3);
        bool exited = must_ask && has_exited(process->pid);
        int ready = poll(watched, WATCH_COUNT, exited ? 0 : (int)CLAMP(left_ms, 0, longest_ms));
        process->was_unwatched |= clock_now() - before > overslept;
        if (ready < 0)
            continue;
        if (watched[WATCH_SOCKET].revents)
            return WAKE_SOCKET;
        if (watched[WATCH_EXIT].revents || exited)
            return WAKE_EXIT;
        if (watched[WATCH_CANCEL].revents)
            return WAKE_CANCEL;
        if (left_ms <= 0)
            return WAKE_DEADLINE;
        for (int stream = WATCH_OUT; stream <= WATCH_ERR; stream++) {
            if (watched[stream].revents)
                read_stream(process, stream);
        }
    }
}

static bool exits_within(Process *process, double seconds)
{
    return watch(process, clock_now() + seconds, NULL) == WAKE_EXIT;
}

static ChildEnd end_after(Wake wake)
{
    if (wake == WAKE_CANCEL)
        return CHILD_CANCELLED;
    return wake == WAKE_DEADLINE ? CHILD_TIMED_OUT : CHILD_EXITED;
}

static void kill_all(const Process *process)
{
    kill(process->pid, SIGKILL);
    kill(-process->pid, SIGKILL);
    reaper_kill_marked(process->mark);
}

/* Ends what is left of the group, and stores the exit status. A process that is stuck in a driver
 * cannot be killed, and is left behind. */
static void collect(Process *process, Child *child)
{
    kill(-process->pid, SIGKILL);
    reaper_forget(process->pid);
    int status = exits_within(process, 5) ? spawn_wait(process->pid) : SIGKILL;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status) && child->end == CHILD_EXITED)
        child->end = CHILD_SIGNALLED;
}

/* Returns whether this failure would have stopped any program from starting. */
static bool is_system_error(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == EAGAIN || cause == ENOMEM;
}

static void supervise(Process *process, const ChildRequest *request, Child *child)
{
    double started = clock_now();
    int cause = process_start(process, request, 0);
    if (cause) {
        child->end = is_system_error(cause) ? CHILD_SYSTEM_ERROR : CHILD_NOT_STARTED;
        child->status = 127;
        g_autofree char *message =
            g_strdup_printf("cannot start %s: %s", request->argv[0], g_strerror(cause));
        capture_add(&process->captures[WATCH_ERR], message, strlen(message));
        return;
    }
    double deadline = request->timeout > 0 ? started + request->timeout : INFINITY;
    child->end = end_after(watch(process, deadline, request->cancel));
    child->wall_ms = (clock_now() - started) * 1e3;
    child->was_unwatched = process->was_unwatched;
    if (child->end != CHILD_EXITED) {
        kill(-process->pid, SIGTERM);
        exits_within(process, grace);
        kill_all(process);
    }
    collect(process, child);
}

Child *child_run(const ChildRequest *request)
{
    Process process;
    process_init(&process, request->on_line, request->context);
    process.captures[WATCH_OUT].keeps_secrets = request->keeps_secrets;
    process.whole_out = request->whole_out;
    process.whole_out_limit = request->whole_out_limit;
    Child *child = g_new0(Child, 1);
    if (cancel_fired(request->cancel))
        child->end = CHILD_CANCELLED;
    else
        supervise(&process, request, child);
    child->out = take_stream(&process, WATCH_OUT);
    child->err = take_stream(&process, WATCH_ERR);
    process_clear(&process);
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
    if (child->end == CHILD_NOT_STARTED || child->end == CHILD_SYSTEM_ERROR)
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
    g_autoptr(Child) child =
        child_run(&(ChildRequest){.argv = argv, .dir = dir, .timeout = 30, .keeps_secrets = true});
    return child_succeeded(child) ? g_strstrip(g_steal_pointer(&child->out)) : NULL;
}

struct Server {
    Process process;
    GString *received;
    ChildEnd end; /* CHILD_EXITED, until we give up waiting for it */
    double waited_ms;
};

static int start_with_socket(Process *process, const ChildRequest *request)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    process->watched[WATCH_SOCKET].fd = sockets[0];
    int cause = process_start(process, request, sockets[1]);
    close(sockets[1]);
    return cause;
}

Server *server_start_for_calls(const ChildRequest *request, GError **error)
{
    Server *server = g_new0(Server, 1);
    process_init(&server->process, NULL, NULL);
    server->received = g_string_new(NULL);
    int cause = start_with_socket(&server->process, request);
    if (!cause)
        return server;
    fail_work(error, "cannot start %s: %s", request->argv[0], g_strerror(cause));
    child_free(server_end(server));
    return NULL;
}

Server *server_start_with(const ChildRequest *request, GError **error)
{
    ChildRequest merged = *request;
    merged.merge_output = true;
    return server_start_for_calls(&merged, error);
}

Server *server_start(const char *const *argv, const char *const *env, const char *dir,
                     GError **error)
{
    return server_start_with(&(ChildRequest){.argv = argv, .env = env, .dir = dir}, error);
}

void server_send(Server *server, const char *line)
{
    int socket = server->process.watched[WATCH_SOCKET].fd;
    g_autofree char *text = g_strconcat(line, "\n", NULL);
    size_t size = strlen(text);
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, text + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += MAX(sent, 0);
    }
}

/* Returns false if no more will come. */
static bool receive_more(Server *server, double deadline, const Cancel *cancel)
{
    enum { LONGEST_LINE = 64 << 20 };
    Wake wake = watch(&server->process, deadline, cancel);
    server->end = end_after(wake);
    if (wake != WAKE_SOCKET)
        return false;
    char buffer[16384];
    ssize_t got = read(server->process.watched[WATCH_SOCKET].fd, buffer, sizeof buffer);
    if (got < 0)
        return errno == EINTR;
    g_string_append_len(server->received, buffer, got);
    return got > 0 && server->received->len < LONGEST_LINE;
}

char *server_receive(Server *server, double timeout, const Cancel *cancel)
{
    double started = clock_now();
    const char *feed;
    while (!(feed = memchr(server->received->str, '\n', server->received->len))) {
        if (!receive_more(server, started + timeout, cancel)) {
            server->waited_ms = (clock_now() - started) * 1e3;
            return NULL;
        }
    }
    gssize length = feed - server->received->str;
    char *line = g_strndup(server->received->str, length);
    g_string_erase(server->received, 0, length + 1);
    return line;
}

char *server_take_output(Server *server)
{
    return take_stream(&server->process, WATCH_OUT);
}

/* Ends the server and frees it. The result has the rest of each stream. */
static Child *stop_server(Server *server)
{
    Process *process = &server->process;
    Child *child = g_new(Child, 1);
    *child = (Child){.end = server->end, .wall_ms = server->waited_ms};
    close_if_open(&process->watched[WATCH_SOCKET].fd);
    if (process->pid > 0) {
        if (server->end != CHILD_EXITED || !exits_within(process, 2))
            kill_all(process);
        collect(process, child);
    }
    child->out = take_stream(process, WATCH_OUT);
    child->err = take_stream(process, WATCH_ERR);
    process_clear(process);
    g_string_free(server->received, true);
    g_free(server);
    return child;
}

Child *server_end(Server *server)
{
    Child *child = stop_server(server);
    g_free(child->err);
    child->err = child->out;
    child->out = g_strdup("");
    return child;
}

static void listen_to_lines(Process *process, LineFunc *on_line, void *context)
{
    for (int stream = WATCH_OUT; stream <= WATCH_ERR; stream++) {
        process->captures[stream].on_line = on_line;
        process->captures[stream].context = context;
    }
}

Child *server_call(Server **server, const char *line, const ChildRequest *request)
{
    Process *process = &(*server)->process;
    listen_to_lines(process, request->on_line, request->context);
    double started = clock_now();
    server_send(*server, line);
    double timeout = request->timeout > 0 ? request->timeout : INFINITY;
    g_autofree char *answer = server_receive(*server, timeout, request->cancel);
    if (!answer)
        return stop_server(g_steal_pointer(server));
    Child *child = g_new(Child, 1);
    *child = (Child){.end = CHILD_EXITED, .wall_ms = (clock_now() - started) * 1e3};
    child->out = take_stream(process, WATCH_OUT);
    child->err = take_stream(process, WATCH_ERR);
    listen_to_lines(process, NULL, NULL);
    return child;
}
