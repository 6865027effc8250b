/* The Insight view shows why a problem's winner wins, and what makes points fail. This file has its
 * state and its keys. insight_model.c computes what it shows, and insight_layout.c places it. */
#include <string.h>

#include "analysis/roofline.h"
#include "base/words.h"
#include "mesh/filter_terms.h"
#include "report/cells.h"
#include "ui/app.h"
#include "ui/input.h"
#include "ui/mouse.h"
#include "ui/views/code.h"
#include "ui/views/insight_layout.h"
#include "ui/views/insight_lists.h"
#include "ui/views/insight_model.h"
#include "ui/views/result_detail.h"
#include "ui/widgets/heatmap.h"
#include "ui/widgets/results_table.h"
#include "ui/widgets/scatter_plot.h"
#include "ui/widgets/sensitivity.h"

#define AGAINST " against "

enum { INTERACTIONS_SHOWN = 5 };

static struct {
    int64_t run;
    InsightModel *model;
    InsightChoice choice;
    SensitivityPane change;
    Scroll together, failures;
    Heatmap heat;
    ScatterPlot scatter, roofline;
    Pane pane, chart;
    bool zoomed;
} self;

static void close_view(void)
{
    scatter_plot_set(&self.scatter, NULL, NULL);
    scatter_plot_set(&self.roofline, NULL, NULL);
    g_clear_pointer(&self.model, insight_model_free);
    memset(&self, 0, sizeof self);
}

static const Ranking *ranking(void)
{
    return self.model->overview->ranking;
}

/* Returns the rows that a list could fill, 1 for a chart, or 0 if the pane has nothing to show. */
static int pane_rows(Pane pane)
{
    int together = (int)self.together.count, failures = (int)self.failures.count;
    const int rows[PANE_COUNT] = {
        [PANE_CHANGE] = sensitivity_height(&self.change),
        [PANE_TOGETHER] =
            together ? 1 + MIN(together, MAX(INTERACTIONS_SHOWN, (int)self.change.params.count / 2))
                     : 0,
        [PANE_FAILURES] = failures ? 1 + failures + (self.pane == pane ? ADVICE_ROWS : 0) : 0,
        [PANE_HEAT] = self.heat.grid != NULL,
        [PANE_SCATTER] = self.scatter.scatter != NULL,
        [PANE_ROOFLINE] = self.roofline.scatter != NULL,
    };
    return rows[pane];
}

static void select_pane(void *owner G_GNUC_UNUSED, size_t pane, size_t column G_GNUC_UNUSED)
{
    self.pane = (Pane)pane;
    self.chart = pane >= PANE_HEAT ? self.pane : self.chart;
}

static void next_pane(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    for (int i = 1; i <= PANE_COUNT; i++) {
        Pane pane = (self.pane + i) % PANE_COUNT;
        if (pane_rows(pane)) {
            select_pane(NULL, pane, 0);
            return;
        }
    }
}

static void *begin(const App *app)
{
    bool is_same_run = self.run == open_run_record(app->run)->id;
    return insight_model_new(is_same_run ? self.choice : (InsightChoice){0},
                             view_refresh_is_ready(app) ? self.model : NULL);
}

static void set_count(Scroll *scroll, guint count)
{
    scroll->count = count;
    scroll_fit(scroll, (int)scroll->page);
}

static void apply(App *app, void *data)
{
    if (self.run != open_run_record(app->run)->id)
        close_view();
    self.run = open_run_record(app->run)->id;
    g_clear_pointer(&self.model, insight_model_free);
    InsightModel *model = self.model = g_memdup2(data, sizeof *model);
    *(InsightModel *)data = (InsightModel){0};
    if (model->scatter_error) {
        app_show_message(app, "Cannot plot that: %s", model->scatter_error);
        model->choice.scatter[SCATTER_X] = model->choice.scatter[SCATTER_Y] = NULL;
    }
    self.choice = model->choice;
    const Focus *focus = model->focus;
    sensitivity_set(&self.change, focus->standings, focus->importance);
    set_count(&self.together, focus->interactions->len);
    set_count(&self.failures, model->overview->groups->len);
    heatmap_set(&self.heat, model->grid);
    scatter_plot_set(&self.scatter, model->scatter, NULL);
    bool has_roof = focus->roofline && focus->roofline->roof.gflops > 0;
    scatter_plot_set(&self.roofline, focus->roofline,
                     has_roof ? "Roofline: " : "No roof until kbench doctor runs: ");
    if (!pane_rows(self.pane)) {
        self.pane = PANE_ROOFLINE;
        next_pane(app, NULL);
    }
}

