#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/compare.h"
#include "analysis/gate.h"
#include "base/error.h"
#include "tables.h"

typedef struct {
    Table *base, *other;
    Ranking *base_ranking, *other_ranking;
    Comparison *comparison;
} Runs;

static Runs runs_start(void)
{
    return (Runs){table_new(run_new()), .other = table_new(run_new())};
}

static void runs_compare(Runs *runs, CompareOptions options)
{
    runs->base_ranking = ranking_new(runs->base, NULL, NULL);
    runs->other_ranking = ranking_new(runs->other, NULL, NULL);
    runs->comparison = comparison_new(runs->base_ranking, runs->other_ranking, &options, NULL);
    assert_non_null(runs->comparison);
}

static void runs_clear(Runs *runs)
{
    comparison_free(runs->comparison);
    ranking_free(runs->base_ranking);
    ranking_free(runs->other_ranking);
    table_free(runs->base);
    table_free(runs->other);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)

static const Pair *pair_at(const Runs *runs, guint index)
{
    return &g_array_index(runs->comparison->pairs, Pair, index);
}

static void assert_verdicts(const Runs *runs, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < runs->comparison->pairs->len; i++)
        g_string_append_printf(found, i ? " %s" : "%s", verdict_name(pair_at(runs, i)->verdict));
    assert_string_equal(found->str, expected);
}

static void test_joins_by_content_and_occurrence(G_GNUC_UNUSED void **state)
{
    g_auto(Runs) runs = runs_start();
    add_time(runs.base, "M=1 X=1", 1);
    add_time(runs.base, "M=1 X=1", 4);
    add_time(runs.base, "M=1 X=2", 1);
    add_failure(runs.base, "M=1 X=3", STATUS_WRONG);
    add_time(runs.base, "M=1 X=4", 1);
    add_time(runs.base, "M=1 X=5", 1);
    add_time(runs.other, "X=6 M=1", 1);
    add_failure(runs.other, "X=5 M=1", STATUS_SKIPPED);
    add_time(runs.other, "X=3 M=1", 1);
    add_failure(runs.other, "X=2 M=1", STATUS_TIMEOUT);
    add_time(runs.other, "X=1.0 M=1", 1.03);
    add_time(runs.other, "X=1 M=1", 1);
    runs_compare(&runs, (CompareOptions){0});
    assert_verdicts(&runs, "same faster broke fixed removed removed added");
    assert_true(pair_at(&runs, 1)->ratio == 0.25 && isnan(pair_at(&runs, 1)->low));
    g_autofree char *summary = comparison_summary(runs.comparison, "B", ", ");
    assert_true(g_str_has_prefix(summary, "Mixed: B seems 1.97x faster overall ("));
    assert_true(
        g_str_has_suffix(summary, "), 1 faster, 1 same, 1 broke, 1 fixed, 1 added, 2 removed"));
}

static void test_winners_among_the_filtered(G_GNUC_UNUSED void **state)
{
    g_auto(Runs) runs = runs_start();
    add_time(runs.base, "M=1 X=1", 1);
    add_time(runs.base, "M=1 X=2", 4);
    add_time(runs.base, "M=2 X=2", 1);
    add_time(runs.other, "M=2 X=1", 1);
    add_failure(runs.other, "M=2 X=2", STATUS_RUN_FAILED);
    add_time(runs.other, "M=1 X=3", 2);
    runs_compare(&runs, (CompareOptions){(char *[]){"X>1", NULL}, .best = true});
    assert_verdicts(&runs, "faster broke");
}

static void test_verdicts_weigh_the_noise(G_GNUC_UNUSED void **state)
{
    static const double cases[][2] = {{1, 0.005}, {2, 0.005}, {0.9, 0.005}, {1.05, 0.2}, {1, 0.2}};
    g_auto(Runs) runs = runs_start();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double ms = cases[i][0], noise = cases[i][1];
        add_samples(runs.base, "X=1", (double[]){1 - noise, 1, 1 + noise}, 3);
        add_samples(runs.other, "X=1", (double[]){ms - noise, ms, ms + noise}, 3);
    }
    runs_compare(&runs, (CompareOptions){0});
    assert_verdicts(&runs, "same slower faster unsure unsure");
    assert_true(pair_at(&runs, 1)->low > 1.8 && pair_at(&runs, 1)->high < 2.2);
}

