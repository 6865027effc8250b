/* A race follows the schedule of CubeCL's autotuner. In the opening pass, each config gets a
 * warm-up and one sample. Each later round samples the survivors once more. After a round, a config
 * is eliminated if its best cost is over `cutoff` times the leader's, or, once it has
 * `min_samples`, over `speed_factor` times the leader's. The race ends when the survivors have
 * converged, when they have `max_samples`, or when one config is good enough.
 *
 * One execution may report several inputs, and each input is ranked alone. So a config is judged on
 * each input apart, and is sampled for as long as it survives on any of them. A config that gives
 * no cost for an input takes no part on that input. */
#include "racing/race.h"

#include <math.h>

#include "base/stats.h"

enum { DROP_FIRST_FROM = 3, STALLS_TO_CONVERGE = 2, LEAST_SURVIVORS = 2, FIXED_WARM_UPS = 3 };
static const double least_progress = 0.98, weight_of_best = 0.8;
/* A config is eliminated even as the last runner-up if two of its samples are over the cutoff, and
 * cost this many times the leader's. */
static const double hopeless_factor = 10;

static int samples_count(const Samples *samples)
{
    return (int)samples->costs->len;
}

static void samples_add(Samples *samples, double cost)
{
    double before = samples_best(samples);
    g_array_append_val(samples->costs, cost);
    bool progressed = samples_count(samples) == DROP_FIRST_FROM || isnan(before) ||
                      samples_best(samples) < before * least_progress;
    samples->stalls = progressed ? 0 : samples->stalls + 1;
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

double samples_deviation(const Samples *samples)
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

/* Counts the costs at or under `limit`, the first one included. */
static int samples_under(const Samples *samples, double limit)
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

static ContenderInput *input_at(const Contender *contender, int input)
{
    return &g_array_index(contender->inputs, ContenderInput, input);
}

void contender_init(Contender *contender, void *entrant)
{
    *contender = (Contender){entrant, .inputs = g_array_new(false, false, sizeof(ContenderInput))};
}

void contender_clear(Contender *contender)
{
    for (int i = 0; i < (int)contender->inputs->len; i++)
        g_array_unref(input_at(contender, i)->samples.costs);
    g_clear_pointer(&contender->inputs, g_array_unref);
}

static void make_room(Contender *contender, int inputs)
{
    while ((int)contender->inputs->len < inputs) {
        ContenderInput input = {.samples.costs = g_array_new(false, false, sizeof(double)),
                                .warm_up_cost = NAN};
        g_array_append_val(contender->inputs, input);
    }
}

void contender_add_sample(Contender *contender, const double *costs, int inputs)
{
    make_room(contender, inputs);
    contender->sample_count++;
    for (int i = 0; i < inputs; i++) {
        if (isnan(costs[i]))
            continue;
        input_at(contender, i)->samples.keeps_first = contender->keeps_first;
        samples_add(&input_at(contender, i)->samples, costs[i]);
    }
}

void contender_note_warm_up(Contender *contender, const double *costs, int inputs)
{
    make_room(contender, inputs);
    for (int i = 0; i < inputs; i++)
        input_at(contender, i)->warm_up_cost = costs[i];
}

void contender_observe(Contender *contender, const double *costs, int inputs)
{
    contender->under_way = false;
    if (contender->phase == PHASE_WARM_UP) {
        contender->warm_ups++;
        contender_note_warm_up(contender, costs, inputs);
    } else {
        contender_add_sample(contender, costs, inputs);
    }
}

void contender_fail(Contender *contender)
{
    contender->under_way = false;
    contender->failed = true;
}

ContenderInput *contender_input(const Contender *contender, int input)
{
    if (contender->failed || !contender->sample_count || input >= (int)contender->inputs->len)
        return NULL;
    ContenderInput *found = input_at(contender, input);
    return samples_count(&found->samples) == contender->sample_count ? found : NULL;
}

const Samples *contender_live_samples(const Contender *contender, int input)
{
    const ContenderInput *found = contender_input(contender, input);
    return found && !found->eliminated ? &found->samples : NULL;
}

static bool is_unsampled(const Contender *contender)
{
    return !contender->failed && !contender->sample_count;
}

bool contender_is_live(const Contender *contender)
{
    for (int input = 0; input < (int)contender->inputs->len; input++) {
        if (contender_live_samples(contender, input))
            return true;
    }
    return is_unsampled(contender);
}

int contender_count_inputs(const GPtrArray *contenders)
{
    guint inputs = 0;
    for (guint i = 0; i < contenders->len; i++)
        inputs = MAX(inputs, ((const Contender *)contenders->pdata[i])->inputs->len);
    return (int)inputs;
}

RaceSettings race_complete_settings(RaceSettings settings)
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

static Contender *contender_at(const Race *race, guint index)
{
    return race->contenders->pdata[index];
}

Race *race_new(const RaceRules *rules, GPtrArray *contenders)
{
    Race *race = g_new(Race, 1);
    *race = (Race){.rules = *rules, .contenders = contenders};
    for (guint i = 0; i < contenders->len; i++) {
        Contender *contender = contender_at(race, i);
        contender->keeps_first = rules->settings.fixed;
        for (int input = 0; input < (int)contender->inputs->len; input++)
            input_at(contender, input)->samples.keeps_first = contender->keeps_first;
    }
    return race;
}

void race_free(Race *race)
{
    g_ptr_array_unref(race->contenders);
    g_free(race);
}

/* Returns the fewest samples that are good enough on any one input. */
static int count_good_samples(const Race *race, const Contender *contender)
{
    if (!(race->rules.good_enough > 0))
        return 0;
    int fewest = contender->sample_count, inputs = contender_count_inputs(race->contenders);
    for (int i = 0; i < inputs; i++) {
        const ContenderInput *input = contender_input(contender, i);
        int good = input ? samples_under(&input->samples, race->rules.good_enough) : 0;
        fewest = MIN(fewest, good);
    }
    return fewest;
}

static bool is_good_enough(const Race *race, const Contender *contender)
{
    const RaceSettings *settings = &race->rules.settings;
    if (!contender_is_live(contender))
        return false;
    int count = contender->sample_count, good = count_good_samples(race, contender);
    /* With a fixed count, it is the upper median that must be good enough. */
    if (settings->fixed)
        return count >= settings->max_samples && good > count / 2;
    return good >= settings->short_circuit_samples;
}

static bool needs_warm_up(const Race *race, const Contender *contender)
{
    int wanted = race->rules.settings.fixed ? FIXED_WARM_UPS : race->rules.warms_up;
    return contender->warm_ups < wanted && !contender->sample_count;
}

static bool started_good_enough(const Race *race, const Contender *contender)
{
    for (int i = 0; i < (int)contender->inputs->len; i++) {
        const ContenderInput *input = contender_input(contender, i);
        if (!input || g_array_index(input->samples.costs, double, 0) > race->rules.good_enough)
            return false;
    }
    return contender->sample_count && race->rules.good_enough > 0;
}

/* Whether the opening pass still owes it a sample. A first sample that is good enough is followed
 * up at once. */
static bool is_opening(const Race *race, const Contender *contender)
{
    const RaceSettings *settings = &race->rules.settings;
    int wanted = 1;
    if (settings->fixed)
        wanted = settings->max_samples;
    else if (started_good_enough(race, contender))
        wanted = settings->short_circuit_samples;
    return contender_is_live(contender) && contender->sample_count < wanted;
}

static Contender *start_step(const Race *race, Contender *contender)
{
    contender->due = false;
    contender->under_way = true;
    contender->phase = needs_warm_up(race, contender) ? PHASE_WARM_UP : PHASE_SAMPLE;
    return contender;
}

/* If a cost can be good enough, the configs go one at a time, since any may be the last one needed.
 */
static Contender *next_to_open(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->contenders->len && !race->good_enough; i++) {
        Contender *contender = contender_at(race, i);
        if (is_opening(race, contender) && !contender->under_way)
            return start_step(race, contender);
        *done &= !contender->under_way;
        if (contender->under_way && race->rules.good_enough > 0)
            break;
        if (is_good_enough(race, contender))
            race->good_enough = contender;
    }
    return NULL;
}

