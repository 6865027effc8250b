/* The Insight view shows which parameters matter, how two of them combine, and what makes points
 * fail. It has four panes: the parameters, the values of one parameter, a heat map and the
 * failures. The analysis is slow, so it is kept for as long as the ranking and the filter stay the
 * same. */
#include <math.h>
#include <string.h>

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/rank.h"
#include "analysis/select.h"
#include "base/number.h"
#include "base/words.h"
#include "mesh/filter_terms.h"
#include "report/cells.h"
#include "ui/app.h"
#include "ui/input.h"
#include "ui/mouse.h"
#include "ui/views/result_detail.h"
#include "ui/widgets/heatmap.h"
#include "ui/widgets/pager.h"
#include "ui/widgets/results_table.h"
#include "ui/widgets/table.h"

typedef struct {
    const Ranking *ranking; /* borrowed */
    GStrv terms;            /* never NULL */
    size_t matches;
    GPtrArray *importance; /* Importance */
    GPtrArray *groups;     /* FailureGroup */
    GPtrArray *varying;    /* the names of the parameters that vary, most important first */
} Analysis;

static GStrv terms_or_empty(GStrv terms)
{
    static char *none[] = {NULL};
    return terms ? terms : none;
}

/* Returns the index of `name` in `varying`, or -1. `name` may be NULL. */
static int find_varying(const Analysis *analysis, const char *name)
{
    guint at;
    bool found =
        name && g_ptr_array_find_with_equal_func(analysis->varying, name, g_str_equal, &at);
    return found ? (int)at : -1;
}

static void list_varying(Analysis *analysis, const GArray *rows)
{
    const Table *table = analysis->ranking->table;
    analysis->varying = g_ptr_array_new();
    for (guint i = 0; i < analysis->importance->len; i++)
        g_ptr_array_add(analysis->varying,
                        (char *)((Importance *)analysis->importance->pdata[i])->name);
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (find_varying(analysis, name) < 0 && select_varies(table, rows, i))
            g_ptr_array_add(analysis->varying, (char *)name);
    }
}

/* Analyses the results that pass `terms`, which may be NULL. On a large run with failures, this
 * takes seconds. */
static Analysis *analysis_new(const Ranking *ranking, GStrv terms, GError **error)
{
    g_autoptr(GArray) rows = results_table_select(ranking, terms, error);
    if (!rows)
        return NULL;
    Analysis *analysis = g_rc_box_new(Analysis);
    *analysis = (Analysis){ranking, g_strdupv(terms_or_empty(terms)), rows->len,
                           importance_measure(ranking, rows),
                           .groups = failures_explain(ranking->table, rows)};
    list_varying(analysis, rows);
    return analysis;
}

static Analysis *analysis_ref(Analysis *analysis)
{
    return g_rc_box_acquire(analysis);
}

static void analysis_clear(void *data)
{
    Analysis *analysis = data;
    g_strfreev(analysis->terms);
    g_ptr_array_unref(analysis->importance);
    g_ptr_array_unref(analysis->groups);
    g_ptr_array_unref(analysis->varying);
}

static void analysis_unref(Analysis *analysis)
{
    g_rc_box_release_full(analysis, analysis_clear);
}

/* Returns whether analysis_new would only compute the same analysis again. */
static bool analysis_matches(const Analysis *analysis, const Ranking *ranking, GStrv terms)
{
    return analysis->ranking == ranking && g_strv_equal((const char *const *)analysis->terms,
                                                        (const char *const *)terms_or_empty(terms));
}

/* The advice takes this many rows below the failures, while their pane has the keyboard. */
enum { ADVICE_ROWS = 5 };

/* The three panes that are lists. A zeroed Lists is empty. */
typedef struct {
    GPtrArray *importance, *groups;
    TableWidget params, values, failures;
    bool averaged; /* the slowdowns are means over several problems */
    size_t listed; /* the parameter whose values are listed */
} Lists;

enum { BAR_WIDTH = 40, MIN_LIST_ROWS = 2 };
enum { NAME, FIGURE, SLOWDOWN, BAR, COUNT, RULE, CAUSE };