static void test_the_finest_threshold_on_exact_samples(G_GNUC_UNUSED void **state)
{
    g_auto(Runs) runs = runs_start();
    add_samples(runs.base, "X=1", (double[]){1, 1}, 2);
    add_samples(runs.other, "X=1", (double[]){1.01, 1.01}, 2);
    runs_compare(&runs, (CompareOptions){.threshold = G_MINDOUBLE});
    assert_verdicts(&runs, "slower");
    assert_true(pair_at(&runs, 0)->low > 1);
}

typedef struct {
    double noise;
    double base_drift, new_drift;
    double first_ratio; /* the true change of the first point */
    int points;
} Simulation;

/* Makes 1000 comparisons of points with 10 samples. Returns how many raise any alarm or, if the
 * first point has changed, how many find that it is slower. */
static int simulate(Simulation simulation)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int count = 0;
    for (int trial = 0; trial < 1000; trial++) {
        g_auto(Runs) runs = runs_start();
        for (int i = 0; i < simulation.points; i++) {
            double ms = (i + 1) * jitter(random, simulation.new_drift);
            add_noisy(runs.other, random, i ? ms : ms * simulation.first_ratio, simulation.noise,
                      10);
            ms = (i + 1) * jitter(random, simulation.base_drift);
            add_noisy(runs.base, random, ms, simulation.noise, 10);
        }
        runs_compare(&runs, (CompareOptions){0});
        const size_t *counts = runs.comparison->counts;
        count += simulation.first_ratio == 1 ? counts[VERDICT_SLOWER] || counts[VERDICT_FASTER]
                                             : pair_at(&runs, 0)->verdict == VERDICT_SLOWER;
    }
    return count;
}

static void test_false_alarms_are_rare(G_GNUC_UNUSED void **state)
{
    assert_in_range(simulate((Simulation){0.01, 0, 0.01, 1, 30}), 0, 50);
    assert_in_range(simulate((Simulation){0.01, 0.01, 0.01, 1, 30}), 0, 50);
    assert_in_range(simulate((Simulation){0.08, 0.01, 0.01, 1, 30}), 0, 50);
}

static void test_a_slowdown_of_8_percent_is_caught(G_GNUC_UNUSED void **state)
{
    assert_in_range(simulate((Simulation){0.01, 0, 0.01, 1.08, 30}), 950, 1000);
    assert_in_range(simulate((Simulation){0.01, 0.01, 0.01, 1.08, 30}), 950, 1000);
}

static void test_a_busy_machine_raises_few_alarms(G_GNUC_UNUSED void **state)
{
    assert_in_range(simulate((Simulation){0.01, 0.15, 0.15, 1, 30}), 0, 50);
    assert_in_range(simulate((Simulation){0.01, 0.15, 0.15, 1, 10}), 0, 50);
    assert_in_range(simulate((Simulation){0.08, 0.08, 0.08, 1, 6}), 0, 50);
    assert_in_range(simulate((Simulation){0.01, 0.15, 0.15, 1, 6}), 0, 120);
}

/* `ratios` has one ratio for each point, and ends with 0. */
static void assert_judged(const double *ratios, double noise, const char *expected)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Runs) runs = runs_start();
    for (; *ratios > 0; ratios++) {
        add_noisy(runs.base, random, 1, noise, 10);
        add_noisy(runs.other, random, *ratios, noise, 10);
    }
    runs_compare(&runs, (CompareOptions){0});
    assert_verdicts(&runs, expected);
}

