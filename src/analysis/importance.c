#include "analysis/importance.h"

#include "base/cancel.h"

/* A sample of the space needs this many results for each value whose effect is estimated. */
enum { RESULTS_PER_VALUE = 10 };

/* The least excesses of all results, and of those that were not cut off. */
typedef struct {
    LeastSum all, timed;
} Leasts;

static void leasts_add(Leasts *leasts, guint problem, double excess, bool is_bound)
{
    least_add(&leasts->all, problem, excess);
    if (!is_bound)
        least_add(&leasts->timed, problem, excess);
}

static bool leasts_are_bound(const Leasts *leasts)
{
    return leasts->timed.problems < leasts->all.problems ||
           leasts->timed.sum > leasts->all.sum + 1e-6;
}

static bool is_cut_off(const Standings *standings, guint index)
{
    return row_has_flag(table_row(standings->ranking->table, standings->rows[index]),
                        FLAG_LOWER_BOUND);
}

guint importance_count_bounds(const Standings *standings)
{
    guint count = 0;
    for (guint i = 0; i < standings->count; i++)
        count += is_cut_off(standings, i);
    return count;
}

/* The totals over the results in which a parameter has one value. */
typedef struct {
    Level level;
    Leasts best, alone;
    double offsets; /* from the means of their problems */
    double nearest; /* the excess of the level's row */
} Tally;

/* What all the parameters' tallies read. */
typedef struct {
    const Standings *standings;
    double *times;   /* for each result */
    guint8 *changes; /* for each result: how many of its values are not the winner's, up to 2 */
    double *means;   /* for each problem, of the excess */
    double squares;  /* of all offsets from those means */
    bool has_bounds;
} Survey;

static void count_changes(Survey *survey, int param)
{
    const Standings *standings = survey->standings;
    const guint32 *cells = (guint32 *)table_param(standings->ranking->table, param)->cells->data;
    for (guint problem = 0; problem < standings->spans->len; problem++) {
        const ProblemSpan *span = standings_span(standings, problem);
        for (guint i = span->first; i < span->end; i++) {
            if (survey->changes[i] < 2)
                survey->changes[i] += cells[standings->rows[i]] != cells[span->winner];
        }
    }
}

static void survey_fill(Survey *survey)
{
    const Standings *standings = survey->standings;
    for (guint problem = 0; problem < standings->spans->len; problem++) {
        const ProblemSpan *span = standings_span(standings, problem);
        double sum = 0;
        for (guint i = span->first; i < span->end; i++)
            sum += standings->excess[i];
        double mean = survey->means[problem] = sum / (span->end - span->first);
        for (guint i = span->first; i < span->end; i++) {
            survey->squares += (standings->excess[i] - mean) * (standings->excess[i] - mean);
            survey->times[i] = table_row(standings->ranking->table, standings->rows[i])->time_ms;
        }
    }
    for (guint i = 0; i < standings->params->len; i++)
        count_changes(survey, g_array_index(standings->params, int, i));
}

/* Fills in a tally for each of the column's values, and returns the best without the winner's
 * value. */
static Leasts tally_values(const Survey *survey, const ParamColumn *column, Tally *tallies)
{
    const Standings *standings = survey->standings;
    const guint32 *cells = (guint32 *)column->cells->data;
    Leasts without = {0};
    for (guint problem = 0; problem < standings->spans->len; problem++) {
        const ProblemSpan *span = standings_span(standings, problem);
        guint32 winning = cells[span->winner];
        tallies[winning].level.wins++;
        for (guint i = span->first; i < span->end; i++) {
            guint32 cell = cells[standings->rows[i]];
            Tally *tally = &tallies[cell];
            double excess = standings->excess[i];
            bool is_first = !tally->level.results++;
            bool is_bound = survey->has_bounds && is_cut_off(standings, i);
            if (is_first || survey->times[i] < tally->level.best_ms) {
                tally->level.best_ms = survey->times[i];
                tally->level.best_is_bound = is_bound;
            }
            if (is_first || MAX(excess, 0) < tally->nearest) {
                tally->nearest = MAX(excess, 0);
                tally->level.row = standings->rows[i];
            }
            tally->offsets += excess - survey->means[problem];
            leasts_add(&tally->best, problem, excess, is_bound);
            if (survey->changes[i] == (cell != winning))
                leasts_add(&tally->alone, problem, excess, is_bound);
            if (cell != winning)
                leasts_add(&without, problem, excess, is_bound);
        }
    }
    return without;
}

