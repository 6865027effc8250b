/* The tournament, driven by simulated and by recorded devices. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/rank.h"
#include "engine/warmup.h"
#include "racing/tournament.h"
#include "tables.h"

enum { MOST_RECORDED = 32, MOST_RACED = 10, MOST_FRESH = 200, FIXED_RUNS = 7 };

typedef struct {
    double ms, recorded[MOST_RECORDED], raced[MOST_RACED], fresh[MOST_FRESH];
    int recorded_count, runs, samples, fresh_count, leads, verdicts;
    Standing standing;
} Config;

typedef struct {
    double noise, spikes;    /* a deviation, and the chance of a run three times as long */
    double cold_ms, busy_ms; /* it is 30% slow until it has been busy for so long */
    GRand *random;
} FakeDevice;

static double run(FakeDevice *device, Config *config)
{
    double ms = config->recorded_count ? config->recorded[config->runs % config->recorded_count]
                                       : config->ms;
    config->runs++;
    if (device->noise)
        ms *= jitter(device->random, device->noise) *
              (g_rand_double(device->random) < device->spikes ? 3 : 1);
    ms *= device->busy_ms < device->cold_ms ? 1.3 : 1;
    device->busy_ms += ms;
    return ms;
}

static void take_standings(Tournament *tournament)
{
    void *entrant;
    for (Standing standing; tournament_take_standing(tournament, &entrant, &standing);) {
        Config *config = entrant;
        assert_int_equal(config->verdicts, 0);
        config->standing = standing;
        config->leads += standing == STANDING_LEADS;
        config->verdicts += standing != STANDING_LEADS;
    }
}

static void drain(Tournament *tournament, FakeDevice *device, WarmupMonitor *monitor)
{
    void *entrant;
    for (Phase phase; tournament_next(tournament, &entrant, &phase);) {
        Config *config = entrant;
        while (device->cold_ms && !warmup_monitor_is_enough(monitor)) {
            double ms = run(device, config);
            warmup_monitor_observe(monitor, ms, ms);
        }
        double ms = run(device, config);
        if (phase == PHASE_SAMPLE)
            config->raced[config->samples] = ms;
        config->samples += phase != PHASE_WARM_UP;
        if (phase == PHASE_FINAL)
            config->fresh[config->fresh_count++] = ms;
        tournament_observe(tournament, config, &ms, 1);
    }
    take_standings(tournament);
}

/* The configs arrive in order, `at_once` at a time. Returns the finalist with the lowest median. */
static const Config *play(Config *configs, int count, int at_once, FakeDevice *device, guint32 seed)
{
    Tournament *tournament = tournament_new(&(TournamentRules){.warms_up = true, .seed = seed});
    WarmupMonitor *monitor = warmup_monitor_new(250);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    device->random = random;
    for (int i = 0; i < count; i++) {
        tournament_enter(tournament, &configs[i]);
        if ((i + 1) % at_once == 0)
            drain(tournament, device, monitor);
    }
    tournament_close(tournament);
    drain(tournament, device, monitor);
    tournament_free(tournament);
    warmup_monitor_free(monitor);
    const Config *winner = NULL;
    double least = INFINITY;
    for (const Config *config = configs; config < configs + count; config++) {
        double median = stats_median(config->fresh, config->fresh_count);
        if (median < least) {
            least = median;
            winner = config;
        }
    }
    assert_non_null(winner);
    return winner;
}

/* The file's last three columns are time_ms, status and samples_ms. */
static GArray *read_space(const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/replay/%s.csv", g_getenv("KBENCH_CORPUS"), name);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    GArray *configs = g_array_new(false, false, sizeof(Config));
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *status = strstr(line, ",ok,");
        if (!status)
            continue;
        *status = '\0';
        Config config = {.ms = g_ascii_strtod(strrchr(line, ',') + 1, NULL)};
        for (char *next = status + 4; *next && config.recorded_count < MOST_RECORDED;)
            config.recorded[config.recorded_count++] = g_ascii_strtod(next, &next);
        g_array_append_val(configs, config);
    }
    return configs;
}

typedef struct {
    double share, loss; /* of the time of fixed runs, and of the winner to the best */
} Outcome;

