/* What Insight finds in the results that pass a filter. */
#include <math.h>
#include <string.h>

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/rank.h"
#include "analysis/select.h"
#include "base/number.h"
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
    const Ranking *ranking; /* lent */
    GStrv terms;            /* never NULL */
    size_t matches;
    GPtrArray *importance; /* of Importance */
    GPtrArray *groups;     /* of FailureGroup */
    GPtrArray *varying;    /* of names, those that matter most first */
} Study;

static GStrv or_none(GStrv terms)
{
    static char *none[] = {NULL};
    return terms ? terms : none;
}

/* The index among those that vary, or -1. `name` may be NULL. */
static int study_find_varying(const Study *study, const char *name)
{
    guint at;
    bool found = name && g_ptr_array_find_with_equal_func(study->varying, name, g_str_equal, &at);
    return found ? (int)at : -1;
}

static void list_varying(Study *study, const GArray *rows)
{
    const Table *table = study->ranking->table;
    study->varying = g_ptr_array_new();
    for (guint i = 0; i < study->importance->len; i++)
        g_ptr_array_add(study->varying, (char *)((Importance *)study->importance->pdata[i])->name);
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (study_find_varying(study, name) < 0 && select_varies(table, rows, i))
            g_ptr_array_add(study->varying, (char *)name);
    }
}

/* `terms` may be NULL. On a large run with failures it takes seconds. */
static Study *study_new(const Ranking *ranking, GStrv terms, GError **error)
{
    g_autoptr(GArray) rows = results_table_select(ranking, terms, error);
    if (!rows)
        return NULL;
    Study *study = g_rc_box_new(Study);
    *study =
        (Study){ranking, g_strdupv(or_none(terms)), rows->len, importance_measure(ranking, rows),
                .groups = failures_explain(ranking->table, rows)};
    list_varying(study, rows);
    return study;
}

static Study *study_ref(Study *study)
{
    return g_rc_box_acquire(study);
}

static void clear(void *data)
{
    Study *study = data;
    g_strfreev(study->terms);
    g_ptr_array_unref(study->importance);
    g_ptr_array_unref(study->groups);
    g_ptr_array_unref(study->varying);
}

static void study_unref(Study *study)
{
    g_rc_box_release_full(study, clear);
}

/* Whether study_new would only make it again. */
static bool study_is_of(const Study *study, const Ranking *ranking, GStrv terms)
{
    return study->ranking == ranking &&
           g_strv_equal((const char *const *)study->terms, (const char *const *)or_none(terms));
}

/* The lists of Insight: the parameters that matter, the values of one, and the failures. */

/* Below the failures, while they have the keys. */
enum { ADVICE_ROWS = 5 };

/* All zero is empty. */
typedef struct {
    GPtrArray *importance, *groups;
    TableWidget params, values, failures;
    bool averaged; /* set by the owner: slowdowns are means over problems */
    size_t listed; /* the parameter whose values are listed */
} Findings;

enum { BAR_WIDTH = 40, LEAST_LIST_ROWS = 2 };
enum { NAME, FIGURE, SLOWDOWN, BAR, COUNT, RULE, CAUSE };

/* What is under each list's cursor, if that list has rows. */
static const Importance *findings_param(const Findings *findings)
{
    return findings->importance->pdata[findings->params.scroll.cursor];
}

static const Level *level_at(const Findings *findings, size_t index)
{
    return &g_array_index(findings_param(findings)->levels, Level, index);
}

static const Level *findings_level(const Findings *findings)
{
    return level_at(findings, findings->values.scroll.cursor);
}

static const FailureGroup *findings_group(const Findings *findings)
{
    return findings->groups->pdata[findings->failures.scroll.cursor];
}