/* The current_ functions return what is under a list's cursor. That list must have rows. */
static const Importance *current_param(const Lists *lists)
{
    return lists->importance->pdata[lists->params.scroll.cursor];
}

static const Level *level_at(const Lists *lists, size_t index)
{
    return &g_array_index(current_param(lists)->levels, Level, index);
}

static const Level *current_level(const Lists *lists)
{
    return level_at(lists, lists->values.scroll.cursor);
}

static const FailureGroup *current_group(const Lists *lists)
{
    return lists->groups->pdata[lists->failures.scroll.cursor];
}

static void list_values(Lists *lists)
{
    TableWidget *table = &lists->values;
    lists->listed = lists->params.scroll.cursor;
    table_widget_reset(table, lists->importance->len ? current_param(lists)->levels->len : 0);
    table_widget_add(table, (TableColumn){"value", FIT_PINNED, .kind = NAME});
    table_widget_add(table, (TableColumn){"time", FIT_PINNED, .kind = FIGURE});
    table_widget_add(table, (TableColumn){lists->averaged ? "mean vs best" : "vs best", FIT_SPARE,
                                          .kind = SLOWDOWN});
    table_widget_add(table, (TableColumn){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

static void set_params(Lists *lists, GPtrArray *importance)
{
    TableWidget *table = &lists->params;
    const char *name = table->scroll.moved && table->scroll.count ? current_param(lists)->name : "";
    g_clear_pointer(&lists->importance, g_ptr_array_unref);
    lists->importance = importance;
    table->scroll.cursor = 0;
    for (guint i = 0; i < importance->len; i++) {
        if (g_str_equal(((Importance *)importance->pdata[i])->name, name))
            table->scroll.cursor = i;
    }
    table_widget_reset(table, importance->len);
    table_widget_add(table, (TableColumn){"parameter", FIT_PINNED, .kind = NAME, .left = true});
    table_widget_add(table, (TableColumn){"share", FIT_PINNED, .kind = FIGURE});
    table_widget_add(table, (TableColumn){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

/* Takes a reference to both arrays. The cursor stays on its parameter. */
static void lists_set(Lists *lists, GPtrArray *importance, GPtrArray *groups)
{
    set_params(lists, g_ptr_array_ref(importance));
    list_values(lists);
    g_clear_pointer(&lists->groups, g_ptr_array_unref);
    lists->groups = g_ptr_array_ref(groups);
    TableWidget *table = &lists->failures;
    table_widget_reset(table, lists->groups->len);
    table_widget_add(table, (TableColumn){"failed", FIT_PINNED, .kind = COUNT});
    table_widget_add(table, (TableColumn){"when", FIT_PINNED, .kind = RULE, .left = true});
    table_widget_add(table, (TableColumn){"cause", FIT_PINNED, .kind = CAUSE, .left = true});
}

static void lists_clear(Lists *lists)
{
    g_clear_pointer(&lists->importance, g_ptr_array_unref);
    g_clear_pointer(&lists->groups, g_ptr_array_unref);
    table_widget_clear(&lists->params);
    table_widget_clear(&lists->values);
    table_widget_clear(&lists->failures);
}

/* Lists the values of the parameter under the cursor, if the cursor has moved. */
static void follow_param(Lists *lists)
{
    if (lists->listed == lists->params.scroll.cursor)
        return;
    lists->values.scroll = (Scroll){0};
    list_values(lists);
}

static void fill_param(const void *owner, size_t row, const TableColumn *column, Cell *cell)
{
    const Importance *importance = ((const Lists *)owner)->importance->pdata[row];
    if (column->kind == NAME) {
        g_string_append(cell->text, importance->name);
    } else if (column->kind == FIGURE) {
        number_append_fixed(cell->text, 100 * importance->share, 0);
        g_string_append_c(cell->text, '%');
    } else {
        format_bar(cell->text, importance->share * cell->width);
        cell->style = STYLE_GOOD;
    }
}

static void fill_value(const void *owner, size_t row, const TableColumn *column, Cell *cell)
{
    const Level *level = level_at(owner, row);
    if (column->kind == NAME) {
        format_value(cell->text, level->value);
    } else if (column->kind == FIGURE) {
        format_time(cell->text, level->best_ms);
    } else if (column->kind == SLOWDOWN) {
        number_append_fixed(cell->text, level->slowdown, 2);
        g_string_append(cell->text, "×");
    } else {
        double worst = 1;
        for (guint i = 0; i < current_param(owner)->levels->len; i++)
            worst = fmax(worst, level_at(owner, i)->slowdown);
        format_bar(cell->text, level->slowdown / worst * cell->width);
        cell->style = level->slowdown > 1 ? STYLE_DIM : STYLE_GOOD;
    }
}

static void fill_failure(const void *owner, size_t row, const TableColumn *column, Cell *cell)
{
    const FailureGroup *group = ((const Lists *)owner)->groups->pdata[row];
    if (column->kind == COUNT) {
        format_count(cell->text, group->rows->len, NULL);
    } else if (column->kind == RULE) {
        g_string_append(cell->text, group->rule.text ? group->rule.text : "no rule fits");
    } else {
        g_string_printf(cell->text, "%s%s%s", status_name(group->status), *group->cause ? ": " : "",
                        group->cause);
        cell->style = STYLE_BAD;
        cell->spans = true;
    }
}

static void draw_params(Lists *lists, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "What the time depends on");
    table_widget_draw(&lists->params, area, fill_param, lists);
}

static void draw_values(Lists *lists, Rect area)
{
    g_autofree char *title = g_strconcat("Best at each ", current_param(lists)->name, NULL);
    draw_rule(rect_take_top(&area, 1), title);
    table_widget_draw(&lists->values, area, fill_value, lists);
}

static void draw_advice(const FailureGroup *group, Rect area)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (group->status == STATUS_WRONG)
        g_string_append(text, "A wrong answer is a bug: fix the kernel. ");
    if (group->rule.text)
        g_string_append_printf(text, "Fits %zu of %u, and %zu that worked%s%s",
                               group->rule.failures, group->rows->len, group->rule.successes,
                               group->keep ? ". To leave them out, add the rule:\n" : ": ",
                               group->keep ? group->keep : group->rule.text);
    g_autoptr(Pager) pager = pager_new(NULL, 0);
    if (text->len)
        pager_add(pager, NULL, STYLE_PLAIN, text->str);
    if (*group->cause)
        pager_add(pager, NULL, STYLE_BAD, group->cause);
    pager_draw(pager, area);
}

static void draw_failures(Lists *lists, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "Failures");
    table_widget_column(&lists->failures, 1)->widest = MAX(area.width / 2, 1);
    if (!lists->failures.inactive && area.height > MIN_LIST_ROWS)
        draw_advice(current_group(lists),
                    rect_take_bottom(&area, MIN(ADVICE_ROWS, area.height - MIN_LIST_ROWS)));
    table_widget_draw(&lists->failures, area, fill_failure, lists);
}

typedef enum { PANE_PARAMS, PANE_VALUES, PANE_HEAT, PANE_FAILURES, PANE_COUNT } Pane;

enum { ACROSS, DOWN, AXES };
enum { LIST_HEADER_ROWS = 2, MIN_PANE_ROWS = 4, SIDE_BY_SIDE = 60 };

typedef struct {
    const char *chosen[AXES]; /* the parameters that the user chose; or NULL */
    const char *used[AXES];
} Axes;

typedef struct {
    Axes axes;
    Analysis *previous; /* or NULL */
    Analysis *fresh;    /* NULL if `previous` is still valid */
    Chart *chart;
} InsightModel;

static struct {
    int64_t run;
    Analysis *analysis;
    Lists lists;
    Heatmap heat;
    Axes axes, shown_axes;
    Pane pane;
} self;

static void close_view(void)
{
    lists_clear(&self.lists);
    heatmap_clear(&self.heat);
    g_clear_pointer(&self.analysis, analysis_unref);
    memset(&self, 0, sizeof self);
}

/* Returns the number of rows that the whole pane takes, or 0 if it has nothing to show. */
static int pane_height(Pane pane)
{
    if (pane == PANE_HEAT)
        return self.heat.chart && heatmap_panel(&self.heat)->series->len
                   ? heatmap_height(&self.heat)
                   : 0;
    const TableWidget *tables[] = {[PANE_PARAMS] = &self.lists.params,
                                   [PANE_VALUES] = &self.lists.values,
                                   [PANE_FAILURES] = &self.lists.failures};
    int rows = (int)tables[pane]->scroll.count;
    bool advises = pane == PANE_FAILURES && self.pane == pane;
    return rows ? LIST_HEADER_ROWS + rows + (advises ? ADVICE_ROWS : 0) : 0;
}

static void next_pane(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    for (int i = 0; i < PANE_COUNT; i++) {
        self.pane = (self.pane + 1) % PANE_COUNT;
        if (pane_height(self.pane))
            return;
    }
}

static void resolve_axes(Axes *axes, const Analysis *analysis)
{
    for (int axis = 0; axis < AXES; axis++) {
        bool varies = find_varying(analysis, axes->chosen[axis]) >= 0;
        axes->used[axis] = varies ? axes->chosen[axis] : NULL;
    }
    for (int axis = 0; axis < AXES; axis++) {
        for (guint i = 0; i < analysis->varying->len && !axes->used[axis]; i++) {
            if (g_strcmp0(analysis->varying->pdata[i], axes->used[!axis]) != 0)
                axes->used[axis] = analysis->varying->pdata[i];
        }
    }
}

static void *begin(const App *app)
{
    InsightModel *model = g_new0(InsightModel, 1);
    if (self.run == open_run_record(app->run)->id)
        model->axes = self.axes;
    if (view_refresh_is_ready(app))
        model->previous = analysis_ref(self.analysis);
    return model;
}

static Analysis *model_analysis(const InsightModel *model)
{
    return model->fresh ? model->fresh : model->previous;
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    InsightModel *model = data;
    if (!model->previous || !analysis_matches(model->previous, *rankings, terms)) {
        model->fresh = analysis_new(*rankings, terms, error);
        if (!model->fresh)
            return false;
    }
    const Analysis *analysis = model_analysis(model);
    const char *const *used = model->axes.used;
    resolve_axes(&model->axes, analysis);
    model->chart = heatmap_chart(analysis->ranking, analysis->terms, used[ACROSS], used[DOWN]);
    return true;
}

static void apply(App *app, void *data)
{
    InsightModel *model = data;
    if (self.run != open_run_record(app->run)->id)
        close_view();
    self.run = open_run_record(app->run)->id;
    self.axes = self.shown_axes = model->axes;
    heatmap_set(&self.heat, g_steal_pointer(&model->chart));
    g_clear_pointer(&self.analysis, analysis_unref);
    self.analysis = analysis_ref(model_analysis(model));
    self.lists.averaged = self.analysis->ranking->problem_count > 1;
    lists_set(&self.lists, self.analysis->importance, self.analysis->groups);
    if (!pane_height(self.pane)) {
        self.pane = PANE_FAILURES;
        next_pane(app, NULL);
    }
}

static void model_free(void *data)
{
    InsightModel *model = data;
    g_clear_pointer(&model->chart, chart_free);
    g_clear_pointer(&model->previous, analysis_unref);
    g_clear_pointer(&model->fresh, analysis_unref);
    g_free(model);
}

static void undo(void)
{
    self.axes = self.shown_axes;
}

/* Deals out the rows to the panes one at a time. If there are too few for all panes, the one with
 * the keyboard gets them all. */
static void share_rows(int *heights, int room, bool side_by_side)
{
    int wanted[PANE_COUNT], least = 0;
    for (Pane pane = 0; pane < PANE_COUNT; pane++)
        wanted[pane] = pane_height(pane);
    Pane active = side_by_side && self.pane == PANE_VALUES ? PANE_PARAMS : self.pane;
    if (side_by_side) {
        wanted[PANE_PARAMS] = MAX(wanted[PANE_PARAMS], wanted[PANE_VALUES]);
        wanted[PANE_VALUES] = 0;
    }
    for (Pane pane = 0; pane < PANE_COUNT; pane++) {
        heights[pane] = MIN(wanted[pane], MIN_PANE_ROWS);
        least += heights[pane];
    }
    if (least > room) {
        for (Pane pane = 0; pane < PANE_COUNT; pane++)
            heights[pane] = pane == active ? room : 0;
        return;
    }
    /* The pane with the keyboard has two turns in each round. */
    for (int turn = 0, spare = room - least; spare && turn < room * (PANE_COUNT + 1); turn++) {
        Pane pane = turn % (PANE_COUNT + 1) ? (Pane)(turn % (PANE_COUNT + 1) - 1) : active;
        if (heights[pane] < wanted[pane]) {
            heights[pane]++;
            spare--;
        }
    }
}

static void select_pane(void *owner G_GNUC_UNUSED, size_t pane, size_t column G_GNUC_UNUSED)
{
    self.pane = (Pane)pane;
}

static void draw_panes(Rect area)
{
    Lists *lists = &self.lists;
    lists->params.inactive = self.pane != PANE_PARAMS;
    lists->values.inactive = self.pane != PANE_VALUES;
    lists->failures.inactive = self.pane != PANE_FAILURES;
    bool side_by_side = area.width >= SIDE_BY_SIDE;
    int heights[PANE_COUNT];
    share_rows(heights, area.height, side_by_side);
    Rect panes[PANE_COUNT];
    for (Pane pane = 0; pane < PANE_COUNT; pane++) {
        panes[pane] = side_by_side && pane == PANE_VALUES
                          ? rect_take_right(&panes[PANE_PARAMS], area.width / 2)
                          : rect_take_top(&area, heights[pane]);
    }
    for (Pane pane = 0; pane < PANE_COUNT; pane++)
        mouse_add_target((MouseTarget){panes[pane], .select_cell = select_pane, .row = pane});
    follow_param(lists);
    if (panes[PANE_PARAMS].height)
        draw_params(lists, panes[PANE_PARAMS]);
    if (panes[PANE_VALUES].height)
        draw_values(lists, panes[PANE_VALUES]);
    if (panes[PANE_HEAT].height)
        heatmap_draw(&self.heat, panes[PANE_HEAT], self.pane == PANE_HEAT);
    if (panes[PANE_FAILURES].height)
        draw_failures(lists, panes[PANE_FAILURES]);
}

static void draw_title(const App *app, Rect line)
{
    guint failed = failures_count(self.lists.groups);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    format_run(name, open_run_record(app->run));
    format_count(g_string_append(text, SEPARATOR), (double)self.analysis->matches, "result");
    format_count(g_string_append(text, SEPARATOR), failed, NULL);
    g_string_append(text,
                    view_refresh_is_partial(app) ? " failed" SEPARATOR "loading…" : " failed");
    draw_headline(line, name->str, text->str, "");
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        app_draw_no_run(app, area);
        return;
    }
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (pane_height(self.pane))
        draw_panes(area);
    else
        draw_empty(area,
                   self.analysis->matches ? "Nothing tuned varies here, and nothing failed"
                                          : "No results",
                   *app->terms ? "Press esc to clear the filter." : "Press 4 to open another run.");
}

static void move(Motion motion)
{
    if (!pane_height(self.pane))
        return;
    if (self.pane == PANE_HEAT)
        heatmap_move(&self.heat, motion);
    else if (self.pane == PANE_FAILURES)
        table_widget_move(&self.lists.failures, motion);
    else if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        self.pane = motion == MOVE_LEFT ? PANE_PARAMS : PANE_VALUES;
    else
        table_widget_move(self.pane == PANE_PARAMS ? &self.lists.params : &self.lists.values,
                          motion);
    follow_param(&self.lists);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!app->run)
        return false;
    words_add(words, "why");
    app_add_run_word(words, app->run);
    app_add_split_words(words, app);
    return true;
}

static void narrow(App *app, const char *binding)
{
    g_auto(GStrv) before = app->terms;
    app->terms = filter_terms_bind(before, binding);
}

static void narrow_to(App *app, const char *name, Value value)
{
    g_autofree char *text = value_to_string(value);
    g_autofree char *binding = g_strconcat(name, "=", text, NULL);
    narrow(app, binding);
}

static void narrow_to_cell(App *app)
{
    const Panel *panel = heatmap_panel(&self.heat);
    g_auto(GStrv) problem = g_regex_split_simple(" (?=[^ =]+=)", panel->title, 0, 0);
    for (GStrv binding = problem; binding && *binding; binding++)
        narrow(app, *binding);
    narrow_to(app, self.shown_axes.used[ACROSS],
              chart_key(panel->columns, self.heat.across.cursor));
    narrow_to(app, self.shown_axes.used[DOWN], chart_key(panel->series, self.heat.down.cursor));
}

static void show_results(App *app, const char *key G_GNUC_UNUSED)
{
    if (self.pane == PANE_HEAT)
        narrow_to_cell(app);
    else
        narrow_to(app, current_param(&self.lists)->name, current_level(&self.lists)->value);
    app_set_terms(app, app->terms);
    app_show(app, &results_view);
}

static void show_example(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_result(app, self.analysis->ranking,
                              select_at(current_group(&self.lists)->rows, 0));
}

static void step_axis(App *app, const char *key)
{
    const GPtrArray *varying = self.analysis->varying;
    int axis = key_is(key, "a A") ? ACROSS : DOWN, count = (int)varying->len;
    int at = find_varying(self.analysis, self.axes.used[axis]);
    int other = find_varying(self.analysis, self.axes.used[!axis]);
    int step = key_is(key, "a d") ? 1 : count - 1, next = (at + step) % count;
    if (next == other && count > AXES)
        next = (next + step) % count;
    self.axes.chosen[axis] = varying->pdata[next];
    self.axes.chosen[!axis] = varying->pdata[next == other ? at : other];
    resolve_axes(&self.axes, self.analysis);
    app->stale = true;
}

static void step_problem(App *app G_GNUC_UNUSED, const char *key)
{
    heatmap_step_panel(&self.heat, key_is(key, "]"));
}

static bool has_panes(const App *app)
{
    return app->run && pane_height(self.pane);
}

static bool on_param(const App *app)
{
    return has_panes(app) && self.pane == PANE_PARAMS;
}

static bool on_results(const App *app)
{
    return has_panes(app) && (self.pane == PANE_VALUES || self.pane == PANE_HEAT);
}

static bool on_failure(const App *app)
{
    return has_panes(app) && self.pane == PANE_FAILURES;
}

static bool has_map(const App *app)
{
    return app->run && self.heat.chart;
}

static bool has_problems(const App *app)
{
    return has_map(app) && self.heat.chart->panels->len > 1;
}

static const Key keys[] = {
    FILTER_KEY,
    {"space", "pane", "go to the next pane", next_pane, has_panes},
    {"enter", "values", "on a parameter: go to its values", next_pane, on_param},
    {"enter", "results", "on a value or a cell: filter to it, in Results", show_results,
     on_results},
    {"enter", "example", "on a failure: show an example, with its logs", show_example, on_failure},
    {"a d", "axes", "put the next parameter across the heat map, or down it", step_axis, has_map},
    {"A D", NULL, "put the parameter before there", step_axis, has_map},
    {"[ ]", "problem", "step the heat map through the problems", step_problem, has_problems},
    COPY_KEY,
    {0},
};

static const ViewModelOps model_ops = {
    .begin = begin, .compute = compute, .apply = apply, .free = model_free, .undo = undo};

const View insight_view = {.name = "Insight",
                           .keys = keys,
                           .model_ops = &model_ops,
                           .draw = draw,
                           .move = move,
                           .command = command,
                           .close = close_view};
