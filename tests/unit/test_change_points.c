#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glib.h>
#include <math.h>

#include "analysis/change_points.h"

enum { MOST_VALUES = 200, TRIES = 1000 };

/* Returns a character for each value, which is ^ at a change point. */
static char *mark_changes(const double *values, size_t count)
{
    double levels[MOST_VALUES];
    change_points_find(values, count, 0.03, levels);
    char *marks = g_strnfill(count, '.');
    for (size_t i = 1; i < count; i++)
        marks[i] = levels[i] != levels[i - 1] ? '^' : '.';
    return marks;
}

static void check(const char *expected, const double *values)
{
    g_autofree char *marks = mark_changes(values, strlen(expected));
    assert_string_equal(marks, expected);
}

static void test_exact_series(G_GNUC_UNUSED void **state)
{
    check(".", (double[]){1});
    check("..", (double[]){1, 2});
    check("..^.", (double[]){1, 1, 2, 2});
    check("...^..", (double[]){1, 1, 1, 1.05, 1.05, 1.05});
    check("......", (double[]){1, 1, 1, 1.02, 1.02, 1.02});
    check(".......", (double[]){1, 1, 1, 5, 1, 1, 1});
    check("...^..^..", (double[]){1, 1, 1, 2, 2, 2, 1, 1, 1});
    check("....^", (double[]){1, 1, 1, 1, 2});
    check("........", (double[]){1, 1, 2, 1, 1, 1, 1, 2});
}

/* These are a transpose's times on a crowded machine. Four of its commits were not optimised. */
static void test_a_spike_does_not_hide_a_larger_change(G_GNUC_UNUSED void **state)
{
    static const double series[][14] = {
        {12.2, 6.03, 11.6, 12.7, 12.4, 6.01, 6.21, 35.3, 33.8, 38.3, 34.3, 5.91, 5.81, 5.84},
        {11.4, 0.963, 10.5, 15.2, 9.27, 1.11, 1.11, 146, 124, 101, 93, 0.96, 0.99, 1.01},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(series); i++) {
        g_autofree char *marks = mark_changes(series[i], G_N_ELEMENTS(series[i]));
        assert_string_equal(marks + 7, "^...^..");
    }
}

typedef struct {
    size_t count;
    double noise, spikes, step;
} Series;

/* Returns in how many tries there is no change point, or just one, within a run of the step. */
static int count_right(Series series)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int right = 0;
    for (int i = 0; i < TRIES; i++) {
        double values[MOST_VALUES];
        for (size_t at = 0; at < series.count; at++) {
            double normal =
                sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
            values[at] = exp(series.noise * normal) *
                         (at >= series.count / 2 ? 1 + series.step : 1) *
                         (g_rand_double(random) < series.spikes ? 1.6 : 1);
        }
        g_autofree char *marks = mark_changes(values, series.count);
        const char *first = strchr(marks, '^');
        if (series.step == 0)
            right += !first;
        else
            right += first && first == strrchr(marks, '^') &&
                     labs(first - marks - (long)series.count / 2) <= 1;
    }
    print_message("%zu runs, noise %g, spikes %g, step %g: %d right\n", series.count, series.noise,
                  series.spikes, series.step, right);
    return right;
}

static void test_noise_is_rarely_a_change(G_GNUC_UNUSED void **state)
{
    assert_in_range(count_right((Series){8, 0.05, 0, 0}), 950, TRIES);
    assert_in_range(count_right((Series){30, 0.05, 0, 0}), 970, TRIES);
    assert_in_range(count_right((Series){200, 0.05, 0, 0}), 970, TRIES);
    assert_in_range(count_right((Series){30, 0.02, 0.1, 0}), 930, TRIES);
}

static void test_a_step_is_found(G_GNUC_UNUSED void **state)
{
    assert_in_range(count_right((Series){30, 0.02, 0, 0.1}), 950, TRIES);
    assert_in_range(count_right((Series){12, 0.02, 0, 0.1}), 900, TRIES);
    assert_in_range(count_right((Series){30, 0.02, 0.1, 0.1}), 850, TRIES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exact_series),
        cmocka_unit_test(test_a_spike_does_not_hide_a_larger_change),
        cmocka_unit_test(test_noise_is_rarely_a_change),
        cmocka_unit_test(test_a_step_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
