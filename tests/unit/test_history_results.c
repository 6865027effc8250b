/* Results and their logs, from the writer to the table. */
#include "scratch_history.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "db/results.h"

static const double NUMBERS[] = {0.1 + 0.2, 1e-320,   1.7976931348623157e308, -0.0, 3, 1e22,
                                 INFINITY,  -INFINITY};

static void values_and_numbers_come_back_exactly(G_GNUC_UNUSED void **state)
{
    const Value values[] = {value_bool(true),      value_int(1),         value_float(1),
                            value_text("1"),       value_none(),         value_float(NAN),
                            value_float(INFINITY), value_int(INT64_MIN), value_float(-0.0),
                            value_text(""),        value_text("'\xff"),  value_float(0.1 + 0.2)};
    const Metric metrics[] = {{text_intern("a\"b"), NUMBERS[0]}, {text_intern("x"), NAN}};
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    Writer *writer = start_run(history, NULL);
    g_autoptr(Point) point = point_new(1);
    for (int i = 0; i < (int)G_N_ELEMENTS(values); i++) {
        point->bindings[0] = (Binding){{text_intern("V"), i % 8}, values[i]};
        Result result = {.point = point,
                         .ref = {UINT64_MAX, i / 2},
                         .part = i % 2,
                         .position = i,
                         .status = STATUS_OK,
                         .stage = i % STAGE_COUNT,
                         .verified = i % 3,
                         .time_ms = NUMBERS[0],
                         .samples = NUMBERS,
                         .sample_count = G_N_ELEMENTS(NUMBERS),
                         .metrics = metrics,
                         .metric_count = 2,
                         .error = "error",
                         .device = "cuda:0",
                         .flags = "throttled",
                         .reuse_key = "key"};
        assert_true(writer_put_result(writer, &result, NULL));
    }
    finish_run(writer, RUN_DONE);

    g_autoptr(Table) table = history_load_table(history, 1, NULL);
    assert_int_equal(table_size(table), G_N_ELEMENTS(values));
    for (size_t i = 0; i < table_size(table); i++) {
        g_autoptr(Point) back = table_point(table, i);
        assert_int_equal(back->bindings[0].param.flags, i % 8);
        assert_int_equal(back->bindings[0].value.type, values[i].type);
        assert_int_equal(back->bindings[0].value.i, values[i].i);
        const Row *row = table_row(table, i);
        assert_true(row->time_ms == NUMBERS[0] && row->position == (int64_t)i);
        assert_true(row->stage == i % STAGE_COUNT && row->verified == i % 3);
        assert_string_equal(row->error, "error");
        assert_string_equal(row->device, "cuda:0");
        assert_string_equal(row->flags, "throttled");
        assert_memory_equal(table_samples(table, i), NUMBERS, sizeof NUMBERS);
        assert_true(table_metric_value(table, i, table_find_metric(table, "a\"b")) == NUMBERS[0]);
        assert_true(isnan(table_metric_value(table, i, 1)));
    }
    assert_sqlite(
        "SELECT group_concat(params, '') FROM result_rows WHERE seq < 7",
        "{\"V\":true}{\"V\":1}{\"V\":1.0}{\"V\":\"1\"}{\"V\":null}{\"V\":null}{\"V\":null}");
    assert_sqlite("SELECT json_type(metrics, '$.x') || json_valid(metrics) FROM result_rows",
                  "null1");
    assert_sqlite("SELECT time_ms FROM sample_rows WHERE seq = 2 AND sample = 4", "3.0");
}

static void assert_times(const Table *table, const GArray *times)
{
    assert_int_equal(table_size(table), times->len);
    int64_t ok = 0;
    for (guint n = 0; n < times->len; n++) {
        double ms = g_array_index(times, double, n);
        assert_int_equal(table_value(table, n, 0).i, n);
        assert_true(isnan(ms) ? isnan(table_row(table, n)->time_ms)
                              : *table_samples(table, n) == ms);
        ok += !isnan(ms);
    }
    assert_int_equal(table->run->ok, ok);
    assert_int_equal(table->run->failed, times->len - ok);
}

static void add_and_revise(Writer *writer, GArray *times, GRand *random)
{
    for (int puts = g_rand_int_range(random, 0, 6); puts > 0; puts--) {
        int size = (int)times->len;
        int n = size && g_rand_boolean(random) ? g_rand_int_range(random, 0, size) : size;
        double ms = g_rand_int_range(random, 0, 4) ? g_rand_double(random) : NAN;
        g_array_set_size(times, MAX(size, n + 1));
        g_array_index(times, double, n) = ms;
        assert_true(put_time(writer, n, ms, NULL));
    }
    assert_true(writer_commit(writer, NULL));
}

static void slices_catch_up_with_a_changing_run(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    g_autoptr(History) reader = must_open(HISTORY_READ);
    g_autoptr(Writer) writer = start_run(history, NULL);
    g_autoptr(TableLoader) loader = table_loader_new(reader, 1, NULL);
    const Table *table = table_loader_table(loader);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    int behind = 0;
    for (int step = 0; step < 1000; step++) {
        add_and_revise(writer, times, random);
        size_t limit = g_rand_int_range(random, 0, 7);
        uint64_t revision = table->revision;
        bool more;
        assert_true(table_loader_update(loader, limit, &more, NULL));
        assert_true(table->revision - revision <= limit);
        behind += more;
        if (!more)
            assert_times(table, times);
    }
    assert_in_range(behind, 100, 900);
}

