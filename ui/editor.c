#include "ui/editor.h"

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "ui/terminal.h"
#include "ui/views/results.h"
#include "ui/watch_task.h"

static const char *editor_command(void)
{
    const char *visual = g_getenv("VISUAL"), *plain = g_getenv("EDITOR");
    if (visual && *visual)
        return visual;
    return plain && *plain ? plain : "vi";
}

/* Most editors take +LINE before the file, as vi does. */
static void add_place(GPtrArray *words, const char *path, int line)
{
    g_autofree char *name = g_path_get_basename(words->pdata[0]);
    bool is_code = text_has_word("code code-insiders codium cursor", name);
    if (line && is_code)
        words_add(words, "--goto");
    if (line && (is_code || text_has_word("subl hx helix zed", name))) {
        words_add_printf(words, "%s:%d", path, line);
        return;
    }
    if (line)
        words_add_printf(words, "+%d", line);
    words_add(words, path);
}

static bool run_editor(const char *const *paths, int line, GError **error)
{
    g_auto(GStrv) command = text_split_words(editor_command(), error);
    if (!command)
        return false;
    if (!*command)
        return fail_input(error, "it names no program");
    g_autoptr(GPtrArray) words = words_new();
    words_add_all(words, (const char **)command);
    add_place(words, *paths, line);
    words_add_all(words, paths + 1);
    return terminal_run((char **)words_lend(words), error);
}

void editor_open(App *app, const char *const *paths, int line)
{
    g_autoptr(GError) error = NULL;
    if (run_editor(paths, line, &error))
        return;
    g_prefix_error(&error, "$EDITOR: ");
    app_show_error(app, error);
}

/* In Results that is the row under the cursor. Elsewhere a failure counts only if nothing works. */
static SourcePlace find_failed_result(const App *app)
{
    const Table *table = app->run->table;
    guint32 row = app->view == &results_view && view_refresh_is_ready(app)
                      ? results_view_current_row()
                  : table->run->ok ? NO_ROW
                                   : 0;
    g_autofree char *log =
        row < table_size(table) ? source_place_read_log(app->history, table, row) : NULL;
    return source_place_in_log(log, table->run);
}

static SourcePlace find_in_spec(const OpenSpec *open_spec)
{
    const Spec *spec = open_spec->spec;
    g_autofree char *source = spec && spec->file ? spec_find_source(spec, NULL) : NULL;
    return (SourcePlace){.path = text_intern(source ? source : *open_spec->paths)};
}

static SourcePlace find_place(const App *app, GError **error)
{
    const WatchReport *report = watch_task_report();
    if (report && report->status->place.path && report->status->failure)
        return report->status->place;
    bool has_run = app_run_is_recorded(app);
    if (app->open_spec && (app->view == &mesh_view || !has_run))
        return find_in_spec(app->open_spec);
    if (!has_run) {
        fail_input(error, "There is no kernel to edit: open a spec or a run first");
        return (SourcePlace){0};
    }
    SourcePlace place = find_failed_result(app);
    if (!place.path && report)
        place = report->status->place;
    return place.path ? place
                      : source_place_of_kernel(app->history, open_run_record(app->run), error);
}

void editor_edit_kernel(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    SourcePlace place = find_place(app, &error);
    if (!place.path) {
        app_show_error(app, error);
        return;
    }
    editor_open(app, (const char *[]){place.path, NULL}, place.line);
}
