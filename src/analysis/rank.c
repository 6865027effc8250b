#include "analysis/rank.h"

#include <math.h>

#include "analysis/noise.h"
#include "analysis/order.h"
#include "analysis/ties.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/tuning.h"

/* Within a problem, the ranked stages come first and then these. */
enum { CLASS_UNRANKED = STAGE_COUNT, CLASS_FAILED, CLASS_COUNT };

Split *ranking_choose_split(const Table *table, const RankOptions *options, GError **error)
{
    bool given = (options->problem || options->tune) && table_size(table);
    if (!given && table->run->split)
        return split_copy(table->run->split);
    int count = (int)table->params->len;
    g_autofree Param *params = g_new(Param, count);
    for (int i = 0; i < count; i++)
        params[i] = table_param(table, i)->param;
    return split_new(params, count, given ? (const char *const *)options->problem : NULL,
                     given ? (const char *const *)options->tune : NULL, error);
}

static bool means_time(const char *name)
{
    return !g_ascii_strcasecmp(name, "time") || !g_ascii_strcasecmp(name, "time_ms");
}

static int find_metric(const Table *table, const char *name)
{
    g_autofree const char **names = g_new0(const char *, table->metrics->len + 1);
    for (int i = 0; i < (int)table->metrics->len; i++)
        names[i] = table_metric(table, i)->name;
    return text_find_name(name, names);
}

static bool fail_metric(const Table *table, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, table->metrics->len + 2);
    names[0] = "time";
    for (int i = 0; i < (int)table->metrics->len; i++)
        names[i + 1] = table_metric(table, i)->name;
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_autofree char *suggestion = text_suggestion(name, names);
    return fail_input(error, "--metric: %s is not one of %s%s", name, all, suggestion);
}

bool ranking_more_is_better(const char *metric)
{
    return g_regex_match_simple("/s(ec(ond)?)?\\b|flops|per.?sec|throughput|bandwidth|[gtm]bps|"
                                "speed|occupancy|efficiency|accuracy|score",
                                metric, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Until a result has the run's own objective, time stands in for it. */
static bool choose_objective(Ranking *ranking, const char *asked, GError **error)
{
    const Table *table = ranking->table;
    const char *objective = table->run->objective;
    bool by_time = !objective || means_time(objective);
    int own = by_time ? -1 : find_metric(table, objective);
    ranking->metric = own;
    ranking->maximise = table->run->maximise && (by_time || own >= 0);
    if (!asked || !ranking->size)
        return true;
    ranking->metric = means_time(asked) ? -1 : find_metric(table, asked);
    if (ranking->metric < 0 && !means_time(asked))
        return fail_metric(table, asked, error);
    if (ranking->metric != own)
        ranking->maximise = ranking->metric >= 0 &&
                            ranking_more_is_better(table_metric(table, ranking->metric)->name);
    return true;
}

/* NAN for a row that cannot be ranked. */
static double objective_of(const Ranking *ranking, size_t row)
{
    const Row *result = table_row(ranking->table, row);
    if (result->status != STATUS_OK)
        return NAN;
    return ranking->metric < 0 ? result->time_ms
                               : table_metric_value(ranking->table, row, ranking->metric);
}

/* `order` is the mesh's at this point. */
static void number_problems(Ranking *ranking)
{
    g_autofree uint64_t *keys = order_problem_keys(ranking->table, ranking->split, ranking->size);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        const uint64_t *first = g_hash_table_lookup(firsts, &keys[row]);
        if (!first)
            g_hash_table_add(firsts, &keys[row]);
        ranking->problem[row] = first ? ranking->problem[first - keys] : ranking->problem_count++;
    }
    ranking->best = g_new(guint32, ranking->problem_count);
    for (size_t i = 0; i < ranking->problem_count; i++)
        ranking->best[i] = NO_ROW;
}

/* Whether a finalist's value is too far behind the best finalist's to contend with it. */
static bool is_out_of_contention(const Ranking *ranking, double value, double best)
{
    return value > 0 && best > 0 &&
           (ranking->maximise ? best / value : value / best) > RACE_CONTENTION;
}

/* With several inputs, a config's stage may have been earned on another input. So on each input
 * only the finalists that are in contention rank first, and all the others follow by the objective.
 * `order` is the objective's at this point. */
static void classify_inputs(const Ranking *ranking, guint8 *classes)
{
    int input_id = table_find_param(ranking->table, PARAM_INPUT_ID);
    if (input_id < 0)
        return;
    g_autofree double *best_finalist = g_new(double, ranking->problem_count);
    for (size_t i = 0; i < ranking->problem_count; i++)
        best_finalist[i] = NAN;
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        if (classes[row] >= CLASS_UNRANKED || !table_cell(ranking->table, row, input_id))
            continue;
        double value = objective_of(ranking, row);
        double *best = &best_finalist[ranking->problem[row]];
        if (classes[row] == STAGE_FINALIST && isnan(*best))
            *best = value;
        if (classes[row] != STAGE_FINALIST || is_out_of_contention(ranking, value, *best))
            classes[row] = STAGE_MEASURED;
    }
}

