/* Records runs that were made elsewhere. */
#pragma once

#include "db/history.h"
#include "results/table.h"

typedef struct {
    Table *table;
    char *digest; /* of its file */
    bool known;   /* the history already had it, so nothing but its tags was added */
} Import;

/* Stores all of them or none, and sets `known` and their runs' ids. Needs HISTORY_WRITE. */
bool history_import(History *history, Import *imports, size_t count, GError **error);
