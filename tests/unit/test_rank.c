#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/order.h"
#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "tables.h"

static void add_finalist(Table *table, const char *point, double ms)
{
    add_result(table, point, (Result){.stage = STAGE_FINALIST, .samples = &ms, .sample_count = 1});
}

/* Rows 0 to 6: two problems, met in turn. */
static Table *two_problems(void)
{
    Table *table = table_new(run_new());
    add_failure(table, "M=512 BM=8", STATUS_TIMEOUT);
    add_finalist(table, "M=256 BM=8", 3);
    add_time(table, "M=512 BM=16", 20);
    add_finalist(table, "M=256 BM=16", 1);
    add_time(table, "M=512 BM=128", 10);
    add_result(table, "M=256 BM=128",
               (Result){.stage = STAGE_ELIMINATED, .samples = (double[]){0.5}, .sample_count = 1});
    add_failure(table, "M=512", STATUS_SKIPPED);
    return table;
}

/* `expected` has a digit for each row. */
static void assert_rows(const guint32 *rows, size_t count, const char *expected)
{
    char found[16] = "";
    for (size_t i = 0; i < count; i++)
        found[i] = (char)('0' + rows[i]);
    assert_string_equal(found, expected);
}

static void assert_selected(const GArray *rows, const char *expected)
{
    assert_rows(&g_array_index(rows, guint32, 0), rows->len, expected);
}

static void test_ranks_finalists_first_then_by_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = two_problems();
    g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
    assert_rows(ranking->order, 7, "4260315");
    assert_rows(ranking->rank, 7, "0221130");
    assert_rows(ranking->best, ranking->problem_count, "43");
    assert_true(ranking_slowdown(ranking, 1) == 3);
    assert_true(isnan(ranking_slowdown(ranking, 0)));
    assert_int_equal(ranking->tied[3], TIED_UNKNOWN);
}

static void test_a_plain_benchmark_has_no_winner(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = two_problems();
    RankOptions options = {.problem = (char *[]){"M", "BM", NULL}};
    g_autoptr(Ranking) ranking = ranking_new(table, &options, NULL);
    assert_rows(ranking->order, 7, "0123456");
    assert_rows(ranking->rank, 7, "0000000");
    assert_int_equal(ranking->best[1], NO_ROW);
}

static void test_a_metric_has_its_own_direction(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new(run_new());
    for (int i = 1; i <= 3; i++) {
        Metric metrics[] = {{text_intern("GFLOP/s"), i % 3}, {text_intern("energy"), i % 3}};
        add_result(table, "X=1",
                   (Result){.samples = (double[]){i},
                            .sample_count = 1,
                            .metrics = metrics,
                            .metric_count = 2});
    }
    g_autoptr(Ranking) rate = ranking_new(table, &(RankOptions){.metric = "gflop"}, NULL);
    g_autoptr(Ranking) cost = ranking_new(table, &(RankOptions){.metric = "energy"}, NULL);
    assert_rows(rate->order, 3, "102");
    assert_rows(cost->order, 3, "201");
    assert_true(ranking_slowdown(rate, 0) == 2);
    assert_null(ranking_new(table, &(RankOptions){.metric = "watts"}, NULL));
}

static void test_equal_configs_are_not_told_apart(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int samples = 2; samples <= 10; samples++) {
        g_autoptr(Table) table = table_new(run_new());
        for (int i = 0; i < 200; i++)
            add_noisy(table, random, 1, 0.03, samples);
        add_noisy(table, random, 1.4, 0.03, samples);
        g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
        int tied = 0, apart = 0;
        for (int i = 0; i < 200; i++) {
            tied += ranking->tied[i] == TIED_YES;
            apart += ranking->tied[i] == TIED_NO;
        }
        assert_in_range(apart, 0, 3);
        assert_true(samples >= 5 || tied == 0);
        assert_true(samples < 10 || tied > 0);
        assert_int_equal(ranking->tied[200], TIED_NO);
    }
}

static void test_a_clear_winner_is_not_tied_despite_a_spike(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new(run_new());
    add_samples(table, "X=0", (double[]){1, 1.01, 0.99, 9, 1}, 5);
    add_samples(table, "X=1", (double[]){1.2, 1.21, 1.19, 1.2, 1.2}, 5);
    add_time(table, "X=2", 1.001);
    g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
    assert_memory_equal(ranking->tied, ((guint8[]){TIED_UNKNOWN, TIED_NO, TIED_UNKNOWN}), 3);
    assert_true(table_spread(table, 0) > 0.01 && table_spread(table, 0) < 0.05);
}

static void test_a_noisy_straggler_is_not_tied(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new(run_new());
    add_samples(table, "X=0", (double[]){1, 1.4, 0.8}, 3);
    add_samples(table, "X=1", (double[]){1.1, 1.6, 0.9}, 3);
    add_samples(table, "X=2", (double[]){2, 4.7, 12}, 3);
    g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
    assert_memory_equal(ranking->tied, ((guint8[]){TIED_UNSURE, TIED_UNSURE, TIED_UNSURE}), 3);
}

static void test_selects_and_sorts(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = two_problems();
    g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
    g_autoptr(GArray) some =
        select_rows(ranking, (const char *[]){"rank<3", "time>2ms", NULL}, NULL);
    assert_selected(some, "421");
    select_top(ranking, some, 1);
    assert_selected(some, "41");
    assert_true(select_varies(table, some, 0));

    g_autoptr(GArray) all = select_rows(ranking, NULL, NULL);
    select_sort(ranking, all,
                &(Column){.kind = COLUMN_OF_PARAM, .index = table_find_param(table, "BM")}, true);
    assert_selected(all, "4523016");
    select_sort(ranking, all, result_column("time"), true);
    assert_selected(all, "2413506");
}

static void test_the_radix_sort_is_a_stable_sort(G_GNUC_UNUSED void **state)
{
    enum { COUNT = 5000 };
    static double numbers[COUNT];
    static uint64_t keys[COUNT];
    static guint32 rows[COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = g_rand_int_range(random, -3, 4) * (i % 2 ? jitter(random, 9) : i % 3 - 1);
        keys[i] = order_key(numbers[i], false);
        rows[i] = i;
    }
    order_by_keys(rows, keys, COUNT);
    for (int i = 1; i < COUNT; i++) {
        double a = numbers[rows[i - 1]], b = numbers[rows[i]];
        assert_true(a < b || (a == b && rows[i - 1] < rows[i]));
    }
}

static void test_an_empty_table(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new(run_new());
    g_autoptr(Ranking) ranking = ranking_new(table, NULL, NULL);
    g_autoptr(GArray) rows = select_rows(ranking, NULL, NULL);
    select_sort(ranking, rows, result_column("rank"), false);
    assert_int_equal(rows->len + ranking->problem_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ranks_finalists_first_then_by_time),
        cmocka_unit_test(test_a_plain_benchmark_has_no_winner),
        cmocka_unit_test(test_a_metric_has_its_own_direction),
        cmocka_unit_test(test_equal_configs_are_not_told_apart),
        cmocka_unit_test(test_a_clear_winner_is_not_tied_despite_a_spike),
        cmocka_unit_test(test_a_noisy_straggler_is_not_tied),
        cmocka_unit_test(test_selects_and_sorts),
        cmocka_unit_test(test_the_radix_sort_is_a_stable_sort),
        cmocka_unit_test(test_an_empty_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