static void undo(void)
{
    self.choice = self.model ? self.model->choice : (InsightChoice){0};
}

static void draw_pane(Pane pane, Rect area)
{
    bool active = pane == self.pane;
    mouse_add_target((MouseTarget){area, .select_cell = select_pane, .row = pane});
    if (pane == PANE_CHANGE)
        sensitivity_draw(&self.change, area, active);
    else if (pane == PANE_TOGETHER)
        insight_draw_interactions(ranking()->table, self.model->focus->interactions, &self.together,
                                  area, active);
    else if (pane == PANE_FAILURES)
        insight_draw_failures(self.model->overview->groups, &self.failures, area, active);
    else if (pane == PANE_HEAT)
        heatmap_draw(&self.heat, area, active);
    else
        scatter_plot_draw(pane == PANE_SCATTER ? &self.scatter : &self.roofline, area, active);
}

static void draw_panes(Rect area)
{
    PaneWishes wishes = {.active = self.pane, .chart = self.chart, .zoomed = self.zoomed};
    Rect panes[PANE_COUNT];
    for (Pane pane = 0; pane < PANE_COUNT; pane++)
        wishes.rows[pane] = pane_rows(pane);
    insight_lay_out(&wishes, area, panes);
    for (Pane pane = 0; pane < PANE_COUNT; pane++) {
        if (panes[pane].height)
            draw_pane(pane, panes[pane]);
    }
}

static void draw_title(const App *app, Rect line)
{
    const Overview *overview = self.model->overview;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    format_run(name, open_run_record(app->run));
    format_count(g_string_append(text, SEPARATOR), overview->rows->len, "result");
    format_count(g_string_append(text, SEPARATOR), failures_count(overview->groups), NULL);
    g_string_append(text,
                    view_refresh_is_partial(app) ? " failed" SEPARATOR "loading…" : " failed");
    draw_headline(line, name->str, text->str, "");
}

static void draw_problem(Rect line)
{
    const InsightModel *model = self.model;
    const Focus *focus = model->focus;
    guint problems = insight_model_problems(model);
    g_autoptr(GString) text = g_string_new(NULL);
    if (model->used.all_problems) {
        draw_format(&line, STYLE_PLAIN,
                    "All %u problems" SEPARATOR "geometric means of their slowdowns", problems);
        return;
    }
    if (!ranking()->split->plain)
        results_table_format_problem(text, ranking(), select_at(focus->rows, 0));
    if (problems > 1)
        g_string_append_printf(text, " (%u of %u)", model->used.problem + 1, problems);
    if (focus->standings->count) {
        guint32 winner = standings_span(focus->standings, 0)->winner;
        g_autofree char *rate = roofline_describe(ranking()->table, winner, focus->peaks);
        format_part(text, ranking()->split->plain ? "fastest " : "winner ");
        format_time(text, table_row(ranking()->table, winner)->time_ms);
        if (rate)
            format_part(text, "%s", rate);
    }
    draw_text(&line, STYLE_PLAIN, text->str);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        app_draw_no_run(app, area);
        return;
    }
    bool has_rows = self.model->overview->rows->len;
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (has_rows)
        draw_problem(rect_inset(rect_take_top(&area, 1)));
    if (pane_rows(self.pane))
        draw_panes(area);
    else
        draw_empty(area, has_rows ? "Nothing tuned varies here, and nothing failed" : "No results",
                   *app->terms ? "Press esc to clear the filter." : "Press 4 to open another run.");
}

static void move(Motion motion)
{
    if (!pane_rows(self.pane))
        return;
    if (self.pane == PANE_CHANGE)
        sensitivity_move(&self.change, motion);
    else if (self.pane < PANE_HEAT)
        scroll_move(self.pane == PANE_TOGETHER ? &self.together : &self.failures, motion);
    else if (self.pane == PANE_HEAT)
        heatmap_move(&self.heat, motion);
    else
        scatter_plot_move(self.pane == PANE_SCATTER ? &self.scatter : &self.roofline, motion);
}

static char *format_binding(const char *name, Value value)
{
    g_autofree char *text = value_to_string(value);
    return g_strconcat(name, "=", text, NULL);
}

