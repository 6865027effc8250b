#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/sequential.h"

/* Cauchy noise has no mean, and stands for a machine that interrupts at will. */
static double heavy_noise(GRand *random)
{
    return 0.02 * tan(G_PI * (g_rand_double(random) - 0.5));
}

/* Looks after every pair. Returns the count at which the change is first shown to be above zero,
 * or 0 if it never is. */
static size_t pairs_to_alarm(GRand *random, double change)
{
    double changes[120];
    for (size_t count = 1; count <= G_N_ELEMENTS(changes); count++) {
        changes[count - 1] = change + heavy_noise(random);
        if (sequential_median(changes, count, 0.05).low > 0)
            return count;
    }
    return 0;
}

static void looking_often_raises_no_more_alarms(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int alarms = 0;
    for (int i = 0; i < 400; i++)
        alarms += pairs_to_alarm(random, 0) > 0;
    assert_in_range(alarms, 1, 20);
}

static void a_real_change_is_found_soon(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t pairs = 0;
    for (int i = 0; i < 100; i++) {
        size_t needed = pairs_to_alarm(random, 0.05);
        assert_true(needed > 0);
        pairs += needed;
    }
    assert_in_range(pairs / 100, 6, 20);
}

static void few_pairs_bound_nothing(G_GNUC_UNUSED void **state)
{
    const double changes[] = {3, 1, 4, 1, 5, 9};
    assert_int_equal(sequential_least_count(0.05), 6);
    assert_true(isnan(sequential_median(changes, 0, 0.05).estimate));
    Interval five = sequential_median(changes, 5, 0.05);
    assert_true(five.estimate == 3 && five.low == -INFINITY && five.high == INFINITY);
    Interval six = sequential_median(changes, 6, 0.05);
    assert_true(six.low == 1 && six.high == 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looking_often_raises_no_more_alarms),
        cmocka_unit_test(a_real_change_is_found_soon),
        cmocka_unit_test(few_pairs_bound_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
