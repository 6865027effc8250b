/* Runs: what they keep, their names, and whether they are alive. */
#include "scratch_history.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "db/private.h"
#include "spec/spec.h"

static const char ODD[] = "'); DROP TABLE runs; -- \"\\\n\t\x1b é \xff";

static Run *make_full_run(void)
{
    Run *run = run_new();
    run->name = g_strdup(ODD);
    run->stem = g_strdup("gemm");
    g_strfreev(run->args);
    run->args = g_strdupv((char *[]){"a.yaml", "", (char *)ODD, NULL});
    g_strfreev(run->tags);
    run->tags = g_strsplit("z a", " ", 0);
    run->split = split_copy(&(Split){(char *[]){"M", "N", NULL}, true, false});
    run->objective = objective_named("GB/s", true);
    run_set_fact(run, FACT_HOST, ODD);
    return run;
}

static void a_run_comes_back_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    g_autoptr(Run) run = make_full_run();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    g_ptr_array_add(files, spec_file_new("a.yaml", ODD));
    g_autoptr(Writer) writer = writer_new(history, run, files, NULL);
    assert_true(writer_set_fact(writer, FACT_CPU, "Z80", NULL));
    assert_true(writer_commit(writer, NULL));

    g_autoptr(Run) back = history_get_run(history, run->id, NULL);
    assert_string_equal(back->uuid, run->uuid);
    assert_string_equal(back->name, ODD);
    assert_string_equal(back->stem, "gemm");
    assert_true(g_strv_equal((const char **)back->args, (const char **)run->args));
    assert_true(g_strv_equal((const char **)back->tags, (const char **)run->tags));
    assert_string_equal(back->split->problem[1], "N");
    assert_true(back->split->guessed && !back->split->plain && back->objective.maximise);
    assert_string_equal(back->objective.metric, "GB/s");
    assert_string_equal(run_fact(back, FACT_HOST), ODD);
    assert_string_equal(run_fact(back, FACT_CPU), "Z80");
    assert_true(back->started == run->started && back->ended == 0 && back->progress.total == -1);
    g_autoptr(GPtrArray) kept = history_get_spec_files(history, run->id, NULL);
    assert_int_equal(kept->len, 1);
    assert_string_equal(((SpecFile *)kept->pdata[0])->text, ODD);
}

static void progress_workers_and_requests_last_until_the_end(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    g_autoptr(History) other = must_open(HISTORY_WRITE);
    Writer *writer = start_run(history, NULL);
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    g_ptr_array_add(workers, &(Worker){"cc 1", "BM=8", 12.5});
    Progress progress = {9, 8, 7, 6, 5, 4.5, "waiting", {0}};
    assert_true(writer_set_progress(writer, RUN_PAUSED, &progress, workers, NULL));
    assert_true(writer_commit(writer, NULL));
    g_autoptr(Run) run = history_get_run(other, 1, NULL);
    assert_int_equal(run->state, RUN_PAUSED);
    assert_memory_equal(&run->progress, &progress, offsetof(Progress, note));
    assert_string_equal(run->progress.note, "waiting");
    g_autoptr(GPtrArray) busy = history_get_workers(other, 1, NULL);
    assert_string_equal(((Worker *)busy->pdata[0])->activity, "BM=8");

    const Request asked[] = {REQUEST_PAUSE, REQUEST_RUN, REQUEST_STOP, REQUEST_PAUSE};
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
        assert_true(history_request(other, 1, asked[i], NULL));
        assert_int_equal(writer_request(writer), asked[MIN(i, 2)]);
    }
    finish_run(writer, RUN_STOPPED);
    assert_sqlite("SELECT request || (ended > 0) || (SELECT count(*) FROM workers) FROM runs",
                  "run10");
    GError *error = NULL;
    assert_false(history_request(other, 1, REQUEST_STOP, &error));
    assert_failure(&error, EXIT_INPUT, "run 1 is not running");
}

static void assert_not_found(History *history, const char *name, const char *cause)
{
    GError *error = NULL;
    assert_int_equal(history_find_run(history, name, &error), 0);
    assert_failure(&error, EXIT_INPUT, cause);
}

static void last_counts_from_this_directory_if_it_can(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    assert_not_found(history, NULL, "no runs yet");
    finish_run(start_run(history, "/elsewhere"), RUN_DONE);
    assert_int_equal(history_find_run(history, NULL, NULL), 1);
    assert_int_equal(symlink(".", "link"), 0);
    finish_run(start_run(history, "link"), RUN_DONE);
    finish_run(start_run(history, "."), RUN_DONE);
    finish_run(start_run(history, "/elsewhere"), RUN_DONE);
    assert_int_equal(history_find_run(history, "last", NULL), 3);
    assert_int_equal(history_find_run(history, "last~1", NULL), 2);
    assert_int_equal(history_find_run(history, "4", NULL), 4);
    assert_not_found(history, "last~2", "only 2 runs from this directory");
    assert_not_found(history, "last~x", "a number must follow");
    assert_not_found(history, "5", "no run 5");
}