static void test_real_changes_are_not_taken_for_drift(G_GNUC_UNUSED void **state)
{
    assert_judged((double[]){1.08, 0}, 0.01, "slower");
    assert_judged((double[]){1.1, 1.1, 1.1, 1.1, 0}, 0.01, "slower slower slower slower");
    assert_judged((double[]){1.2, 1.4, 1.3, 2, 0}, 0.01, "slower slower slower slower");
    assert_judged((double[]){1.2, 0.8, 1.4, 0.9, 1, 0}, 0, "slower faster slower faster same");
    assert_judged((double[]){1.2, 0.8, 1, 1, 0}, 0.005, "slower faster same same");
}

static void test_scatter_both_ways_is_drift(G_GNUC_UNUSED void **state)
{
    assert_judged((double[]){1.39, 0.85, 1.1, 0.93, 1.06, 20, 0}, 0.01,
                  "unsure unsure unsure unsure unsure slower");
}

/* Compares six points. All change by `all`, and the last by `last`. The first may drift. */
static void assert_wandering(double shift, double all, double last, const char *expected)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Runs) runs = runs_start();
    for (int point = 0; point < 6; point++) {
        double base[40], other[40];
        for (int i = 0; i < 40; i++) {
            base[i] = jitter(random, 0.01) * (point == 0 && i < 8 ? shift : 1);
            other[i] = jitter(random, 0.01) * all * (point == 5 ? last : 1);
        }
        add_samples(runs.base, "X=1", base, 40);
        add_samples(runs.other, "X=1", other, 40);
    }
    runs_compare(&runs, (CompareOptions){0});
    assert_verdicts(&runs, expected);
}

static void test_samples_that_wander_show_a_busy_machine(G_GNUC_UNUSED void **state)
{
    assert_wandering(1, 1, 1.39, "same same same same same slower");
    assert_wandering(1.2, 1, 1.39, "unsure unsure unsure unsure unsure unsure");
    assert_wandering(1.2, 1, 2, "unsure unsure unsure unsure unsure slower");
    assert_wandering(1.2, 1.15, 1, "slower slower slower slower slower slower");
}

static void assert_refused(const Runs *runs, GStrv allowed, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_false(gate_check(runs->comparison, allowed, &error));
    assert_int_equal(error_exit_status(error), EXIT_INPUT);
    assert_non_null(strstr(error->message, cause));
}

static void test_the_gate_wants_like_devices_and_whole_runs(G_GNUC_UNUSED void **state)
{
    g_auto(Runs) runs = runs_start();
    add_samples(runs.base, "X=1", (double[]){1, 1, 1}, 3);
    add_samples(runs.other, "X=1", (double[]){1, 1, 1}, 3);
    run_set_fact(runs.base->run, FACT_DEVICE, "A100");
    run_set_fact(runs.other->run, FACT_DEVICE, "H100");
    run_set_fact(runs.base->run, FACT_CACHE, "cold");
    run_set_fact(runs.other->run, FACT_CACHE, "warm");
    runs.base->run->state = RUN_DONE;
    runs.other->run->state = RUN_DIED;
    runs_compare(&runs, (CompareOptions){0});
    char *device[] = {"device", NULL};
    assert_refused(&runs, NULL, "A100 and H100");
    assert_refused(&runs, device, "the new run is unfinished (died)");
    runs.other->run->state = RUN_DONE;
    assert_true(gate_check(runs.comparison, device, NULL));
    g_auto(GStrv) warnings = comparison_warnings(runs.comparison);
    assert_string_equal(warnings[0], "one run had a cold cache and the other a warm one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_joins_by_content_and_occurrence),
        cmocka_unit_test(test_winners_among_the_filtered),
        cmocka_unit_test(test_verdicts_weigh_the_noise),
        cmocka_unit_test(test_the_finest_threshold_on_exact_samples),
        cmocka_unit_test(test_false_alarms_are_rare),
        cmocka_unit_test(test_a_slowdown_of_8_percent_is_caught),
        cmocka_unit_test(test_a_busy_machine_raises_few_alarms),
        cmocka_unit_test(test_real_changes_are_not_taken_for_drift),
        cmocka_unit_test(test_scatter_both_ways_is_drift),
        cmocka_unit_test(test_samples_that_wander_show_a_busy_machine),
        cmocka_unit_test(test_the_gate_wants_like_devices_and_whole_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