static int count_live(const Race *race, int input)
{
    int live = 0;
    for (guint i = 0; i < race->contenders->len; i++) {
        const Contender *contender = contender_at(race, i);
        live += contender_live_samples(contender, input) || is_unsampled(contender);
    }
    return live;
}

static double leading_cost(const Race *race, int input)
{
    double least = NAN;
    for (guint i = 0; i < race->contenders->len; i++) {
        const Samples *samples = contender_live_samples(contender_at(race, i), input);
        if (samples)
            least = fmin(least, samples_best(samples));
    }
    return least;
}

/* A lone sample may be a spike, so a faster warm-up earns the config a second sample. */
static double optimistic_cost(const ContenderInput *input)
{
    double best = samples_best(&input->samples);
    return samples_count(&input->samples) == 1 ? fmin(best, input->warm_up_cost) : best;
}

/* Returns the slowest of those that have `least_samples` and cost over `limit`, or NULL. */
static ContenderInput *find_slowest(const Race *race, int input, int least_samples, double limit)
{
    ContenderInput *slowest = NULL;
    for (guint i = 0; i < race->contenders->len; i++) {
        const Contender *contender = contender_at(race, i);
        if (!contender_live_samples(contender, input) || contender->sample_count < least_samples)
            continue;
        double cost = optimistic_cost(input_at(contender, input));
        if (cost > limit) {
            slowest = input_at(contender, input);
            limit = cost;
        }
    }
    return slowest;
}

