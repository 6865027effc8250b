/* Insight: which parameters matter, how two of them combine, and what makes points fail. */
#include <string.h>

#include "analysis/select.h"
#include "ui/actions.h"
#include "ui/details.h"
#include "ui/findings.h"
#include "ui/format.h"
#include "ui/frame.h"
#include "ui/heatmap.h"

typedef enum { PANE_PARAMS, PANE_VALUES, PANE_HEAT, PANE_FAILURES, PANE_COUNT } Pane;

enum { ACROSS, DOWN, AXES };
enum { LIST_HEADER_ROWS = 2, LEAST_PANE_ROWS = 4, SIDE_BY_SIDE = 60 };

static struct {
    const Ranking *ranking;
    int64_t run;
    GStrv terms; /* of the filter that was applied; or NULL */
    size_t matches;
    Findings findings;
    Heatmap heat;
    GPtrArray *varying;       /* of names, those that matter most first */
    const char *chosen[AXES]; /* by the user; or NULL */
    const char *axes[AXES];
    Pane pane;
} self;

static void close_view(void)
{
    findings_clear(&self.findings);
    heatmap_clear(&self.heat);
    g_clear_pointer(&self.varying, g_ptr_array_unref);
    g_strfreev(self.terms);
    memset(&self, 0, sizeof self);
}