/* Adds the terms that select the problem that is shown, if there are others. */
static void add_problem_terms(GPtrArray *terms)
{
    const Table *table = ranking()->table;
    if (self.model->used.all_problems || insight_model_problems(self.model) < 2)
        return;
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        Value value = table_value(table, select_at(self.model->focus->rows, 0), i);
        if (column->values->len > 2 && value.type != VALUE_MISSING &&
            split_is_problem(ranking()->split, column->param.name))
            g_ptr_array_add(terms, format_binding(column->param.name, value));
    }
}

static bool command(const App *app, GPtrArray *words)
{
    if (!app->run)
        return false;
    const InsightChoice *used = &self.model->used;
    bool is_chart = self.pane >= PANE_HEAT && pane_rows(self.pane);
    words_add(words, is_chart ? "plot" : "why");
    app_add_run_word(words, app->run);
    if (is_chart && self.pane == PANE_HEAT)
        words_add(words, "--x", used->heat[GRID_ACROSS], "--y", used->heat[GRID_DOWN]);
    else if (is_chart && self.pane == PANE_SCATTER)
        words_add(words, "--scatter", "--x", used->scatter[SCATTER_X], "--y",
                  used->scatter[SCATTER_Y]);
    else if (is_chart)
        words_add(words, "--roofline");
    app_add_ranking_words(words, app);
    if (self.pane != PANE_FAILURES)
        add_problem_terms(words);
    return true;
}

static void add_heat_term(GPtrArray *terms, int axis, size_t index)
{
    Value value = g_array_index(self.heat.grid->values[axis], Value, index);
    g_ptr_array_add(terms, format_binding(self.model->used.heat[axis], value));
}

static void show_results(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) bindings = words_new();
    add_problem_terms(bindings);
    if (self.pane == PANE_HEAT) {
        add_heat_term(bindings, GRID_ACROSS, self.heat.across.cursor);
        add_heat_term(bindings, GRID_DOWN, self.heat.down.cursor);
    } else {
        g_ptr_array_add(bindings,
                        format_binding(self.change.name, sensitivity_current(&self.change)->value));
    }
    for (guint i = 0; i < bindings->len; i++) {
        g_auto(GStrv) before = app->terms;
        app->terms = filter_terms_bind(before, bindings->pdata[i]);
    }
    app_set_terms(app, app->terms);
    app_show(app, &results_view);
}

/* Returns the result that the cursor stands for, or NO_ROW. */
static guint32 current_row(void)
{
    if (!pane_rows(self.pane) || self.pane == PANE_TOGETHER)
        return NO_ROW;
    if (self.pane == PANE_CHANGE)
        return sensitivity_current(&self.change)->row;
    if (self.pane == PANE_HEAT)
        return heatmap_current(&self.heat)->row;
    if (self.pane != PANE_FAILURES)
        return scatter_plot_current(self.pane == PANE_SCATTER ? &self.scatter : &self.roofline);
    const FailureGroup *group = self.model->overview->groups->pdata[self.failures.cursor];
    return select_at(group->rows, 0);
}

static void show_details(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_result(app, ranking(), current_row());
}

/* A config that does not win is set beside the winner of its problem. */
static void show_code(App *app, const char *key G_GNUC_UNUSED)
{
    guint32 row = current_row();
    guint32 rows[] = {ranking()->split->plain ? NO_ROW : ranking()->best[ranking()->problem[row]],
                      row};
    bool alone = rows[0] == NO_ROW || rows[0] == row;
    code_show(app, ranking(), rows + alone, alone ? 1 : 2);
}

static void show_pair(App *app, const char *key G_GNUC_UNUSED)
{
    const Interaction *pair =
        &g_array_index(self.model->focus->interactions, Interaction, self.together.cursor);
    for (int axis = 0; axis < GRID_AXES; axis++)
        self.choice.heat[axis] = table_param(ranking()->table, pair->params[axis])->param.name;
    select_pane(NULL, PANE_HEAT, 0);
    app->stale = true;
}

/* Steps one of two axes through `names`. The two swap if there is nothing else to show. */
static void step_name(GPtrArray *names, const char *const *used, const char **chosen,
                      const char *key)
{
    int axis = key_is(key, "d D"), count = (int)names->len;
    const char *own = chosen[axis] ? chosen[axis] : used[axis];
    const char *other = chosen[!axis] ? chosen[!axis] : used[!axis];
    int step = key_is(key, "a d") ? 1 : count - 1;
    int next = (insight_find_name(names, own) + count + step) % count;
    if (next == insight_find_name(names, other) && count > 2)
        next = (next + step) % count;
    chosen[axis] = names->pdata[next];
    chosen[!axis] = next == insight_find_name(names, other) ? own : other;
}

