/* Runs a back end's compiler as a command, so that it is pooled, cached and timed out like any
 * other compiler. worker/subprocess.h describes the arguments. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"
#include "worker/protocol.h"
#include "worker/subprocess.h"

typedef struct {
    KernelCompilation compilation;
    GPtrArray *names; /* or NULL */
    bool version;
} Request;

static void request_clear(Request *request)
{
    g_clear_pointer(&request->names, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static const char **field_of_option(Request *request, const char *option)
{
    KernelCompilation *compilation = &request->compilation;
    const struct {
        const char *option;
        const char **field;
    } fields[] = {
        {"-o", &compilation->out},      {"--compiler", &compilation->compiler},
        {"--arch", &compilation->arch}, {"--block", &compilation->block},
        {"--grid", &compilation->grid},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (g_str_equal(option, fields[i].option))
            return fields[i].field;
    }
    return NULL;
}

static bool parse(Request *request, char **args, GError **error)
{
    KernelCompilation *compilation = &request->compilation;
    request->names = words_new();
    for (; *args && !g_str_equal(*args, "--"); args++) {
        const char **field = field_of_option(request, *args);
        if (field && args[1])
            *field = *++args;
        else if (g_str_equal(*args, "--name") && args[1])
            words_add(request->names, *++args);
        else if (g_str_equal(*args, "--device") && args[1])
            compilation->device = (int)g_ascii_strtoll(*++args, NULL, 10);
        else if (g_str_equal(*args, "--version"))
            request->version = true;
        else if (**args != '-' && !compilation->source)
            compilation->source = *args;
        else
            return fail_input(error, "unexpected argument %s", *args);
    }
    compilation->options = (const char *const *)(*args ? args + 1 : args);
    compilation->names = words_lend(request->names);
    return request->version || (compilation->source && compilation->out && *compilation->names) ||
           fail_input(error, "a source, -o and --name are needed");
}

static bool serve(const Backend *backend, char **args, GError **error)
{
    g_auto(Request) request = {0};
    if (!parse(&request, args, error))
        return false;
    if (!request.version)
        return backend->compile(&request.compilation, error);
    g_autofree char *version = backend->compiler_version(&request.compilation, error);
    return version && puts(version) >= 0;
}

static int serve_once(const Backend *backend, char **args)
{
    g_autoptr(GError) error = NULL;
    if (serve(backend, args, &error))
        return EXIT_DONE;
    g_autofree char *message = text_printable(error ? error->message : "it does not compile", true);
    fprintf(stderr, "error: %s\n", message);
    return error ? error_exit_status(error) : EXIT_WORK;
}

static void serve_in_child(const Backend *backend, char **args)
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        close(WORKER_FD);
        int status = serve_once(backend, args);
        fflush(stdout);
        _exit(status); /* a driver's exit handlers would wait for threads that are not here */
    }
    if (pid < 0)
        dprintf(WORKER_FD, "{\"errno\": %d}\n", errno);
    else
        dprintf(WORKER_FD, "{\"wait_status\": %d}\n", spawn_wait(pid));
}

static void run_server(const Backend *backend, FILE *requests)
{
    char *line = NULL;
    bool is_first = true;
    for (size_t room = 0; getline(&line, &room, requests) > 0; is_first = false) {
        g_auto(GStrv) args = json_parse_texts(line);
        g_assert(args);
        g_auto(Request) request = {0};
        if (is_first && parse(&request, args, NULL) && !request.version)
            backend->warm_compiler(&request.compilation);
        if (is_first)
            dprintf(WORKER_FD, "{}\n");
        else
            serve_in_child(backend, args);
    }
    free(line);
}

int compiler_serve(char **args)
{
    const Backend *backend = backend_find(args[0]);
    if (!backend || !backend->compile) {
        fprintf(stderr, "error: there is no compiler for %s\n", args[0]);
        return EXIT_INPUT;
    }
    bool is_server = backend->warm_compiler && g_strcmp0(args[1], COMPILER_SERVER) == 0;
    FILE *requests = is_server ? fdopen(WORKER_FD, "r") : NULL;
    if (!requests)
        return serve_once(backend, args + 1);
    run_server(backend, requests);
    _exit(EXIT_DONE);
}
