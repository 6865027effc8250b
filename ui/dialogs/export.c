#include "ui/dialogs/export.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "core/export.h"
#include "report/cells.h"
#include "ui/checked_picks.h"
#include "ui/task.h"
#include "ui/widgets/menu.h"

static struct {
    const ResultsTable *results;
    bool is_picked;
    CoverGoal goal;
    const OutputFormat *format;
    char path[PATH_MAX], template[PATH_MAX];
} self;

/* An export runs as a background task. It owns what its request points to, and holds the run so
 * that the ranking does not change meanwhile. After a check it has its own ranking instead. */
typedef struct {
    OpenRun *open_run; /* or NULL */
    Best *best;        /* or NULL */
    char *notes;       /* of the check; or NULL */
    OutputRequest request;
    GArray *rows;
    Spec *spec;
    char *path, *template;
    GError *error;
} Export;

static void write_export(void *data)
{
    Export *export = data;
    export_save(export->path, &export->request, &export->error);
}

static void report(App *app, const Export *export, bool cancelled)
{
    g_autoptr(GString) count = g_string_new(NULL);
    format_count(count, export->rows->len, "result");
    const ConfigFormat *config = export->request.format->config;
    if (!export->error && export->notes && *export->notes)
        app_show_message(app, "Wrote %s to %s: %s", count->str, export->path, export->notes);
    else if (!export->error)
        app_show_message(app, "Wrote %s to %s%s%s", count->str, export->path, config ? ": " : "",
                         config ? config->untuned : "");
    else if (cancelled)
        app_show_message(app, "Cancelled: %s was not written", export->path);
    else
        app_show_error(app, export->error);
}

static void end_export(App *app, void *data, bool cancelled)
{
    g_autofree Export *export = data;
    report(app, export, cancelled);
    g_clear_pointer(&export->open_run, open_run_release);
    best_free(export->best);
    g_free(export->notes);
    g_array_unref(export->rows);
    g_clear_pointer(&export->spec, spec_free);
    g_free(export->path);
    g_free(export->template);
    g_clear_error(&export->error);
}

static void start_export(App *app, Export *export, const Ranking *ranking)
{
    export->path = g_strdup(self.path);
    export->template = g_strdup(self.template);
    export->spec = export_load_spec(app->history, ranking->table->run, self.format);
    export->request = (OutputRequest){.format = self.format,
                                      .ranking = ranking,
                                      .rows = export->rows,
                                      .template = export->template,
                                      .spec = export->spec};
    g_autofree char *label = g_strconcat("Writing ", self.path, NULL);
    named_task_start(app, label, write_export, end_export, export);
}

static void write_checked(App *app, Best *best, const char *notes)
{
    Export *export = g_new0(Export, 1);
    export->best = best;
    export->notes = g_strdup(notes);
    export->rows = best_rows(best->cover);
    start_export(app, export, best->ranked->ranking);
}

static void write_file(App *app, const char *key G_GNUC_UNUSED)
{
    if (!named_task_can_start(app, write_export))
        return;
    if (self.is_picked && checked_picks_are_needed(self.results->ranking, self.results->rows)) {
        checked_picks_start(app, self.goal, write_checked);
        return;
    }
    Export *export = g_new0(Export, 1);
    export->open_run = open_run_hold(app->run);
    export->rows = g_array_ref(self.results->rows);
    start_export(app, export, self.results->ranking);
}

static void keep_file(App *app, const char *key G_GNUC_UNUSED)
{
    app_show_message(app, "Kept %s", self.path);
}

static bool set_path(char kept[PATH_MAX], const char *typed, GError **error)
{
    g_autofree char *path = g_str_has_prefix(typed, "~/")
                                ? g_build_filename(g_get_home_dir(), typed + 2, NULL)
                                : g_strdup(typed);
    if (g_strlcpy(kept, path, PATH_MAX) >= PATH_MAX)
        return fail_input(error, "That name is too long for a file");
    /* Standard output is the screen, and a pipe might never take what is written. */
    struct stat found;
    if (!*path || g_str_equal(path, "-") || (stat(path, &found) == 0 && !S_ISREG(found.st_mode)))
        return fail_input(error, "'%s' is not the name of a plain file", path);
    return true;
}

static void take_path(App *app, const char *typed)
{
    static const Key answers[] = {
        {"y", "replace it", NULL, write_file, NULL},
        {"n esc", "keep it", NULL, keep_file, NULL},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!set_path(self.path, typed, &error)) {
        app_show_error(app, error);
    } else if (g_file_test(self.path, G_FILE_TEST_EXISTS)) {
        app_ask_choice(app, answers, "%s is there already. Replace it?", self.path);
    } else {
        write_file(app, NULL);
    }
}

static void ask_path(App *app)
{
    g_autofree char *stem = file_safe_name(open_run_record(app->run)->name);
    g_autofree char *offer = g_strconcat(stem, "-results.", self.format->extension, NULL);
    app_ask_text(app, "Write to:", offer, take_path);
}

static void take_template(App *app, const char *typed)
{
    g_autoptr(GError) error = NULL;
    if (set_path(self.template, typed, &error))
        ask_path(app);
    else
        app_show_error(app, error);
}

static void take_format(App *app, const char *name)
{
    self.format = output_format_find(name, OUTPUT_IN_DIALOG);
    if (self.format->flags & OUTPUT_NEEDS_TEMPLATE)
        app_ask_text(app, "The template's file:", "", take_template);
    else
        ask_path(app);
}

void export_ask(App *app, const ResultsTable *results, const CoverGoal *goal)
{
    static const Menu menu = {"Export as", take_format, NULL};
    if (view_refresh_is_partial(app)) {
        app_show_message(app, "The run is still loading");
        return;
    }
    /* A check under way will write the file that was last asked for. */
    if (!checked_picks_can_start(app))
        return;
    self.results = results;
    self.is_picked = goal != NULL;
    self.goal = goal ? *goal : (CoverGoal){0};
    menu_open(app, &menu);
    for (const OutputFormat *format = output_formats; format->name; format++) {
        if (format->flags & OUTPUT_IN_DIALOG && (goal || !format->config))
            menu_add(format->name, format->description, false);
    }
}
