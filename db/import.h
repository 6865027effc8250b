/* Stores runs that were read from files. */
#pragma once

#include "db/history.h"
#include "results/table.h"

typedef struct {
    Table *table;
    char *digest; /* of its file */
    bool known;   /* the history already had it, so nothing but its tags was added */
} Import;

/* Stores all of the runs or none, and sets their ids and `known`. It needs HISTORY_WRITE. */
bool history_import(History *history, Import *imports, size_t count, GError **error);
