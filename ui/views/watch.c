/* The Watch view shows how each problem's best configs have fared since the sources were saved. */
#include "ui/views/watch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/words.h"
#include "report/cells.h"
#include "report/diff_columns.h"
#include "report/results.h"
#include "ui/editor.h"
#include "ui/run_actions.h"
#include "ui/views/result_detail.h"
#include "ui/views/source_diff.h"
#include "ui/watch_task.h"
#include "ui/widgets/table.h"

typedef enum { PARAM, WAS, NOW, CHANGE, VERDICT, REGISTERS, SPILLS, EDITS } WatchColumn;

static struct {
    TableWidget table;
    const View *before;
    int64_t opened; /* the last retuned run that was opened in the other views */
} self;

static const RetuneRow *row_at(const WatchReport *report, size_t row)
{
    return &g_array_index(report->status->rows, RetuneRow, row);
}

static const Run *base_of(const WatchReport *report)
{
    return report->retune->base->table->run;
}

/* The table. */

static bool has_resources(const WatchReport *report)
{
    for (guint i = 0; i < report->status->rows->len; i++) {
        if (!isnan(row_at(report, i)->registers[0]) || !isnan(row_at(report, i)->registers[1]))
            return true;
    }
    return false;
}

static void add_column(const char *title, WatchColumn kind, Fit fit, int width)
{
    table_widget_add(&self.table, (TableColumn){title, fit, kind, .width = width,
                                                .left = kind == VERDICT || kind == EDITS});
}

static void lay_out(const WatchReport *report)
{
    const Ranked *base = report->retune->base;
    table_widget_reset(&self.table, base->rows->len);
    for (int problem = true; problem >= false; problem--) {
        for (int i = 0; i < (int)base->table->params->len; i++) {
            Param param = table_param(base->table, i)->param;
            if (split_is_problem(base->ranking->split, param.name) == problem &&
                !(param.flags & PARAM_DERIVED) && !results_is_fixed(base->table, i))
                table_widget_add(&self.table,
                                 (TableColumn){param.name, FIT_SCROLLS, PARAM, .index = i});
        }
    }
    add_column("was", WAS, FIT_PINNED, 9);
    add_column("now", NOW, FIT_PINNED, 9);
    add_column("change", CHANGE, FIT_PINNED, 9);
    add_column("verdict", VERDICT, FIT_PINNED, 8);
    if (has_resources(report)) {
        add_column("registers", REGISTERS, FIT_SCROLLS, 0);
        add_column("spills", SPILLS, FIT_SCROLLS, 0);
    }
    add_column("edits", EDITS, FIT_SPARE, 0);
}

static void format_objective(GString *out, const WatchReport *report, double value)
{
    if (report->retune->base->ranking->objective.metric)
        format_number(out, value);
    else
        format_time(out, value);
}

static void fill_change(Cell *cell, const Pair *pair)
{
    if (isnan(pair->ratio))
        return;
    g_string_printf(cell->text, "%+.0f%%", round((pair->ratio - 1) * 100) + 0.0);
    double margin = pair->ratio > 1 ? pair->ratio - pair->low : pair->high - pair->ratio;
    if (margin < 1)
        g_string_append_printf(cell->text, " ±%-2.0f", ceil(margin * 100));
    else
        g_string_append(cell->text, " ±? ");
}

static void fill_resource(Cell *cell, const double counts[2])
{
    if (!isnan(counts[0]) && !isnan(counts[1]) && counts[0] != counts[1]) {
        g_string_printf(cell->text, "%.0f → %.0f", counts[0], counts[1]);
        cell->style = counts[1] < counts[0] ? STYLE_GOOD : STYLE_BAD;
    } else if (!isnan(fmax(counts[0], counts[1]))) {
        g_string_printf(cell->text, "%.0f", fmax(counts[0], counts[1]));
    }
}

/* The first bar is the base's, and a lower bar is better. */
static void fill_edits(Cell *cell, const RetuneRow *row)
{
    double highest = 1;
    for (int i = 0; i < row->ratio_count; i++)
        highest = fmax(highest, row->ratios[i]);
    for (int i = -1; row->ratio_count && i < row->ratio_count; i++)
        format_level(cell->text, (i < 0 ? 1 : row->ratios[i]) / highest);
    cell->style = STYLE_DIM;
}