static bool steps_scatter(void)
{
    return self.scatter.scatter && (self.chart == PANE_SCATTER || !self.heat.grid);
}

static void step_axis(App *app, const char *key)
{
    const InsightModel *model = self.model;
    if (steps_scatter())
        step_name(model->focus->figures, model->used.scatter, self.choice.scatter, key);
    else
        step_name(model->focus->varying, model->used.heat, self.choice.heat, key);
    select_pane(NULL, steps_scatter() ? PANE_SCATTER : PANE_HEAT, 0);
    app->stale = true;
}

static void plot_figures(App *app, const char *text)
{
    if (!*text || !self.model)
        return;
    const char *middle = strstr(text, AGAINST);
    g_autofree char *y =
        middle ? g_strndup(text, middle - text) : g_strdup(self.model->focus->figures->pdata[0]);
    g_autofree char *x = g_strdup(middle ? middle + strlen(AGAINST) : text);
    self.choice.scatter[SCATTER_X] = text_intern(g_strstrip(x));
    self.choice.scatter[SCATTER_Y] = text_intern(g_strstrip(y));
    self.scatter.stops = (Scroll){.count = self.scatter.stops.count};
    if (self.scatter.scatter)
        select_pane(NULL, PANE_SCATTER, 0);
    app->stale = true;
}

static void ask_figures(App *app, const char *key G_GNUC_UNUSED)
{
    app_ask_text(app, "Scatter:", "", plot_figures);
    app_ask_choice(app, NULL,
                   "A column or an expression, such as BM*BN, or two: GB/s against registers");
}

/* After the last problem come all of them together. */
static void step_problem(App *app, const char *key)
{
    guint count = insight_model_problems(self.model);
    guint at = self.choice.all_problems      ? count
               : self.choice.problem < count ? self.choice.problem
                                             : 0;
    at = (at + (key_is(key, "]") ? 1 : count)) % (count + 1);
    self.choice.problem = at % count;
    self.choice.all_problems = at == count;
    app->stale = true;
}

static void toggle_zoom(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    self.zoomed = !self.zoomed;
}

static bool has_panes(const App *app)
{
    return app->run && pane_rows(self.pane);
}

static bool on_results(const App *app)
{
    return has_panes(app) && (self.pane == PANE_CHANGE || self.pane == PANE_HEAT);
}

static bool on_pair(const App *app)
{
    return has_panes(app) && self.pane == PANE_TOGETHER;
}

static bool on_result(const App *app)
{
    return has_panes(app) && !on_results(app) && !on_pair(app);
}

static bool has_code(const App *app)
{
    return app_run_is_recorded(app) && open_run_record(app->run)->config && current_row() != NO_ROW;
}

static bool has_axes(const App *app)
{
    return app->run && (self.heat.grid || self.scatter.scatter);
}

static bool has_problems(const App *app)
{
    return app->run && insight_model_problems(self.model) > 1;
}

static const Key keys[] = {
    {"space", "pane", "go to the next pane", next_pane, has_panes},
    {"enter", "results", "on a value or a cell: filter to it, in Results", show_results,
     on_results},
    {"enter", "map", "on an interaction: show its two parameters in the heat map", show_pair,
     on_pair},
    {"enter", "details", "on a failure or a point: show that result, with its logs", show_details,
     on_result},
    {"[ ]", "problem", "step through the problems, and then all together", step_problem,
     has_problems},
    {"o", "code", "show this config's generated code, beside the winner's", show_code, has_code},
    {"a d", "axes", "put the next parameter across the heat map or the scatter, or down it",
     step_axis, has_axes},
    {"A D", NULL, "put the one before there", step_axis, has_axes},
    {"s", "scatter", "plot any two columns or expressions, with their Pareto front", ask_figures,
     has_panes},
    {"z", "zoom", "give this pane the whole screen, or show all again", toggle_zoom, has_panes},
    FILTER_KEY,
    COPY_KEY,
    {0},
};

static const ViewModelOps model_ops = {.begin = begin,
                                       .compute = insight_model_compute,
                                       .apply = apply,
                                       .free = insight_model_free,
                                       .undo = undo};

const View insight_view = {.name = "Insight",
                           .keys = keys,
                           .model_ops = &model_ops,
                           .draw = draw,
                           .move = move,
                           .command = command,
                           .close = close_view};