static Outcome replay(const GArray *space, FakeDevice device, guint32 seed)
{
    g_autofree Config *configs = g_memdup2(space->data, space->len * sizeof(Config));
    double best = INFINITY, fixed = 0;
    for (guint i = 0; i < space->len; i++) {
        best = fmin(best, configs[i].ms);
        fixed += FIXED_RUNS * configs[i].ms;
    }
    const Config *winner = play(configs, (int)space->len, seed % 2 ? 8 : G_MAXINT, &device, seed);
    return (Outcome){device.busy_ms / fixed, winner->ms / best - 1};
}

/* The figures in the docs take more than a test has time for. */
static guint32 count_seeds(guint32 usual)
{
    const char *asked = g_getenv("RACE_SEEDS");
    return asked ? (guint32)g_ascii_strtoull(asked, NULL, 10) : usual;
}

static void hold_space(const char *name, double most_share)
{
    guint32 seeds = count_seeds(20);
    g_autoptr(GArray) space = read_space(name);
    for (guint32 seed = 0; seed < 2; seed++) {
        Outcome clean = replay(space, (FakeDevice){0}, seed);
        print_message("%s: %.3f of the time, %.2f%% lost\n", name, clean.share, 100 * clean.loss);
        assert_true(clean.share <= most_share && clean.loss <= 0.01);
    }
    double loss = 0, share = 0;
    int close = 0;
    for (guint32 seed = 0; seed < seeds; seed++) {
        Outcome noisy = replay(space, (FakeDevice){.noise = 0.05, .spikes = 0.01}, seed);
        loss += noisy.loss / seeds;
        share += noisy.share / seeds;
        close += noisy.loss <= 0.02;
    }
    print_message("with noise: %.3f of the time, %.2f%% lost, %d of %u within 2%%\n", share,
                  100 * loss, close, seeds);
    assert_true(share <= most_share && loss <= 0.01);
    assert_in_range(close, seeds - seeds / 200, seeds);
}

static void test_recorded_spaces(G_GNUC_UNUSED void **state)
{
    if (!g_getenv("KBENCH_CORPUS"))
        skip();
    hold_space("convolution_A100", 0.35);
    hold_space("convolution_MI250X", 0.35);
    hold_space("pnpoly_RTX3090", 0.6);
}

static Config *equal_configs(int count, double ms)
{
    Config *configs = g_new0(Config, count);
    for (int i = 0; i < count; i++)
        configs[i].ms = ms;
    return configs;
}

static Result result_of(const Config *config)
{
    bool finalist = config->standing == STANDING_FINALIST;
    return (Result){.stage = finalist ? STAGE_FINALIST : STAGE_MEASURED,
                    .samples = finalist ? config->fresh : config->raced,
                    .sample_count = finalist ? config->fresh_count : config->samples};
}

static void test_equal_configs_are_not_told_apart(G_GNUC_UNUSED void **state)
{
    int claims = 0;
    guint32 seeds = count_seeds(40);
    for (guint32 seed = 0; seed < seeds; seed++) {
        g_autofree Config *configs = equal_configs(200, 1);
        play(configs, 200, 8, &(FakeDevice){.noise = 0.05}, seed);
        g_autoptr(Table) table = table_new(run_new());
        for (int i = 0; i < 200; i++) {
            g_autofree char *params = g_strdup_printf("BM=%d", i);
            add_result(table, params, result_of(&configs[i]));
        }
        g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
        assert_true(ranking->size >= 2);
        bool claimed = false;
        for (size_t i = 1; i < ranking->size; i++)
            claimed |= ranking->tied[ranking->order[i]] == TIED_NO;
        claims += claimed;
    }
    print_message("%d of %u have a config that is said to differ\n", claims, seeds);
    assert_in_range(claims, 0, seeds / 200);
}

static void test_a_spike_does_not_cost_the_win(G_GNUC_UNUSED void **state)
{
    g_autofree Config *configs = equal_configs(30, 1.1);
    configs[20] = (Config){.recorded = {1, 5}, .recorded_count = 2};
    configs[21] = (Config){.recorded = {1, 5, 5, 5}, .recorded_count = 4};
    configs[22].ms = 5;
    for (int i = 2; i < MOST_RECORDED; i++)
        configs[20].recorded[configs[20].recorded_count++] = 1;
    assert_ptr_equal(play(configs, 30, 8, &(FakeDevice){0}, 1), &configs[20]);
    assert_int_equal(configs[21].samples, 2);
    assert_int_equal(configs[22].samples, 1);
}

