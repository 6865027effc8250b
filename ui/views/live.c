/* The Live view shows a run's progress: its gauges, its workers, its failures and the best results
 * so far. */
#include "ui/views/live.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "base/number.h"
#include "base/units.h"
#include "base/words.h"
#include "core/steer.h"
#include "report/cells.h"
#include "ui/dialogs/try_editor.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/steer_actions.h"
#include "ui/try_actions.h"
#include "ui/views/result_detail.h"
#include "ui/widgets/best_curve.h"
#include "ui/widgets/results_table.h"
#include "ui/widgets/trust_lines.h"

enum { LABEL_WIDTH = 9, FIGURES_WIDTH = 30, CAUSE_INDENT = 20, WORKER_WIDTH = 64 };
enum { CURVE_CELLS = 24, MIN_CHART_WIDTH = 64, MIN_CHART_HEIGHT = 9 };

typedef struct {
    guint8 status;
    const char *error; /* interned, or NULL */
    size_t count;
} Failure;

typedef struct {
    size_t pane_rows; /* the rows available for the best results */
    guint32 tried;    /* as in `self` */
    const Ranking *ranking;
    GArray *rows, *failures, *trust;
} LiveModel;

static struct {
    ResultsTable best;
    size_t pane_rows;   /* the rows of that table's pane, without the title row */
    guint32 tried;      /* one more than the row of the last try, which is always listed; or 0 */
    GPtrArray *workers; /* Worker; or NULL */
    GArray *failures;   /* Failure, most common first */
    GArray *trust;      /* TrustLine */
} self;

static int by_count_descending(const void *a, const void *b)
{
    const Failure *left = a, *right = b;
    return (left->count < right->count) - (left->count > right->count);
}

/* Groups failures by their message. Messages are interned, so their pointers serve as keys. */
static GArray *group_failures(const Table *table, const GArray *rows)
{
    GArray *failures = g_array_new(false, false, sizeof(Failure));
    g_autoptr(GHashTable) index_of_cause = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = table_row(table, g_array_index(rows, guint32, i));
        if (!status_is_failure(row->status))
            continue;
        void *cause = (void *)(row->error ? row->error : status_name(row->status));
        if (!g_hash_table_contains(index_of_cause, cause)) {
            g_hash_table_insert(index_of_cause, cause, GUINT_TO_POINTER(failures->len));
            g_array_append_vals(failures, &(Failure){row->status, row->error, 0}, 1);
        }
        g_array_index(failures, Failure,
                      GPOINTER_TO_UINT(g_hash_table_lookup(index_of_cause, cause)))
            .count++;
    }
    g_array_sort(failures, by_count_descending);
    return failures;
}

/* Returns how many of each problem's best results to show, so that the problems share the pane. */
static size_t rows_per_problem(const LiveModel *model)
{
    const guint32 *problem = model->ranking->problem;
    size_t problems = 1;
    for (guint i = 1; i < model->rows->len; i++)
        problems += problem[select_at(model->rows, i)] != problem[select_at(model->rows, i - 1)];
    return problems == 1 ? model->rows->len : MAX(model->pane_rows / problems, 1);
}

/* The last try takes the last place of its problem, if it has not earned one. */
static void keep_best(LiveModel *model)
{
    const Ranking *ranking = model->ranking;
    bool is_missing = false;
    for (guint i = 0; i < model->rows->len; i++)
        is_missing |= select_at(model->rows, i) + 1 == model->tried;
    select_top(ranking, model->rows, rows_per_problem(model));
    guint32 tried = model->tried - 1;
    guint end = 0, count = 0;
    for (guint i = 0; is_missing && i < model->rows->len; i++) {
        guint32 row = select_at(model->rows, i);
        is_missing = row != tried;
        if (ranking->problem[row] == ranking->problem[tried]) {
            end = i + 1;
            count++;
        }
    }
    if (is_missing && count > 1)
        g_array_index(model->rows, guint32, end - 1) = tried;
    else if (is_missing && count)
        g_array_insert_val(model->rows, end, tried);
}

static void *begin(const App *app)
{
    if (!app->run || open_run_record(app->run)->id != self.best.run)
        self.tried = 0;
    LiveModel *model = g_new0(LiveModel, 1);
    model->pane_rows = self.pane_rows;
    model->tried = self.tried;
    return model;
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    LiveModel *model = data;
    model->ranking = *rankings;
    model->rows = results_table_select(model->ranking, terms, error);
    if (!model->rows)
        return false;
    model->trust = trust_lines_new(model->ranking);
    model->failures = group_failures(model->ranking->table, model->rows);
    if (!model->ranking->split->plain)
        keep_best(model);
    return true;
}