/* A narrow screen has room only for the benchmark's own words. */
static const char *skip_preamble(const char *error)
{
    const char *rest = g_str_has_prefix(error, "exit status ") ? strstr(error, ": ") : NULL;
    rest = rest ? rest + strlen(": ") : error;
    return g_str_has_prefix(rest, "error: ") ? rest + strlen("error: ") : rest;
}

static void fill_failure(Cell *cell, WatchColumn kind, const RetuneRow *row)
{
    cell->style = STYLE_BAD;
    cell->spans = kind == CHANGE;
    if (kind == NOW)
        g_string_append(cell->text, row->status == STATUS_WRONG || row->status == STATUS_SKIPPED
                                        ? status_name(row->status)
                                        : "failed");
    else if (kind == CHANGE)
        g_string_append(cell->text,
                        row->error ? skip_preamble(row->error) : status_name(row->status));
}

static void fill_today(Cell *cell, WatchColumn kind, const WatchReport *report,
                       const RetuneRow *row)
{
    if (kind == NOW) {
        format_objective(cell->text, report, row->values[1]);
        return;
    }
    cell->style =
        row->is_settling ? STYLE_DIM : style_for_emphasis(diff_verdict_emphasis(row->pair.verdict));
    if (kind == CHANGE)
        fill_change(cell, &row->pair);
    else if (row->edit != report->status->edits)
        g_string_append(cell->text, "outdated");
    else if (row->is_settling)
        g_string_append(cell->text, "testing");
    else
        g_string_printf(cell->text, "%s%s", verdict_name(row->pair.verdict),
                        diff_is_untested(&row->pair) ? "?" : "");
}

static void fill(const void *owner, size_t index, const TableColumn *column, Cell *cell)
{
    const WatchReport *report = owner;
    const Ranked *base = report->retune->base;
    const RetuneRow *row = row_at(report, index);
    WatchColumn kind = column->kind;
    if (kind == PARAM) {
        guint32 picked = select_at(base->rows, index);
        format_value(cell->text, table_value(base->table, picked, column->index));
        cell->style = base->ranking->rank[picked] == 1 ? STYLE_BOLD : STYLE_PLAIN;
        return;
    }
    if (kind != WAS && row->fate != PICK_MEASURED) {
        cell->style = STYLE_DIM;
        cell->spans = kind == NOW;
        if (kind == NOW)
            g_string_append(cell->text, row->fate == PICK_MERGED ? "now the same as a row above"
                                                                 : "a rule now forbids it");
        return;
    }
    if (kind == WAS)
        format_objective(cell->text, report, row->values[0]);
    else if (row->edit && row->status != STATUS_OK)
        fill_failure(cell, kind, row);
    else if (kind == REGISTERS || kind == SPILLS)
        fill_resource(cell, kind == SPILLS ? row->spills : row->registers);
    else if (kind == EDITS)
        fill_edits(cell, row);
    else if (row->edit)
        fill_today(cell, kind, report, row);
    if (row->edit && row->edit != report->status->edits)
        cell->style = STYLE_DIM;
}

/* The screen. */

static void draw_title(const WatchReport *report, Rect line)
{
    const RetuneStatus *status = report->status;
    g_autofree char *file = status->saved ? g_path_get_basename(status->saved) : NULL;
    g_autofree char *name = g_strconcat("watching ", file ? file : base_of(report)->name, NULL);
    g_autoptr(GString) summary = g_string_new(NULL);
    if (status->saved) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)status->saved_at);
        g_autofree char *clock = g_date_time_format(time, "%T");
        g_string_append_printf(summary, SEPARATOR "saved %s", clock);
    }
    if (!report->retune->base->ranking->split->plain)
        g_string_append_printf(summary, SEPARATOR "top %d%s,", report->retune->request.top,
                               line.width > 100 ? " of each problem" : "");
    g_string_append_printf(summary, " against run %" PRId64, base_of(report)->id);
    g_autoptr(GString) edits = g_string_new(NULL);
    if (status->edits)
        format_count(edits, status->edits, "edit");
    draw_headline(line, name, summary->str, edits->str);
}

