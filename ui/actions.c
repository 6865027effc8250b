#include "ui/actions.h"

#include "ui/orders.h"

static int64_t run_to_tag;

bool action_run_is_recorded(const App *app)
{
    return app->run && !app->run->path;
}

static void tag_run(App *app, const char *tag)
{
    if (*tag)
        order_tag(app, run_to_tag, tag);
}

void action_tag(App *app, int64_t run)
{
    run_to_tag = run;
    app_ask(app, "Tag:", "", tag_run);
}

void action_compare(App *app, const int64_t *runs, int count)
{
    g_autoptr(GError) error = NULL;
    if (!app_compare(app, runs, count, &error))
        app_complain(app, error);
}

/* 0 if there is none. */
static int64_t previous_run(const GPtrArray *runs, int64_t id)
{
    const char *name = NULL;
    int64_t nearest = 0;
    for (guint i = runs->len; i-- > 0;) {
        const Run *run = runs->pdata[i];
        if (name && g_str_equal(run->name, name))
            return run->id;
        if (name && !nearest)
            nearest = run->id;
        if (run->id == id)
            name = run->name;
    }
    return nearest;
}

void action_compare_with_previous(App *app, int64_t run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = history_list_runs(app->history, &error);
    int64_t base = runs ? previous_run(runs, run) : 0;
    if (base)
        action_compare(app, (int64_t[]){base, run}, 2);
    else if (runs)
        app_say(app, "No run comes before run %" G_GINT64_FORMAT " to compare it with", run);
    else
        app_complain(app, error);
}

void action_add_run_word(GStrvBuilder *words, const Watch *watch)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, watch_run(watch)->id);
    g_strv_builder_add(words, watch->path ? watch->path : id);
}

static void add_names(GStrvBuilder *words, const char *option, GStrv names)
{
    g_autofree char *list = names ? g_strjoinv(",", names) : NULL;
    if (list)
        g_strv_builder_add_many(words, option, list, NULL);
}

void action_add_split_words(GStrvBuilder *words, const App *app)
{
    add_names(words, "--problem", app->problem ? app->problem : app->options->run.problem);
    add_names(words, "--tune", app->problem ? NULL : app->options->run.tune);
}

void action_add_ranking_words(GStrvBuilder *words, const App *app)
{
    if (app->metric)
        g_strv_builder_add_many(words, "--metric", app->metric, NULL);
    action_add_split_words(words, app);
}

void action_draw_no_run(const App *app, Rect area)
{
    draw_empty(area, "No runs yet",
               app->source ? "Press 1 for the mesh, then r to run it."
                           : "Press 1 to choose a spec, then r to run it.");
}
