#include <math.h>

#include "base/stats.h"
#include "racing/race.h"

enum { DROP_FIRST_FROM = 3, STALLS_TO_CONVERGE = 2 };
static const double progress = 0.98, weight_of_best = 0.8;

Samples samples_new(void)
{
    return (Samples){.costs = g_array_new(false, false, sizeof(double))};
}

void samples_clear(Samples *samples)
{
    g_clear_pointer(&samples->costs, g_array_unref);
}

void samples_add(Samples *samples, double cost)
{
    double before = samples_best(samples);
    g_array_append_val(samples->costs, cost);
    bool fresh = samples_count(samples) == DROP_FIRST_FROM || isnan(before) ||
                 samples_best(samples) < before * progress;
    samples->stalls = fresh ? 0 : samples->stalls + 1;
}

int samples_count(const Samples *samples)
{
    return (int)samples->costs->len;
}

const double *samples_trusted(const Samples *samples, int *count)
{
    const double *costs = (const double *)samples->costs->data;
    bool drops = !samples->keeps_first && samples_count(samples) >= DROP_FIRST_FROM;
    *count = samples_count(samples) - drops;
    return drops ? costs + 1 : costs;
}

double samples_best(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    double best = NAN;
    for (int i = 0; i < count; i++)
        best = fmin(best, costs[i]);
    return best;
}

double samples_median(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    return stats_median(costs, count);
}

double samples_scatter(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    double median = stats_median(costs, count);
    g_autofree double *gaps = g_new(double, count);
    for (int i = 0; i < count; i++)
        gaps[i] = fabs(costs[i] / median - 1);
    return 1.4826 * stats_median(gaps, count);
}

bool samples_converged(const Samples *samples)
{
    return samples->stalls >= STALLS_TO_CONVERGE;
}

int samples_under(const Samples *samples, double limit)
{
    int under = 0;
    for (int i = 0; i < samples_count(samples); i++)
        under += g_array_index(samples->costs, double, i) <= limit;
    return under;
}

double samples_score(const Samples *samples)
{
    int count;
    const double *trusted = samples_trusted(samples, &count);
    if (!count)
        return INFINITY;
    g_autofree double *costs = g_memdup2(trusted, count * sizeof(double));
    stats_sort(costs, count);
    double mean = stats_mean(costs, count), squares = 0;
    for (int i = 0; i < count; i++)
        squares += (costs[i] - mean) * (costs[i] - mean);
    double typical = costs[0] * weight_of_best + costs[count / 2] * (1 - weight_of_best);
    return typical * (1 + sqrt(squares / count) / mean);
}

enum { SURVIVOR_FLOOR = 2, FIXED_WARM_UPS = 3 };
/* The floor does not save one that has twice been so many times the leader, and over the cutoff. */
static const double hopeless = 10;

RaceSettings race_repair_settings(RaceSettings settings)
{
    settings.min_samples = settings.min_samples ? MAX(settings.min_samples, 1) : 3;
    settings.max_samples =
        MAX(settings.max_samples ? settings.max_samples : 10, settings.min_samples);
    settings.short_circuit_samples =
        settings.short_circuit_samples ? MAX(settings.short_circuit_samples, 1) : 2;
    settings.speed_factor = settings.speed_factor > 0 ? MAX(settings.speed_factor, 1) : 1.5;
    settings.cutoff = MAX(settings.cutoff > 0 ? settings.cutoff : 2, settings.speed_factor);
    return settings;
}

Race *race_new(const RaceRules *rules, GPtrArray *contenders)
{
    Race *race = g_new(Race, 1);
    *race = (Race){.rules = *rules, .contenders = contenders};
    for (guint i = 0; i < contenders->len; i++)
        ((Contender *)contenders->pdata[i])->samples.keeps_first = rules->settings.fixed;
    return race;
}

void race_free(Race *race)
{
    g_ptr_array_unref(race->contenders);
    g_free(race);
}

static Contender *runner_at(const Race *race, guint index)
{
    return race->contenders->pdata[index];
}

bool race_is_live(const Contender *contender)
{
    return !contender->eliminated && !contender->failed;
}

static bool is_good_enough(const Race *race, const Contender *contender)
{
    const RaceRules *rules = &race->rules;
    int count = samples_count(&contender->samples),
        under = samples_under(&contender->samples, rules->limit);
    if (!(rules->limit > 0) || !race_is_live(contender))
        return false;
    /* With a fixed count, it is the upper median that must be under the limit. */
    return rules->settings.fixed ? count >= rules->settings.max_samples && under > count / 2
                                 : under >= rules->settings.short_circuit_samples;
}

static bool needs_warm_up(const Race *race, const Contender *contender)
{
    int wanted = race->rules.settings.fixed ? FIXED_WARM_UPS : race->rules.warms_up;
    return contender->warm_ups < wanted && !samples_count(&contender->samples);
}

/* A first sample under the limit is followed up at once. */
static bool is_opening(const Race *race, const Contender *contender)
{
    const RaceSettings *settings = &race->rules.settings;
    int count = samples_count(&contender->samples);
    bool promising = count && race->rules.limit > 0 &&
                     g_array_index(contender->samples.costs, double, 0) <= race->rules.limit;
    int wanted = settings->fixed ? settings->max_samples
                 : promising     ? settings->short_circuit_samples
                                 : 1;
    return race_is_live(contender) && count < wanted;
}

static Contender *start_step(const Race *race, Contender *contender)
{
    contender->owed = false;
    contender->under_way = true;
    contender->phase = needs_warm_up(race, contender) ? PHASE_WARM_UP : PHASE_SAMPLE;
    return contender;
}

