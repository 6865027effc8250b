#include "backends/python/triton.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/words.h"

/* The build makes this list from python/kbench/_child/autotune. */
extern const char *const python_autotune_files[];

const WorkerScript triton_script = {
    .variable = "PYTHON",
    .program = "python3",
    .folder = "kbench_child/autotune",
    .main = "__main__.py",
    .files = python_autotune_files,
};

bool triton_execute(const char *path, const char *const *args, GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    backend_add_interpreter(argv, &triton_script);
    words_add(argv, path);
    words_add_all(argv, args);
    execvp(argv->pdata[0], (char **)words_lend(argv));
    return fail_input(error, "cannot start the interpreter %s: %s (install it, or set %s)",
                      (char *)argv->pdata[0], g_strerror(errno), triton_script.variable);
}

bool triton_can_fork_compiler(const char *version G_GNUC_UNUSED)
{
    return true;
}

/* Importing Triton takes a second. A build depends on the files that it is seen to read, and a run
 * records the version among its facts, so neither needs it from here. */
char *triton_compiler_version(const KernelCompilation *compilation G_GNUC_UNUSED,
                              GError **error G_GNUC_UNUSED)
{
    return g_strdup("Triton");
}

static bool become_compiler(const char *command, const KernelCompilation *compilation,
                            GError **error)
{
    const char *const *options = compilation->options;
    if (!*options)
        return fail_input(error, "the path of the compiler's script is needed");
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, command, compilation->source, "-o", compilation->out);
    words_add_all(args, options + 1);
    return triton_execute(*options, words_lend(args), error);
}

bool triton_compile(const KernelCompilation *compilation, GError **error)
{
    return become_compiler("compile", compilation, error);
}

/* Python answers this request and all later ones. If it cannot start, each build says why. */
void triton_serve_compilations(const KernelCompilation *compilation)
{
    become_compiler("serve-compilations", compilation, NULL);
}