static void apply(App *app, void *data)
{
    LiveModel *model = data;
    g_clear_pointer(&self.failures, g_array_unref);
    self.failures = g_steal_pointer(&model->failures);
    g_clear_pointer(&self.trust, g_array_unref);
    self.trust = g_steal_pointer(&model->trust);
    self.best.in_full = true;
    results_table_set(&self.best, model->ranking, g_steal_pointer(&model->rows));
    g_clear_pointer(&self.workers, g_ptr_array_unref);
    if (open_run_is_live(app->run))
        self.workers = history_get_workers(app->history, self.best.run, NULL);
}

static void model_free(void *data)
{
    LiveModel *model = data;
    g_clear_pointer(&model->rows, g_array_unref);
    g_clear_pointer(&model->failures, g_array_unref);
    g_clear_pointer(&model->trust, g_array_unref);
    g_free(model);
}

static void draw_title(const Run *run, Rect line)
{
    const Progress *progress = &run->progress;
    g_autoptr(GString) text = g_string_new(NULL);
    format_count(g_string_assign(text, "  failed "), (double)run->failed, NULL);
    draw_right(&line, run->failed ? STYLE_BAD : STYLE_DIM, text->str);
    format_count(g_string_assign(text, "  ok "), (double)run->ok, NULL);
    draw_right(&line, STYLE_GOOD, text->str);

    format_run(g_string_truncate(text, 0), run);
    format_part(text, "%s ", run_state_name(run->state));
    format_clock(text, progress->elapsed);
    if (run->state == RUN_RUNNING && progress->finished > 0 && progress->total > 0) {
        double left = (double)(progress->total - progress->finished) / (double)progress->finished;
        g_string_append(text, ", about ");
        format_clock(text, progress->elapsed * left);
        g_string_append(text, " left");
    }
    draw_text(&line, STYLE_BOLD, text->str);
}

/* `total` is negative while it is unknown. */
static void draw_gauge(Rect line, const char *label, int64_t done, int64_t total, const char *note)
{
    Rect name = rect_take_left(&line, LABEL_WIDTH);
    Rect figures = rect_take_right(&line, MIN(FIGURES_WIDTH, line.width * 2 / 3));
    draw_text(&name, STYLE_PLAIN, label);
    draw_fill(line, STYLE_DIM, "░");
    line.width = total > 0 ? (int)(line.width * MIN(done, total) / total) : 0;
    draw_fill(line, STYLE_GOOD, "█");

    draw_format(&figures, STYLE_BOLD, "  %" G_GINT64_FORMAT "/", done);
    draw_format(&figures, STYLE_BOLD, total < 0 ? "?" : "%" G_GINT64_FORMAT, total);
    draw_format(&figures, STYLE_DIM, "  %s", note);
}

static void draw_progress(const Run *run, Rect *area)
{
    const Progress *progress = &run->progress;
    g_autoptr(GString) note = g_string_new(NULL);
    if (progress->builds_cached)
        g_string_printf(note, "%" G_GINT64_FORMAT " cached", progress->builds_cached);
    if (progress->builds)
        draw_gauge(rect_inset(rect_take_top(area, 1)), "build", progress->builds_done,
                   progress->builds, note->str);
    g_string_truncate(note, 0);
    if (progress->finished && progress->elapsed > 0) {
        format_number(note, (double)progress->finished / progress->elapsed);
        g_string_append(note, " a second");
    }
    draw_gauge(rect_inset(rect_take_top(area, 1)), "measure", progress->finished, progress->total,
               note->str);
    if (steer_is_possible(run)) {
        Rect line = rect_inset(rect_take_top(area, 1));
        Rect name = rect_take_left(&line, LABEL_WIDTH);
        g_autofree char *state = steer_describe(run);
        draw_text(&name, STYLE_PLAIN, "search");
        draw_text(&line, STYLE_PLAIN, state);
        if (run_state_is_live(run->state) && !run_fact(run, FACT_BOUNDS))
            draw_text(&line, STYLE_DIM, "   a filter and B narrow it");
    }
    if (progress->note) {
        Rect line = rect_inset(rect_take_top(area, 1));
        draw_text(&line, STYLE_BAD, progress->note);
    }
}

static void draw_worker(const Worker *worker, Rect line)
{
    Rect name = rect_take_left(&line, LABEL_WIDTH);
    draw_text(&name, STYLE_GOOD, worker->name);
    if (!worker->activity) {
        draw_text(&line, STYLE_DIM, "idle");
        return;
    }
    g_autoptr(GString) time = g_string_new("  ");
    number_append_fixed(time, fmax(clock_calendar() - worker->since, 0), 1);
    draw_right(&line, STYLE_DIM, g_string_append(time, " s")->str);
    draw_text(&line, STYLE_PLAIN, worker->activity);
}

