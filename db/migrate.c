#include "db/migrate.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "db/format1.h"
#include "db/history.h"

/* Rules in files.am make these from schema.sql and migrate_1_to_2.sql. */
extern const char SCHEMA_TEXT[], MIGRATION_1_TO_2[];

static const char *const MIGRATIONS[] = {MIGRATION_1_TO_2, NULL};

const HistoryFormat HISTORY_FORMAT = {SCHEMA_TEXT, MIGRATIONS};

enum { APPLICATION_ID = 0x6b626e63 }; /* "kbnc" */

/* These offsets and this text are part of SQLite's file format. */
enum { HEADER_SIZE = 100, AT_WRITE_VERSION = 18, AT_USER_VERSION = 60, AT_APPLICATION_ID = 68 };
static const char MAGIC[] = "SQLite format 3";

bool history_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof MAGIC && memcmp(bytes, MAGIC, sizeof MAGIC) == 0;
}

bool history_is_file(const char *path)
{
    char head[sizeof MAGIC];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    return history_has_magic(head, size);
}

int migrate_newest(const HistoryFormat *format)
{
    return 1 + (int)g_strv_length((char **)format->migrations);
}

static void check_header_fields(Sql *sql, const HistoryFormat *format, int64_t application,
                                int64_t version)
{
    if (application != APPLICATION_ID || version < 1)
        fail_input(sql_error(sql), "%s: not a kbench history (name another with --db)", sql->path);
    else if (version > migrate_newest(format))
        fail_input(sql_error(sql),
                   "%s: the history has format %d, from a newer kbench; this one reads up to %d "
                   "(upgrade, or name another with --db)",
                   sql->path, (int)version, migrate_newest(format));
}

static int32_t header_field(const unsigned char *header, int at)
{
    guint32 field;
    memcpy(&field, header + at, sizeof field);
    return (int32_t)GUINT32_FROM_BE(field);
}

/* This reads through SQLite's descriptor, because closing one of our own would drop the locks of
 * every connection that this process has to the file. The size comes from stat, because SQLite
 * takes a file of one byte for an empty one. */
bool migrate_check_header(Sql *sql, const HistoryFormat *format)
{
    sqlite3_file *file = NULL;
    struct stat info;
    if (sql->error || sqlite3_file_control(sql->db, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
        !file->pMethods || stat(sql->path, &info) != 0 || !info.st_size)
        return false;
    unsigned char header[HEADER_SIZE] = {0};
    bool is_sqlite = file->pMethods->xRead(file, header, sizeof header, 0) == SQLITE_OK &&
                     history_has_magic(header, sizeof header);
    check_header_fields(sql, format, is_sqlite ? header_field(header, AT_APPLICATION_ID) : 0,
                        header_field(header, AT_USER_VERSION));
    return header[AT_WRITE_VERSION] == 2;
}

int migrate_version(Sql *sql, const HistoryFormat *format)
{
    sql_begin(sql, SQL_READ);
    int64_t objects = sql_ask(sql, "SELECT count(*) FROM sqlite_master");
    int64_t application = sql_ask(sql, "PRAGMA application_id");
    int64_t version = sql_ask(sql, "PRAGMA user_version");
    if (objects || application || version)
        check_header_fields(sql, format, application, version);
    sql_close(sql);
    return (int)version;
}

bool migrate_upgrade(Sql *sql, const HistoryFormat *format)
{
    int found = migrate_version(sql, format);
    int newest = migrate_newest(format);
    if (sql->error || found == newest)
        return false;
    if (found == 0)
        sql_script(sql, format->schema);
    format1_add_functions(sql);
    for (int version = found; version > 0 && version < newest; version++)
        sql_script(sql, format->migrations[version - 1]);
    g_autofree char *pragmas = g_strdup_printf(
        "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, newest);
    sql_script(sql, pragmas);
    return found == 0;
}