/* On each input, eliminates those that cost over `factor` times the leader, down to `survivors`. */
static void eliminate_slow(Race *race, int least_samples, double factor, int survivors)
{
    int inputs = contender_count_inputs(race->contenders);
    for (int input = 0; input < inputs; input++) {
        double limit = leading_cost(race, input) * factor;
        for (int live = count_live(race, input); live > survivors; live--) {
            ContenderInput *slowest = find_slowest(race, input, least_samples, limit);
            if (!slowest)
                break;
            slowest->eliminated = true;
        }
    }
}

void race_eliminate(Race *race)
{
    const RaceSettings *settings = &race->rules.settings;
    eliminate_slow(race, settings->min_samples, settings->speed_factor, LEAST_SURVIVORS);
}

static bool has_converged(const Contender *contender)
{
    for (int input = 0; input < (int)contender->inputs->len; input++) {
        const Samples *samples = contender_live_samples(contender, input);
        if (samples && !samples_converged(samples))
            return false;
    }
    return !is_unsampled(contender);
}

/* Makes the eliminations of the round that has just ended. Returns true if it was the last. */
static bool judge_round(Race *race)
{
    const RaceSettings *settings = &race->rules.settings;
    for (guint i = 0; i < race->contenders->len && !race->good_enough; i++) {
        if (is_good_enough(race, contender_at(race, i)))
            race->good_enough = contender_at(race, i);
    }
    if (race->good_enough || settings->fixed)
        return true;
    eliminate_slow(race, 1, settings->cutoff, LEAST_SURVIVORS);
    eliminate_slow(race, 2, fmax(settings->cutoff, hopeless_factor), 1);
    if (race->round == 0 || race->round + 1 < settings->min_samples)
        return false;
    race_eliminate(race);
    for (guint i = 0; i < race->contenders->len; i++) {
        if (!has_converged(contender_at(race, i)))
            return false;
    }
    return true;
}

static bool needs_sample(const Race *race, const Samples *samples, double leader)
{
    const RaceSettings *settings = &race->rules.settings;
    if (samples_count(samples) >= settings->max_samples)
        return false;
    if (!race->rules.skips_settled || samples_count(samples) < settings->min_samples)
        return true;
    return !samples_converged(samples) && samples_best(samples) <= leader * RACE_CONTENTION;
}

/* Marks the configs that this round must sample for an input. Returns false if there are none. */
static bool mark_due(Race *race, int input)
{
    if (count_live(race, input) == 1 && race->round >= race->rules.settings.min_samples)
        return false;
    double leader = leading_cost(race, input);
    bool any = false;
    for (guint i = 0; i < race->contenders->len; i++) {
        Contender *contender = contender_at(race, i);
        const Samples *samples = contender_live_samples(contender, input);
        if (samples && needs_sample(race, samples, leader)) {
            contender->due = true;
            any = true;
        }
    }
    return any;
}

/* Returns false if nothing is left to sample. */
static bool begin_round(Race *race)
{
    race->round++;
    if (race->round >= race->rules.settings.max_samples)
        return false;
    int inputs = contender_count_inputs(race->contenders);
    bool any = false;
    for (int input = 0; input < inputs; input++)
        any |= mark_due(race, input);
    return any;
}

static Contender *next_in_round(Race *race, bool *done)
{
    *done = true;
    for (guint i = 0; i < race->contenders->len; i++) {
        if (contender_at(race, i)->due)
            return start_step(race, contender_at(race, i));
        *done &= !contender_at(race, i)->under_way;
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

void race_stop(Race *race)
{
    race->round = MAX(race->round, race->rules.settings.max_samples);
    for (guint i = 0; i < race->contenders->len; i++)
        contender_at(race, i)->due = false;
}

static bool is_ahead(const ContenderInput *a, const ContenderInput *b)
{
    if (a->eliminated != b->eliminated)
        return b->eliminated;
    return samples_score(&a->samples) < samples_score(&b->samples);
}

const Contender *race_winner(const Race *race, int input)
{
    const Contender *winner = NULL;
    for (guint i = 0; i < race->contenders->len; i++) {
        const ContenderInput *own = contender_input(contender_at(race, i), input);
        if (own && (!winner || is_ahead(own, input_at(winner, input))))
            winner = contender_at(race, i);
    }
    return winner;
}
