#include "analysis/rank.h"

#include <math.h>

#include "analysis/noise.h"
#include "analysis/order.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/tuning.h"

/* Within a problem, rows are ordered by class, and then by the objective. */
enum { CLASS_FINALIST, CLASS_OTHER, CLASS_UNRANKED, CLASS_FAILED, CLASS_COUNT };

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

/* Until a result has the run's own objective, time stands in for it. */
static bool choose_objective(Ranking *ranking, const char *asked, GError **error)
{
    const Table *table = ranking->table;
    objective_find_column(table->run->objective, table, &ranking->metric);
    ranking->by_stage = !asked;
    if (asked && ranking->size &&
        !objective_find_column(objective_named(asked, false), table, &ranking->metric))
        return fail_metric(table, asked, error);
    Objective *chosen = &ranking->objective;
    if (ranking->metric != OBJECTIVE_TIME)
        chosen->metric = table_metric(table, ranking->metric)->name;
    chosen->maximise = objective_column_is_maximised(table, ranking->metric);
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

/* A config may have become a finalist on another of its inputs, or among one Slurm task's share of
 * the problem. There, only the finalists that are in contention rank first. `order` is the
 * objective's at this point. */
static void demote_far_finalists(const Ranking *ranking, guint8 *classes)
{
    const Table *table = ranking->table;
    if (table_find_param(table, PARAM_INPUT_ID) < 0 && !run_fact(table->run, FACT_SLURM))
        return;
    g_autofree double *best_finalist = g_new(double, ranking->problem_count);
    for (size_t i = 0; i < ranking->problem_count; i++)
        best_finalist[i] = NAN;
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        if (classes[row] != CLASS_FINALIST)
            continue;
        double value = objective_of(ranking, row);
        double *best = &best_finalist[ranking->problem[row]];
        if (isnan(*best))
            *best = value;
        if (is_out_of_contention(ranking, value, *best))
            classes[row] = CLASS_OTHER;
    }
}

/* A search may go on after its final. What it then finds ranks above the finalists that it beats,
 * until they meet in another. `order` is the objective's at this point. */
static void promote_newcomers(const Ranking *ranking, guint8 *classes)
{
    const char *fact = run_fact(ranking->table->run, FACT_NEWCOMERS);
    if (!fact)
        return;
    guint64 first = g_ascii_strtoull(fact, NULL, 10);
    g_autofree guint32 *finalist = g_new0(guint32, ranking->problem_count); /* the best's place */
    for (size_t i = ranking->size; i-- > 0;) {
        if (classes[ranking->order[i]] == CLASS_FINALIST)
            finalist[ranking->problem[ranking->order[i]]] = i;
    }
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        if (row >= first && i < finalist[ranking->problem[row]] && classes[row] == CLASS_OTHER &&
            table_row(ranking->table, row)->stage != STAGE_ELIMINATED)
            classes[row] = CLASS_FINALIST;
    }
}

/* A time that the device could not have reached has no rank. If a problem has no other, it is more
 * likely the spec's measure of the work that is wrong, so its rows keep their ranks. */
static void unrank_too_fast(const Ranking *ranking, guint8 *classes)
{
    g_autofree bool *has_other = g_new0(bool, ranking->problem_count);
    g_autoptr(GArray) too_fast = g_array_new(false, false, sizeof(guint32));
    for (guint32 row = 0; row < ranking->size; row++) {
        if (classes[row] >= CLASS_UNRANKED)
            continue;
        if (row_has_flag(table_row(ranking->table, row), FLAG_TOO_FAST))
            g_array_append_val(too_fast, row);
        else
            has_other[ranking->problem[row]] = true;
    }
    for (guint i = 0; i < too_fast->len; i++) {
        guint32 row = g_array_index(too_fast, guint32, i);
        if (has_other[ranking->problem[row]])
            classes[row] = CLASS_UNRANKED;
    }
}

