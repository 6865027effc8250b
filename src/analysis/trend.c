#include "analysis/trend.h"

#include "analysis/change_points.h"
#include "analysis/select.h"
#include "base/hash.h"

void trend_run_free(TrendRun *run)
{
    run_free(run->run);
    commit_free(run->commit);
    g_free(run);
}

static void entry_clear(void *data)
{
    TrendEntry *entry = data;
    point_free(entry->point);
    g_strfreev(entry->changed);
}

static void series_free(void *data)
{
    TrendSeries *series = data;
    point_free(series->problem);
    g_array_unref(series->entries);
    g_free(series);
}

Trend *trend_new(GPtrArray *runs, const Ranking *newest)
{
    Trend *trend = g_new(Trend, 1);
    *trend = (Trend){.name = g_strdup(newest->table->run->name),
                     .objective = newest->objective,
                     .split = split_copy(newest->split),
                     .runs = runs,
                     .series = g_ptr_array_new_with_free_func(series_free),
                     .by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return trend;
}

void trend_free(Trend *trend)
{
    if (!trend)
        return;
    g_hash_table_unref(trend->by_key);
    g_ptr_array_unref(trend->series);
    g_ptr_array_unref(trend->runs);
    split_free(trend->split);
    g_free(trend->name);
    g_free(trend);
}

static Point *part_of(const Point *point, const Split *split, bool problem)
{
    Point *part = point_new(point->count);
    part->count = 0;
    for (const Binding *at = point->bindings; at < point->bindings + point->count; at++) {
        if (!(at->param.flags & PARAM_DERIVED) &&
            split_is_problem(split, at->param.name) == problem)
            part->bindings[part->count++] = *at;
    }
    return part;
}

static TrendSeries *find_series(Trend *trend, const Point *point, const Run *run)
{
    const char *device = run_fact(run, FACT_DEVICE);
    uint64_t key =
        hash_mix(split_problem_key(trend->split, point), device ? g_str_hash(device) : 0);
    TrendSeries *series = g_hash_table_lookup(trend->by_key, &key);
    if (series)
        return series;
    series = g_new(TrendSeries, 1);
    *series = (TrendSeries){part_of(point, trend->split, true), device ? text_intern(device) : NULL,
                            g_array_new(false, false, sizeof(TrendEntry))};
    g_array_set_clear_func(series->entries, entry_clear);
    g_hash_table_insert(trend->by_key, g_memdup2(&key, sizeof key), series);
    g_ptr_array_add(trend->series, series);
    trend->has_several_devices |= series->device != ((TrendSeries *)*trend->series->pdata)->device;
    return series;
}

/* The rows come in order of rank, so each problem's first is its winner. */
void trend_add_run(Trend *trend, guint place, const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autofree bool *has_winner = g_new0(bool, ranking->problem_count);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        double value = objective_value(table, row, ranking->metric);
        bool is_unranked = !ranking->split->plain && !ranking->rank[row];
        if (has_winner[ranking->problem[row]] || is_unranked || !(value > 0) || isinf(value))
            continue;
        has_winner[ranking->problem[row]] = true;
        TrendEntry entry = {trend->runs->pdata[place],      place, table_point(table, row),
                            table_row(table, row)->time_ms, value, .ratio = NAN};
        TrendSeries *series = find_series(trend, entry.point, table->run);
        if (series->entries->len && trend_entry(series, 0)->place == place)
            entry_clear(&entry);
        else
            g_array_prepend_val(series->entries, entry);
    }
}

void trend_find_changes(Trend *trend, double threshold)
{
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        guint count = series->entries->len;
        g_autofree double *values = g_new(double, count);
        g_autofree double *levels = g_new(double, count);
        for (guint at = 0; at < count; at++)
            values[at] = trend_entry(series, at)->value;
        change_points_find(values, count, threshold, levels);
        for (guint at = 0; at < count; at++) {
            trend_entry(series, at)->level = levels[at];
            if (at && levels[at] != levels[at - 1])
                trend_entry(series, at)->ratio = trend_ratio(trend, levels[at - 1], levels[at]);
        }
    }
}

double trend_date(const TrendRun *run)
{
    bool is_commit = run->commit && !g_str_has_suffix(run_fact(run->run, FACT_COMMIT), "+");
    return is_commit ? run->commit->date : run->run->started;
}

Point *trend_config(const Trend *trend, const TrendEntry *entry)
{
    return part_of(entry->point, trend->split, false);
}

char *trend_describe_series(const Trend *trend, const TrendSeries *series)
{
    g_autofree char *problem =
        series->problem->count ? point_describe(series->problem) : g_strdup(trend->name);
    if (!trend->has_several_devices)
        return g_steal_pointer(&problem);
    return g_strdup_printf("%s on %s", problem,
                           series->device ? series->device : "an unknown device");
}