/* The rows that it takes in full; 0 if it has nothing to show. */
static int pane_height(Pane pane)
{
    if (pane == PANE_HEAT)
        return self.heat.chart && heatmap_panel(&self.heat)->series->len
                   ? heatmap_height(&self.heat)
                   : 0;
    const Grid *grids[] = {[PANE_PARAMS] = &self.findings.params,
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

/* Among those that vary, or -1. */
static int find_varying(const char *name)
{
    guint at;
    bool found = name && g_ptr_array_find_with_equal_func(self.varying, name, g_str_equal, &at);
    return found ? (int)at : -1;
}

static void list_varying(const Table *table, const GArray *rows)
{
    const GPtrArray *importance = self.findings.importance;
    g_clear_pointer(&self.varying, g_ptr_array_unref);
    self.varying = g_ptr_array_new();
    for (guint i = 0; i < importance->len; i++)
        g_ptr_array_add(self.varying, (char *)((Importance *)importance->pdata[i])->name);
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (find_varying(name) < 0 && select_varies(table, rows, i))
            g_ptr_array_add(self.varying, (char *)name);
    }
}

static void map_axes(void)
{
    for (int axis = 0; axis < AXES; axis++)
        self.axes[axis] = find_varying(self.chosen[axis]) >= 0 ? self.chosen[axis] : NULL;
    for (int axis = 0; axis < AXES; axis++) {
        for (guint i = 0; i < self.varying->len && !self.axes[axis]; i++) {
            if (g_strcmp0(self.varying->pdata[i], self.axes[!axis]) != 0)
                self.axes[axis] = self.varying->pdata[i];
        }
    }
    heatmap_set(&self.heat, self.ranking, self.terms, self.axes[ACROSS], self.axes[DOWN]);
}

static bool load(App *app, GStrv terms, GError **error)
{
    if (!app->run || self.run != watch_run(app->run)->id)
        close_view();
    if (!app->run)
        return true;
    self.run = watch_run(app->run)->id;
    self.ranking = app_rank(app, app->run);
    g_autoptr(GArray) rows =
        select_rows(self.ranking, self.ranking->size ? (const char *const *)terms : NULL, error);
    if (!rows)
        return false;
    self.matches = rows->len;
    findings_set(&self.findings, self.ranking, rows);
    list_varying(self.ranking->table, rows);
    g_strfreev(self.terms);
    self.terms = g_strdupv(terms);
    map_axes();
    if (!pane_height(self.pane)) {
        self.pane = PANE_FAILURES;
        next_pane(app, NULL);
    }
    return true;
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

static void draw_panes(Rect area)
{
    Findings *findings = &self.findings;
    findings->params.inactive = self.pane != PANE_PARAMS;
    findings->values.inactive = self.pane != PANE_VALUES;
    findings->failures.inactive = self.pane != PANE_FAILURES;
    bool side_by_side = area.width >= SIDE_BY_SIDE;
    int heights[PANE_COUNT];
    share_rows(heights, area.height, side_by_side);
    Rect params = rect_take_top(&area, heights[PANE_PARAMS]);
    Rect values = side_by_side ? rect_take_right(&params, params.width / 2)
                               : rect_take_top(&area, heights[PANE_VALUES]);
    if (params.height)
        findings_draw_params(findings, params);
    if (values.height)
        findings_draw_values(findings, values);
    if (heights[PANE_HEAT])
        heatmap_draw(&self.heat, rect_take_top(&area, heights[PANE_HEAT]), self.pane == PANE_HEAT);
    if (heights[PANE_FAILURES])
        findings_draw_failures(findings, rect_take_top(&area, heights[PANE_FAILURES]));
}

static void draw_title(const App *app, Rect line)
{
    guint failed = 0;
    for (guint i = 0; i < self.findings.groups->len; i++)
        failed += ((FailureGroup *)self.findings.groups->pdata[i])->rows->len;
    g_autoptr(GString) text = g_string_new(NULL);
    format_run(text, watch_run(app->run));
    format_count(g_string_append(text, SEPARATOR), (double)self.matches, "result");
    format_count(g_string_append(text, SEPARATOR), failed, NULL);
    g_string_append(text, app->run->loading ? " failed" SEPARATOR "loading…" : " failed");
    draw_text(&line, STYLE_BOLD, text->str);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        action_draw_no_run(app, area);
        return;
    }
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (pane_height(self.pane))
        draw_panes(area);
    else
        draw_empty(area,
                   self.matches ? "Nothing tuned varies here, and nothing failed" : "No results",
                   *app->terms ? "Press esc to clear the filter." : "Press 4 to open another run.");
}

static void move(Motion motion)
{
    if (!pane_height(self.pane))
        return;
    if (self.pane == PANE_HEAT)
        heatmap_move(&self.heat, motion);
    else if (self.pane == PANE_FAILURES)
        grid_move(&self.findings.failures, motion);
    else if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        self.pane = motion == MOVE_LEFT ? PANE_PARAMS : PANE_VALUES;
    else if (self.pane == PANE_PARAMS)
        findings_move_param(&self.findings, motion);
    else
        grid_move(&self.findings.values, motion);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!app->run)
        return false;
    g_strv_builder_add(words, "why");
    action_add_run_word(words, app->run);
    g_autofree char *names = app->problem ? g_strjoinv(",", app->problem) : NULL;
    if (names)
        g_strv_builder_add_many(words, "--problem", names, NULL);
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
    narrow_to(app, self.axes[ACROSS], chart_key(panel->columns, self.heat.across.cursor));
    narrow_to(app, self.axes[DOWN], chart_key(panel->series, self.heat.down.cursor));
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
    details_show_result(app, self.ranking, select_at(findings_group(&self.findings)->rows, 0));
}

static void step_axis(App *app G_GNUC_UNUSED, const char *key)
{
    int axis = key_is(key, "a A") ? ACROSS : DOWN, count = (int)self.varying->len;
    int at = find_varying(self.axes[axis]), other = find_varying(self.axes[!axis]);
    int step = key_is(key, "a d") ? 1 : count - 1, next = (at + step) % count;
    if (next == other && count > AXES)
        next = (next + step) % count;
    self.chosen[axis] = self.varying->pdata[next];
    self.chosen[!axis] = self.varying->pdata[next == other ? at : other];
    map_axes();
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
    {0},
};

const View insight_view = {.name = "Insight",
                           .keys = keys,
                           .load = load,
                           .draw = draw,
                           .move = move,
                           .command = command,
                           .close = close_view};
