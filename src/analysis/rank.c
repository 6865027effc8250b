#include "analysis/rank.h"

#include <math.h>

#include "analysis/noise.h"
#include "analysis/order.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/tuning.h"

/* Within a problem, rows are ordered by class: first the stages of ranked rows, and then these. */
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

/* Until a result has the run's own objective, time stands in for it. A metric that is asked for
 * keeps the run's direction if it is the run's own, and otherwise its name decides. */
static bool choose_objective(Ranking *ranking, const char *asked, GError **error)
{
    const Table *table = ranking->table;
    Objective own = table->run->objective;
    int own_column;
    bool has_own = objective_find_column(own, table, &own_column);
    ranking->metric = own_column;
    if (asked && ranking->size &&
        !objective_find_column(objective_named(asked, false), table, &ranking->metric))
        return fail_metric(table, asked, error);
    Objective *chosen = &ranking->objective;
    if (ranking->metric != OBJECTIVE_TIME)
        chosen->metric = table_metric(table, ranking->metric)->name;
    if (has_own && ranking->metric == own_column)
        chosen->maximise = own.maximise;
    else
        chosen->maximise = objective_guess(objective_name(*chosen)).maximise;
    return true;
}

/* Returns NAN for a row that cannot be ranked. */
static double objective_of(const Ranking *ranking, size_t row)
{
    return objective_value(ranking->table, row, ranking->metric);
}

/* Numbers the problems in mesh order, which `order` must be in. */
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
           objective_ratio(ranking->objective, value, best) > RACE_CONTENTION;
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
        keys[i] = order_key(objective, ranking->objective.maximise);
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
    return objective_ratio(ranking->objective, own, best);
}

/* This goes in the table's order, because in any other order each row is a cache miss. */
static void find_slowdowns(Ranking *ranking)
{
    ranking->slowdown = g_new(double, ranking->size);
    for (size_t row = 0; row < ranking->size; row++)
        ranking->slowdown[row] = slowdown_of(ranking, row);
}

/* This is the chance that any of a problem's equal configs is said to differ from the best. It
 * is divided among them, since the best of many noisy readings is mostly the luckiest. */
static const double false_lead_chance = 0.05;
/* The chance is smaller for the configs that a race kept out of its final. They were chosen for
 * looking slow, and were not measured beside the best. */
static const double false_lead_chance_outside_final = 0.002;
/* Two executions differ by this much for no reason, however well their own samples agree. */
static const double resolution = 0.005;
/* Very noisy samples may fail to prove even a wide gap. Past this ratio, if none of a row's
 * samples is as fast as one of the best's, the tie is unknown. */
static const double widest_tie = 1.5;
/* The noise that is typical of a problem is taken from this many of its best rows. */
enum { LEADERS = 32 };

/* One problem's ranked rows. */
typedef struct {
    const guint32 *rows;
    size_t count;
    Noise typical, best;
    double slowest_of_best; /* the best row's slowest sample */
} ProblemRows;

static double extreme_sample(const Table *table, size_t row, bool slowest)
{
    const double *samples = table_samples(table, row);
    double extreme = samples[0];
    for (guint32 i = 1; i < table_row(table, row)->sample_count; i++)
        extreme = slowest ? MAX(extreme, samples[i]) : MIN(extreme, samples[i]);
    return extreme;
}

/* Samples are times, so they can test a tie in another objective only where that is a rate. */
static bool follows_time(const Ranking *ranking, size_t row, size_t best)
{
    if (ranking->metric == OBJECTIVE_TIME)
        return true;
    double by_time =
        table_row(ranking->table, row)->time_ms / table_row(ranking->table, best)->time_ms;
    return fabs(ranking_slowdown(ranking, row) / by_time - 1) < 0.02;
}

static Tied test_tie(const Ranking *ranking, const ProblemRows *problem, size_t row,
                     ConfidenceLevel *level)
{
    const Table *table = ranking->table;
    if (table_row(table, row)->sample_count < NOISE_MIN_SAMPLES ||
        !follows_time(ranking, row, problem->rows[0]))
        return TIED_UNKNOWN;
    /* Most rows are far behind, in every sample and by any noise. They need no test. */
    double far = 1.25 + 10 * sqrt(problem->typical.variance);
    double fastest = extreme_sample(table, row, false);
    if (fastest > far * problem->slowest_of_best)
        return TIED_NO;
    Noise own = noise_of_samples(table, row);
    if (own.freedom == 0)
        return TIED_UNKNOWN;
    Noise both = noise_add(noise_of_median(own, problem->typical), problem->best);
    double gap = log(ranking_slowdown(ranking, row));
    if (gap > MAX(noise_margin(both, level), resolution))
        return TIED_NO;
    return gap > log(widest_tie) && fastest > problem->slowest_of_best ? TIED_UNKNOWN : TIED_YES;
}

static void divide_chance(ConfidenceLevel *level, double chance, size_t count)
{
    double tail = chance / (double)MAX(count, 2);
    if (level->tail != tail)
        *level = (ConfidenceLevel){.tail = tail};
}

/* `levels[0]` is for the rows of the best's own stage, and `levels[1]` for the rest. */
static void mark_problem_ties(Ranking *ranking, ProblemRows problem, ConfidenceLevel levels[2])
{
    guint32 best = problem.rows[0];
    Noise leaders[LEADERS] = {noise_of_samples(ranking->table, best)};
    if (leaders[0].freedom == 0)
        return;
    size_t known = MIN(problem.count, LEADERS);
    for (size_t i = 1; i < known; i++)
        leaders[i] = noise_of_samples(ranking->table, problem.rows[i]);
    problem.typical = noise_typical(leaders, known);
    problem.best = noise_of_median(leaders[0], problem.typical);
    problem.slowest_of_best = extreme_sample(ranking->table, best, true);

    divide_chance(&levels[0], false_lead_chance, problem.count);
    divide_chance(&levels[1], false_lead_chance_outside_final, problem.count);
    Stage stage = table_row(ranking->table, best)->stage;
    ranking->tied[best] = TIED_NO;
    for (size_t i = 1; i < problem.count; i++) {
        bool beaten = table_row(ranking->table, problem.rows[i])->stage != stage;
        ranking->tied[problem.rows[i]] =
            test_tie(ranking, &problem, problem.rows[i], &levels[beaten]);
        if (ranking->tied[problem.rows[i]] == TIED_YES)
            ranking->tied[best] = TIED_YES;
    }
}

/* Finds the configs that cannot be told from their problem's best. `tied` starts as
 * TIED_UNKNOWN. */
static void mark_ties(Ranking *ranking)
{
    ConfidenceLevel levels[2] = {0};
    for (size_t start = 0, end; start < ranking->size; start = end) {
        for (end = start + 1; end < ranking->size && ranking->rank[ranking->order[end]] > 1;)
            end++;
        if (ranking->rank[ranking->order[start]])
            mark_problem_ties(ranking, (ProblemRows){ranking->order + start, .count = end - start},
                              levels);
    }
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
        mark_ties(ranking);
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
    return objective_name(ranking->objective);
}

bool ranking_lacks_objective(const Ranking *ranking)
{
    int column;
    return !objective_find_column(ranking->table->run->objective, ranking->table, &column);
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
