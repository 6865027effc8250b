/* The Trend view follows each problem's best result over the runs that have the open run's name. It
 * lists the problems, and charts the one under the cursor.
 *
 * Its model reads many runs, through a connection of its own. The history changes with every result
 * of a live run, so the trend is read again only if its runs or the user's choices have changed. */
#include "core/trend.h"

#include <inttypes.h>

#include "analysis/select.h"
#include "base/words.h"
#include "report/cells.h"
#include "report/trend.h"
#include "ui/bisect_task.h"
#include "ui/input.h"
#include "ui/views/trend_chart.h"
#include "ui/widgets/table.h"

enum { LABEL_WIDTH = 9, SMALL_CHART_WIDTH = 60, ROOMY_HEIGHT = 30 };

typedef struct {
    char *history, *name;
    GStrv problem;
    RankOptions rank;
    double threshold;
    char *shown_key; /* that of the trend on the screen */

    char *key; /* all that the trend depends on */
    Trend *trend;
    GError *error; /* why there is no trend */
} Model;

static struct {
    char *key;
    Trend *trend;
    GError *error;
    TableWidget problems;
    int64_t chosen_run; /* the run that the user put the chart's cursor on, or 0 */
} self;

static void *begin(const App *app)
{
    Model *model = g_new(Model, 1);
    *model = (Model){g_strdup(history_path(app->history)),
                     g_strdup(open_run_record(app->run)->name),
                     g_strdupv(app->problem),
                     options_for_ranking(app->options),
                     app->options->threshold,
                     .shown_key = g_strdup(self.key)};
    if (model->problem)
        model->rank = (RankOptions){.problem = model->problem};
    model->rank.metric = app->metric;
    return model;
}

static char *make_key(const Model *model, History *history, GStrv terms)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, model->name, model->rank.metric);
    words_add_all(words, (const char **)model->problem);
    words_add_all(words, (const char **)terms);
    g_autoptr(GPtrArray) runs = history_list_main_runs(history, NULL);
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (trend_includes(run, model->name))
            words_add_printf(words, "%s %" PRId64 " %f", run->uuid, run->results, run->ended);
    }
    return text_join_words(words_lend(words));
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    Model *model = data;
    g_autoptr(GArray) rows = terms ? select_rows(*rankings, (const char **)terms, error) : NULL;
    if (terms && !rows)
        return false;
    g_autoptr(History) history = history_open(model->history, HISTORY_READ, &model->error);
    model->key = history ? make_key(model, history, terms) : NULL;
    TrendRequest request = {model->name, model->rank, (const char **)terms, model->threshold};
    if (history && g_strcmp0(model->key, model->shown_key) != 0)
        model->trend = trend_load(history, &request, &model->error);
    return true;
}

typedef enum { COLUMN_PROBLEM, COLUMN_NOW, COLUMN_OVERALL, COLUMN_LAST, COLUMN_CHART } TrendColumn;