static void test_a_large_final_lasts_as_long_as_noise_asks(G_GNUC_UNUSED void **state)
{
    int rounds[3];
    for (int i = 0; i < 3; i++) {
        g_autofree Config *configs = equal_configs(1200, 1);
        FakeDevice device = {.noise = (double[]){0.002, 0.016, 0.1}[i], .spikes = 0.05};
        rounds[i] = play(configs, 1200, 8, &device, 1)->fresh_count;
    }
    assert_int_equal(rounds[0], 10);
    assert_in_range(rounds[1], 11, 59);
    assert_int_equal(rounds[2], 60);
}

static int count_steps_to_warm(WarmupMonitor *monitor, double ms)
{
    int steps = 0;
    for (; !warmup_monitor_is_enough(monitor); steps++)
        warmup_monitor_observe(monitor, ms, ms);
    return steps;
}

static void test_a_device_cools_when_it_idles(G_GNUC_UNUSED void **state)
{
    WarmupMonitor *monitor = warmup_monitor_new(250);
    assert_int_equal(count_steps_to_warm(monitor, 400), 3);
    warmup_monitor_idle(monitor, 100);
    assert_int_equal(count_steps_to_warm(monitor, 50), 0);
    warmup_monitor_idle(monitor, 5000);
    assert_int_equal(count_steps_to_warm(monitor, 50), 5);
    warmup_monitor_idle(monitor, 5000);
    assert_int_equal(count_steps_to_warm(monitor, 400), 1);
    warmup_monitor_free(monitor);
}

static void test_hopeless_is_dropped_and_close_is_kept(G_GNUC_UNUSED void **state)
{
    for (int count = 2; count < 9; count++) {
        for (int at_once = 1; at_once <= count + 1; at_once++) {
            g_autofree Config *configs = equal_configs(count, 1.3);
            configs[count - 2].ms = 1.02;
            configs[count - 1].ms = 1;
            configs[0].ms = 100;
            assert_ptr_equal(play(configs, count, at_once, &(FakeDevice){0}, 1),
                             &configs[count - 1]);
            assert_in_range(configs[0].samples, 1, 2);
            assert_int_equal(configs[0].standing, STANDING_ELIMINATED);
            assert_true(count == 2 || configs[count - 2].standing == STANDING_FINALIST);
        }
    }
}

static void test_cold_device_does_not_cost_the_win(G_GNUC_UNUSED void **state)
{
    g_autofree Config *configs = equal_configs(60, 1.05);
    configs[0].ms = 1;
    assert_ptr_equal(play(configs, 60, 1, &(FakeDevice){.cold_ms = 150}, 1), configs);
}

static void test_leaders_rest_while_others_trickle_in(G_GNUC_UNUSED void **state)
{
    g_autofree Config *configs = equal_configs(100, 1.3);
    configs[0].ms = 1;
    play(configs, 100, 1, &(FakeDevice){0}, 1);
    for (int i = 0; i < 100; i++)
        assert_in_range(configs[i].samples - configs[i].fresh_count, 3, i ? 3 : 5);
}

/* Ends one of the steps in progress. Now and then it fails, and the failure counts as its
 * verdict. */
static void end_a_step(Tournament *tournament, GPtrArray *pending, GRand *random)
{
    Config *config = g_ptr_array_steal_index(pending, g_rand_int(random) % pending->len);
    bool fails = g_rand_double(random) < 0.04;
    assert_int_equal(config->verdicts, 0);
    config->verdicts += fails;
    if (fails)
        tournament_fail(tournament, config);
    else
        tournament_observe(tournament, config, &(double){config->ms * jitter(random, 0.1)}, 1);
}

static void drive_at_random(Tournament *tournament, Config *configs, int count, GRand *random)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (int entered = 0; entered <= count || pending->len;) {
        int dice = g_rand_int_range(random, 0, 600);
        if (dice == 0)
            tournament_cut_short(tournament);
        else if (dice > 200 && pending->len)
            end_a_step(tournament, pending, random);
        else if (entered < count) {
            configs[entered].ms = jitter(random, 1);
            tournament_enter(tournament, &configs[entered]);
            for (int i = 0; dice % 8 <= 3 && i < dice % 8; i++)
                tournament_add_earlier(tournament, &configs[entered], &(double){1 + i % 2}, 1);
            entered++;
        } else {
            tournament_close(tournament);
            entered++;
        }
        void *entrant;
        for (Phase phase; tournament_next(tournament, &entrant, &phase);) {
            assert_false(g_ptr_array_find(pending, entrant, NULL));
            g_ptr_array_add(pending, entrant);
        }
        take_standings(tournament);
    }
}

