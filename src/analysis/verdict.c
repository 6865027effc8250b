/* Each pair first gets a verdict from its statuses, or from the threshold alone. Those that have a
 * ratio then fall into two groups: the ones whose samples were taken in pairs (evidence.c), and the
 * others (unpaired.c). The overall change is the mean over both groups. */
#include "analysis/verdict.h"

#include <math.h>
#include <string.h>

#include "analysis/unpaired.h"

/* One run's result in a pair. */
typedef struct {
    const Table *table;
    guint32 row;
    int column; /* of the objective */
} Side;

static Side base_side(const Comparison *comparison, const Pair *pair)
{
    return (Side){comparison->base->table, pair->base_row, comparison->base_column};
}

static Side other_side(const Comparison *comparison, const Pair *pair)
{
    return (Side){comparison->other->table, pair->new_row, comparison->other_column};
}

/* A result that lacks the objective counts as one that was not measured. */
static Status status_of(const Comparison *comparison, Side side)
{
    if (side.row == NO_ROW)
        return STATUS_SKIPPED;
    Status status = table_row(side.table, side.row)->status;
    double value = comparison_value(comparison, side.table, side.row, side.column);
    return status == STATUS_OK && isnan(value) ? STATUS_SKIPPED : status;
}

/* A point that was not measured counts as absent. */
static Verdict judge_by_status(const Pair *pair, Status base, Status other)
{
    if (pair->base_row == NO_ROW || pair->new_row == NO_ROW)
        return pair->base_row == NO_ROW ? VERDICT_ADDED : VERDICT_REMOVED;
    if (base == STATUS_OK)
        return status_is_failure(other) ? VERDICT_BROKE : VERDICT_REMOVED;
    if (other == STATUS_OK)
        return status_is_failure(base) ? VERDICT_FIXED : VERDICT_ADDED;
    return VERDICT_SAME;
}

static Verdict judge_by_threshold(double ratio, double threshold)
{
    double bound = 1 + threshold + 1e-12; /* A change of exactly the threshold is within it. */
    if (ratio > bound)
        return VERDICT_SLOWER;
    return ratio * bound < 1 ? VERDICT_FASTER : VERDICT_SAME;
}

static double ratio_of(Objective objective, double before, double after)
{
    if (before > 0 && after > 0)
        return objective_ratio(objective, after, before);
    return exp(evidence_change(objective_cost_of_value(objective, before),
                               objective_cost_of_value(objective, after)));
}

static bool has_paired_flag(const Row *row)
{
    return row->flags && strstr(row->flags, FLAG_PAIRED);
}

/* A winner is often close to a constraint, so the few pairs of a comparison do not unseat it. */
static bool lacks_winner(const Comparison *comparison, Side side)
{
    const Row *row = table_row(side.table, side.row);
    return comparison->best && row_has_flag(row, FLAG_INFEASIBLE) && !has_paired_flag(row);
}

static void judge_untested(const Comparison *comparison, Pair *pair)
{
    Side base = base_side(comparison, pair), other = other_side(comparison, pair);
    Status base_status = status_of(comparison, base), other_status = status_of(comparison, other);
    pair->ratio = pair->low = pair->high = NAN;
    if (base_status != STATUS_OK || other_status != STATUS_OK) {
        pair->verdict = judge_by_status(pair, base_status, other_status);
        return;
    }
    pair->is_infeasible = lacks_winner(comparison, base) != lacks_winner(comparison, other);
    if (pair->is_infeasible) {
        pair->verdict = lacks_winner(comparison, other) ? VERDICT_BROKE : VERDICT_FIXED;
        return;
    }
    pair->ratio =
        ratio_of(comparison->objective, objective_value(base.table, base.row, base.column),
                 objective_value(other.table, other.row, other.column));
    pair->verdict = judge_by_threshold(pair->ratio, comparison->threshold);
    pair->is_suspect = pair->verdict == VERDICT_SLOWER;
}

/* Returns samples that are in proportion to the cost, if the run has any. */
static Series samples_of(const Comparison *comparison, Side side)
{
    if (comparison_follows_time(comparison))
        return noise_samples(side.table, side.row);
    int own_column;
    Series costs = {0};
    objective_find_column(side.table->run->objective, side.table, &own_column);
    if (own_column == side.column)
        costs.values = table_costs(side.table, side.row, &costs.count);
    return costs;
}

/* Runs of one comparison give the two halves of a pair the same position. While they are live, one
 * may be a sample ahead. */
static size_t count_pairs(const Comparison *comparison, const Pair *pair)
{
    Side base = base_side(comparison, pair), other = other_side(comparison, pair);
    const Row *a = table_row(base.table, base.row), *b = table_row(other.table, other.row);
    if (!comparison->in_pairs || a->position != b->position || !has_paired_flag(a) ||
        !has_paired_flag(b))
        return 0;
    return MIN(samples_of(comparison, base).count, samples_of(comparison, other).count);
}

