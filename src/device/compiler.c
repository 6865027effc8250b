/* A back end's compiler as a command, so that it is pooled, cached and timed out like any other. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "device/backend.h"
#include "device/helpers.h"
#include "device/includes.h"

typedef struct {
    KernelCompilation compilation;
    const char *listing;
    bool version;
} Request;

void backend_print_log(const char *log, size_t size)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t at = 0; at < size; at++) {
        g_autofree char *part = g_strndup(log + at, strnlen(log + at, size - at));
        text_append_printable(out, part, true);
        if (out->len && out->str[out->len - 1] != '\n')
            g_string_append_c(out, '\n');
        at += strlen(part);
    }
    fputs(out->str, stderr);
}

static const char **place_of_option(Request *request, const char *option)
{
    KernelCompilation *compilation = &request->compilation;
    return g_str_equal(option, "-o")          ? &compilation->out
           : g_str_equal(option, "--name")    ? &compilation->name
           : g_str_equal(option, "--arch")    ? &compilation->arch
           : g_str_equal(option, "--block")   ? &compilation->block
           : g_str_equal(option, "--listing") ? &request->listing
                                              : NULL;
}

static bool parse(Request *request, char **args, GError **error)
{
    KernelCompilation *compilation = &request->compilation;
    for (; *args && !g_str_equal(*args, "--"); args++) {
        const char **place = place_of_option(request, *args);
        if (place && args[1])
            *place = *++args;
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
    return request->version || (compilation->source && compilation->out && compilation->name) ||
           fail_input(error, "a source, -o and --name are needed");
}

static bool write_listing(const Request *request, GError **error)
{
    if (!request->listing)
        return true;
    g_autofree char *rule =
        includes_as_rule(request->compilation.source, request->compilation.options);
    return !rule || file_write(request->listing, rule, strlen(rule), error);
}

static bool serve(char **args, GError **error)
{
    const Backend *backend = backend_find(args[0]);
    if (!backend || !backend->compile)
        return fail_input(error, "there is no compiler for %s", args[0]);
    Request request = {0};
    if (!parse(&request, args + 1, error))
        return false;
    if (!request.version)
        return write_listing(&request, error) && backend->compile(&request.compilation, error);
    g_autofree char *version = backend->compiler_version(request.compilation.device, error);
    return version && puts(version) >= 0;
}

int compiler_serve(char **args)
{
    g_autoptr(GError) error = NULL;
    if (serve(args, &error))
        return EXIT_DONE;
    g_autofree char *message = text_printable(error ? error->message : "it does not compile", true);
    fprintf(stderr, "error: %s\n", message);
    return error ? error_exit_status(error) : EXIT_WORK;
}