static void test_every_entrant_is_told_once(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 1000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        int count = 1 + (int)seed % 41;
        g_autofree Config *configs = equal_configs(count, 1);
        RaceSettings settings = {
            .min_samples = (int)seed % 4, .max_samples = (int)seed % 7, .fixed = seed % 11 == 0};
        Tournament *tournament =
            tournament_new(&(TournamentRules){settings, seed % 5 ? 0 : 0.3, seed % 3, seed});
        drive_at_random(tournament, configs, count, random);
        for (int i = 0; i < count; i++) {
            assert_int_equal(configs[i].verdicts, 1);
            assert_in_range(configs[i].leads, 0, 1);
        }
        tournament_free(tournament);
    }
}

enum { INPUTS = 3, FIELD = 60 };

static void drain_inputs(Tournament *tournament, Config *configs, double costs[FIELD][INPUTS])
{
    void *entrant;
    for (Phase phase; tournament_next(tournament, &entrant, &phase);) {
        Config *config = entrant;
        config->samples += phase != PHASE_WARM_UP;
        tournament_observe(tournament, config, costs[config - configs], INPUTS);
    }
    take_standings(tournament);
}

/* The inputs differ in scale, the configs' costs on them are unrelated, and some are missing. */
static void test_the_best_on_each_input_reaches_the_final(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Config *configs = equal_configs(FIELD, 1);
        double costs[FIELD][INPUTS];
        int best[INPUTS] = {0};
        Tournament *tournament = tournament_new(&(TournamentRules){.warms_up = true, .seed = seed});
        for (int i = 0; i < FIELD; i++) {
            for (int input = 0; input < INPUTS; input++) {
                costs[i][input] = pow(100, input) * g_rand_double_range(random, 1, 20);
                if (i % 7 == input + 1)
                    costs[i][input] = NAN;
                if (costs[i][input] < costs[best[input]][input])
                    best[input] = i;
            }
            tournament_enter(tournament, &configs[i]);
            if (i % (1 + seed % 30) == 0)
                drain_inputs(tournament, configs, costs);
        }
        tournament_close(tournament);
        drain_inputs(tournament, configs, costs);
        tournament_free(tournament);
        for (int input = 0; input < INPUTS; input++)
            assert_int_equal(configs[best[input]].standing, STANDING_FINALIST);
        int eliminated = 0;
        for (int i = 0; i < FIELD; i++) {
            assert_int_equal(configs[i].verdicts, 1);
            eliminated += configs[i].standing == STANDING_ELIMINATED;
        }
        assert_in_range(eliminated, FIELD / 4, FIELD);
    }
}

static void test_good_enough_holds_for_every_input(G_GNUC_UNUSED void **state)
{
    static const struct {
        double last_cost;
        bool satisfied;
    } cases[] = {{1, true}, {3, false}, {NAN, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree Config *configs = equal_configs(1, 1);
        double costs[FIELD][INPUTS] = {{1, 1, cases[i].last_cost}};
        Tournament *tournament = tournament_new(&(TournamentRules){.good_enough = 2});
        tournament_enter(tournament, configs);
        drain_inputs(tournament, configs, costs);
        assert_int_equal(tournament_is_satisfied(tournament), cases[i].satisfied);
        tournament_free(tournament);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_recorded_spaces),
        cmocka_unit_test(test_equal_configs_are_not_told_apart),
        cmocka_unit_test(test_hopeless_is_dropped_and_close_is_kept),
        cmocka_unit_test(test_a_spike_does_not_cost_the_win),
        cmocka_unit_test(test_a_large_final_lasts_as_long_as_noise_asks),
        cmocka_unit_test(test_a_device_cools_when_it_idles),
        cmocka_unit_test(test_cold_device_does_not_cost_the_win),
        cmocka_unit_test(test_leaders_rest_while_others_trickle_in),
        cmocka_unit_test(test_every_entrant_is_told_once),
        cmocka_unit_test(test_the_best_on_each_input_reaches_the_final),
        cmocka_unit_test(test_good_enough_holds_for_every_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
