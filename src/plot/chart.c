#include "plot/chart.h"

#include <math.h>

#include "analysis/noise.h"
#include "analysis/select.h"
#include "analysis/summary.h"
#include "base/error.h"
#include "base/text.h"

enum { MAX_PANELS = 64, DEFAULT_GROUPS = 200, MAX_HEAT_SIDE = 200 };

typedef struct {
    Chart *chart;
    const ChartOptions *options;
    const ChartRun *runs;
    size_t count;
    GPtrArray *selections; /* the rows of each run that match the filters */
    /* These hold the interned names of the parameters that vary and are not on an axis. */
    GPtrArray *problem, *config;
    GHashTable *panels; /* by title */
    bool problems_share_panel;
    ConfidenceLevel level;
} Builder;

/* Where a row goes. */
typedef struct {
    Panel *panel;
    Value series, column;
} Place;

static void panel_free(void *data)
{
    Panel *panel = data;
    g_array_unref(panel->series);
    g_array_unref(panel->columns);
    g_hash_table_unref(panel->marks);
    g_hash_table_unref(panel->seen);
    g_free(panel);
}

static Panel *find_panel(Builder *builder, const char *title)
{
    Panel *panel = g_hash_table_lookup(builder->panels, title);
    if (panel)
        return panel;
    panel = g_new0(Panel, 1);
    panel->title = text_intern(title);
    panel->series = g_array_new(false, false, sizeof(Value));
    panel->columns = g_array_new(false, false, sizeof(Value));
    panel->marks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    panel->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_hash_table_insert(builder->panels, (char *)panel->title, panel);
    g_ptr_array_add(builder->chart->panels, panel);
    return panel;
}

static uint64_t mark_key(Value series, Value column)
{
    return value_hash(series) * 0x9e3779b97f4a7c15U + value_hash(column);
}

const Mark *panel_mark(const Panel *panel, size_t series, size_t column)
{
    uint64_t key = mark_key(chart_key(panel->series, series), chart_key(panel->columns, column));
    return g_hash_table_lookup(panel->marks, &key);
}

static void add_key(Panel *panel, GArray *keys, Value value)
{
    uint64_t key = value_hash(value) + (keys == panel->series);
    if (g_hash_table_add(panel->seen, g_memdup2(&key, sizeof key)))
        g_array_append_val(keys, value);
}

/* Rows come in order of rank, so the first value that a place gets is its best. */
static void put_mark(Place place, Mark mark)
{
    uint64_t key = mark_key(place.series, place.column);
    const Mark *old = g_hash_table_lookup(place.panel->marks, &key);
    if (old && (isfinite(old->value) || !isfinite(mark.value)))
        return;
    add_key(place.panel, place.panel->series, place.series);
    add_key(place.panel, place.panel->columns, place.column);
    g_hash_table_insert(place.panel->marks, g_memdup2(&key, sizeof key),
                        g_memdup2(&mark, sizeof mark));
}

static Mark make_mark(Builder *builder, const Ranking *ranking, size_t row)
{
    const Table *table = ranking->table;
    const Row *result = table_row(table, row);
    Mark mark = {NAN, NAN, NAN, result->status};
    double value =
        ranking->metric < 0 ? result->time_ms : table_metric_value(table, row, ranking->metric);
    if (status_is_failure(mark.status) || !isfinite(value))
        return mark;
    mark.value = value;
    /* The samples give an interval only for the time, and for rates made from it. */
    Noise noise = noise_of_samples(table, row);
    Summary summary;
    if (noise.freedom > 0 && summary_of(table, row, ranking->metric, &summary)) {
        double factor = exp(noise_margin(noise_of_median(noise, noise), &builder->level));
        mark.low = value / factor;
        mark.high = value * factor;
        builder->chart->has_intervals = true;
    }
    return mark;
}

static void append_bindings(GString *out, const Table *table, size_t row, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        Value value = table_value_named(table, row, names->pdata[i]);
        if (value.type == VALUE_MISSING)
            continue;
        g_string_append_printf(out, "%s%s=", out->len ? " " : "", (char *)names->pdata[i]);
        value_append(out, value);
    }
}

static const char *describe(const char *start, const Table *table, size_t row,
                            const GPtrArray *names)
{
    g_autoptr(GString) text = g_string_new(start);
    append_bindings(text, table, row, names);
    return text_intern(text->str);
}

/* A progress chart's column is left to the caller. */
static Place place_row(Builder *builder, const ChartRun *run, size_t row)
{
    const Table *table = run->ranking->table;
    const ChartOptions *options = builder->options;
    bool heat = options->kind == CHART_HEAT, shared = builder->problems_share_panel;
    const char *problem =
        describe(heat && builder->count > 1 ? run->name : "", table, row, builder->problem);
    Place place = {.panel = find_panel(builder, shared ? "" : problem),
                   .series = value_text(run->name)};
    if (options->kind == CHART_BARS)
        place.column = value_text(shared ? problem : describe("", table, row, builder->config));
    else if (heat)
        place.series = table_value_named(table, row, options->y);
    else if (shared && *problem)
        place.series = value_text(problem);
    if (options->x)
        place.column = table_value_named(table, row, options->x);
    return place;
}