static Attempt *make_attempt(Phase phase)
{
    Attempt *attempt = attempt_new();
    attempt->phase = phase;
    attempt->out = g_strdup("out\xff");
    attempt->device = text_intern("cpu");
    attempt->exit_status = 139;
    Reading *reading = reading_new("a \"b\"\n");
    g_array_append_vals(reading->samples, NUMBERS, G_N_ELEMENTS(NUMBERS));
    metrics_set(reading->metrics, "GB/s", INFINITY);
    g_ptr_array_add(attempt->readings, reading);
    g_ptr_array_add(attempt->readings, reading_new(NULL));
    g_ptr_array_add(attempt->reports, g_strdup("a,\"b\"\r\n1,2\r\n"));
    return attempt;
}

static void record_evidence(Writer *writer)
{
    g_autoptr(Build) build = build_new();
    build->log = g_strdup("warning");
    metrics_set(build->metrics, "registers", 32);
    int64_t build_id = writer_add_build(writer, build, NULL);
    g_autoptr(Point) point = point_new(0);
    for (Phase phase = PHASE_WARM_UP; phase <= PHASE_FINAL; phase++) {
        g_autoptr(Attempt) attempt = make_attempt(phase);
        Result result = {.point = point, .ref = {7, phase == PHASE_SAMPLE}};
        result.build_id = result.ref.occurrence ? 0 : build_id;
        assert_true(writer_add_attempt(writer, result.ref, result.build_id, attempt, NULL));
        assert_true(writer_put_result(writer, &result, NULL));
    }
    finish_run(writer, RUN_DONE);
}

static void logs_belong_to_their_occurrence(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    record_evidence(start_run(history, NULL));
    g_autoptr(ResultLogs) first = history_get_logs(history, 1, 0, NULL);
    assert_string_equal(first->build->log, "warning");
    assert_true(metrics_get(first->build->metrics, "registers") == 32);
    assert_int_equal(first->attempts->len, 2);
    const Attempt *attempt = first->attempts->pdata[1];
    assert_true(attempt->phase == PHASE_FINAL && attempt->exit_status == 139 && !attempt->err);
    assert_string_equal(attempt->out, "out\xff");
    assert_string_equal(attempt->reports->pdata[0], "a,\"b\"\r\n1,2\r\n");
    const Reading *reading = attempt->readings->pdata[0];
    assert_string_equal(reading->input_id, "a \"b\"\n");
    assert_memory_equal(reading->samples->data, NUMBERS, sizeof NUMBERS);
    assert_true(metrics_get(reading->metrics, "GB/s") == INFINITY);
    assert_null(((const Reading *)attempt->readings->pdata[1])->input_id);

    g_autoptr(ResultLogs) second = history_get_logs(history, 1, 1, NULL);
    assert_null(second->build);
    assert_int_equal(second->attempts->len, 1);
    assert_null(history_get_logs(history, 1, 2, NULL));
}

static void last_times_are_of_the_newest_finished_run(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    for (int run = 1; run <= 3; run++) {
        Writer *writer = start_run(history, NULL);
        assert_true(put_time(writer, 1, run, NULL) && put_time(writer, 2, NAN, NULL));
        finish_run(writer, run == 3 ? RUN_STOPPED : RUN_DONE);
    }
    g_autoptr(GHashTable) times = history_last_times(history, "gemm", NULL);
    guint64 key = binding_key("N", value_int(1));
    assert_int_equal(g_hash_table_size(times), 1);
    assert_true(*(double *)g_hash_table_lookup(times, &key) == 2);
    g_autoptr(GHashTable) none = history_last_times(history, "other", NULL);
    assert_int_equal(g_hash_table_size(none), 0);
}

static void rows_spoilt_by_hand_are_an_error(G_GNUC_UNUSED void **state)
{
    const char *edits[] = {"point = '[9]'",   "point = '[0]'",  "point = '[a]'",
                           "samples = '[x]'", "status = 'meh'", "metrics = '{\"1\":2}'",
                           "seq = 5"};
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    for (int i = 0; i < (int)G_N_ELEMENTS(edits); i++) {
        Writer *writer = start_run(history, NULL);
        assert_true(put_time(writer, 1, 1, NULL));
        finish_run(writer, RUN_DONE);
        g_autofree char *edit = g_strconcat("UPDATE results SET ", edits[i], NULL);
        assert_sqlite(edit, "");
        GError *error = NULL;
        assert_null(history_load_table(history, i + 1, &error));
        assert_failure(&error, EXIT_INPUT, "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(values_and_numbers_come_back_exactly),
        scratch_test(slices_catch_up_with_a_changing_run),
        scratch_test(logs_belong_to_their_occurrence),
        scratch_test(last_times_are_of_the_newest_finished_run),
        scratch_test(rows_spoilt_by_hand_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
