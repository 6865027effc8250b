/* The history as a file: making, refusing, migrating and sharing it. */
#include "scratch_history.h"

#include <linux/magic.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "db/migrate.h"

static bool on_nfs;

/* Replaces the C library's statfs, so that a test can pretend to be on NFS. */
int statfs(G_GNUC_UNUSED const char *file, struct statfs *buf)
{
    *buf = (struct statfs){.f_type = on_nfs ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC};
    return 0;
}

static int count_runs(History *history)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, NULL);
    return runs ? (int)runs->len : -1;
}

static void record_one_run(void)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    Writer *writer = start_run(history, NULL);
    assert_true(put_time(writer, 1, 2.5, NULL));
    finish_run(writer, RUN_DONE);
}

static char *list_folder(void)
{
    g_auto(GStrv) names = folder_list(".");
    return g_strjoinv(" ", names);
}

static GBytes *read_db(void)
{
    size_t size = 0;
    char *bytes = file_read(DB, 1 << 24, &size, NULL);
    return g_bytes_new_take(bytes, size);
}

static void assert_refused_untouched(const char *cause)
{
    g_autoptr(GBytes) before = read_db();
    g_autofree char *files = list_folder();
    for (HistoryMode mode = HISTORY_READ; mode <= HISTORY_WRITE; mode++) {
        GError *error = NULL;
        assert_null(history_open(DB, mode, &error));
        assert_failure(&error, EXIT_INPUT, cause);
        g_autoptr(GBytes) after = read_db();
        g_autofree char *files_after = list_folder();
        assert_true(g_bytes_equal(before, after));
        assert_string_equal(files, files_after);
    }
}

static void foreign_files_are_refused(G_GNUC_UNUSED void **state)
{
    assert_sqlite("PRAGMA journal_mode = WAL; CREATE TABLE runs (x); PRAGMA user_version = 1",
                  "wal");
    assert_refused_untouched("not a kbench history");
    assert_true(file_write(DB, "name: gemm\n", 11, NULL));
    assert_refused_untouched("not a kbench history");
    assert_true(file_write(DB, "\n", 1, NULL));
    assert_refused_untouched("not a kbench history");
}

static void a_newer_file_is_refused(G_GNUC_UNUSED void **state)
{
    record_one_run();
    assert_sqlite("PRAGMA user_version = 99", "");
    assert_refused_untouched("format 99, from a newer kbench");
}

static void a_newer_format_in_a_log_left_behind_is_refused(G_GNUC_UNUSED void **state)
{
    record_one_run();
    Sql *sql = sql_new(DB, DB, SQLITE_OPEN_READWRITE);
    sql_script(sql, "PRAGMA user_version = 99");
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_free(sql);
    assert_refused_untouched("format 99");
}

static void a_cut_file_is_refused(G_GNUC_UNUSED void **state)
{
    record_one_run();
    assert_int_equal(truncate(DB, 20000), 0);
    assert_refused_untouched("damaged");
}

static void a_reader_makes_nothing_and_sees_the_file_arrive(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) early = must_open(HISTORY_READ);
    assert_int_equal(count_runs(early), 0);
    assert_false(history_changed(early));
    assert_false(g_file_test(DB, G_FILE_TEST_EXISTS));

    assert_true(file_write(DB, "", 0, NULL));
    g_autoptr(History) later = must_open(HISTORY_READ);
    assert_int_equal(count_runs(later), 0);
    for (int runs = 1; runs <= 2; runs++) {
        record_one_run();
        assert_true(history_changed(early));
        assert_false(history_changed(early));
        assert_int_equal(count_runs(early), runs);
        assert_int_equal(count_runs(later), runs);
    }
}

/* Permissions do not apply to root, so root switches to another user. */
static void forbid_writing(bool forbid)
{
    if (getuid() == 0 && !forbid)
        assert_int_equal(seteuid(0), 0);
    assert_int_equal(chmod(DB, forbid ? 0444 : 0644), 0);
    assert_int_equal(chmod(".", forbid ? 0555 : 0755), 0);
    if (getuid() == 0 && forbid)
        assert_int_equal(seteuid(65534), 0);
}

static void a_read_only_history_is_read_but_not_written(G_GNUC_UNUSED void **state)
{
    record_one_run();
    forbid_writing(true);
    GError *error = NULL;
    GError *new_error = NULL;
    g_autoptr(History) writer = history_open(DB, HISTORY_WRITE, &error);
    g_autoptr(History) maker = history_open("new.db", HISTORY_WRITE, &new_error);
    g_autoptr(History) reader = history_open(DB, HISTORY_READ, NULL);
    int runs = reader ? count_runs(reader) : -1;
    forbid_writing(false);
    assert_failure(&error, EXIT_WORK, "h.db: cannot write the history: Permission denied");
    assert_failure(&new_error, EXIT_WORK, "new.db: cannot write the history: Permission denied");
    assert_true(!writer && !maker);
    assert_int_equal(runs, 1);
    record_one_run();
    assert_int_equal(count_runs(reader), 2);
}

static void impossible_paths_fail_at_open(G_GNUC_UNUSED void **state)
{
    GError *error = NULL;
    assert_true(file_write("file", "", 0, NULL));
    assert_null(history_open("file/h.db", HISTORY_WRITE, &error));
    assert_failure(&error, EXIT_WORK, "Not a directory");
    assert_null(history_open(".", HISTORY_WRITE, &error));
    assert_failure(&error, EXIT_WORK, "regular file");
    g_autoptr(History) history = history_open("a b/é?%/h.db", HISTORY_WRITE, NULL);
    assert_non_null(history);
    assert_true(g_file_test("a b/é?%/h.db", G_FILE_TEST_IS_REGULAR));
}