static void a_tag_moves(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    for (int run = 1; run <= 2; run++) {
        finish_run(start_run(history, NULL), RUN_DONE);
        assert_true(history_tag_run(history, run, "baseline", NULL));
        assert_int_equal(history_find_run(history, "baseline", NULL), run);
    }
    assert_false(history_tag_run(history, 3, "baseline", NULL));
    assert_int_equal(history_find_run(history, "baseline", NULL), 2);
    assert_not_found(history, "baselin", "did you mean baseline?");
    const char *refused[] = {"", "12", "last", "last~1", "-x", "a\nb"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(history_tag_run(history, 1, refused[i], NULL));
}

static RunState state_of(History *history, int64_t id)
{
    g_autoptr(Run) run = history_get_run(history, id, NULL);
    return run->state;
}

/* Forks an engine that commits one result, adds another, and stops itself. */
static pid_t start_engine(void)
{
    pid_t child = fork();
    if (!child) {
        Writer *writer = start_run(must_open(HISTORY_WRITE), NULL);
        if (put_time(writer, 1, NAN, NULL) && writer_commit(writer, NULL) &&
            put_time(writer, 2, 1, NULL))
            (void)raise(SIGSTOP);
        _exit(1);
    }
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    return child;
}

static void a_killed_run_has_died_and_can_be_taken_over(G_GNUC_UNUSED void **state)
{
    pid_t engine = start_engine();
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    RunState before = state_of(history, 1);
    GError *error = NULL;
    g_autoptr(Writer) early = writer_reopen(history, 1, &error);
    kill(engine, SIGKILL);
    waitpid(engine, NULL, 0);
    assert_int_equal(before, RUN_RUNNING);
    assert_null(early);
    assert_failure(&error, EXIT_INPUT, "run 1 is still running");
    assert_true(history_changed(history));
    assert_int_equal(state_of(history, 1), RUN_DIED);

    Writer *writer = writer_reopen(history, 1, NULL);
    assert_int_equal(state_of(history, 1), RUN_RUNNING);
    assert_true(put_time(writer, 3, 7, NULL) && put_time(writer, 1, 5, NULL));
    finish_run(writer, RUN_DONE);
    assert_sqlite("SELECT group_concat(params || time_ms) FROM result_rows",
                  "{\"N\":1}5.0,{\"N\":3}7.0");
    assert_sqlite("SELECT results || ok || failed FROM runs", "220");
}

static void a_run_that_ends_while_it_is_read_has_not_died(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    Writer *writer = start_run(history, NULL);
    g_autoptr(History) reader = must_open(HISTORY_READ);
    int64_t change;
    g_autoptr(Run) run = runs_read(history_begin(reader, SQL_READ), 1, &change);
    assert_true(sql_end(reader->sql, NULL));
    finish_run(writer, RUN_DONE);
    runs_check_alive(reader, run, change);
    assert_int_equal(run->state, RUN_RUNNING);
}

static void a_run_is_whole_or_absent(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    g_autoptr(Run) run = make_full_run();
    Writer *writer = writer_new(history, run, NULL, NULL);
    assert_true(put_time(writer, 1, 1, NULL));
    assert_sqlite("SELECT count(*) FROM runs", "0");
    writer_free(writer);
    run->tags[0][0] = '7';
    GError *error = NULL;
    assert_null(writer_new(history, run, NULL, &error));
    assert_failure(&error, EXIT_INPUT, "7 cannot be a tag");

    writer = start_run(history, NULL);
    assert_true(put_time(writer, 1, 1, NULL));
    finish_run(writer, RUN_DONE);
    assert_sqlite("SELECT (SELECT count(*) FROM tags) || count(*) FROM results", "01");
    assert_sqlite("PRAGMA foreign_keys = ON; DELETE FROM runs; SELECT count(*) FROM results", "0");
    finish_run(start_run(history, NULL), RUN_DONE);
    assert_sqlite("SELECT id FROM runs", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_run_comes_back_whole),
        scratch_test(progress_workers_and_requests_last_until_the_end),
        scratch_test(last_counts_from_this_directory_if_it_can),
        scratch_test(a_tag_moves),
        scratch_test(a_killed_run_has_died_and_can_be_taken_over),
        scratch_test(a_run_that_ends_while_it_is_read_has_not_died),
        scratch_test(a_run_is_whole_or_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
