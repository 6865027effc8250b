#include "analysis/ties.h"

#include <math.h>

#include "analysis/noise.h"

/* The chance that any of a problem's equal configs is said to differ. It is shared out among
 * them, since the best of many noisy readings is mostly the luckiest. */
static const double false_lead_chance = 0.05;
/* The chance for those that a race kept out of its final. They were chosen for looking slow, and
 * were not measured beside the best. */
static const double false_lead_chance_over_beaten = 0.002;
/* Two executions differ by this much for no reason, however well their own samples agree. */
static const double resolution = 0.005;
/* Wild samples may fail to prove even a wide gap. Past this ratio, and with no sample as fast as
 * one of the best's, that is too little evidence, and no tie. */
static const double widest_tie = 1.5;
/* So many of the leaders show what noise is usual in a problem. */
enum { LEADERS = 32 };

/* One problem's ranked rows. */
typedef struct {
    const guint32 *rows;
    size_t count;
    Noise typical, best;
    double slowest_of_best; /* the best row's slowest sample */
} Field;

static double extreme_sample(const Table *table, size_t row, bool slowest)
{
    const double *samples = table_samples(table, row);
    double extreme = samples[0];
    for (guint32 i = 1; i < table_row(table, row)->sample_count; i++)
        extreme = slowest ? MAX(extreme, samples[i]) : MIN(extreme, samples[i]);
    return extreme;
}

/* Samples are times, so they speak for another objective only where that is a rate. */
static bool samples_speak_for(const Ranking *ranking, size_t row, size_t best)
{
    if (ranking->metric < 0)
        return true;
    double by_time =
        table_row(ranking->table, row)->time_ms / table_row(ranking->table, best)->time_ms;
    return fabs(ranking_slowdown(ranking, row) / by_time - 1) < 0.02;
}

static Tied judge(const Ranking *ranking, const Field *field, size_t row, NoiseLevel *level)
{
    const Table *table = ranking->table;
    if (table_row(table, row)->sample_count < NOISE_MIN_SAMPLES ||
        !samples_speak_for(ranking, row, field->rows[0]))
        return TIED_UNKNOWN;
    /* Most rows are far behind, in every sample and by any noise. They need no test. */
    double far = 1.25 + 10 * sqrt(field->typical.variance);
    double fastest = extreme_sample(table, row, false);
    if (fastest > far * field->slowest_of_best)
        return TIED_NO;
    Noise own = noise_of_samples(table, row);
    if (own.freedom == 0)
        return TIED_UNKNOWN;
    Noise both = noise_add(noise_of_median(own, field->typical), field->best);
    double gap = log(ranking_slowdown(ranking, row));
    if (gap > MAX(noise_margin(both, level), resolution))
        return TIED_NO;
    return gap > log(widest_tie) && fastest > field->slowest_of_best ? TIED_UNKNOWN : TIED_YES;
}

static void share_out(NoiseLevel *level, double chance, size_t count)
{
    double tail = chance / (double)MAX(count, 2);
    if (level->tail != tail)
        *level = (NoiseLevel){.tail = tail};
}

/* `levels` are for the rows of the best's own stage, and for the rest. */
static void mark_field(Ranking *ranking, Field field, NoiseLevel levels[2])
{
    guint32 best = field.rows[0];
    Noise leaders[LEADERS] = {noise_of_samples(ranking->table, best)};
    if (leaders[0].freedom == 0)
        return;
    size_t known = MIN(field.count, LEADERS);
    for (size_t i = 1; i < known; i++)
        leaders[i] = noise_of_samples(ranking->table, field.rows[i]);
    field.typical = noise_typical(leaders, known);
    field.best = noise_of_median(leaders[0], field.typical);
    field.slowest_of_best = extreme_sample(ranking->table, best, true);

    share_out(&levels[0], false_lead_chance, field.count);
    share_out(&levels[1], false_lead_chance_over_beaten, field.count);
    Stage stage = table_row(ranking->table, best)->stage;
    ranking->tied[best] = TIED_NO;
    for (size_t i = 1; i < field.count; i++) {
        bool beaten = table_row(ranking->table, field.rows[i])->stage != stage;
        ranking->tied[field.rows[i]] = judge(ranking, &field, field.rows[i], &levels[beaten]);
        if (ranking->tied[field.rows[i]] == TIED_YES)
            ranking->tied[best] = TIED_YES;
    }
}

void ties_mark(Ranking *ranking)
{
    NoiseLevel levels[2] = {0};
    for (size_t start = 0, end; start < ranking->size; start = end) {
        for (end = start + 1; end < ranking->size && ranking->rank[ranking->order[end]] > 1;)
            end++;
        if (ranking->rank[ranking->order[start]])
            mark_field(ranking, (Field){ranking->order + start, .count = end - start}, levels);
    }
}