static guint8 class_of(const Ranking *ranking, const Row *result, double objective)
{
    if (isnan(objective))
        return status_is_failure(result->status) ? CLASS_FAILED : CLASS_UNRANKED;
    if (row_has_flag(result, FLAG_INFEASIBLE))
        return CLASS_UNRANKED;
    return ranking->by_stage && result->stage == STAGE_FINALIST ? CLASS_FINALIST : CLASS_OTHER;
}

static void assign_ranks(Ranking *ranking, bool for_final)
{
    g_autofree uint64_t *keys = g_new(uint64_t, ranking->size);
    g_autofree guint8 *classes = g_new(guint8, ranking->size);
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        const Row *result = table_row(ranking->table, row);
        double objective = objective_of(ranking, row);
        keys[i] = order_key(objective, ranking->objective.maximise);
        classes[row] = class_of(ranking, result, objective);
    }
    order_by_keys(ranking->order, keys, ranking->size);
    unrank_too_fast(ranking, classes);
    demote_far_finalists(ranking, classes);
    if (!for_final)
        promote_newcomers(ranking, classes);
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
/* To find no difference is a tie only if one of this share would have been found, and only with
 * this many samples of each. */
static const double widest_tie = 0.05, false_tie_chance = 0.05;
enum { SAMPLES_TO_TIE = 5 };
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
                     ConfidenceLevel *level, ConfidenceLevel *tie_level)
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
    const Row *result = table_row(table, row), *best = table_row(table, problem->rows[0]);
    /* On a busy machine only the samples that agree are kept, so they understate the noise. */
    bool is_busy = row_has_flag(result, FLAG_BUSY) || row_has_flag(best, FLAG_BUSY);
    double least_gap = is_busy ? log(BUSY_SAMPLE_RATIO) : resolution;
    if (gap > MAX(noise_margin(both, level), least_gap))
        return TIED_NO;
    if (is_busy || fabs(gap) + noise_margin(both, tie_level) > widest_tie)
        return TIED_UNSURE;
    return MIN(result->sample_count, best->sample_count) < SAMPLES_TO_TIE ? TIED_UNKNOWN : TIED_YES;
}

static void divide_chance(ConfidenceLevel *level, double chance, size_t count)
{
    double tail = chance / (double)MAX(count, 2);
    if (level->tail != tail)
        *level = (ConfidenceLevel){.tail = tail};
}

/* `levels[0]` is for the rows of the best's own stage, `levels[1]` for the rest, and `levels[2]`
 * for a tie. The best is tied if any other is, and otherwise unsure if any other is. */
static void mark_problem_ties(Ranking *ranking, ProblemRows problem, ConfidenceLevel levels[3])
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
        Tied tied = test_tie(ranking, &problem, problem.rows[i], &levels[beaten], &levels[2]);
        ranking->tied[problem.rows[i]] = tied;
        bool is_open = tied == TIED_UNSURE || (tied == TIED_UNKNOWN && i == 1);
        if (tied == TIED_YES || (is_open && ranking->tied[best] == TIED_NO))
            ranking->tied[best] = tied;
    }
}

/* Finds the configs that are as good as their problem's best. `tied` starts as
 * TIED_UNKNOWN. */
static void mark_ties(Ranking *ranking)
{
    ConfidenceLevel levels[3] = {[2].tail = false_tie_chance};
    for (size_t start = 0, end; start < ranking->size; start = end) {
        for (end = start + 1; end < ranking->size && ranking->rank[ranking->order[end]] > 1;)
            end++;
        if (ranking->rank[ranking->order[start]])
            mark_problem_ties(ranking, (ProblemRows){ranking->order + start, .count = end - start},
                              levels);
    }
}

static Ranking *rank_table(const Table *table, RankOptions asked, bool for_final, GError **error)
{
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
        assign_ranks(ranking, for_final);
    find_slowdowns(ranking);
    if (!ranking->split->plain)
        mark_ties(ranking);
    return g_steal_pointer(&ranking);
}

Ranking *ranking_new(const Table *table, const RankOptions *options, GError **error)
{
    return rank_table(table, options ? *options : (RankOptions){0}, false, error);
}

Ranking *ranking_new_for_final(const Table *table, GError **error)
{
    return rank_table(table, (RankOptions){0}, true, error);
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
