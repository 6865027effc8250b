#include <errno.h>
#include <locale.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "core/detach.h"

/* `bazel run` starts us in a folder of its own, and names the user's in this variable. */
static bool enter_working_directory(GError **error)
{
    const char *dir = g_getenv("BUILD_WORKING_DIRECTORY");
    return !dir || !*dir || chdir(dir) == 0 ||
           fail_input(error, "BUILD_WORKING_DIRECTORY: %s: %s", dir, g_strerror(errno));
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    detach_serve_helper(argv);
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    int status = enter_working_directory(&error) ? command_dispatch((const char **)argv + 1, &error)
                                                 : EXIT_INPUT;
    if (!error)
        return status;
    command_note("%s", error->message);
    return error_exit_status(error);
}
