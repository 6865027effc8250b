#include "ui/spec_reading.h"

#include "base/words.h"
#include "ui/views/mesh.h"

typedef struct {
    OpenSpec *open_spec;
    bool may_be_broken; /* the spec is shown even if it has an error */
    char *message;      /* what to say after a success; or NULL */
    GError *error;
} SpecReading;

static void read_spec(void *data)
{
    SpecReading *reading = data;
    open_spec_read(reading->open_spec, reading->may_be_broken ? NULL : &reading->error);
}

static void end_reading(App *app, void *data, bool cancelled)
{
    g_autofree SpecReading *reading = data;
    g_autoptr(OpenSpec) open_spec = reading->open_spec;
    g_autoptr(GError) error = reading->error;
    g_autofree char *message = reading->message;
    if (cancelled) {
        app_show_message(app, "Cancelled: the spec was not read");
        return;
    }
    if (error) {
        app_show_error(app, error);
        return;
    }
    mesh_view_forget_spec();
    if (!app->open_spec)
        app_show(app, &mesh_view);
    g_clear_pointer(&app->open_spec, open_spec_free);
    app->open_spec = g_steal_pointer(&open_spec);
    app->stale = true;
    if (message)
        app_show_message(app, "%s", message);
}

bool spec_reading_is_done(App *app)
{
    return named_task_can_start(app, read_spec);
}

static void start(App *app, GStrv paths, GStrv params, bool may_be_broken, const char *message)
{
    if (!spec_reading_is_done(app))
        return;
    SpecReading *reading = g_new(SpecReading, 1);
    *reading = (SpecReading){open_spec_new_unread(paths, params, app->options), may_be_broken,
                             .message = g_strdup(message)};
    g_autofree char *label = g_strconcat("Reading ", paths[0], NULL);
    named_task_start(app, label, read_spec, end_reading, reading);
}

void spec_reading_open(App *app, const char *path)
{
    start(app, (char *[]){(char *)path, NULL}, app->options->run.spec.params, false, NULL);
}

void spec_reading_repeat(App *app)
{
    start(app, app->open_spec->paths, app->open_spec->params, true, NULL);
}

void spec_reading_add_values(App *app, const char *values)
{
    g_autoptr(GPtrArray) params = words_new();
    words_add_all(params, (const char **)app->open_spec->params);
    words_add(params, values);
    g_autofree char *message = g_strdup_printf("Added %s; u takes that back", values);
    start(app, app->open_spec->paths, (GStrv)words_lend(params), false, message);
}

bool spec_reading_can_undo(const App *app)
{
    GStrv given = app->options->run.spec.params;
    return app->open_spec &&
           g_strv_length(app->open_spec->params) > (given ? g_strv_length(given) : 0);
}

void spec_reading_undo_values(App *app, const char *key G_GNUC_UNUSED)
{
    g_auto(GStrv) params = g_strdupv(app->open_spec->params);
    g_autofree char *last = g_steal_pointer(&params[g_strv_length(params) - 1]);
    g_autofree char *message = g_strdup_printf("Took back %s", last);
    start(app, app->open_spec->paths, params, true, message);
}