/* An edit that breaks a config is no success, however fast the others are. */
static void draw_verdict(const RetuneStatus *status, Rect line)
{
    guint broken = 0, measured = 0;
    for (guint i = 0; i < status->rows->len; i++) {
        const RetuneRow *row = &g_array_index(status->rows, RetuneRow, i);
        measured += row->fate == PICK_MEASURED;
        broken += row->fate == PICK_MEASURED && row->edit == status->edits &&
                  status_is_failure(row->status);
    }
    if (broken)
        draw_format(&line, STYLE_BAD, "The edit broke %u of %u. ", broken, measured);
    if (broken == measured)
        return;
    const char *rest = broken ? strstr(status->summary, "B ") : NULL;
    g_autoptr(GString) summary = g_string_new(rest ? rest : status->summary);
    g_autofree char *count = g_strdup_printf(", %u broke", broken);
    g_string_replace(summary, count, "", 1);
    g_string_replace(summary, "B ", broken ? "the rest " : "the edit ", 1);
    g_string_replace(summary, " as A", " as before", 1);
    g_string_replace(summary, "x ", "× ", 1);
    summary->str[0] = g_ascii_toupper(summary->str[0]);
    draw_text(&line, STYLE_BOLD, summary->str);
}

static void draw_state(const RetuneStatus *status, Rect line)
{
    if (status->failure)
        draw_format(&line, STYLE_BAD, "This edit could not be measured.%s",
                    status->place.path ? " Press E to go to the error." : "");
    else if (status->stage == RETUNE_BUILDING)
        draw_text(&line, STYLE_KEY, "Building and checking…");
    else if (status->stage == RETUNE_COMPARING)
        draw_text(&line, STYLE_KEY, "Measuring the old and new builds in pairs…");
    else if (status->summary)
        draw_verdict(status, line);
    else
        draw_text(&line, STYLE_DIM, "Save a source in any editor, or press E to edit it here.");
}

/* Paths lose the run's folder, so that the lines have room for the message. */
static Pager *failure_pager(const WatchReport *report, const char *title)
{
    Pager *pager = pager_new(title, 0);
    g_autoptr(GString) log = g_string_new(report->status->failure);
    g_autofree char *folder = g_strconcat(base_of(report)->dir, "/", NULL);
    g_string_replace(log, folder, "", 0);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(log->str), "\n", -1);
    for (char **line = lines; *line; line++)
        pager_add(pager, NULL, strstr(*line, "error") ? STYLE_BAD : STYLE_PLAIN, *line);
    return pager;
}

/* An error may take half of the table's room, and the diff only what the table leaves. */
static void draw_lower_pane(const WatchReport *report, Rect *area)
{
    enum { LEAST_HEIGHT = 4, TABLE_MARGIN = 2 };
    bool has_failed = report->status->failure != NULL;
    int height = area->height - (int)self.table.scroll.count - TABLE_MARGIN;
    if (!has_failed && (!report->diff || !*report->diff || height < LEAST_HEIGHT))
        return;
    g_autoptr(Pager) pager = has_failed ? failure_pager(report, NULL) : pager_new(NULL, 0);
    if (has_failed)
        height = MAX(height, MIN(pager_height(pager, area->width) + 1, area->height / 2));
    else
        source_diff_add(pager, report->diff);
    if (!has_failed && pager_height(pager, area->width) >= height) {
        pager_free(pager);
        pager = pager_new(NULL, 0);
        source_diff_add_briefly(pager, report->diff, report->status->saved);
    }
    bool is_cut = pager_height(pager, area->width) >= height;
    Rect pane = rect_take_bottom(area, height);
    Rect rule = rect_take_top(&pane, 1);
    draw_rule(rule, has_failed ? "Error" : "What changed");
    rect_take_right(&rule, 1);
    if (is_cut)
        draw_right(&rule, STYLE_DIM, has_failed ? " enter shows all " : " d shows all ");
    pager_draw(pager, pane);
}

