#include "runner/library.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"
#include "worker/subprocess.h"

enum { CALLER_WORDS = 2 };

typedef struct {
    Server *server; /* or NULL */
    GStrv env;      /* the variables that it was started with */
} LibraryWorker;

void library_add_caller(GPtrArray *words, const Plan *plan, const char *binary)
{
    if (!compile_command_made_library(plan->compile, binary))
        return;
    /* After a prefix, SPAWN_SELF would be the prefix's own program. */
    g_autofree char *self = g_file_read_link(SPAWN_SELF, NULL);
    words_add(words, self ? self : "kbench", LIBRARY_ARGUMENT);
}

bool library_write_script(const Plan *plan, const char *binary, const char *path, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    library_add_caller(words, plan, binary);
    words_add(words, binary);
    g_autofree char *command = text_join_words(words_lend(words));
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s \"$@\"\n", command);
    if (!file_write(path, script, strlen(script), error))
        return false;
    return chmod(path, 0755) == 0 ||
           fail_work(error, "cannot make %s executable: %s", path, g_strerror(errno));
}

bool library_uses_worker(const Plan *plan, const SampleRequest *request)
{
    /* When two runs take turns, an idle worker of one would hold the device's memory. */
    return compile_command_made_library(plan->compile, request->binary) &&
           plan->compile->request.library && !plan->config->kept_builds;
}

static void stop_server(LibraryWorker *worker)
{
    if (worker->server)
        child_free(server_end(g_steal_pointer(&worker->server)));
}

/* A point whose `env` differs needs a new worker. */
static void prepare_server(LibraryWorker *worker, const ChildRequest *command)
{
    if (worker->server && g_strv_equal((const char **)worker->env, command->env))
        return;
    stop_server(worker);
    g_strfreev(worker->env);
    worker->env = g_strdupv((char **)command->env);
    ChildRequest request = {
        .argv = (const char *[]){SPAWN_SELF, LIBRARY_ARGUMENT, LIBRARY_SERVER, NULL},
        .env = command->env,
        .dir = command->dir,
    };
    worker->server = server_start_for_calls(&request, NULL);
}

Child *library_run(const SampleRequest *request, const ChildRequest *command)
{
    if (!*request->state)
        *request->state = g_new0(LibraryWorker, 1);
    LibraryWorker *worker = *request->state;
    prepare_server(worker, command);
    /* This will most likely fail too, and its Child then says why. */
    if (!worker->server)
        return child_run(command);
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *word = command->argv + CALLER_WORDS; *word; word++) {
        g_string_append_c(line, line->len ? ',' : '[');
        json_append_bytes(line, *word);
    }
    g_string_append_c(line, ']');
    return server_call(&worker->server, line->str, command);
}

bool library_has_worker(const SampleRequest *request)
{
    const LibraryWorker *worker = request->state ? *request->state : NULL;
    return worker && worker->server;
}

void library_close(void *state)
{
    LibraryWorker *worker = state;
    stop_server(worker);
    g_strfreev(worker->env);
    g_free(worker);
}
