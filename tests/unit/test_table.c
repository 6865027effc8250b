#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "base/text.h"
#include "results/table.h"

static Point *point_of(const char *name, Value value)
{
    g_autoptr(Point) empty = point_new(0);
    return point_with(empty, name, value);
}

static void assert_label(const Table *table, size_t row, const char *expected)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *label = point_label(point, "k");
    assert_string_equal(label, expected);
}

static void values_that_print_differently_stay_apart(G_GNUC_UNUSED void **state)
{
    const Value values[] = {value_bool(true), value_int(1),     value_float(1),
                            value_text("1"),  value_none(),     value_float(NAN),
                            value_float(0.0), value_float(-0.0)};
    const size_t count = G_N_ELEMENTS(values);
    g_autoptr(Table) table = table_new(run_new());
    for (size_t row = 0; row < 2 * count; row++) {
        g_autoptr(Point) point = point_of("V", values[row % count]);
        table_put(table, row, &(Result){.point = point});
        assert_int_equal(table_cell(table, row, 0), row % count + 1);
        assert_int_equal(table_value(table, row, 0).type, values[row % count].type);
    }
    assert_int_equal(table_param(table, 0)->values->len, count + 1);
}

static void each_row_keeps_its_own_order_and_flags(G_GNUC_UNUSED void **state)
{
    g_autoptr(Point) a = point_of("A", value_int(1));
    g_autoptr(Point) ab = point_with(a, "B", value_int(2));
    g_autoptr(Point) b = point_of("B", value_int(2));
    g_autoptr(Point) ba = point_with(b, "A", value_int(3));
    g_autoptr(Point) none = point_new(0);
    ba->bindings[0].param.flags = PARAM_RUNTIME;
    const Point *points[] = {none, a, ab, ba, ab};
    const char *labels[] = {"k", "k/A=1", "k/A=1/B=2", "k/$B=2/A=3", "k/A=1/B=2"};

    g_autoptr(Table) table = table_new(run_new());
    for (size_t row = 0; row < G_N_ELEMENTS(points); row++)
        table_put(table, row, &(Result){.point = points[row]});
    for (size_t row = 0; row < G_N_ELEMENTS(points); row++)
        assert_label(table, row, labels[row]);
    int column = table_find_param(table, "B");
    assert_int_equal(table_param(table, column)->param.flags, PARAM_RUNTIME);
    assert_int_equal(table_value(table, 1, column).type, VALUE_MISSING);
    assert_int_equal(table_find_param(table, "b"), -1);
}

static void a_revision_leaves_nothing_of_the_old_row(G_GNUC_UNUSED void **state)
{
    g_autoptr(Point) a = point_of("A", value_int(1));
    g_autoptr(Point) b = point_of("B", value_int(2));
    Metric metric = {text_intern("GB/s"), 7};
    g_autoptr(Table) table = table_new(run_new());
    table_put(table, 0, &(Result){.point = a});
    table_put(table, 1, &(Result){.point = a, .metrics = &metric, .metric_count = 1, .flags = "x"});
    assert_true(isnan(table_metric_value(table, 0, table_find_metric(table, "GB/s"))));
    assert_true(table_metric_value(table, 1, 0) == 7);

    uint64_t revision = table->revision;
    table_put(table, 1, &(Result){.point = b, .status = STATUS_WRONG, .error = "bad"});
    assert_true(table->revision > revision);
    assert_int_equal(table_size(table), 2);
    assert_int_equal(table_cell(table, 1, 0), 0);
    assert_true(isnan(table_metric_value(table, 1, 0)));
    assert_null(table_row(table, 1)->flags);
    assert_ptr_equal(table_row(table, 1)->error, text_intern("bad"));
    assert_null(table_samples(table, 1));
}

static void samples_grow_and_shrink_without_harm_or_waste(G_GNUC_UNUSED void **state)
{
    enum { ROWS = 3, MOST = 500 };
    double samples[MOST + ROWS];
    for (int i = 0; i < MOST + ROWS; i++)
        samples[i] = i;
    g_autoptr(Point) point = point_new(0);
    g_autoptr(Table) table = table_new(run_new());
    int counts[ROWS] = {0};
    for (int step = 0; step < ROWS * (MOST + 20); step++) {
        int row = step % ROWS;
        counts[row] = step / ROWS % MOST;
        Result result = {.point = point, .samples = samples + row, .sample_count = counts[row]};
        table_put(table, row, &result);
        for (size_t other = 0; other < table_size(table); other++) {
            assert_int_equal(table_row(table, other)->sample_count, counts[other]);
            if (counts[other])
                assert_memory_equal(table_samples(table, other), samples + other,
                                    counts[other] * sizeof(double));
        }
    }
    assert_true(table->samples->len < 4 * ROWS * MOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_that_print_differently_stay_apart),
        cmocka_unit_test(each_row_keeps_its_own_order_and_flags),
        cmocka_unit_test(a_revision_leaves_nothing_of_the_old_row),
        cmocka_unit_test(samples_grow_and_shrink_without_harm_or_waste),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
