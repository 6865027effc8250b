#include "ui/starting.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/again.h"
#include "mesh/filter.h"
#include "ui/actions.h"
#include "ui/chore.h"

typedef struct {
    DetachedEngine launch;
    char *base; /* of a rerun: the UUID of the old run A; else NULL */
    int64_t run;
    GError *error;
} Start;

static bool show_live(App *app, int64_t run, GError **error)
{
    app->started = run;
    if (!app_open_run(app, run, error))
        return false;
    app_show(app, &live_view);
    return true;
}

/* The base's new run is made just before the other's, but a third may have come between. */
static int64_t find_new_base(const App *app, const Start *start)
{
    for (int64_t id = start->run - 1; id > 0; id--) {
        g_autoptr(Run) run = history_get_run(app->history, id, NULL);
        if (run && g_strcmp0(run->rerun_of, start->base) == 0)
            return id;
    }
    return 0;
}

static bool show_start(App *app, Start *start)
{
    if (!start->base)
        return show_live(app, start->run, &start->error);
    app->started = start->run;
    app_set_filter(app, ""); /* the new runs hold only what it showed */
    return app_compare(app, (int64_t[]){find_new_base(app, start), start->run}, 2, &start->error);
}

static void await_engine(void *data)
{
    Start *start = data;
    start->run = detach_await(&start->launch, &start->error);
}

static void end_start(App *app, void *data, bool cancelled)
{
    g_autofree Start *start = data;
    if (cancelled) {
        detach_stop(&start->launch);
        app_say(app, "Cancelled: the run is being stopped");
    } else if (!start->run || !show_start(app, start)) {
        app_complain(app, start->error);
    }
    g_free(start->base);
    g_clear_error(&start->error);
}

/* `error` is why the launch did not begin, or NULL. */
static void follow(App *app, DetachedEngine launch, const char *base, const GError *error)
{
    if (error) {
        app_complain(app, error);
        return;
    }
    Start *start = g_new(Start, 1);
    *start = (Start){launch, .base = g_strdup(base)};
    chore_start(app, "Starting the run", await_engine, end_start, start);
}

static GStrv run_arguments(const App *app, const char *options, GError **error)
{
    g_auto(GStrv) extra = text_split_words(options, error);
    g_auto(GStrv) terms = extra ? filter_split_line(app->filter, error) : NULL;
    if (!terms)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "run");
    source_add_words(app->source, terms, builder);
    g_strv_builder_addv(builder, (const char **)extra);
    return g_strv_builder_end(builder);
}

void starting_run(App *app, const char *options)
{
    if (!chore_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) args = run_arguments(app, options, &error);
    DetachedEngine launch = {0};
    if (args)
        detach_begin(&launch, (const char *const *)args, &error);
    follow(app, launch, NULL, error);
}

bool starting_run_now(App *app, GError **error)
{
    g_auto(GStrv) args = run_arguments(app, "", error);
    int64_t run = args ? detach_detached((const char *const *)args, error) : 0;
    return run && show_live(app, run, error);
}

void starting_resume(App *app, int64_t run)
{
    if (!chore_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *number = g_strdup_printf("%" PRId64, run);
    const char *args[] = {"resume", number, "--db", history_path(app->history), NULL};
    DetachedEngine launch = {0};
    detach_begin(&launch, args, &error);
    follow(app, launch, NULL, error);
}

void starting_again(App *app, const GPtrArray *points)
{
    if (!chore_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine launch = {0};
    again_launch(&launch, app->history, watch_run(app->run), points, &error);
    follow(app, launch, NULL, error);
}

static bool launch_rerun(const App *app, bool winners, DetachedEngine *launch, GError **error)
{
    const Watch *base = app->compared->pdata[0], *other = app->compared->pdata[1];
    if (base->path || other->path)
        return fail_input(error, "a file of results has no builds to measure again");
    const RunConfig *options = &app->options->run;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "diff", "--rerun", "--db", history_path(app->history),
                            winners ? "--best" : NULL, NULL);
    action_add_ranking_words(words, app);
    for (GStrv device = options->devices; device && *device; device++)
        g_strv_builder_add_many(words, "--device", *device, NULL);
    g_autofree char *repeat = g_strdup_printf("--repeat=%d", options->repeat);
    if (options->repeat)
        g_strv_builder_add(words, repeat);
    g_strv_builder_add(words, "--");
    action_add_run_word(words, base);
    action_add_run_word(words, other);
    g_strv_builder_addv(words, (const char **)app->terms);
    g_auto(GStrv) args = g_strv_builder_end(words);
    return detach_begin(launch, (const char *const *)args, error);
}

void starting_rerun(App *app, bool winners)
{
    if (!chore_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine launch = {0};
    launch_rerun(app, winners, &launch, &error);
    follow(app, launch, watch_run(app->compared->pdata[0])->uuid, error);
}