static void add_results(Builder *builder, const ChartRun *run, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        Place place = place_row(builder, run, select_at(rows, i));
        if (place.series.type != VALUE_MISSING && place.column.type != VALUE_MISSING)
            put_mark(place, make_mark(builder, run->ranking, select_at(rows, i)));
    }
}

/* A search numbers its points as it asks for them, while a race records its losers first. */
static int64_t trial_number(const Table *table, guint32 row)
{
    return run_fact(table->run, FACT_SEARCH) ? table_row(table, row)->position : row;
}

static int by_trial_number(const void *a, const void *b, void *table)
{
    int64_t left = trial_number(table, *(const guint32 *)a),
            right = trial_number(table, *(const guint32 *)b);
    return (left > right) - (left < right);
}

/* Marks each result that beat all before it, and the best again at the last that was tried. */
static void add_progress(Builder *builder, const ChartRun *run, GArray *rows)
{
    const Ranking *ranking = run->ranking;
    g_autofree Place *places = g_new0(Place, ranking->problem_count);
    g_autofree Mark *bests = g_new0(Mark, ranking->problem_count);
    g_array_sort_with_data(rows, by_trial_number, (Table *)ranking->table);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        Place *place = &places[ranking->problem[row]];
        Mark *best = &bests[ranking->problem[row]], mark = make_mark(builder, ranking, row);
        if (!place->panel) {
            *place = place_row(builder, run, row);
            *best = (Mark){NAN, NAN, NAN, mark.status};
        }
        place->column = value_int(place->column.i + 1);
        bool gains =
            isnan(best->value) || objective_is_better(ranking->objective, mark.value, best->value);
        if (isfinite(mark.value) && gains &&
            !row_has_flag(table_row(ranking->table, row), FLAG_INFEASIBLE)) {
            *best = mark;
            put_mark(*place, mark);
        }
    }
    for (size_t i = 0; i < ranking->problem_count; i++) {
        if (places[i].panel)
            put_mark(places[i], bests[i]);
    }
}

static bool varies(const Builder *builder, const char *name)
{
    Value first = value_missing();
    bool any = false;
    for (size_t run = 0; run < builder->count; run++) {
        const GArray *rows = builder->selections->pdata[run];
        for (guint i = 0; i < rows->len; i++) {
            Value value =
                table_value_named(builder->runs[run].ranking->table, select_at(rows, i), name);
            if (any && !value_equal(first, value))
                return true;
            first = value;
            any = true;
        }
    }
    return false;
}

static void classify_names(Builder *builder, const Table *table)
{
    const Split *split = builder->runs[0].ranking->split;
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        GPtrArray *names = split_is_problem(split, name) ? builder->problem : builder->config;
        if (g_strcmp0(name, builder->options->x) != 0 &&
            g_strcmp0(name, builder->options->y) != 0 && !g_ptr_array_find(names, name, NULL) &&
            varies(builder, name))
            g_ptr_array_add(names, (char *)name);
    }
}

/* Whether problems go side by side in one panel, rather than in a panel each. */
static bool problems_share_panel(const Builder *builder)
{
    if (builder->options->kind == CHART_BARS)
        return builder->options->best || !builder->config->len;
    if (builder->options->kind == CHART_HEAT || builder->count > 1)
        return false;
    g_autoptr(GHashTable) problems = g_hash_table_new(NULL, NULL);
    const GArray *rows = builder->selections->pdata[0];
    const Table *table = builder->runs[0].ranking->table;
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(problems,
                         (char *)describe("", table, select_at(rows, i), builder->problem));
    return g_hash_table_size(problems) <= CHART_MAX_SERIES;
}

static bool check_axis(const ChartRun *run, const char *name, GError **error)
{
    const Table *table = run->ranking->table;
    if (!name || table_find_param(table, name) >= 0)
        return true;
    g_autofree const char **names = g_new0(const char *, table->params->len + 1);
    for (int i = 0; i < (int)table->params->len; i++)
        names[i] = table_param(table, i)->param.name;
    g_autofree char *suggestion = text_suggestion(name, names);
    return fail_input(error, "%s: no parameter is named %s%s", run->name, name, suggestion);
}