static void apply(App *app G_GNUC_UNUSED, void *data)
{
    Model *model = data;
    if (!model->trend && !model->error)
        return;
    trend_free(self.trend);
    g_clear_error(&self.error);
    g_free(self.key);
    self.trend = g_steal_pointer(&model->trend);
    self.error = g_steal_pointer(&model->error);
    self.key = g_steal_pointer(&model->key);
    static const TableColumn columns[] = {
        {"problem", FIT_PINNED, .kind = COLUMN_PROBLEM, .left = true, .widest = 60},
        {"newest", FIT_PINNED, .kind = COLUMN_NOW},
        {"overall", FIT_SPARE, .kind = COLUMN_OVERALL},
        {"last change", FIT_SPARE, .kind = COLUMN_LAST, .left = true, .widest = 40},
        {"", FIT_FILL, .kind = COLUMN_CHART, .width = SMALL_CHART_WIDTH},
    };
    table_widget_reset(&self.problems, self.trend ? self.trend->series->len : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_widget_add(&self.problems, columns[i]);
}

static void model_free(void *data)
{
    Model *model = data;
    trend_free(model->trend);
    g_clear_error(&model->error);
    g_free(model->key);
    g_free(model->shown_key);
    g_strfreev(model->problem);
    g_free(model->name);
    g_free(model->history);
    g_free(model);
}

static const TrendSeries *current_series(void)
{
    if (!self.trend || !self.trend->series->len)
        return NULL;
    return self.trend->series->pdata[MIN(self.problems.scroll.cursor, self.trend->series->len - 1)];
}

/* Returns 0 if there is none. */
static guint last_change(const TrendSeries *series)
{
    guint index = series->entries->len - 1;
    while (index && !trend_is_change(trend_entry(series, index)))
        index--;
    return index;
}

/* Until the user moves it, the cursor is on the last change, or else on the newest run. */
static guint current_index(void)
{
    const TrendSeries *series = current_series();
    for (guint i = 0; i < series->entries->len; i++) {
        if (trend_entry(series, i)->run->run->id == self.chosen_run)
            return i;
    }
    return last_change(series) ? last_change(series) : series->entries->len - 1;
}

static const TrendEntry *current_entry(void)
{
    return trend_entry(current_series(), current_index());
}

static void choose_entry(void *owner G_GNUC_UNUSED, size_t row G_GNUC_UNUSED, size_t index)
{
    const TrendSeries *series = current_series();
    if (series && index < series->entries->len)
        self.chosen_run = trend_entry(series, index)->run->run->id;
}

static char *describe_change(const TrendEntry *entry)
{
    g_autofree char *change = trend_describe_change(self.trend, entry);
    g_autofree char *label = trend_label(entry);
    return g_strdup_printf("%s at %s", change, label);
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const TrendSeries *series = self.trend->series->pdata[row];
    const TrendEntry *newest = trend_entry(series, series->entries->len - 1);
    const TrendEntry *change = trend_entry(series, last_change(series));
    g_autofree char *text = NULL;
    if (column->kind == COLUMN_PROBLEM) {
        text = trend_describe_series(self.trend, series);
    } else if (column->kind == COLUMN_NOW) {
        text = trend_format_value(self.trend, newest->value);
    } else if (column->kind == COLUMN_CHART) {
        trend_chart_append_small(cell->text, series, cell->width);
        cell->style = STYLE_DIM;
    } else if (!trend_is_change(change)) {
        text = g_strdup(NO_VALUE);
        cell->style = STYLE_DIM;
    } else if (column->kind == COLUMN_OVERALL) {
        comparison_append_percent(
            cell->text, trend_ratio(self.trend, trend_entry(series, 0)->level, newest->level));
    } else {
        text = describe_change(change);
        cell->style = trend_chart_style(change);
    }
    g_string_append(cell->text, text ? text : "");
}

static Pager *describe_entry(const TrendEntry *entry)
{
    Pager *pager = pager_new(NULL, LABEL_WIDTH);
    g_autofree char *value = trend_format_value(self.trend, entry->value);
    g_autoptr(Point) config = trend_config(self.trend, entry);
    g_autofree char *winner = point_describe(config);
    g_autoptr(GString) line = g_string_new(value);
    if (*winner)
        format_part(line, "%s", winner);
    format_part(line, "run %" PRId64, entry->run->run->id);
    pager_add(pager, "best", STYLE_PLAIN, line->str);
    if (entry->run->commit) {
        g_string_assign(line, run_fact(entry->run->run, FACT_COMMIT));
        format_part(line, "%s", entry->run->commit->subject);
        format_part(line, "%s", entry->run->commit->author);
        pager_add(pager, "commit", STYLE_PLAIN, line->str);
    }
    if (trend_is_change(entry)) {
        g_autofree char *change = trend_describe_change(self.trend, entry);
        g_autofree char *causes = trend_describe_causes(entry);
        g_string_assign(line, change);
        format_part(line, "%s", causes);
        pager_add(pager, "change", trend_chart_style(entry), line->str);
    }
    g_autofree char *bisection = bisect_task_describe(entry);
    pager_add(pager, "bisect", STYLE_BOLD, bisection);
    return pager;
}

static void draw_series(Rect area)
{
    const TrendSeries *series = current_series();
    g_autofree char *title = trend_describe_series(self.trend, series);
    draw_rule(rect_take_top(&area, 1), title);
    g_autoptr(Pager) pager = describe_entry(current_entry());
    /* The details get a steady height, so that the chart does not jump as the cursor moves. */
    int usual = area.height >= ROOMY_HEIGHT ? 7 : 4;
    int height = MAX(usual, MIN(pager_height(pager, area.width), area.height / 2));
    Rect details = rect_take_bottom(&area, height);
    rect_take_top(&details, pager_height(pager, area.width) < height);
    pager_squeeze(pager, details.width, details.height);
    pager_draw(pager, details);
    trend_chart_draw(rect_inset(area), self.trend, series, current_index(), choose_entry);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        app_draw_no_run(app, area);
        return;
    }
    if (!self.trend) {
        draw_empty(area, self.error->message, "A trend follows the finished runs of one name.");
        return;
    }
    g_autofree char *counts = trend_summary(self.trend, SEPARATOR);
    g_autofree char *summary = g_strconcat(SEPARATOR, counts, NULL);
    g_autofree char *note =
        g_strdup_printf("each run's best %s", objective_name(self.trend->objective));
    draw_headline(rect_inset(rect_take_top(&area, 1)), self.trend->name, summary, note);
    if (!current_series()) {
        draw_empty(area, "No result matches the filter", "Press esc to clear it.");
        return;
    }
    int rows = (int)MIN(self.trend->series->len + 1, (guint)MAX(area.height / 3, 3));
    table_widget_draw(&self.problems, rect_take_top(&area, rows), fill_cell, NULL);
    draw_series(area);
}