/* A rate also changes with the work that it counts, which the times do not show. */
static double change_of_work(const Comparison *comparison, const Pair *pair)
{
    if (!comparison->objective.metric || !comparison_follows_time(comparison))
        return 0;
    return log(pair->ratio) -
           evidence_change(table_row(comparison->base->table, pair->base_row)->time_ms,
                           table_row(comparison->other->table, pair->new_row)->time_ms);
}

static void take_evidence(Pair *pair, Evidence evidence, double threshold)
{
    if (!isfinite(evidence.likely.low))
        return;
    pair->low = exp(evidence.likely.low);
    pair->high = exp(evidence.likely.high);
    pair->verdict = evidence_judge_point(evidence, threshold);
    pair->is_suspect = false;
}

static PairedPoint judge_paired(const Comparison *comparison, Pair *pair)
{
    const double *base = samples_of(comparison, base_side(comparison, pair)).values;
    const double *other = samples_of(comparison, other_side(comparison, pair)).values;
    double offset = change_of_work(comparison, pair), threshold = comparison->threshold;
    g_assert(!pair->pairs || (base && other));
    g_autofree double *changes = g_new(double, pair->pairs);
    for (guint32 i = 0; i < pair->pairs; i++)
        changes[i] = offset + evidence_change(base[i], other[i]);
    PairedPoint point = evidence_of_pairs(changes, pair->pairs, comparison->ratios, threshold);

    /* Exact ratios, such as 1.5, survive the logarithm. */
    double ratio = exp(point.evidence.likely.estimate);
    pair->ratio = fabs(ratio / pair->ratio - 1) < 1e-12 ? pair->ratio : ratio;
    pair->verdict = judge_by_threshold(pair->ratio, threshold);
    bool is_past = pair->verdict == VERDICT_SLOWER;
    take_evidence(pair, point.evidence, threshold);
    pair->is_suspect = is_past && pair->pairs < sequential_least_count(LIKELY_TAIL);
    return point;
}

static bool is_on_cpu(const Ranking *ranking)
{
    const char *device = run_fact(ranking->table->run, FACT_DEVICE);
    return device && g_strcmp0(device, run_fact(ranking->table->run, FACT_CPU)) == 0;
}

/* `pairs` holds pointers to them. Returns their mean change. */
static Evidence judge_unpaired(Comparison *comparison, const GPtrArray *pairs)
{
    g_autofree UnpairedPoint *points = g_new(UnpairedPoint, pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        points[i] = (UnpairedPoint){samples_of(comparison, base_side(comparison, pair)),
                                    samples_of(comparison, other_side(comparison, pair)),
                                    .change = log(pair->ratio)};
    }
    bool on_cpu = is_on_cpu(comparison->base) || is_on_cpu(comparison->other);
    UnpairedSummary summary = unpaired_weigh(points, pairs->len, on_cpu, comparison->threshold);
    for (guint i = 0; i < pairs->len; i++) {
        Pair *pair = pairs->pdata[i];
        take_evidence(pair, points[i].evidence, comparison->threshold);
        pair->is_suspect |= points[i].is_excused && points[i].change > 0;
    }
    comparison->busy_machine = summary.busy_machine;
    return summary.overall;
}

static Overall judge_overall(Evidence evidence, double threshold)
{
    Interval likely = evidence.likely;
    bool is_bounded = isfinite(likely.low);
    return (Overall){exp(likely.estimate), is_bounded ? exp(likely.low) : NAN,
                     is_bounded ? exp(likely.high) : NAN,
                     evidence_judge_overall(evidence, threshold)};
}

void verdict_decide_all(Comparison *comparison)
{
    size_t points = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        judge_untested(comparison, pair);
        points += !isnan(pair->ratio);
    }
    comparison->ratios = points;
    comparison->overall = (Overall){NAN, NAN, NAN, VERDICT_UNSURE};
    if (!points)
        return;

    g_autoptr(GArray) paired = g_array_new(false, false, sizeof(PairedPoint));
    g_autoptr(GPtrArray) unpaired = g_ptr_array_new();
    for (guint i = 0; i < comparison->pairs->len; i++) {
        Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (isnan(pair->ratio))
            continue;
        pair->pairs = (guint32)count_pairs(comparison, pair);
        if (pair->pairs) {
            PairedPoint point = judge_paired(comparison, pair);
            g_array_append_val(paired, point);
        } else {
            g_ptr_array_add(unpaired, pair);
        }
    }
    Evidence of_paired = {0}, of_unpaired = {0};
    if (paired->len)
        of_paired =
            evidence_of_points((PairedPoint *)paired->data, paired->len, comparison->threshold);
    if (unpaired->len)
        of_unpaired = judge_unpaired(comparison, unpaired);
    Evidence whole = evidence_mix(of_paired, of_unpaired, paired->len / (double)points);
    comparison->overall = judge_overall(whole, comparison->threshold);
}
