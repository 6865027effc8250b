/* Opens a history, and notices when it has changed.
 *
 * A writer has an ordinary connection. So has a reader, except in three cases: the file does not
 * exist yet, it is in WAL mode and may not be written, or it has an old format that may not be
 * migrated in place. The reader then gets a snapshot, which cannot see later commits. It keeps a
 * stamp of the file's size and time, and connects again when that stamp has changed. */
#include "db/history.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/protect.h"
#include "db/migrate.h"
#include "db/private.h"
#include "db/run_lock.h"

/* A checkpoint waits for the disk twice, so they come every 16 MB rather than every 4. */
static const char LOCAL_SETTINGS[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                                     "PRAGMA wal_autocheckpoint = 4000;"
                                     "PRAGMA journal_size_limit = 33554432";
/* WAL needs memory that all users of the file share, which two machines cannot have. */
static const char NETWORK_SETTINGS[] = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL";

static const guint32 NETWORK_FILE_SYSTEMS[] = {
    NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC,   AFS_SUPER_MAGIC, AFS_FS_MAGIC,
    CODA_SUPER_MAGIC, OCFS2_SUPER_MAGIC, V9FS_MAGIC,      0xff534d42, /* CIFS */
    0xfe534d42,                                                       /* SMB2 */
    0x00c36400,                                                       /* Ceph */
    0x0bd00bd0,                                                       /* Lustre */
    0x47504653,                                                       /* GPFS */
    0x19830326,                                                       /* BeeGFS */
    0xaad7aaea,                                                       /* PanFS */
    0x01161970,                                                       /* GFS2 */
    0x18031977,                                                       /* WekaFS */
    0x65735546, /* FUSE: sshfs, GlusterFS, buckets */
};

char *history_default_path(const char *given)
{
    const char *path = given ? given : g_getenv("KBENCH_DB");
    if (path && *path)
        return g_canonicalize_filename(path, NULL);
    const char *data = g_getenv("XDG_DATA_HOME");
    if (data && g_path_is_absolute(data))
        return g_build_filename(data, "kbench", "history.db", NULL);
    return g_build_filename(g_get_home_dir(), ".local", "share", "kbench", "history.db", NULL);
}

static bool is_on_network(const char *path)
{
    struct statfs info;
    if (statfs(path, &info) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(NETWORK_FILE_SYSTEMS); i++) {
        if ((guint32)info.f_type == NETWORK_FILE_SYSTEMS[i])
            return true;
    }
    return false;
}

/* Returns the size of the write-ahead log, or -1 if there is none. */
static int64_t log_size(const char *file)
{
    g_autofree char *log = g_strconcat(file, "-wal", NULL);
    struct stat info;
    return stat(log, &info) == 0 ? info.st_size : -1;
}

/* The stamp differs once anyone has written to the history, or has begun to. */
static char *make_stamp(const char *path)
{
    g_autofree char *file = realpath(path, NULL);
    struct stat info;
    if (!file || stat(file, &info) != 0)
        return g_strdup("");
    return g_strdup_printf("%jd %jd.%ld %jd", (intmax_t)info.st_size, (intmax_t)info.st_mtim.tv_sec,
                           info.st_mtim.tv_nsec, (intmax_t)log_size(file));
}

/* Returns the first of the history's files, or its folder, that we may not write, and sets errno.
 */
static char *find_unwritable(const char *file)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(file, suffixes[i], NULL);
        if (eaccess(path, W_OK) != 0 && errno != ENOENT)
            return g_steal_pointer(&path);
    }
    g_autofree char *folder = g_path_get_dirname(file);
    return eaccess(folder, W_OK) != 0 ? g_steal_pointer(&folder) : NULL;
}

static void upgrade(Sql *sql)
{
    sql_begin(sql, SQL_WRITE);
    if (migrate_upgrade(sql, &HISTORY_FORMAT))
        run_lock_forget_all(sql);
    sql_close(sql);
}

/* A history holds commands, logs and sources, so a new one is for its owner alone. SQLite gives its
 * side files the same mode. If the file cannot be made, SQLite says so. */