/* Under a limit they go one at a time, since any may be the last that is needed. */
static Contender *next_to_open(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->contenders->len && !race->good_enough; i++) {
        Contender *contender = runner_at(race, i);
        if (is_opening(race, contender) && !contender->under_way)
            return start_step(race, contender);
        *done &= !contender->under_way;
        if (contender->under_way && race->rules.limit > 0)
            break;
        if (is_good_enough(race, contender))
            race->good_enough = contender;
    }
    return NULL;
}

static int count_live(const Race *race)
{
    int live = 0;
    for (guint i = 0; i < race->contenders->len; i++)
        live += race_is_live(runner_at(race, i));
    return live;
}

static double best_of_live(const Race *race)
{
    double leader = NAN;
    for (guint i = 0; i < race->contenders->len; i++) {
        if (race_is_live(runner_at(race, i)))
            leader = fmin(leader, samples_best(&runner_at(race, i)->samples));
    }
    return leader;
}

/* A lone sample may be a spike, so there a faster warm-up earns a second. */
static double best_hope(const Contender *contender)
{
    double best = samples_best(&contender->samples);
    bool lone = contender->warmed && samples_count(&contender->samples) == 1;
    return lone ? fmin(best, contender->warm_up_cost) : best;
}

/* Of those with `least` samples, it retires any whose best is over `factor` times the leader's. */
static void retire_slow(Race *race, int least, double factor, int survivors)
{
    double leader = best_of_live(race);
    for (int room = count_live(race) - survivors; room > 0; room--) {
        Contender *slowest = NULL;
        double worst = leader * factor;
        for (guint i = 0; i < race->contenders->len; i++) {
            Contender *contender = runner_at(race, i);
            if (race_is_live(contender) && samples_count(&contender->samples) >= least &&
                best_hope(contender) > worst) {
                slowest = contender;
                worst = best_hope(contender);
            }
        }
        if (!slowest)
            return;
        slowest->eliminated = true;
    }
}

void race_eliminate(Race *race)
{
    retire_slow(race, race->rules.settings.min_samples, race->rules.settings.speed_factor,
                SURVIVOR_FLOOR);
}

/* Whether the round that has just ended was the last. */
static bool judge_round(Race *race)
{
    const RaceSettings *settings = &race->rules.settings;
    for (guint i = 0; i < race->contenders->len && !race->good_enough; i++) {
        if (is_good_enough(race, runner_at(race, i)))
            race->good_enough = runner_at(race, i);
    }
    if (race->good_enough || settings->fixed)
        return true;
    retire_slow(race, 1, settings->cutoff, SURVIVOR_FLOOR);
    retire_slow(race, 2, fmax(settings->cutoff, hopeless), 1);
    if (race->round == 0 || race->round + 1 < settings->min_samples)
        return false;
    race_eliminate(race);
    for (guint i = 0; i < race->contenders->len; i++) {
        if (race_is_live(runner_at(race, i)) && !samples_converged(&runner_at(race, i)->samples))
            return false;
    }
    return true;
}

static bool may_rest(const Race *race, const Samples *samples, double leader)
{
    return race->rules.rests && samples_count(samples) >= race->rules.settings.min_samples &&
           (samples_converged(samples) || samples_best(samples) > leader * RACE_CONTENTION);
}

/* False if there is nothing left to run. */
static bool begin_round(Race *race)
{
    const RaceSettings *settings = &race->rules.settings;
    race->round++;
    if (race->round >= settings->max_samples ||
        (count_live(race) == 1 && race->round >= settings->min_samples))
        return false;
    double leader = best_of_live(race);
    bool any = false;
    for (guint i = 0; i < race->contenders->len; i++) {
        Contender *contender = runner_at(race, i);
        int count = samples_count(&contender->samples);
        contender->owed = race_is_live(contender) && count < settings->max_samples &&
                          !may_rest(race, &contender->samples, leader);
        any |= contender->owed;
    }
    return any;
}

static Contender *next_in_round(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->contenders->len; i++) {
        if (runner_at(race, i)->owed)
            return start_step(race, runner_at(race, i));
        *done &= !runner_at(race, i)->under_way;
    }
    return NULL;
}

Contender *race_next(Race *race)
{
    while (!race->over) {
        bool done;
        Contender *contender = race->round ? next_in_round(race, &done) : next_to_open(race, &done);
        if (contender || !done)
            return contender;
        race->over = judge_round(race) || !begin_round(race);
    }
    return NULL;
}

void race_observe(Contender *contender, double cost)
{
    contender->under_way = false;
    if (isnan(cost)) {
        contender->failed = true;
    } else if (contender->phase == PHASE_WARM_UP) {
        contender->warm_ups++;
        contender->warmed = true;
        contender->warm_up_cost = cost;
    } else {
        samples_add(&contender->samples, cost);
    }
}

void race_stop(Race *race)
{
    race->round = MAX(race->round, race->rules.settings.max_samples);
    for (guint i = 0; i < race->contenders->len; i++)
        runner_at(race, i)->owed = false;
}

const Contender *race_winner(const Race *race)
{
    const Contender *winner = NULL;
    for (guint i = 0; i < race->contenders->len; i++) {
        const Contender *contender = runner_at(race, i);
        if (contender->failed || !samples_count(&contender->samples))
            continue;
        if (!winner || winner->eliminated > contender->eliminated ||
            (winner->eliminated == contender->eliminated &&
             samples_score(&contender->samples) < samples_score(&winner->samples)))
            winner = contender;
    }
    return winner;
}
