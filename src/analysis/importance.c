#include "analysis/importance.h"

#include <math.h>

#include "analysis/select.h"

typedef struct {
    guint32 row, problem;
    double offset; /* its log time, less its problem's mean */
    double excess; /* its log time, less its problem's least */
} LogTime;

/* The totals over the rows in which a parameter has one value. */
typedef struct {
    double count, offsets, best_ms;
    guint32 problem;         /* the last problem that was seen */
    double least;            /* the least excess in that problem */
    double problems, excess; /* how many problems were seen, and the sum of their `least` */
} Tally;

static void centre(LogTime *times, guint count)
{
    double sum = 0, least = INFINITY;
    for (guint i = 0; i < count; i++) {
        sum += times[i].offset;
        least = fmin(least, times[i].offset);
    }
    for (guint i = 0; i < count; i++) {
        times[i].excess = times[i].offset - least;
        times[i].offset -= sum / count;
    }
}

static GArray *collect_times(const Ranking *ranking, const GArray *rows)
{
    GArray *times = g_array_new(false, false, sizeof(LogTime));
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        LogTime entry = {.row = row,
                         .problem = ranking->split->plain ? 0 : ranking->problem[row],
                         .offset = log(table_row(ranking->table, row)->time_ms)};
        if (isfinite(entry.offset))
            g_array_append_val(times, entry);
    }
    for (guint first = 0, end = 0; first < times->len; first = end) {
        LogTime *start = &g_array_index(times, LogTime, first);
        while (end < times->len && g_array_index(times, LogTime, end).problem == start->problem)
            end++;
        centre(start, end - first);
    }
    return times;
}

static void tally_add(Tally *tally, const LogTime *entry, double ms)
{
    if (tally->count == 0 || tally->problem != entry->problem) {
        tally->problem = entry->problem;
        tally->problems++;
        tally->least = entry->excess;
        tally->excess += entry->excess;
    } else if (entry->excess < tally->least) {
        tally->excess -= tally->least - entry->excess;
        tally->least = entry->excess;
    }
    tally->best_ms = tally->count == 0 ? ms : fmin(tally->best_ms, ms);
    tally->count++;
    tally->offsets += entry->offset;
}

static int by_value(const void *a, const void *b)
{
    return value_compare(((const Level *)a)->value, ((const Level *)b)->value);
}

static Importance *measure_param(const Table *table, const GArray *times, int param)
{
    const ParamColumn *column = table_param(table, param);
    g_autofree Tally *tallies = g_new0(Tally, column->values->len);
    double total = 0, between = 0;
    for (guint i = 0; i < times->len; i++) {
        const LogTime *entry = &g_array_index(times, LogTime, i);
        tally_add(&tallies[table_cell(table, entry->row, param)], entry,
                  table_row(table, entry->row)->time_ms);
        total += entry->offset * entry->offset;
    }
    Importance *importance = g_new0(Importance, 1);
    importance->name = column->param.name;
    importance->levels = g_array_new(false, false, sizeof(Level));
    for (guint i = 0; i < column->values->len; i++) {
        const Tally *tally = &tallies[i];
        if (tally->count == 0)
            continue;
        between += tally->offsets * tally->offsets / tally->count;
        Level level = {g_array_index(column->values, Value, i), tally->best_ms,
                       exp(tally->excess / tally->problems)};
        g_array_append_val(importance->levels, level);
    }
    g_array_sort(importance->levels, by_value);
    /* Equal times leave only rounding errors. */
    importance->share = total > 1e-18 * times->len ? between / total : 0;
    return importance;
}

static void importance_free(void *data)
{
    g_array_unref(((Importance *)data)->levels);
    g_free(data);
}

static int by_share(const void *left, const void *right)
{
    const Importance *a = *(Importance *const *)left, *b = *(Importance *const *)right;
    return (a->share < b->share) - (a->share > b->share);
}

GPtrArray *importance_measure(const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autoptr(GArray) times = collect_times(ranking, rows);
    GPtrArray *all = g_ptr_array_new_with_free_func(importance_free);
    double sum = 0;
    for (int i = 0; i < (int)table->params->len; i++) {
        Param param = table_param(table, i)->param;
        if (param.flags & PARAM_DERIVED ||
            (!ranking->split->plain && split_is_problem(ranking->split, param.name)))
            continue;
        Importance *importance = measure_param(table, times, i);
        sum += importance->share;
        if (importance->levels->len > 1)
            g_ptr_array_add(all, importance);
        else
            importance_free(importance);
    }
    /* Parameters that move together explain the same variation twice. */
    for (guint i = 0; i < all->len && sum > 1; i++)
        ((Importance *)all->pdata[i])->share /= sum;
    g_ptr_array_sort(all, by_share);
    return all;
}
