/* The format of a history file: telling it from others, making it, and bringing it up to date. */
#pragma once

#include "db/sql.h"

typedef struct {
    const char *schema; /* makes the newest format from nothing */
    /* Scripts, NULL-terminated. The first turns format 1 into 2, the next 2 into 3, and so on. */
    const char *const *migrations;
} HistoryFormat;

extern const HistoryFormat HISTORY_FORMAT;

/* Refuses a file that is not ours, or is newer, by its first bytes: before SQLite has had a
 * chance to change it. Says whether it is in WAL mode. */
bool migrate_check_header(Sql *sql, const HistoryFormat *format);
/* The version that `schema` makes. */
int migrate_newest(const HistoryFormat *format);
/* 0 for an empty file. One that is not ours, or is newer, is an error. */
int migrate_version(Sql *sql, const HistoryFormat *format);
/* Makes or migrates the file, within the caller's write. True if it made it. */
bool migrate_upgrade(Sql *sql, const HistoryFormat *format);
