#include "config.h"

#include <locale.h>

#include "base/error.h"
#include "base/text.h"
#include "core/detach.h"
#include "ui/frame.h"
#include "ui/operands.h"
#include "ui/starting.h"
#include "ui/terminal.h"

static int report(const GError *error)
{
    g_autofree char *message = text_printable(error->message, true);
    (void)fprintf(stderr, "kbench-tui: %s\n", message);
    return error_exit_status(error);
}

static void print_help(void)
{
    puts("Usage: kbench-tui [SPEC...] [RUN...] [OPTION...]\n\n"
         "Opens the mesh of a spec, a run's results, several runs compared, or the history.\n"
         "Press ? there for the keys.\n");
    options_print_help(stdout, FOR_TUI);
}

static int open_workbench(const Options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(App) app = app_new(options, &error);
    if (!app || !operands_open(app, &error) || !terminal_open(&error))
        return report(error);
    draw_init();
    bool ready = !options->start || starting_run_now(app, &error);
    int status = ready ? frame_run(app) : 0;
    terminal_close();
    return ready ? status : report(error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    detach_serve_helper(argv);
    (void)setlocale(LC_CTYPE, "");

    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse((const char *const *)argv + 1, FOR_TUI, &error);
    if (!options)
        return report(error);
    if (options->help)
        print_help();
    else if (options->version)
        puts("kbench-tui " PACKAGE_VERSION);
    else
        return open_workbench(options);
    return EXIT_DONE;
}
