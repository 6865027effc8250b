/* Calls benchmarks that were built as shared libraries (build/lang/mojo.c), either once or as a
 * lasting worker.
 *
 * A call gets the words of a program's command line. The benchmark finds them in Mojo's argv(), and
 * also in the variables that Modular's kbench sets. A library is never unloaded, because Mojo's
 * runtime keeps pointers into it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json_read.h"
#include "worker/protocol.h"
#include "worker/subprocess.h"

/* What a benchmark may change about its process, and the next one must not inherit. */
typedef struct {
    GStrv variables;
    char *dir;
    fenv_t floating_point;
    cpu_set_t cores;
    bool has_cores;
} ProcessState;

static ProcessState state_save(void)
{
    ProcessState state = {.variables = g_get_environ(), .dir = g_get_current_dir()};
    fegetenv(&state.floating_point);
    state.has_cores = sched_getaffinity(0, sizeof state.cores, &state.cores) == 0;
    return state;
}

static bool state_restore(const ProcessState *state)
{
    clearenv();
    for (char **variable = state->variables; *variable; variable++)
        putenv(*variable);
    fesetenv(&state->floating_point);
    if (state->has_cores)
        sched_setaffinity(0, sizeof state->cores, &state->cores);
    return chdir(state->dir) == 0;
}

static void set_variables(char **args)
{
    for (char **word = args; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (g_str_equal(*word, "-o") && word[1]) {
            g_setenv("KBENCH_OUTFILE", *++word, true);
        } else if (g_str_has_prefix(*word, "--") && equals) {
            const char *name = *word + 2;
            g_autofree char *variable =
                g_strdup_printf("KBENCH_ARG_%.*s", (int)(equals - name), name);
            g_setenv(variable, equals + 1, true);
        }
    }
}

/* The first word is the library. Returns the benchmark's exit status. */
static int call(char **words)
{
    void *library = dlopen(words[0], RTLD_NOW);
    int (*entry)(void) = library ? dlsym(library, "benchmark_entry") : NULL;
    if (!entry) {
        fprintf(stderr, "cannot load the benchmark: %s\n", dlerror());
        return EXIT_WORK;
    }
    void (*set_argv)(int, char **) = dlsym(library, "KGEN_CompilerRT_SetArgV");
    if (set_argv)
        set_argv((int)g_strv_length(words), words);
    set_variables(words + 1);
    int status = entry();
    fflush(NULL);
    return status;
}

/* A failure ends the worker, since it may have left the device unusable. */
static int serve(void)
{
    /* The environment points into it until the process ends. */
    static ProcessState state;
    state = state_save();
    fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC);
    FILE *requests = fdopen(WORKER_FD, "r");
    if (!requests)
        return EXIT_WORK;
    g_autofree char *line = NULL;
    size_t size = 0;
    int status = EXIT_DONE;
    while (status == EXIT_DONE && getline(&line, &size, requests) > 0) {
        g_auto(GStrv) words = json_parse_texts(line);
        status = words && *words && state_restore(&state) ? call(words) : EXIT_WORK;
        if (status == EXIT_DONE)
            dprintf(WORKER_FD, "\n");
    }
    fclose(requests);
    return status;
}

int library_serve(char **args)
{
    /* A Python that the benchmark embeds is never finalised, so it would keep what it prints. */
    g_setenv("PYTHONUNBUFFERED", "1", true);
    return g_str_equal(args[0], LIBRARY_SERVER) ? serve() : call(args);
}
