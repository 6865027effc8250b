#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/pareto.h"

enum { POINTS = 60, MAX_DIMENSIONS = 4 };

static bool is_on_front(const double *costs, int point, int dimensions)
{
    for (int other = 0; other < POINTS; other++) {
        int no_worse = 0, better = 0;
        for (int i = 0; i < dimensions; i++) {
            double ours = costs[point * dimensions + i], theirs = costs[other * dimensions + i];
            if (isnan(ours))
                return false;
            no_worse += theirs <= ours;
            better += theirs < ours;
        }
        if (no_worse == dimensions && better)
            return false;
    }
    return true;
}

static void test_the_front_is_that_of_the_definition(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        int dimensions = 1 + round % MAX_DIMENSIONS;
        double costs[POINTS * MAX_DIMENSIONS];
        for (int i = 0; i < POINTS * dimensions; i++)
            costs[i] = g_rand_int_range(random, 0, 30) ? g_rand_int_range(random, -5, 9) : NAN;
        g_autoptr(GArray) front = pareto_front(costs, POINTS, dimensions);
        bool found[POINTS] = {false};
        double last = -INFINITY;
        for (guint i = 0; i < front->len; i++) {
            size_t point = g_array_index(front, guint32, i);
            found[point] = true;
            assert_true(costs[point * dimensions] >= last);
            last = costs[point * dimensions];
        }
        for (int point = 0; point < POINTS; point++)
            assert_int_equal(found[point], is_on_front(costs, point, dimensions));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_front_is_that_of_the_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
