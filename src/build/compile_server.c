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

typedef struct {
    Server *server; /* NULL once it has ended */
    Observer *observer;
    bool is_lost; /* the server itself has died, rather than the child that it forked */
} Compiler;

struct CompileServer {
    pthread_mutex_t lock;
    GQueue idle; /* of Compiler */
};

CompileServer *compile_server_new(void)
{
    CompileServer *compile_server = g_new0(CompileServer, 1);
    pthread_mutex_init(&compile_server->lock, NULL);
    return compile_server;
}

static void compiler_free(void *data)
{
    Compiler *compiler = data;
    if (compiler->server)
        child_free(server_end(compiler->server));
    observer_free(compiler->observer);
    g_free(compiler);
}

void compile_server_free(CompileServer *compile_server)
{
    g_queue_clear_full(&compile_server->idle, compiler_free);
    pthread_mutex_destroy(&compile_server->lock);
    g_free(compile_server);
}

static Compiler *take_idle(CompileServer *compile_server)
{
    pthread_mutex_lock(&compile_server->lock);
    Compiler *compiler = g_queue_pop_head(&compile_server->idle);
    pthread_mutex_unlock(&compile_server->lock);
    return compiler;
}

static void put_idle(CompileServer *compile_server, Compiler *compiler)
{
    pthread_mutex_lock(&compile_server->lock);
    g_queue_push_head(&compile_server->idle, compiler);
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

static Child *ask(Compiler *compiler, const ChildRequest *request)
{
    Server *server = compiler->server;
    double started = clock_now();
    send_words(server, request->argv + OWN_WORDS);
    g_autofree char *line =
        server_receive(server, request->timeout > 0 ? request->timeout : INFINITY, request->cancel);
    if (!line) {
        Child *child = end_server(g_steal_pointer(&compiler->server));
        compiler->is_lost = child->end == CHILD_EXITED || child->end == CHILD_SIGNALLED;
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
        child_free(server_end(g_steal_pointer(&compiler->server)));
    return child;
}

/* The compiler goes back among the idle ones, unless it has ended. */
static Child *build_with(CompileServer *compile_server, Compiler *compiler,
                         const ChildRequest *request, const ObserverHooks *hooks,
                         Observation **seen, bool *is_lost)
{
    observer_set_hooks(compiler->observer, hooks);
    Child *child = ask(compiler, request);
    *is_lost = compiler->is_lost;
    observer_set_hooks(compiler->observer, NULL);
    *seen = observer_take(compiler->observer);
    if (compiler->server)
        put_idle(compile_server, compiler);
    else
        compiler_free(compiler);
    return child;
}

static Compiler *start_compiler(const ChildRequest *request)
{
    const char *const *words = request->argv;
    Compiler *compiler = g_new0(Compiler, 1);
    compiler->observer = observer_new(NULL);
    ChildRequest start = {.argv =
                              (const char *[]){words[0], words[1], words[2], COMPILER_SERVER, NULL},
                          .dir = request->dir,
                          .observer = compiler->observer};
    compiler->server = server_start_with(&start, NULL);
    if (compiler->server)
        child_free(ask(compiler, request));
    if (!compiler->server) {
        compiler_free(compiler);
        return NULL;
    }
    observer_keep(compiler->observer);
    return compiler;
}

Child *compile_server_run(CompileServer *compile_server, const ChildRequest *request,
                          const ObserverHooks *hooks, Observation **seen)
{
    Compiler *compiler = take_idle(compile_server);
    bool is_lost = false;
    if (compiler) {
        Child *child = build_with(compile_server, compiler, request, hooks, seen, &is_lost);
        /* The death of a server is not this build's fault, so a new one tries again. */
        if (!is_lost)
            return child;
        child_free(child);
        g_clear_pointer(seen, observation_free);
    }
    compiler = start_compiler(request);
    if (compiler)
        return build_with(compile_server, compiler, request, hooks, seen, &is_lost);
    g_autoptr(Observer) observer = observer_new(hooks);
    ChildRequest alone = *request;
    alone.observer = observer;
    Child *child = child_run(&alone);
    *seen = observer_take(observer);
    return child;
}
