#include "ui/deletion.h"

#include <inttypes.h>

#include "db/housekeeping.h"
#include "ui/chore.h"

/* The run that the question names. The cursor may move to a newer one before the answer. */
static int64_t doomed;

static void forget_run(App *app, int64_t run)
{
    if (app->run && watch_run(app->run)->id == run) {
        g_clear_pointer(&app->run, watch_unref);
        app->run_chosen = false;
        if (app->view == &results_view)
            app_drop_question(app);
    }
    for (guint i = app->compared->len; i-- > 0;)
        if (watch_run(app->compared->pdata[i])->id == run)
            g_ptr_array_remove_index(app->compared, i);
    if (app->compared->len == 1)
        g_ptr_array_set_size(app->compared, 0);
    if (app->started == run)
        app->started = 0;
    app->stale = true;
}

typedef struct {
    const char *path;
    int64_t run;
    GError *error;
} Deletion;

static void delete_run(void *data)
{
    Deletion *deletion = data;
    g_autoptr(History) writer = history_open(deletion->path, HISTORY_WRITE, &deletion->error);
    if (writer)
        history_delete_runs(writer, &deletion->run, 1, &deletion->error);
}

static void end_deletion(App *app, void *data, bool cancelled)
{
    g_autofree Deletion *deletion = data;
    g_autoptr(GError) error = deletion->error;
    if (!error)
        forget_run(app, deletion->run);
    if (error && !cancelled)
        app_complain(app, error);
    else
        app_say(app, "%s run %" PRId64, error ? "Kept" : "Deleted", deletion->run);
}

static void delete_doomed(App *app, const char *key G_GNUC_UNUSED)
{
    if (!chore_can_start(app))
        return;
    Deletion *deletion = g_new(Deletion, 1);
    *deletion = (Deletion){history_path(app->history), .run = doomed};
    g_autofree char *label = g_strdup_printf("Deleting run %" PRId64, doomed);
    chore_start(app, label, delete_run, end_deletion, deletion);
}

static void keep(App *app, const char *key G_GNUC_UNUSED)
{
    app_say(app, "Kept run %" PRId64, doomed);
}

void deletion_ask(App *app, const Run *run)
{
    static const Key answers[] = {
        {"y", "delete it", "delete the run", delete_doomed, NULL},
        {"n esc", "keep it", "keep the run", keep, NULL},
        {0},
    };
    doomed = run->id;
    app_say(app, "Delete run %" PRId64 " (%s) and its results for good?", run->id, run->name);
    app->choices = answers;
}
