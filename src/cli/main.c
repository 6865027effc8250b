#include <locale.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/launch.h"

int main(G_GNUC_UNUSED int argc, char **argv)
{
    launch_serve_helper(argv);
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    int status = command_dispatch((const char **)argv + 1, &error);
    if (!error)
        return status;
    command_note("%s", error->message);
    return error_exit_status(error);
}
