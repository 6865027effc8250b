#include "base/server.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reaper.h"
#include "base/spawn.h"
#include "base/units.h"
#include "base/words.h"

struct Server {
    pid_t pid;
    char *mark;
    int socket, output;
    GString *received;
    Capture capture;
    ChildEnd end; /* exited, until we give up on it */
    double waited_ms;
};

Server *server_start(const char *const *argv, const char *const *env, const char *dir,
                     GError **error)
{
    int sockets[2], pipes[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
        pipe2(pipes, O_CLOEXEC) != 0) {
        fail_work(error, "cannot start %s: %s", argv[0], g_strerror(errno));
        return NULL;
    }
    Server *server = g_new(Server, 1);
    *server = (Server){.mark = reaper_new_mark(),
                       .socket = sockets[0],
                       .output = pipes[0],
                       .received = g_string_new(NULL)};
    g_autoptr(GPtrArray) variables = words_new();
    words_add_all(variables, env);
    words_add(variables, server->mark);
    server->pid = spawn_start(&(Spawn){.argv = argv,
                                       .env = words_lend(variables),
                                       .dir = dir,
                                       .fds = {0, pipes[1], pipes[1], sockets[1]}},
                              error);
    close(sockets[1]);
    close(pipes[1]);
    fcntl(server->output, F_SETFL, O_NONBLOCK);
    if (server->pid < 0) {
        child_free(server_end(server));
        return NULL;
    }
    reaper_watch(server->pid);
    return server;
}

/* If it has gone, the next receive will tell. */
void server_send(Server *server, const char *line)
{
    g_autofree char *text = g_strconcat(line, "\n", NULL);
    size_t size = strlen(text);
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(server->socket, text + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += MAX(sent, 0);
    }
}

static bool read_output(Server *server)
{
    char buffer[65536];
    ssize_t got = server->output < 0 ? -1 : read(server->output, buffer, sizeof buffer);
    if (got > 0)
        capture_add(&server->capture, buffer, got);
    if (got == 0) {
        close(server->output);
        server->output = -1;
    }
    return got > 0;
}

static bool read_socket(Server *server)
{
    char buffer[16384];
    ssize_t got = read(server->socket, buffer, sizeof buffer);
    g_string_append_len(server->received, buffer, MAX(got, 0));
    return (got > 0 && server->received->len < (64 << 20)) || (got < 0 && errno == EINTR);
}

/* It stays a zombie, so that its group's id cannot be given to someone else. */
static bool has_exited(const Server *server)
{
    siginfo_t info = {0};
    return waitid(P_PID, server->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* False if no more will come. A process that it forked may hold the socket, so we also ask. */
static bool wait_for_more(Server *server, double deadline, const Cancel *cancel)
{
    struct pollfd watched[] = {
        {server->socket, POLLIN, 0}, {server->output, POLLIN, 0}, {cancel_fd(cancel), POLLIN, 0}};
    double left_ms = ceil((deadline - clock_now()) * 1e3);
    int ready = poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(left_ms, 0, 500));
    if (watched[1].revents)
        read_output(server);
    if (watched[0].revents)
        return read_socket(server);
    if (watched[2].revents || left_ms <= 0)
        server->end = watched[2].revents ? CHILD_CANCELLED : CHILD_TIMED_OUT;
    return server->end == CHILD_EXITED && (ready || !has_exited(server));
}

char *server_receive(Server *server, double timeout, const Cancel *cancel)
{
    double started = clock_now();
    const char *feed;
    while (!(feed = memchr(server->received->str, '\n', server->received->len))) {
        if (!wait_for_more(server, started + timeout, cancel)) {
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
    for (int reads = 0; reads < 16 && read_output(server); reads++)
        continue;
    return capture_finish(&server->capture);
}

static bool wait_for_exit(Server *server, double seconds)
{
    for (double deadline = clock_now() + seconds; !has_exited(server); g_usleep(500)) {
        read_output(server);
        if (clock_now() > deadline)
            return false;
    }
    return true;
}

/* One that is stuck in a driver cannot be killed, and is left behind. */
static void collect(Server *server, Child *child)
{
    if (server->end != CHILD_EXITED || !wait_for_exit(server, 2))
        reaper_kill_marked(server->mark);
    kill(-server->pid, SIGKILL);
    reaper_forget(server->pid);
    int status = wait_for_exit(server, 5) ? spawn_wait(server->pid) : SIGKILL;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status) && child->end == CHILD_EXITED)
        child->end = CHILD_SIGNALLED;
}

Child *server_end(Server *server)
{
    Child *child = g_new(Child, 1);
    *child = (Child){.end = server->end, .wall_ms = server->waited_ms, .out = g_strdup("")};
    close(server->socket);
    if (server->pid > 0)
        collect(server, child);
    child->err = server_take_output(server);
    if (server->output >= 0)
        close(server->output);
    g_string_free(server->received, true);
    g_free(server->mark);
    g_free(server);
    return child;
}
