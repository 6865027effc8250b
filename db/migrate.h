/* Recognises the format of a history file, makes a new one, and migrates an old one. */
#pragma once

#include "db/sql.h"

typedef struct {
    const char *schema; /* the script that makes the newest format from nothing */
    /* A NULL-terminated list of scripts. The first turns format 1 into 2, and so on. */
    const char *const *migrations;
} HistoryFormat;

extern const HistoryFormat HISTORY_FORMAT;

/* Refuses a file that is not a history, or is newer. It looks only at the first bytes, before
 * SQLite can change anything. Returns whether the file is in WAL mode. */
bool migrate_check_header(Sql *sql, const HistoryFormat *format);
/* Returns the format that `schema` makes. */
int migrate_newest(const HistoryFormat *format);
/* Returns the file's format, or 0 if it is empty. A foreign or a newer file is an error. */
int migrate_version(Sql *sql, const HistoryFormat *format);
/* Makes or migrates the file, within the caller's transaction. Returns true if it made the file. */
bool migrate_upgrade(Sql *sql, const HistoryFormat *format);