static void list_values(Findings *findings)
{
    TableWidget *grid = &findings->values;
    findings->listed = findings->params.scroll.cursor;
    table_widget_reset(grid, findings->importance->len ? findings_param(findings)->levels->len : 0);
    table_widget_add(grid, (TableColumn){"value", FIT_PINNED, .kind = NAME});
    table_widget_add(grid, (TableColumn){"time", FIT_PINNED, .kind = FIGURE});
    table_widget_add(grid, (TableColumn){findings->averaged ? "mean vs best" : "vs best", FIT_SPARE,
                                         .kind = SLOWDOWN});
    table_widget_add(grid, (TableColumn){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

static void set_params(Findings *findings, GPtrArray *importance)
{
    TableWidget *grid = &findings->params;
    const char *name =
        grid->scroll.moved && grid->scroll.count ? findings_param(findings)->name : "";
    g_clear_pointer(&findings->importance, g_ptr_array_unref);
    findings->importance = importance;
    grid->scroll.cursor = 0;
    for (guint i = 0; i < importance->len; i++) {
        if (g_str_equal(((Importance *)importance->pdata[i])->name, name))
            grid->scroll.cursor = i;
    }
    table_widget_reset(grid, importance->len);
    table_widget_add(grid, (TableColumn){"parameter", FIT_PINNED, .kind = NAME, .left = true});
    table_widget_add(grid, (TableColumn){"share", FIT_PINNED, .kind = FIGURE});
    table_widget_add(grid, (TableColumn){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

/* Shares both. The cursor stays on its parameter. */
static void findings_set(Findings *findings, GPtrArray *importance, GPtrArray *groups)
{
    set_params(findings, g_ptr_array_ref(importance));
    list_values(findings);
    g_clear_pointer(&findings->groups, g_ptr_array_unref);
    findings->groups = g_ptr_array_ref(groups);
    TableWidget *grid = &findings->failures;
    table_widget_reset(grid, findings->groups->len);
    table_widget_add(grid, (TableColumn){"failed", FIT_PINNED, .kind = COUNT});
    table_widget_add(grid, (TableColumn){"when", FIT_PINNED, .kind = RULE, .left = true});
    table_widget_add(grid, (TableColumn){"cause", FIT_PINNED, .kind = CAUSE, .left = true});
}

static void findings_clear(Findings *findings)
{
    g_clear_pointer(&findings->importance, g_ptr_array_unref);
    g_clear_pointer(&findings->groups, g_ptr_array_unref);
    table_widget_clear(&findings->params);
    table_widget_clear(&findings->values);
    table_widget_clear(&findings->failures);
}

/* Lists the values of the parameter under the cursor, if that has moved. */
static void findings_follow_param(Findings *findings)
{
    if (findings->listed == findings->params.scroll.cursor)
        return;
    findings->values.scroll = (Scroll){0};
    list_values(findings);
}

static void fill_param(const void *owner, size_t row, const TableColumn *column, Cell *cell)
{
    const Importance *importance = ((const Findings *)owner)->importance->pdata[row];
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
        for (guint i = 0; i < findings_param(owner)->levels->len; i++)
            worst = fmax(worst, level_at(owner, i)->slowdown);
        format_bar(cell->text, level->slowdown / worst * cell->width);
        cell->style = level->slowdown > 1 ? STYLE_DIM : STYLE_GOOD;
    }
}

static void fill_failure(const void *owner, size_t row, const TableColumn *column, Cell *cell)
{
    const FailureGroup *group = ((const Findings *)owner)->groups->pdata[row];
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

/* Each with its title. */
static void findings_draw_params(Findings *findings, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "What the time depends on");
    table_widget_draw(&findings->params, area, fill_param, findings);
}

static void findings_draw_values(Findings *findings, Rect area)
{
    g_autofree char *title = g_strconcat("Best at each ", findings_param(findings)->name, NULL);
    draw_rule(rect_take_top(&area, 1), title);
    table_widget_draw(&findings->values, area, fill_value, findings);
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
    g_autoptr(Pager) page = pager_new(NULL, 0);
    if (text->len)
        pager_add(page, NULL, STYLE_PLAIN, text->str);
    if (*group->cause)
        pager_add(page, NULL, STYLE_BAD, group->cause);
    pager_draw(page, area);
}

static void findings_draw_failures(Findings *findings, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "Failures");
    table_widget_column(&findings->failures, 1)->widest = MAX(area.width / 2, 1);
    if (!findings->failures.inactive && area.height > LEAST_LIST_ROWS)
        draw_advice(findings_group(findings),
                    rect_take_bottom(&area, MIN(ADVICE_ROWS, area.height - LEAST_LIST_ROWS)));
    table_widget_draw(&findings->failures, area, fill_failure, findings);
}

/* Insight: which parameters matter, how two of them combine, and what makes points fail. */

typedef enum { PANE_PARAMS, PANE_VALUES, PANE_HEAT, PANE_FAILURES, PANE_COUNT } Pane;

enum { ACROSS, DOWN, AXES };
enum { LIST_HEADER_ROWS = 2, LEAST_PANE_ROWS = 4, SIDE_BY_SIDE = 60 };

typedef struct {
    const char *chosen[AXES]; /* by the user; or NULL */
    const char *used[AXES];
} Axes;

typedef struct {
    Axes axes;
    Study *earlier; /* or NULL */
    Study *fresh;   /* NULL if the earlier one serves */
    Chart *chart;
} Draft;

static struct {
    int64_t run;
    Study *study;
    Findings findings;
    Heatmap heat;
    Axes axes, shown_axes;
    Pane pane;
} self;

static void close_view(void)
{
    findings_clear(&self.findings);
    heatmap_clear(&self.heat);
    g_clear_pointer(&self.study, study_unref);
    memset(&self, 0, sizeof self);
}

/* The rows that it takes in full; 0 if it has nothing to show. */
static int pane_height(Pane pane)
{
    if (pane == PANE_HEAT)
        return self.heat.chart && heatmap_panel(&self.heat)->series->len
                   ? heatmap_height(&self.heat)
                   : 0;
    const TableWidget *grids[] = {[PANE_PARAMS] = &self.findings.params,
                                  [PANE_VALUES] = &self.findings.values,
                                  [PANE_FAILURES] = &self.findings.failures};
    int rows = (int)grids[pane]->scroll.count;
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

static void settle_axes(Axes *axes, const Study *study)
{
    for (int axis = 0; axis < AXES; axis++) {
        bool varies = study_find_varying(study, axes->chosen[axis]) >= 0;
        axes->used[axis] = varies ? axes->chosen[axis] : NULL;
    }
    for (int axis = 0; axis < AXES; axis++) {
        for (guint i = 0; i < study->varying->len && !axes->used[axis]; i++) {
            if (g_strcmp0(study->varying->pdata[i], axes->used[!axis]) != 0)
                axes->used[axis] = study->varying->pdata[i];
        }
    }
}

static void *begin(const App *app)
{
    Draft *draft = g_new0(Draft, 1);
    if (self.run == open_run_run(app->run)->id)
        draft->axes = self.axes;
    if (view_refresh_is_ready(app))
        draft->earlier = study_ref(self.study);
    return draft;
}

static Study *study_of(const Draft *draft)
{
    return draft->fresh ? draft->fresh : draft->earlier;
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    Draft *draft = data;
    if (!draft->earlier || !study_is_of(draft->earlier, *rankings, terms)) {
        draft->fresh = study_new(*rankings, terms, error);
        if (!draft->fresh)
            return false;
    }
    const Study *study = study_of(draft);
    const char *const *used = draft->axes.used;
    settle_axes(&draft->axes, study);
    draft->chart = heatmap_chart(study->ranking, study->terms, used[ACROSS], used[DOWN]);
    return true;
}

static void apply(App *app, void *data)
{
    Draft *draft = data;
    if (self.run != open_run_run(app->run)->id)
        close_view();
    self.run = open_run_run(app->run)->id;
    self.axes = self.shown_axes = draft->axes;
    heatmap_set(&self.heat, g_steal_pointer(&draft->chart));
    g_clear_pointer(&self.study, study_unref);
    self.study = study_ref(study_of(draft));
    self.findings.averaged = self.study->ranking->problem_count > 1;
    findings_set(&self.findings, self.study->importance, self.study->groups);
    if (!pane_height(self.pane)) {
        self.pane = PANE_FAILURES;
        next_pane(app, NULL);
    }
}

static void draft_free(void *data)
{
    Draft *draft = data;
    g_clear_pointer(&draft->chart, chart_free);
    g_clear_pointer(&draft->earlier, study_unref);
    g_clear_pointer(&draft->fresh, study_unref);
    g_free(draft);
}

static void undo(void)
{
    self.axes = self.shown_axes;
}

/* Deals out the rows one by one. If they are too few for all, the pane with the keys gets them. */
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
    for (Pane pane = 0; pane < PANE_COUNT; pane++)
        least += heights[pane] = MIN(wanted[pane], LEAST_PANE_ROWS);
    if (least > room) {
        for (Pane pane = 0; pane < PANE_COUNT; pane++)
            heights[pane] = pane == active ? room : 0;
        return;
    }
    /* The pane with the keys has two turns in each round. */
    for (int turn = 0, spare = room - least; spare && turn < room * (PANE_COUNT + 1); turn++) {
        Pane pane = turn % (PANE_COUNT + 1) ? (Pane)(turn % (PANE_COUNT + 1) - 1) : active;
        if (heights[pane] < wanted[pane]) {
            heights[pane]++;
            spare--;
        }
    }
}

static void aim_at_pane(void *owner G_GNUC_UNUSED, size_t pane, size_t column G_GNUC_UNUSED)
{
    self.pane = (Pane)pane;
}

static void draw_panes(Rect area)
{
    Findings *findings = &self.findings;
    findings->params.inactive = self.pane != PANE_PARAMS;
    findings->values.inactive = self.pane != PANE_VALUES;
    findings->failures.inactive = self.pane != PANE_FAILURES;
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
        mouse_add_target((MouseTarget){panes[pane], .select_cell = aim_at_pane, .row = pane});
    findings_follow_param(findings);
    if (panes[PANE_PARAMS].height)
        findings_draw_params(findings, panes[PANE_PARAMS]);
    if (panes[PANE_VALUES].height)
        findings_draw_values(findings, panes[PANE_VALUES]);
    if (panes[PANE_HEAT].height)
        heatmap_draw(&self.heat, panes[PANE_HEAT], self.pane == PANE_HEAT);
    if (panes[PANE_FAILURES].height)
        findings_draw_failures(findings, panes[PANE_FAILURES]);
}

static void draw_title(const App *app, Rect line)
{
    guint failed = failures_count(self.findings.groups);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    format_run(name, open_run_run(app->run));
    format_count(g_string_append(text, SEPARATOR), (double)self.study->matches, "result");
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
                   self.study->matches ? "Nothing tuned varies here, and nothing failed"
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
        table_widget_move(&self.findings.failures, motion);
    else if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        self.pane = motion == MOVE_LEFT ? PANE_PARAMS : PANE_VALUES;
    else
        table_widget_move(self.pane == PANE_PARAMS ? &self.findings.params : &self.findings.values,
                          motion);
    findings_follow_param(&self.findings);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!app->run)
        return false;
    g_strv_builder_add(words, "why");
    app_add_run_word(words, app->run);
    app_add_split_words(words, app);
    return true;
}

/* Adds NAME=VALUE to the filter, in place of the values that it listed for that name. */
static void narrow(App *app, const char *binding)
{
    size_t prefix = strcspn(binding, "=") + 1;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (GStrv term = app->terms; *term; term++) {
        if (strncmp(*term, binding, prefix) != 0 || (*term)[prefix] == '=')
            g_strv_builder_add(builder, *term);
    }
    g_autofree char *added = g_strconcat(binding, strlen(binding) == prefix ? "''" : "", NULL);
    g_strv_builder_add(builder, added);
    g_strfreev(app->terms);
    app->terms = g_strv_builder_end(builder);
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
        narrow_to(app, findings_param(&self.findings)->name, findings_level(&self.findings)->value);
    app_set_terms(app, app->terms);
    app_show(app, &results_view);
}

static void show_example(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_result(app, self.study->ranking,
                              select_at(findings_group(&self.findings)->rows, 0));
}

static void step_axis(App *app, const char *key)
{
    const GPtrArray *varying = self.study->varying;
    int axis = key_is(key, "a A") ? ACROSS : DOWN, count = (int)varying->len;
    int at = study_find_varying(self.study, self.axes.used[axis]);
    int other = study_find_varying(self.study, self.axes.used[!axis]);
    int step = key_is(key, "a d") ? 1 : count - 1, next = (at + step) % count;
    if (next == other && count > AXES)
        next = (next + step) % count;
    self.axes.chosen[axis] = varying->pdata[next];
    self.axes.chosen[!axis] = varying->pdata[next == other ? at : other];
    settle_axes(&self.axes, self.study);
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

static const ViewModelOps model_ops = {false, begin, compute, apply, draft_free, undo};

const View insight_view = {.name = "Insight",
                           .keys = keys,
                           .model_ops = &model_ops,
                           .draw = draw,
                           .move = move,
                           .command = command,
                           .close = close_view};
