#include "ui/operands.h"

#include "base/error.h"
#include "import/import.h"

typedef struct {
    int64_t ids[MOST_COMPARED];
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
static bool sort_operands(App *app, GStrvBuilder *specs, Runs *runs, GError **error)
{
    for (GStrv operand = app->options->operands; *operand; operand++) {
        g_autoptr(GError) unknown = NULL;
        int64_t run = source_is_named_like_spec(*operand)
                          ? 0
                          : history_find_run(app->history, *operand, &unknown);
        if (unknown && holds_results(*operand))
            run = app->options->operands - operand - 1;
        if (run && runs->count == MOST_COMPARED)
            return fail_input(error, "%s: at most %d runs can be compared", *operand,
                              MOST_COMPARED);
        if (run)
            runs->ids[runs->count++] = run;
        else if (!unknown || g_file_test(*operand, G_FILE_TEST_EXISTS))
            g_strv_builder_add(specs, *operand);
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
    app->view = watch_is_live(app->run) ? &live_view : &results_view;
    return true;
}

bool operands_open(App *app, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    Runs runs = {.count = 0};
    if (!sort_operands(app, builder, &runs, error))
        return false;
    g_auto(GStrv) specs = g_strv_builder_end(builder);
    if (*specs) {
        app->source = source_new(specs, app->options, error);
        app->view = &mesh_view;
        if (!app->source)
            return false;
    } else if (app->options->start) {
        return fail_input(error, "--start needs a spec to run");
    }
    return !runs.count || open_runs(app, &runs, error);
}
