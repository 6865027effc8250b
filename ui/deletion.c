#include "ui/deletion.h"

#include <inttypes.h>

#include "db/runs.h"
#include "ui/chore.h"

/* The run that the question names. The cursor may move to a newer one before the answer. */
static int64_t doomed;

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
        app_forget_run(app, deletion->run);
    if (error && !cancelled)
        app_complain(app, error);
    else
        app_say(app, "%s run %" PRId64, error ? "Kept" : "Deleted", deletion->run);
}

static void delete_doomed(App *app, const char *key G_GNUC_UNUSED)
{
    if (!chore_can_start(app, delete_run))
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
    app_pose(app, answers, "Delete run %" PRId64 " (%s) and its results for good?", run->id,
             run->name);
}