static void draw(App *app G_GNUC_UNUSED, Rect area)
{
    const WatchReport *report = watch_task_report();
    if (!report) {
        draw_empty(area, "Reading the run…", "Press W to stop.");
        return;
    }
    draw_title(report, rect_inset(rect_take_top(&area, 1)));
    draw_state(report->status, rect_inset(rect_take_top(&area, 1)));
    Rect line = rect_inset(rect_take_top(&area, 1));
    if (report->caveat)
        draw_text(&line, STYLE_BAD, report->caveat);
    else if (report->status->refitted)
        draw_text(&line, STYLE_KEY, report->status->refitted);
    draw_lower_pane(report, &area);
    table_widget_draw(&self.table, area, fill, report);
}

/* The other views get each retuned run, since that is where the work goes on. */
static bool work(App *app)
{
    if (!watch_task_update())
        return false;
    const WatchReport *report = watch_task_report();
    lay_out(report);
    if (report->status->run && report->status->run != self.opened) {
        self.opened = report->status->run;
        app_open_run(app, self.opened, NULL);
    }
    return true;
}

static bool load(App *app G_GNUC_UNUSED, GStrv terms G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static void move(Motion motion)
{
    table_widget_move(&self.table, motion);
}

static bool command(const App *app, GPtrArray *words)
{
    const WatchReport *report = watch_task_report();
    if (!report)
        return false;
    words_add(words, "retune");
    words_add_printf(words, "%" PRId64, base_of(report)->id);
    if (app->options->top)
        words_add_printf(words, "--top=%d", app->options->top);
    words_add(words, "--watch");
    return true;
}

static void close_view(void)
{
    table_widget_clear(&self.table);
}

/* The keys. */

void watch_view_enter(App *app, const char *key G_GNUC_UNUSED)
{
    if (!watch_task_is_running()) {
        if (!app_run_is_recorded(app)) {
            app_show_message(app, "Watching needs a run of a spec to compare with: run one first");
            return;
        }
        app->run_chosen = true;
        self.table.scroll = (Scroll){0};
        watch_task_start(app);
    }
    if (app->view != &watch_view)
        self.before = app->view;
    app_show(app, &watch_view);
}

void watch_view_leave(App *app)
{
    if (app->view == &watch_view)
        app_show(app, self.before);
}

static void stop(App *app, const char *key G_GNUC_UNUSED)
{
    watch_task_stop();
    watch_view_leave(app);
}

static void show_diff(App *app, const char *key G_GNUC_UNUSED)
{
    const WatchReport *report = watch_task_report();
    source_diff_show(app, base_of(report), &(Run){.id = report->status->latest});
}

static void inspect(App *app, const char *key G_GNUC_UNUSED)
{
    const WatchReport *report = watch_task_report();
    const Ranked *base = report->retune->base;
    const RetuneRow *row = row_at(report, self.table.scroll.cursor);
    g_autoptr(Ranked) today =
        row->run ? query_load(app->history, &(Query){.id = row->run}, NULL) : NULL;
    if (report->status->failure)
        app_show_pager(app, failure_pager(report, "Error"));
    else if (today)
        result_detail_show_result(app, today->ranking, row->row);
    else
        result_detail_show_result(app, base->ranking,
                                  select_at(base->rows, self.table.scroll.cursor));
}

static void tune_all(App *app, const char *key)
{
    g_autoptr(RunConfig) config = run_config_of(base_of(watch_task_report()), NULL);
    stop(app, key);
    run_action_tune_again(app, config);
}

static bool has_report(const App *app G_GNUC_UNUSED)
{
    return watch_task_report() != NULL;
}

static bool has_edit(const App *app)
{
    return has_report(app) && watch_task_report()->status->latest;
}

static const Key keys[] = {
    {"E", "edit", "edit the kernel in $EDITOR, at the line of an error", editor_edit_kernel, NULL},
    {"d", "diff", "show what has changed in the sources", show_diff, has_edit},
    {"enter", "details", "show the result's samples and logs, or all of an error", inspect,
     has_report},
    {"r", "tune it all", "run the whole spec again, which ends the watch", tune_all, has_report},
    {"W", "stop", "stop watching the sources", stop, NULL},
    {0},
};

const View watch_view = {.name = "Watch",
                         .keys = keys,
                         .load = load,
                         .work = work,
                         .draw = draw,
                         .move = move,
                         .command = command,
                         .close = close_view};