static int by_value(const void *a, const void *b)
{
    return value_compare(((const Level *)a)->value, ((const Level *)b)->value);
}

static Importance *measure_param(const Survey *survey, int param)
{
    const ParamColumn *column = table_param(survey->standings->ranking->table, param);
    g_autofree Tally *tallies = g_new0(Tally, column->values->len);
    Importance *importance = g_new(Importance, 1);
    Leasts without = tally_values(survey, column, tallies);
    *importance = (Importance){column->param.name, param, least_slowdown(&without.all),
                               .sensitivity_is_bound = leasts_are_bound(&without),
                               .levels = g_array_new(false, false, sizeof(Level))};
    double between = 0;
    for (guint i = 0; i < column->values->len; i++) {
        Tally *tally = &tallies[i];
        if (!tally->level.results)
            continue;
        between += tally->offsets * tally->offsets / tally->level.results;
        tally->level.value = g_array_index(column->values, Value, i);
        tally->level.slowdown = least_slowdown(&tally->best.all);
        tally->level.slowdown_is_bound = leasts_are_bound(&tally->best);
        /* A mean over only some of the problems could not be set beside the slowdown. */
        bool complete = tally->alone.all.problems == tally->best.all.problems;
        tally->level.alone = complete ? least_slowdown(&tally->alone.all) : NAN;
        tally->level.alone_is_bound = complete && leasts_are_bound(&tally->alone);
        g_array_append_val(importance->levels, tally->level);
    }
    g_array_sort(importance->levels, by_value);
    /* Equal times leave only rounding errors. */
    bool varies = survey->squares > 1e-18 * survey->standings->count;
    importance->share = varies ? between / survey->squares : 0;
    return importance;
}

/* Whether the results are most of the space, or a large and fair sample of it. A search that
 * learns gathers its points where it is fast, so they are never fair. */
static bool stand_for_space(const Standings *standings, const GPtrArray *all)
{
    const Run *run = standings->ranking->table->run;
    double combinations = standings->spans->len, effects = 0;
    for (guint i = 0; i < all->len; i++) {
        guint values = ((const Importance *)all->pdata[i])->levels->len;
        combinations *= values;
        effects += values - 1;
    }
    bool is_large = standings->count - standings->spans->len >= RESULTS_PER_VALUE * effects;
    if (standings_are_searched(standings))
        return is_large && g_str_equal(run_fact(run, FACT_SEARCH), "random");
    return is_large || 2 * standings->count >= combinations;
}

static void importance_free(void *data)
{
    g_array_unref(((Importance *)data)->levels);
    g_free(data);
}

static int by_sensitivity(const void *left, const void *right)
{
    const Importance *a = *(Importance *const *)left, *b = *(Importance *const *)right;
    double first = fmax(a->sensitivity, 0), second = fmax(b->sensitivity, 0);
    if (first != second)
        return first > second ? -1 : 1;
    return (a->share < b->share) - (a->share > b->share);
}

GPtrArray *importance_measure(const Standings *standings)
{
    g_autofree double *times = g_new(double, standings->count);
    g_autofree guint8 *changes = g_new0(guint8, standings->count);
    g_autofree double *means = g_new(double, standings->spans->len);
    Survey survey = {standings, times, changes, means, 0, importance_count_bounds(standings) > 0};
    survey_fill(&survey);
    GPtrArray *all = g_ptr_array_new_with_free_func(importance_free);
    double sum = 0;
    for (guint i = 0; i < standings->params->len && !cancel_asked(); i++) {
        Importance *importance = measure_param(&survey, g_array_index(standings->params, int, i));
        sum += importance->share;
        g_ptr_array_add(all, importance);
    }
    /* Parameters that move together explain the same variation twice. */
    double whole = !survey.has_bounds && stand_for_space(standings, all) ? fmax(sum, 1) : NAN;
    for (guint i = 0; i < all->len; i++)
        ((Importance *)all->pdata[i])->share /= whole;
    g_ptr_array_sort(all, by_sensitivity);
    return all;
}