static bool select_run(Builder *builder, const ChartRun *run, GError **error)
{
    const ChartOptions *options = builder->options;
    if (!check_axis(run, options->x, error) || !check_axis(run, options->y, error))
        return false;
    if (!g_str_equal(ranking_objective(run->ranking), objective_name(builder->chart->objective)))
        return fail_input(error, "%s is ranked by %s, and %s by %s: choose with --metric",
                          builder->runs[0].name, objective_name(builder->chart->objective),
                          run->name, ranking_objective(run->ranking));
    GArray *rows = select_rows(run->ranking, (const char *const *)options->filters, error);
    if (!rows)
        return false;
    g_ptr_array_add(builder->selections, rows);
    return rows->len || fail_input(error, "%s: no result matches", run->name);
}

static bool cut(GArray *keys, size_t most)
{
    bool over = keys->len > most;
    if (over)
        g_array_set_size(keys, most);
    return over;
}

/* Orders the axes, and leaves out what would make the picture too large to read. */
static void sort_and_trim(Chart *chart, size_t groups)
{
    if (chart->panels->len > MAX_PANELS) {
        g_ptr_array_add(chart->notes,
                        g_strdup_printf("only the first %d of %u panels; a filter chooses others",
                                        MAX_PANELS, chart->panels->len));
        g_ptr_array_set_size(chart->panels, MAX_PANELS);
    }
    size_t most = chart->kind == CHART_BARS ? groups : MAX_HEAT_SIDE;
    bool over = false;
    for (guint i = 0; i < chart->panels->len; i++) {
        Panel *panel = chart->panels->pdata[i];
        if (chart->kind != CHART_BARS)
            g_array_sort(panel->columns, value_compare_at);
        if (chart->kind == CHART_HEAT) {
            g_array_sort(panel->series, value_compare_at);
            over |= cut(panel->series, most);
        }
        if (chart->kind == CHART_BARS || chart->kind == CHART_HEAT)
            over |= cut(panel->columns, most);
    }
    if (over)
        g_ptr_array_add(chart->notes, g_strdup_printf("only the first %zu %s", most,
                                                      chart->kind == CHART_BARS
                                                          ? "of a panel; --top N sets how many"
                                                          : "values of each parameter"));
}

static char *make_title(const Builder *builder)
{
    const Chart *chart = builder->chart;
    GString *title = g_string_new(builder->runs[0].name);
    for (size_t i = 1; i < builder->count; i++)
        g_string_append_printf(title, ", %s", builder->runs[i].name);
    bool best = chart->kind == CHART_BARS ? builder->options->best : builder->config->len > 0;
    g_string_append_printf(title, ": %s%s", best ? "best " : "", objective_name(chart->objective));
    if (chart->kind == CHART_PROGRESS)
        g_string_append(title, " so far");
    else if (chart->x)
        g_string_append_printf(title, " by %s", chart->x);
    if (chart->y)
        g_string_append_printf(title, " and %s", chart->y);
    for (char **term = builder->options->filters; term && *term; term++)
        g_string_append_printf(title, ", %s", *term);
    return g_string_free(title, false);
}

static bool build(Builder *builder, GError **error)
{
    for (size_t i = 0; i < builder->count; i++) {
        if (!select_run(builder, &builder->runs[i], error))
            return false;
    }
    for (size_t i = 0; i < builder->count; i++)
        classify_names(builder, builder->runs[i].ranking->table);
    builder->problems_share_panel = problems_share_panel(builder);
    for (size_t i = 0; i < builder->count; i++) {
        if (builder->options->kind == CHART_PROGRESS)
            add_progress(builder, &builder->runs[i], builder->selections->pdata[i]);
        else
            add_results(builder, &builder->runs[i], builder->selections->pdata[i]);
    }
    builder->chart->groups_are_problems = builder->problems_share_panel;
    sort_and_trim(builder->chart, builder->options->top ? builder->options->top : DEFAULT_GROUPS);
    builder->chart->title = make_title(builder);
    return true;
}

Chart *chart_new(const ChartRun *runs, size_t count, const ChartOptions *options, GError **error)
{
    g_autoptr(Chart) chart = g_new(Chart, 1);
    *chart = (Chart){.kind = options->kind,
                     .x = options->kind == CHART_PROGRESS ? "configs tried" : options->x,
                     .y = options->y,
                     .objective = runs[0].ranking->objective,
                     .panels = g_ptr_array_new_with_free_func(panel_free),
                     .notes = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) selections = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) problem = g_ptr_array_new();
    g_autoptr(GPtrArray) config = g_ptr_array_new();
    g_autoptr(GHashTable) panels = g_hash_table_new(g_str_hash, g_str_equal);
    Builder builder = {.chart = chart,
                       .options = options,
                       .runs = runs,
                       .count = count,
                       .selections = selections,
                       .problem = problem,
                       .config = config,
                       .panels = panels,
                       .level = {.tail = 0.025}};
    return build(&builder, error) ? g_steal_pointer(&chart) : NULL;
}

void chart_free(Chart *chart)
{
    if (!chart)
        return;
    g_ptr_array_unref(chart->panels);
    g_ptr_array_unref(chart->notes);
    g_free(chart->title);
    g_free(chart);
}
