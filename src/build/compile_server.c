#include "build/compile_server.h"

#include <math.h>
#include <pthread.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/units.h"
#include "worker/subprocess.h"

/* A command begins with the program, COMPILER_ARGUMENT and the back end. */
enum { OWN_WORDS = 3 };

struct CompileServer {
    pthread_mutex_t lock;
    GQueue idle; /* of Server */
};

CompileServer *compile_server_new(void)
{
    CompileServer *compile_server = g_new0(CompileServer, 1);
    pthread_mutex_init(&compile_server->lock, NULL);
    return compile_server;
}

void compile_server_free(CompileServer *compile_server)
{
    for (Server *server; (server = g_queue_pop_head(&compile_server->idle));)
        child_free(server_end(server));
    pthread_mutex_destroy(&compile_server->lock);
    g_free(compile_server);
}

static Server *take_idle(CompileServer *compile_server)
{
    pthread_mutex_lock(&compile_server->lock);
    Server *server = g_queue_pop_head(&compile_server->idle);
    pthread_mutex_unlock(&compile_server->lock);
    return server;
}

static void put_idle(CompileServer *compile_server, Server *server)
{
    pthread_mutex_lock(&compile_server->lock);
    g_queue_push_head(&compile_server->idle, server);
    pthread_mutex_unlock(&compile_server->lock);
}

static void send_words(Server *server, const char *const *words)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *word = words; *word; word++) {
        g_autofree char *escaped = g_strescape(*word, NULL);
        g_string_append(word == words ? line : g_string_append_c(line, '\t'), escaped);
    }
    server_send(server, line->str);
}

static Child *dismiss(Server *server)
{
    Child *child = server_end(server);
    char *nothing = child->out;
    child->out = child->err;
    child->err = nothing;
    return child;
}

/* `is_lost` tells that the server itself has gone, rather than the child that it forked. */
static Child *ask(CompileServer *compile_server, Server *server, const ChildRequest *request,
                  bool *is_lost)
{
    double started = clock_now();
    send_words(server, request->argv + OWN_WORDS);
    g_autofree char *line =
        server_receive(server, request->timeout > 0 ? request->timeout : INFINITY, request->cancel);
    if (!line) {
        Child *child = dismiss(server);
        *is_lost = child->end == CHILD_EXITED || child->end == CHILD_SIGNALLED;
        return child;
    }
    int status = (int)g_ascii_strtoll(line, NULL, 10);
    Child *child = g_new(Child, 1);
    *child = (Child){.end = WIFSIGNALED(status) ? CHILD_SIGNALLED : CHILD_EXITED,
                     .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                     .wall_ms = (clock_now() - started) * 1e3,
                     .out = server_take_output(server),
                     .err = g_strdup("")};
    /* A child that was killed may have left its linker running. */
    if (WIFSIGNALED(status))
        child_free(server_end(server));
    else
        put_idle(compile_server, server);
    return child;
}

Child *compile_server_run(CompileServer *compile_server, const ChildRequest *request)
{
    bool is_lost = false;
    Server *server = take_idle(compile_server);
    g_autoptr(Child) child = server ? ask(compile_server, server, request, &is_lost) : NULL;
    /* One that was killed as it stood by is no fault of this build. */
    if (child && !is_lost)
        return g_steal_pointer(&child);
    const char *const *words = request->argv;
    server = server_start((const char *[]){words[0], words[1], words[2], COMPILER_STAY, NULL}, NULL,
                          request->dir, NULL);
    return server ? ask(compile_server, server, request, &is_lost) : child_run(request);
}
