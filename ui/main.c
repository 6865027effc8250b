/* The specs and the runs that the command line names. */
#include <locale.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "config.h"
#include "core/subprocess.h"
#include "import/import.h"
#include "ui/app.h"
#include "ui/event_loop.h"
#include "ui/run_actions.h"
#include "ui/terminal.h"
#include "ui/triton_script.h"
#include "ui/views/watch.h"

typedef struct {
    int64_t ids[MAX_COMPARED];
    int count;
} Runs;

static bool holds_results(const char *path)
{
    if (import_is_named_like_results(path))
        return true;
    g_autoptr(Table) table =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? import_file(path, NULL, NULL) : NULL;
    return table != NULL;
}

/* A file of results is run -1 if it is the first operand, and so on. */
static bool sort_operands(App *app, GPtrArray *specs, Runs *runs, GError **error)
{
    for (GStrv operand = app->options->operands; *operand; operand++) {
        g_autoptr(GError) unknown = NULL;
        int64_t run = open_spec_is_named_like_spec(*operand)
                          ? 0
                          : history_find_run(app->history, *operand, &unknown);
        if (unknown && holds_results(*operand))
            run = app->options->operands - operand - 1;
        if (run && runs->count == MAX_COMPARED)
            return fail_input(error, "%s: at most %d runs can be compared", *operand, MAX_COMPARED);
        if (run)
            runs->ids[runs->count++] = run;
        else if (!unknown || g_file_test(*operand, G_FILE_TEST_EXISTS))
            words_add(specs, *operand);
        else
            return fail_input(error, "%s", unknown->message);
    }
    return true;
}

static bool open_runs(App *app, const Runs *runs, GError **error)
{
    if (!app_open_run(app, runs->ids[runs->count - 1], error))
        return false;
    if (runs->count > 1)
        return app_compare(app, runs->ids, runs->count, error);
    app->view = open_run_is_live(app->run) ? &live_view : &results_view;
    return true;
}

/* Opens the specs and runs of the command line, and chooses the first view. */
static bool open_operands(App *app, GError **error)
{
    g_autoptr(GPtrArray) builder = words_new();
    Runs runs = {.count = 0};
    if (!sort_operands(app, builder, &runs, error))
        return false;
    g_auto(GStrv) specs = words_finish(g_steal_pointer(&builder));
    if (*specs) {
        app->open_spec = open_spec_new(specs, app->options, error);
        app->view = &mesh_view;
        if (!app->open_spec)
            return false;
    } else if (app->options->start) {
        return fail_input(error, "--start needs a spec to run");
    }
    if (app->options->watch && (app->options->start || runs.count != 1))
        return fail_input(error, "--watch needs one finished run: kbench-tui last --watch");
    return !runs.count || open_runs(app, &runs, error);
}

static int report(const GError *error)
{
    g_autofree char *message = text_printable(error->message, true);
    (void)fprintf(stderr, "kbench-tui: %s\n", message);
    return error_exit_status(error);
}

static void print_help(void)
{
    puts("Usage: kbench-tui [SPEC...] [RUN...] [OPTION...]\n"
         "       kbench-tui triton [OPTION...] SCRIPT [ARGUMENT...]\n\n"
         "Opens the mesh of a spec, a run's results, several runs compared, or the history.\n"
         "Press ? there for the keys.\n");
    options_print_help(stdout, FOR_TUI);
}

static int open_workbench(const Options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(App) app = app_new(options, &error);
    if (!app || !open_operands(app, &error) || !terminal_open(&error))
        return report(error);
    draw_init();
    bool ready = !options->start || run_action_start_now(app, &error);
    if (options->watch)
        watch_view_enter(app, NULL);
    int status = ready ? event_loop_run(app) : 0;
    terminal_close();
    return ready ? status : report(error);
}

/* `args` follow the word `triton`. */
static int watch_script(const char *const *args)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse(args, FOR_RUN | FOR_TRITON, &error);
    if (options && options->help) {
        print_help();
        return EXIT_DONE;
    }
    g_autoptr(App) app = options ? app_new(options, &error) : NULL;
    if (!app)
        return report(error);
    int status;
    if (!triton_script_start(app, args, &status, &error))
        return error ? report(error) : status;
    if (!terminal_open(&error))
        return report(error);
    draw_init();
    app->view = &live_view;
    status = event_loop_run(app);
    terminal_close();
    triton_script_leave();
    return status;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    subprocess_serve(argv);
    (void)setlocale(LC_CTYPE, "");
    if (g_strcmp0(argv[1], "triton") == 0)
        return watch_script((const char *const *)argv + 2);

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