static void there_is_no_wal_on_a_network(G_GNUC_UNUSED void **state)
{
    record_one_run();
    assert_sqlite("PRAGMA journal_mode", "wal");
    on_nfs = true;
    record_one_run();
    on_nfs = false;
    assert_sqlite("PRAGMA journal_mode", "delete");
    assert_sqlite("SELECT count(*) FROM results", "2");
}

static bool migrate(const char *const *migrations)
{
    g_autoptr(Sql) sql = sql_new(DB, DB, SQLITE_OPEN_READWRITE);
    sql_begin(sql, SQL_WRITE);
    migrate_upgrade(sql, &(HistoryFormat){HISTORY_FORMAT.schema, migrations});
    return sql_end(sql, NULL);
}

static void migrations_run_in_order_once_and_whole(G_GNUC_UNUSED void **state)
{
    record_one_run();
    assert_sqlite("PRAGMA user_version = 1", "");
    const char *add = "ALTER TABLE runs ADD COLUMN steps DEFAULT 'a'";
    const char *fill = "UPDATE runs SET steps = steps || 'b'";
    assert_false(migrate((const char *[]){add, "UPDATE nothing SET x = 1", NULL}));
    assert_sqlite("PRAGMA user_version", "1");
    assert_true(migrate((const char *[]){add, fill, NULL}));
    assert_true(migrate((const char *[]){add, fill, "UPDATE runs SET steps = steps || 'c'", NULL}));
    assert_sqlite("SELECT name || steps FROM runs", "gemmabc");
    assert_sqlite("PRAGMA user_version", "4");
}

static void a_full_disk_keeps_what_was_committed(G_GNUC_UNUSED void **state)
{
    g_autoptr(History) history = must_open(HISTORY_WRITE);
    g_autoptr(Writer) writer = start_run(history, NULL);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, usual.rlim_max});
    GError *error = NULL;
    int kept = 0;
    while (kept < 1000 && put_time(writer, kept, 1, &error) && writer_commit(writer, &error))
        kept++;
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_failure(&error, EXIT_WORK, "cannot use the history");
    assert_false(put_time(writer, kept, 1, &error));
    assert_failure(&error, EXIT_WORK, "cannot use the history");
    assert_false(writer_commit(writer, NULL));
    g_autoptr(Table) table = history_load_table(history, 1, NULL);
    assert_true(kept > 0);
    assert_int_equal(table_size(table), kept);
    assert_int_equal(table->run->results, kept);
    assert_sqlite("PRAGMA integrity_check", "ok");
}

enum { WRITERS = 8, READERS = 2, RESULTS_EACH = 25 };

static bool write_a_run(GError **error)
{
    g_autoptr(History) history = history_open(DB, HISTORY_WRITE, error);
    g_autoptr(Run) run = run_new();
    g_autoptr(Writer) writer = history ? writer_new(history, run, NULL, error) : NULL;
    for (int n = 0; writer && n < RESULTS_EACH; n++) {
        if (!put_time(writer, n, 1, error) || !writer_commit(writer, error))
            return false;
    }
    return writer && writer_set_progress(writer, RUN_DONE, &run->progress, NULL, error) &&
           writer_commit(writer, error);
}

static bool watch_all_runs(GError **error)
{
    for (int done = 0; done < WRITERS;) {
        g_autoptr(History) history = history_open(DB, HISTORY_READ, error);
        g_autoptr(GPtrArray) runs = history ? history_list_runs(history, error) : NULL;
        if (!runs)
            return false;
        done = 0;
        for (guint i = 0; i < runs->len; i++) {
            const Run *run = runs->pdata[i];
            if (run->state == RUN_DIED)
                return fail_work(error, "a run that ended well was shown as died");
            done += run->state == RUN_DONE;
        }
        g_usleep(1000);
    }
    return true;
}

static pid_t start_child(bool (*job)(GError **))
{
    pid_t child = fork();
    if (child)
        return child;
    alarm(60);
    GError *error = NULL;
    if (!job(&error))
        g_printerr("%s\n", error->message);
    _exit(error != NULL);
}

static void race_for_a_new_file(G_GNUC_UNUSED void **state)
{
    pid_t children[WRITERS + READERS];
    for (int i = 0; i < WRITERS + READERS; i++)
        children[i] = start_child(i < READERS ? watch_all_runs : write_a_run);
    for (int i = 0; i < WRITERS + READERS; i++) {
        int status;
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
    assert_sqlite("SELECT count(*) || ' in ' || count(DISTINCT run) FROM results", "200 in 8");
    assert_sqlite("PRAGMA integrity_check", "ok");
}

static void race_for_a_new_file_on_a_network(void **state)
{
    on_nfs = true;
    race_for_a_new_file(state);
    on_nfs = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(foreign_files_are_refused),
        scratch_test(a_newer_file_is_refused),
        scratch_test(a_newer_format_in_a_log_left_behind_is_refused),
        scratch_test(a_cut_file_is_refused),
        scratch_test(a_reader_makes_nothing_and_sees_the_file_arrive),
        scratch_test(a_read_only_history_is_read_but_not_written),
        scratch_test(impossible_paths_fail_at_open),
        scratch_test(there_is_no_wal_on_a_network),
        scratch_test(migrations_run_in_order_once_and_whole),
        scratch_test(a_full_disk_keeps_what_was_committed),
        scratch_test(race_for_a_new_file),
        scratch_test(race_for_a_new_file_on_a_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
