/* The format of a history file: telling it from others, making it, and bringing it up to date. */
#pragma once

#include "db/sql.h"

typedef struct {
    const char *schema; /* makes the newest format from nothing */
    /* Scripts, NULL-terminated. The first turns format 1 into 2, the next 2 into 3, and so on. */
    const char *const *migrations;
} Format;

extern const Format HISTORY_FORMAT;

/* Refuses a file that is not ours, or is newer, by its first bytes: before SQLite has had a
 * chance to change it. Says whether it is in WAL mode. */
bool format_check_header(Sql *sql, const Format *format);
/* The version that `schema` makes. */
int format_newest(const Format *format);
/* 0 for an empty file. One that is not ours, or is newer, is an error. */
int format_version(Sql *sql, const Format *format);
/* Makes or migrates the file, within the caller's write. True if it made it. */
bool format_upgrade(Sql *sql, const Format *format);
