#include "toolchain/standby.h"

#include <math.h>
#include <pthread.h>
#include <sys/wait.h>

#include "base/server.h"
#include "base/units.h"
#include "device/helpers.h"

/* A command begins with the program, COMPILER_ARGUMENT and the back end. */
enum { OWN_WORDS = 3 };

struct Standby {
    pthread_mutex_t lock;
    GQueue idle; /* of Server */
};

Standby *standby_new(void)
{
    Standby *standby = g_new0(Standby, 1);
    pthread_mutex_init(&standby->lock, NULL);
    return standby;
}

void standby_free(Standby *standby)
{
    for (Server *server; (server = g_queue_pop_head(&standby->idle));)
        child_free(server_end(server));
    pthread_mutex_destroy(&standby->lock);
    g_free(standby);
}

static Server *take_idle(Standby *standby)
{
    pthread_mutex_lock(&standby->lock);
    Server *server = g_queue_pop_head(&standby->idle);
    pthread_mutex_unlock(&standby->lock);
    return server;
}

static void put_idle(Standby *standby, Server *server)
{
    pthread_mutex_lock(&standby->lock);
    g_queue_push_head(&standby->idle, server);
    pthread_mutex_unlock(&standby->lock);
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
static Child *ask(Standby *standby, Server *server, const ChildRequest *request, bool *is_lost)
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
        put_idle(standby, server);
    return child;
}

Child *standby_run(Standby *standby, const ChildRequest *request)
{
    bool is_lost = false;
    Server *server = take_idle(standby);
    g_autoptr(Child) child = server ? ask(standby, server, request, &is_lost) : NULL;
    /* One that was killed as it stood by is no fault of this build. */
    if (child && !is_lost)
        return g_steal_pointer(&child);
    const char *const *words = request->argv;
    server = server_start((const char *[]){words[0], words[1], words[2], COMPILER_STAY, NULL}, NULL,
                          NULL);
    return server ? ask(standby, server, request, &is_lost) : child_run(request);
}