static bool has_series(const App *app)
{
    return app->run && current_series();
}

static void move(Motion motion)
{
    if (!current_series())
        return;
    if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        choose_entry(NULL, 0, (size_t)current_index() + (motion == MOVE_LEFT ? -1 : 1));
    else
        table_widget_move(&self.problems, motion);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!has_series(app))
        return false;
    words_add(words, "trend", self.trend->name);
    app_add_ranking_words(words, app);
    return true;
}

static void close_view(void)
{
    bisect_task_close();
    g_clear_pointer(&self.trend, trend_free);
    g_clear_pointer(&self.key, g_free);
    g_clear_error(&self.error);
    table_widget_clear(&self.problems);
}

static bool has_earlier_run(const App *app)
{
    return has_series(app) && current_index() > 0;
}

static bool has_change(const App *app)
{
    return has_series(app) && last_change(current_series());
}

static void compare(App *app, const char *key G_GNUC_UNUSED)
{
    const TrendEntry *entry = current_entry();
    app_show_comparison(app, (int64_t[]){entry[-1].run->run->id, entry->run->run->id}, 2);
}

static void bisect(App *app, const char *key G_GNUC_UNUSED)
{
    bisect_task_start(app, self.trend, current_series(), current_index());
}

static void step_changes(App *app G_GNUC_UNUSED, const char *key)
{
    const TrendSeries *series = current_series();
    guint count = series->entries->len, index = current_index();
    do
        index = (index + (key_is(key, "]") ? 1 : count - 1)) % count;
    while (!trend_is_change(trend_entry(series, index)));
    choose_entry(NULL, 0, index);
}

static void open_results(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    if (app_open_run(app, current_entry()->run->run->id, &error))
        app_show(app, &results_view);
    else
        app_show_error(app, error);
}

static const Key keys[] = {
    {"enter", "compare", "compare the run with the one before", compare, has_earlier_run},
    {"B", "bisect", "find the commit that made this change", bisect, has_earlier_run},
    {"[ ]", "changes", "go to the change before, or the next; left and right step through runs",
     step_changes, has_change},
    {"o", "open run", "show the run's results", open_results, has_series},
    FILTER_KEY,
    {0},
};

static const ViewModelOps model_ops = {
    .begin = begin, .compute = compute, .apply = apply, .free = model_free};

const View trend_view = {.name = "Trend",
                         .keys = keys,
                         .model_ops = &model_ops,
                         .draw = draw,
                         .move = move,
                         .command = command,
                         .close = close_view};
