#include "build/compile_server.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/json.h"
#include "base/json_read.h"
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
    g_autoptr(GString) line = g_string_new("[");
    for (const char *const *word = words; *word; word++) {
        if (word != words)
            g_string_append(line, ", ");
        json_append_bytes(line, *word);
    }
    g_string_append_c(line, ']');
    server_send(server, line->str);
}

static Child *end_server(Server *server)
{
    Child *child = server_end(server);
    char *nothing = child->out;
    child->out = child->err;
    child->err = nothing;
    return child;
}

/* `is_lost` is set if the server itself has died, rather than the child that it forked. */
static Child *ask(CompileServer *compile_server, Server *server, const ChildRequest *request,
                  bool *is_lost)
{
    double started = clock_now();
    send_words(server, request->argv + OWN_WORDS);
    g_autofree char *line =
        server_receive(server, request->timeout > 0 ? request->timeout : INFINITY, request->cancel);
    if (!line) {
        Child *child = end_server(server);
        *is_lost = child->end == CHILD_EXITED || child->end == CHILD_SIGNALLED;
        return child;
    }
    g_autoptr(json_object) reply = json_parse(line, strlen(line));
    int status = (int)json_get_int(reply, "wait_status");
    Child *child = g_new(Child, 1);
    *child = (Child){.end = WIFSIGNALED(status) ? CHILD_SIGNALLED : CHILD_EXITED,
                     .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                     .wall_ms = (clock_now() - started) * 1e3,
                     .out = server_take_output(server),
                     .err = g_strdup("")};
    int cause = (int)json_get_int(reply, "errno");
    if (cause) {
        child->end = CHILD_SYSTEM_ERROR;
        g_free(child->err);
        child->err = g_strdup_printf("cannot start the compiler: %s", g_strerror(cause));
    }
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
    /* A server that was killed while idle is not this build's fault, so a new one tries again. */
    if (child && !is_lost)
        return g_steal_pointer(&child);
    const char *const *words = request->argv;
    server = server_start((const char *[]){words[0], words[1], words[2], COMPILER_SERVER, NULL},
                          NULL, request->dir, NULL);
    return server ? ask(compile_server, server, request, &is_lost) : child_run(request);
}
