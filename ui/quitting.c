#include "ui/quitting.h"

#include "ui/chore.h"
#include "ui/orders.h"

/* The run that leaving would leave going, or 0. */
static int64_t live_run(const App *app)
{
    g_autoptr(Run) started =
        app->started ? history_get_run(app->history, app->started, NULL) : NULL;
    if (started && run_state_is_live(started->state))
        return started->id;
    return watch_is_live(app->run) ? watch_run(app->run)->id : 0;
}

static void answer_quit(App *app, const char *key)
{
    int64_t run = key_is(key, "s") ? live_run(app) : 0;
    if (run)
        order_stop_and_quit(app, run);
    else
        app->done = !key_is(key, "esc");
}

void quitting_ask(App *app, const char *key G_GNUC_UNUSED)
{
    if (chore_label()) {
        app_say(app, "%s is not done yet: wait, or press esc to cancel it", chore_label());
        return;
    }
    static const Key answers[] = {
        {"l", "leave it running", NULL, answer_quit, NULL},
        {"s", "stop it", NULL, answer_quit, NULL},
        {"esc", "stay", NULL, answer_quit, NULL},
        {0},
    };
    int64_t run = live_run(app);
    app->done = !run;
    if (run)
        app_pose(app, answers,
                 "Run %" G_GINT64_FORMAT " is still going. Leave it running, or stop it?", run);
}