/* Returns the height of a list with a title, which gets at most a third of `area`. */
static int pane_height(guint lines, Rect area)
{
    return lines ? MIN((int)lines + 1, area.height / 3) : 0;
}

/* Workers stand side by side if the screen is wide. Their rows are taken off the top of `area`. */
static void draw_workers(Rect *area)
{
    guint count = self.workers ? self.workers->len : 0;
    guint columns = MAX(MIN((guint)area->width / WORKER_WIDTH, count), 1);
    Rect pane = rect_take_top(area, pane_height((count + columns - 1) / columns, *area)),
         line = {0};
    draw_rule(rect_take_top(&pane, 1), "Workers");
    for (guint i = 0; i < count; i++) {
        if (i % columns == 0)
            line = rect_take_top(&pane, 1);
        draw_worker(self.workers->pdata[i],
                    rect_inset(rect_take_left(&line, pane.width / (int)columns)));
    }
}

/* Returns a pager with at most `height` of the failures. */
static Pager *failures_pager(int height)
{
    Pager *pager = pager_new(NULL, CAUSE_INDENT);
    pager_set_label_style(pager, STYLE_BAD);
    for (int i = 0; i < MIN((int)self.failures->len, height); i++) {
        const Failure *failure = &g_array_index(self.failures, Failure, i);
        g_autofree char *label =
            g_strdup_printf("%3zu %s", failure->count, status_name(failure->status));
        pager_add(pager, label, STYLE_PLAIN, failure->error ? failure->error : "");
    }
    return pager;
}

static void draw_failures(Pager *failures, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "Failures");
    pager_squeeze(failures, area.width, area.height);
    pager_draw(failures, area);
}

/* Appends how many configs of the row's problem are still in the race. The table marks which they
 * are. */
static void format_racing_count(GString *out, const Ranking *ranking, guint32 of_row)
{
    size_t racing = 0;
    for (size_t row = 0; row < ranking->size; row++)
        racing += ranking->problem[row] == ranking->problem[of_row] &&
                  result_is_racing(table_row(ranking->table, row));
    if (racing)
        g_string_append_printf(out, " › %zu in the race", racing);
}

/* Takes the place of the chart off `area`: beside the table, or else below it. That place is empty
 * on a small screen. */
static Rect take_chart(Rect *area)
{
    int spare = area->width - results_table_width(&self.best);
    if (spare >= MIN_CHART_WIDTH && area->height >= MIN_CHART_HEIGHT) {
        Rect chart = rect_take_right(area, CLAMP(area->width / 2, MIN_CHART_WIDTH, spare));
        rect_take_right(area, 1);
        return chart;
    }
    return rect_take_bottom(area, area->height >= 3 * MIN_CHART_HEIGHT ? area->height * 2 / 5 : 0);
}

/* Draws the curve of the row's problem as a chart, or in the table's rule if there is no room. */
static void draw_curve(guint32 row, Rect rule, Rect chart)
{
    const Ranking *ranking = self.best.ranking;
    g_autoptr(GString) text = g_string_new(NULL);
    results_table_format_problem(text, ranking, row);
    if (chart.height) {
        g_string_prepend(text, text->len ? "Progress at " : "Progress");
        draw_rule(rect_take_top(&chart, 1), text->str);
        best_curve_draw(ranking, row, chart);
        g_string_truncate(text, 0);
    } else {
        best_curve_format(g_string_append(text, "  "), ranking, row,
                          MIN(rule.width / 5, CURVE_CELLS));
    }
    format_racing_count(text, ranking, row);
    g_autofree char *padded = g_strconcat(" ", g_strstrip(text->str), " ", NULL);
    draw_right(&rule, STYLE_GOOD, *text->str ? padded : "");
}

static void draw_best(App *app, Rect area)
{
    const Ranking *ranking = self.best.ranking;
    guint32 row = results_table_current(&self.best);
    bool has_curve = row != NO_ROW && !ranking->split->plain;
    Rect chart = has_curve ? take_chart(&area) : (Rect){0}, rule = rect_take_top(&area, 1);
    const char *title = open_run_is_live(app->run) ? "Best so far" : "Best";
    draw_rule(rule, ranking->split->plain ? "Results" : title);
    if (row == NO_ROW) {
        draw_empty(area,
                   *app->terms && ranking->size ? "No good result matches the filter"
                                                : "No good result yet",
                   "");
        return;
    }
    size_t pane_rows = (size_t)MAX(area.height - 1, 1);
    app->stale |= pane_rows != self.pane_rows && ranking->problem_count > 1;
    self.pane_rows = pane_rows;
    results_table_draw(&self.best, area);
    rect_take_left(&rule, draw_width(title) + 4);
    rect_take_right(&rule, 1);
    if (has_curve)
        draw_curve(row, rule, chart);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        app_draw_no_run(app, area);
        return;
    }
    draw_title(open_run_record(app->run), rect_inset(rect_take_top(&area, 1)));
    draw_progress(open_run_record(app->run), &area);
    trust_lines_draw(self.trust, &area);
    try_editor_draw(app, &area);
    draw_workers(&area);
    g_autoptr(Pager) failures = failures_pager(area.height);
    guint lines = (guint)pager_height(failures, area.width);
    draw_failures(failures, rect_take_bottom(&area, pane_height(lines, area)));
    draw_best(app, area);
}

