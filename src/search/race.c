#include "search/race.h"

#include <math.h>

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

Race *race_new(const RaceRules *rules, GPtrArray *runners)
{
    Race *race = g_new(Race, 1);
    *race = (Race){.rules = *rules, .runners = runners};
    for (guint i = 0; i < runners->len; i++)
        ((Runner *)runners->pdata[i])->samples.keeps_first = rules->settings.fixed;
    return race;
}

void race_free(Race *race)
{
    g_ptr_array_unref(race->runners);
    g_free(race);
}

static Runner *runner_at(const Race *race, guint index)
{
    return race->runners->pdata[index];
}

bool race_is_live(const Runner *runner)
{
    return !runner->eliminated && !runner->failed;
}

static bool is_good_enough(const Race *race, const Runner *runner)
{
    const RaceRules *rules = &race->rules;
    int count = samples_count(&runner->samples),
        under = samples_under(&runner->samples, rules->limit);
    if (!(rules->limit > 0) || !race_is_live(runner))
        return false;
    /* With a fixed count, it is the upper median that must be under the limit. */
    return rules->settings.fixed ? count >= rules->settings.max_samples && under > count / 2
                                 : under >= rules->settings.short_circuit_samples;
}

static bool needs_warm_up(const Race *race, const Runner *runner)
{
    int wanted = race->rules.settings.fixed ? FIXED_WARM_UPS : race->rules.warms_up;
    return runner->warm_ups < wanted && !samples_count(&runner->samples);
}

/* A first sample under the limit is followed up at once. */
static bool is_opening(const Race *race, const Runner *runner)
{
    const RaceSettings *settings = &race->rules.settings;
    int count = samples_count(&runner->samples);
    bool promising = count && race->rules.limit > 0 &&
                     g_array_index(runner->samples.costs, double, 0) <= race->rules.limit;
    int wanted = settings->fixed ? settings->max_samples
                 : promising     ? settings->short_circuit_samples
                                 : 1;
    return race_is_live(runner) && count < wanted;
}

static Runner *start_step(const Race *race, Runner *runner)
{
    runner->owed = false;
    runner->under_way = true;
    runner->phase = needs_warm_up(race, runner) ? PHASE_WARM_UP : PHASE_SAMPLE;
    return runner;
}

/* Under a limit they go one at a time, since any may be the last that is needed. */
static Runner *next_to_open(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->runners->len && !race->good_enough; i++) {
        Runner *runner = runner_at(race, i);
        if (is_opening(race, runner) && !runner->under_way)
            return start_step(race, runner);
        *done &= !runner->under_way;
        if (runner->under_way && race->rules.limit > 0)
            break;
        if (is_good_enough(race, runner))
            race->good_enough = runner;
    }
    return NULL;
}

static int count_live(const Race *race)
{
    int live = 0;
    for (guint i = 0; i < race->runners->len; i++)
        live += race_is_live(runner_at(race, i));
    return live;
}

static double best_of_live(const Race *race)
{
    double leader = NAN;
    for (guint i = 0; i < race->runners->len; i++) {
        if (race_is_live(runner_at(race, i)))
            leader = fmin(leader, samples_best(&runner_at(race, i)->samples));
    }
    return leader;
}

/* A lone sample may be a spike, so there a faster warm-up earns a second. */
static double best_hope(const Runner *runner)
{
    double best = samples_best(&runner->samples);
    bool lone = runner->warmed && samples_count(&runner->samples) == 1;
    return lone ? fmin(best, runner->warm_up_cost) : best;
}

/* Of those with `least` samples, it retires any whose best is over `factor` times the leader's. */
static void retire_slow(Race *race, int least, double factor, int survivors)
{
    double leader = best_of_live(race);
    for (int room = count_live(race) - survivors; room > 0; room--) {
        Runner *slowest = NULL;
        double worst = leader * factor;
        for (guint i = 0; i < race->runners->len; i++) {
            Runner *runner = runner_at(race, i);
            if (race_is_live(runner) && samples_count(&runner->samples) >= least &&
                best_hope(runner) > worst) {
                slowest = runner;
                worst = best_hope(runner);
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
    for (guint i = 0; i < race->runners->len && !race->good_enough; i++) {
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
    for (guint i = 0; i < race->runners->len; i++) {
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
    for (guint i = 0; i < race->runners->len; i++) {
        Runner *runner = runner_at(race, i);
        int count = samples_count(&runner->samples);
        runner->owed = race_is_live(runner) && count < settings->max_samples &&
                       !may_rest(race, &runner->samples, leader);
        any |= runner->owed;
    }
    return any;
}

static Runner *next_in_round(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->runners->len; i++) {
        if (runner_at(race, i)->owed)
            return start_step(race, runner_at(race, i));
        *done &= !runner_at(race, i)->under_way;
    }
    return NULL;
}

Runner *race_next(Race *race)
{
    while (!race->over) {
        bool done;
        Runner *runner = race->round ? next_in_round(race, &done) : next_to_open(race, &done);
        if (runner || !done)
            return runner;
        race->over = judge_round(race) || !begin_round(race);
    }
    return NULL;
}

void race_observe(Runner *runner, double cost)
{
    runner->under_way = false;
    if (isnan(cost)) {
        runner->failed = true;
    } else if (runner->phase == PHASE_WARM_UP) {
        runner->warm_ups++;
        runner->warmed = true;
        runner->warm_up_cost = cost;
    } else {
        samples_add(&runner->samples, cost);
    }
}

void race_stop(Race *race)
{
    race->round = MAX(race->round, race->rules.settings.max_samples);
    for (guint i = 0; i < race->runners->len; i++)
        runner_at(race, i)->owed = false;
}

const Runner *race_winner(const Race *race)
{
    const Runner *winner = NULL;
    for (guint i = 0; i < race->runners->len; i++) {
        const Runner *runner = runner_at(race, i);
        if (runner->failed || !samples_count(&runner->samples))
            continue;
        if (!winner || winner->eliminated > runner->eliminated ||
            (winner->eliminated == runner->eliminated &&
             samples_score(&runner->samples) < samples_score(&winner->samples)))
            winner = runner;
    }
    return winner;
}