static void assign_ranks(Ranking *ranking)
{
    g_autofree uint64_t *keys = g_new(uint64_t, ranking->size);
    g_autofree guint8 *classes = g_new(guint8, ranking->size);
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        const Row *result = table_row(ranking->table, row);
        double objective = objective_of(ranking, row);
        keys[i] = order_key(objective, ranking->maximise);
        classes[row] =
            isnan(objective) ? CLASS_UNRANKED + status_is_failure(result->status) : result->stage;
    }
    order_by_keys(ranking->order, keys, ranking->size);
    classify_inputs(ranking, classes);
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        keys[i] = (uint64_t)ranking->problem[row] * CLASS_COUNT + classes[row];
    }
    order_by_keys(ranking->order, keys, ranking->size);

    guint32 rank = 0;
    for (size_t i = 0; i < ranking->size; i++) {
        if (keys[i] % CLASS_COUNT >= CLASS_UNRANKED)
            continue;
        guint32 *best = &ranking->best[keys[i] / CLASS_COUNT];
        if (*best == NO_ROW) {
            *best = ranking->order[i];
            rank = 0;
        }
        ranking->rank[ranking->order[i]] = ++rank;
    }
}

static double slowdown_of(const Ranking *ranking, size_t row)
{
    if (!ranking->rank[row])
        return NAN;
    double own = objective_of(ranking, row);
    double best = objective_of(ranking, ranking->best[ranking->problem[row]]);
    if (own == best)
        return 1;
    if (own <= 0 || best <= 0)
        return NAN;
    return ranking->maximise ? best / own : own / best;
}

/* Worked out in the table's order: in any other, each row is a cache miss. */
static void find_slowdowns(Ranking *ranking)
{
    ranking->slowdown = g_new(double, ranking->size);
    for (size_t row = 0; row < ranking->size; row++)
        ranking->slowdown[row] = slowdown_of(ranking, row);
}

Ranking *ranking_new(const Table *table, const RankOptions *options, GError **error)
{
    RankOptions asked = options ? *options : (RankOptions){0};
    size_t size = table_size(table);
    g_autoptr(Ranking) ranking = g_new(Ranking, 1);
    *ranking = (Ranking){table, size, .split = ranking_choose_split(table, &asked, error)};
    if (!ranking->split || !choose_objective(ranking, asked.metric, error))
        return NULL;

    ranking->order = g_new(guint32, size);
    ranking->problem = g_new(guint32, size);
    ranking->rank = g_new0(guint32, size);
    ranking->tied = g_new0(guint8, size);
    for (size_t row = 0; row < size; row++)
        ranking->order[row] = row;
    order_by_position(table, ranking->order, size);
    number_problems(ranking);
    if (!ranking->split->plain)
        assign_ranks(ranking);
    find_slowdowns(ranking);
    if (!ranking->split->plain)
        ties_mark(ranking);
    return g_steal_pointer(&ranking);
}

void ranking_free(Ranking *ranking)
{
    if (!ranking)
        return;
    split_free(ranking->split);
    g_free(ranking->order);
    g_free(ranking->problem);
    g_free(ranking->rank);
    g_free(ranking->tied);
    g_free(ranking->slowdown);
    g_free(ranking->best);
    g_free(ranking);
}

const char *ranking_objective(const Ranking *ranking)
{
    return ranking->metric < 0 ? "time" : table_metric(ranking->table, ranking->metric)->name;
}

bool ranking_lacks_objective(const Ranking *ranking)
{
    const char *objective = ranking->table->run->objective;
    return objective && !means_time(objective) && find_metric(ranking->table, objective) < 0;
}

double ranking_slowdown(const Ranking *ranking, size_t row)
{
    return ranking->slowdown[row];
}

double table_spread(const Table *table, size_t row)
{
    Noise noise = noise_of_samples(table, row);
    return noise.freedom > 0 ? sqrt(noise.variance) : NAN;
}
