#include "ui/dialogs/export.h"

#include <limits.h>
#include <sys/stat.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "core/export.h"
#include "report/cells.h"
#include "ui/checked_picks.h"
#include "ui/task.h"
#include "ui/widgets/menu.h"

static struct {
    const ResultsTable *results;
    bool is_picked, allows_unfinished;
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
    GStrv terms;
    CoverGoal goal;
    char *remarks; /* on tuned configs, such as their loss on unseen shapes; or NULL */
    char *path, *template;
    GError *error;
} Export;

static void write_export(void *data)
{
    Export *export = data;
    OutputRequest *request = &export->request;
    const ConfigFormat *config = request->format->config;
    g_autoptr(Cover) cover = NULL;
    g_autoptr(Selector) selector = NULL;
    if (config && !export->best) {
        g_autoptr(GArray) rows =
            select_rows(request->ranking, (const char **)export->terms, &export->error);
        if (!rows)
            return;
        cover = cover_new(request->ranking, rows, export->goal);
        selector = selector_new(cover, rows, export->spec);
    }
    request->configs.selector = export->best ? export->best->selector : selector;
    if (!export_save(export->path, request, &export->error) || !config)
        return;
    g_auto(GStrv) remarks = config_export_remarks(config, request->configs.selector);
    export->remarks = g_strjoinv(" ", remarks);
}

static void report(App *app, const Export *export, bool cancelled)
{
    g_autoptr(GString) count = g_string_new(NULL);
    format_count(count, export->rows->len, "result");
    if (!export->error && export->notes && *export->notes)
        app_show_message(app, "Wrote %s to %s: %s%s%s", count->str, export->path, export->notes,
                         export->remarks ? ". " : "", export->remarks ? export->remarks : "");
    else if (!export->error)
        app_show_message(app, "Wrote %s to %s%s%s", count->str, export->path,
                         export->remarks ? ": " : "", export->remarks ? export->remarks : "");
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
    g_free(export->remarks);
    g_strfreev(export->terms);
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
    export->spec = self.format->config ? export_load_spec(app->history, ranking->table->run) : NULL;
    export->terms = g_strdupv(app->terms);
    export->goal = self.goal;
    export->request = (OutputRequest){.format = self.format,
                                      .ranking = ranking,
                                      .rows = export->rows,
                                      .configs = {.spec = export->spec,
                                                  .template = export->template,
                                                  .allows_unfinished = self.allows_unfinished}};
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
    /* A selector may pick configs that are not shown. */
    bool is_selector = self.format->config && self.format->config->is_selector;
    if (self.is_picked &&
        checked_picks_are_needed(self.results->ranking, is_selector ? NULL : self.results->rows)) {
        checked_picks_start(app, self.goal, self.format, write_checked);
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

static void ask_files(App *app, const char *key)
{
    self.allows_unfinished = key != NULL;
    if (self.format->flags & OUTPUT_NEEDS_TEMPLATE)
        app_ask_text(app, "The template's file:", "", take_template);
    else
        ask_path(app);
}

static void export_nothing(App *app, const char *key G_GNUC_UNUSED)
{
    app_show_message(app, "Nothing was exported");
}

static void take_format(App *app, const char *name)
{
    static const Key answers[] = {
        {"y", "export", NULL, ask_files, NULL},
        {"n esc", "do not", NULL, export_nothing, NULL},
        {0},
    };
    self.format = output_format_find(name, OUTPUT_IN_DIALOG);
    if (self.format->config && open_run_record(app->run)->state != RUN_DONE)
        app_ask_choice(app, answers, "The run is unfinished. Export its best configs so far?");
    else
        ask_files(app, NULL);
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