static void create_private(const char *path)
{
    int fd = access(path, F_OK) == 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

/* A new file gets its schema before it turns to WAL, so its header always has our application id.
 */
static Sql *connect_writer(const char *path, bool shared)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int cause = g_mkdir_with_parents(folder, 0777) == 0 ? 0 : errno;
    create_private(path);
    Sql *sql = sql_new(path, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    if (sql->error) {
        g_autofree char *unwritable = cause ? NULL : find_unwritable(path);
        cause = unwritable ? errno : cause;
        if (cause) {
            g_clear_error(&sql->error);
            fail_work(&sql->error, "%s: cannot write the history: %s", path, g_strerror(cause));
        }
        return sql;
    }
    migrate_check_header(sql, &HISTORY_FORMAT);
    g_autofree char *unwritable = find_unwritable(sql->file);
    if (unwritable)
        fail_work(sql_error(sql), "%s: cannot write the history: %s", unwritable,
                  g_strerror(errno));
    if (migrate_version(sql, &HISTORY_FORMAT) < migrate_newest(&HISTORY_FORMAT))
        upgrade(sql);
    sql_ask(sql, "SELECT max(id) FROM runs");
    sql_script_retrying(sql, shared || is_on_network(path) ? NETWORK_SETTINGS : LOCAL_SETTINGS);
    return sql;
}

/* Returns an empty history in memory, in place of one that nobody has made yet. */
static Sql *connect_empty(const char *path)
{
    Sql *sql = sql_new(path, ":memory:", SQLITE_OPEN_READWRITE);
    sql_script(sql, HISTORY_FORMAT.schema);
    return sql;
}

/* Reading in WAL mode makes two files beside the history. We may be unable to make them, or they
 * may get in the way of its owner. If so, and nobody else has it open, it is read as immutable. */
static bool must_read_as_immutable(Sql *sql)
{
    const char *file = sql->file;
    g_autofree char *unwritable = find_unwritable(file);
    return unwritable && log_size(file) < 0;
}

static Sql *connect_immutable(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);
    return sql_new(path, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

/* `*is_snapshot` is set if the connection will not see later commits. */
static Sql *connect_reader(const char *path, HistoryMode mode, bool *is_snapshot)
{
    *is_snapshot = access(path, F_OK) != 0 && errno == ENOENT;
    if (*is_snapshot)
        return connect_empty(path);
    Sql *sql = sql_new(path, path, SQLITE_OPEN_READWRITE);
    *is_snapshot =
        migrate_check_header(sql, &HISTORY_FORMAT) && !sql->error && must_read_as_immutable(sql);
    if (*is_snapshot) {
        sql_free(sql);
        sql = connect_immutable(path);
    }
    int version = migrate_version(sql, &HISTORY_FORMAT);
    if (!sql->error && version == 0) {
        *is_snapshot = true;
        sql_free(sql);
        return connect_empty(path);
    }
    if (sql->error || version == migrate_newest(&HISTORY_FORMAT))
        return sql;
    /* An old file that is not ours to change is migrated in a temporary copy. */
    g_autofree char *unwritable = find_unwritable(sql->file);
    if (unwritable || mode == HISTORY_FOREIGN) {
        g_autoptr(Sql) original = sql;
        sql = sql_new_copy(original);
        *is_snapshot = true;
    }
    upgrade(sql);
    return sql;
}

/* The last connection to close copies the log into the file. A refused file must stay untouched. */
static void close_refused(Sql *sql)
{
    const char *file = sql->file;
    if (file && log_size(file) > 0)
        sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_free(sql);
}

static bool is_reader(HistoryMode mode)
{
    return mode == HISTORY_READ || mode == HISTORY_FOREIGN;
}

/* After an error, the history keeps the connection that it had. */
static bool history_connect(History *history, GError **error)
{
    g_autofree char *stamp = make_stamp(history->path);
    bool is_snapshot = false;
    Sql *sql = !is_reader(history->mode)
                   ? connect_writer(history->path, history->mode == HISTORY_SHARE)
                   : connect_reader(history->path, history->mode, &is_snapshot);
    if (is_reader(history->mode))
        sql_script(sql, "PRAGMA query_only = ON");
    if (!sql_check(sql, error)) {
        close_refused(sql);
        return false;
    }
    sql_free(history->sql);
    history->sql = sql;
    history->version = -1;
    g_free(history->stamp);
    history->stamp = is_snapshot ? g_steal_pointer(&stamp) : NULL;
    return true;
}

static bool history_refresh(History *history, GError **error)
{
    if (!history->stamp || history->sql->depth)
        return true;
    g_autofree char *stamp = make_stamp(history->path);
    return g_str_equal(stamp, history->stamp) || history_connect(history, error);
}

History *history_open(const char *path, HistoryMode mode, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->path = g_canonicalize_filename(path, NULL);
    history->mode = mode;
    protect_history(path);
    history->alive = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        (is_reader(mode) ? fail_input : fail_work)(
            error, "%s: a history must be a regular file (name another with --db)", history->path);
        return NULL;
    }
    if (!history_connect(history, error))
        return NULL;
    history_changed(history);
    return g_steal_pointer(&history);
}

void history_free(History *history)
{
    if (!history)
        return;
    sql_free(history->sql);
    g_hash_table_unref(history->alive);
    g_free(history->stamp);
    g_free(history->path);
    g_free(history);
}

const char *history_path(const History *history)
{
    return history->path;
}

bool history_is_lost(const History *history)
{
    return sql_has_moved(history->sql);
}

bool history_save_copy(History *history, const char *path, GError **error)
{
    create_private(path);
    sql_run(history->sql, "VACUUM INTO ?", sql_text(path));
    return sql_check(history->sql, error);
}

Sql *history_begin(History *history, SqlAccess access)
{
    GError *error = NULL;
    if (!history_refresh(history, &error))
        g_propagate_error(sql_error(history->sql), error);
    sql_begin(history->sql, access);
    return history->sql;
}

static gboolean has_lost_lock(void *run, G_GNUC_UNUSED void *value, void *sql)
{
    return !run_lock_is_held(sql, *(gint64 *)run);
}

/* An error counts as a change, so that the caller reads, and is told of it. */
bool history_changed(History *history)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t version = sql_ask(sql, "PRAGMA data_version") + sqlite3_total_changes(sql->db);
    bool changed = !sql_end(sql, NULL) || version != history->version;
    history->version = version;
    return g_hash_table_foreach_remove(history->alive, has_lost_lock, sql) > 0 || changed;
}