void live_view_go_to(App *app, guint32 row)
{
    self.tried = self.best.awaited = row + 1;
    app->stale = true;
}

static void move(Motion motion)
{
    table_widget_move(&self.best.widget, motion);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!app->run)
        return false;
    words_add(words, "show");
    app_add_run_word(words, app->run);
    app_add_ranking_words(words, app);
    return true;
}

static void close_view(void)
{
    results_table_clear(&self.best);
    g_clear_pointer(&self.workers, g_ptr_array_unref);
    g_clear_pointer(&self.failures, g_array_unref);
    g_clear_pointer(&self.trust, g_array_unref);
}

static bool is_live(const App *app)
{
    return open_run_is_live(app->run);
}

static bool is_paused(const App *app)
{
    return is_live(app) && open_run_record(app->run)->state == RUN_PAUSED;
}

static bool is_running(const App *app)
{
    return is_live(app) && !is_paused(app);
}

static bool has_ended(const App *app)
{
    return app_run_is_recorded(app) && !is_live(app);
}

static bool has_best(const App *app)
{
    return app->run && results_table_current(&self.best) != NO_ROW;
}

static void toggle_pause(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_request(app, self.best.run, is_paused(app) ? REQUEST_RUN : REQUEST_PAUSE);
}

static void stop(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_request(app, self.best.run, REQUEST_STOP);
}

static void inspect(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_result(app, self.best.ranking, results_table_current(&self.best));
}

static void show_results(App *app, const char *key G_GNUC_UNUSED)
{
    app_show(app, &results_view);
}

static void compare(App *app, const char *key G_GNUC_UNUSED)
{
    app_compare_with_previous(app, self.best.run);
}

static bool is_unfinished(const App *app)
{
    return has_ended(app) && open_run_record(app->run)->state != RUN_DONE;
}

static void resume(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_resume(app, self.best.run);
}

static void tag(App *app, const char *key G_GNUC_UNUSED)
{
    app_tag(app, self.best.run);
}

static bool can_lift_bounds(const App *app)
{
    return steer_action_applies(app) && !*app->terms &&
           run_fact(open_run_record(app->run), FACT_BOUNDS);
}

static bool can_set_bounds(const App *app)
{
    return steer_action_applies(app) && *app->terms;
}

static void edit_and_try(App *app, const char *key G_GNUC_UNUSED)
{
    try_editor_open(app, &self.best);
}

static void try_neighbours(App *app, const char *key G_GNUC_UNUSED)
{
    try_action_neighbours(app, &self.best);
}

static bool can_try(const App *app)
{
    return try_action_applies(app, &self.best);
}

static const Key keys[] = {
    {"r", "resume", "measure what a stopped run lacks", resume, is_unfinished},
    {"p", "pause", "pause the run, once the work in hand is done", toggle_pause, is_running},
    {"p", "go on", "let a paused run go on", toggle_pause, is_paused},
    {"s", "stop", "stop the run; its results are kept", stop, is_live},
    {"+", "budget", "raise the search's budget; one that has ended goes on",
     steer_action_ask_budget, steer_action_applies},
    {"B", "bound search", "keep the search within the filter", steer_action_set_bounds,
     can_set_bounds},
    {"B", "lift bounds", "with no filter, search the whole mesh again", steer_action_set_bounds,
     can_lift_bounds},
    {"B", NULL, NULL, steer_action_set_bounds, steer_action_applies},
    {"enter", "inspect", "show the result's samples, commands and logs", inspect, has_best},
    FILTER_KEY,
    {"T", "try", "try a change to this config against the winner", edit_and_try, can_try},
    LOOP_KEYS,
    {"N", "neighbours", "try this config's neighbours against the winner", try_neighbours, can_try},
    {"3", "all results", "show every result", show_results, has_best},
    {"c", "compare", "compare this run with the one before", compare, has_ended},
    {"t", "tag", "tag the run", tag, app_run_is_recorded},
    {0},
};

static const ViewModelOps model_ops = {
    .begin = begin, .compute = compute, .apply = apply, .free = model_free};

const View live_view = {.name = "Live",
                        .keys = keys,
                        .model_ops = &model_ops,
                        .draw = draw,
                        .move = move,
                        .command = command,
                        .close = close_view};
