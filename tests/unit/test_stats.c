#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glib.h>
#include <math.h>

#include "base/stats.h"

/* The expected values are those of SciPy 1.17 and its NumPy. */

static void assert_near(double found, double expected)
{
    if (!(fabs(found - expected) <= 1e-9 * fabs(expected)))
        fail_msg("%.17g is not %.17g", found, expected);
}

static void test_summaries_match_numpy(G_GNUC_UNUSED void **state)
{
    static const double values[] = {3.1, 1.2, 9.4, 4.4, 4.4, 0.7, 6.5, 2.8};
    static const double percentiles[][2] = {{0, 0.7},    {50, 3.75},  {90, 7.37},
                                            {95, 8.385}, {99, 9.197}, {100, 9.4}};
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++)
        assert_near(stats_percentile(values, 8, percentiles[i][0]), percentiles[i][1]);
    assert_near(stats_median(values, 3), 3.1);
    assert_near(stats_mean(values, 8), 4.0625);
    assert_near(stats_deviation(values, 8), 2.845516523535628);
}

static void test_too_few_values_give_nan(G_GNUC_UNUSED void **state)
{
    assert_true(isnan(stats_median(NULL, 0)));
    assert_true(isnan(stats_mean(NULL, 0)));
    assert_true(isnan(stats_deviation((double[]){1}, 1)));
}

static void test_median_of_shuffled_values_with_repeats(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[200];
    for (int count = 1; count <= 200; count++) {
        for (int i = 0; i < count; i++) {
            int other = g_rand_int_range(random, 0, i + 1);
            values[i] = other < i ? values[other] : 0;
            values[other] = floor(i / 3.0);
        }
        int lower = (count - 1) / 2 / 3, upper = count / 2 / 3;
        assert_near(stats_median(values, count), (lower + upper) / 2.0);
    }
}

static void test_students_t_matches_scipy(G_GNUC_UNUSED void **state)
{
    static const struct {
        double t, freedom, tail;
    } cases[] = {
        {0, 5, 0.5},
        {0.5, 1, 0.35241638234956674},
        {2, 2.5, 0.07869574787898295},
        {3.2, 18, 0.002481244998003627},
        {8, 4, 0.0006619484546085836},
        {1.96, 1000, 0.025136592477874368},
        {6, 127, 9.606196589184648e-09},
        {12.706204736174705, 1, 0.025},
        {2.2621571627982053, 9, 0.025},
        {318309.8861827435, 1, 1e-06},
        {6.701399512187066, 30, 1e-07},
        {0.25402218245822766, 100, 0.4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_near(stats_t_tail(cases[i].t, cases[i].freedom), cases[i].tail);
        assert_near(stats_t_critical(cases[i].tail, cases[i].freedom), cases[i].t);
    }
    assert_near(stats_t_tail(-1.3, 9), 0.8870468136634754);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_summaries_match_numpy),
        cmocka_unit_test(test_too_few_values_give_nan),
        cmocka_unit_test(test_median_of_shuffled_values_with_repeats),
        cmocka_unit_test(test_students_t_matches_scipy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
