/* Records results that were made elsewhere: other tools' files, and other histories. */
#pragma once

#include "analysis/rank.h"
#include "base/notes.h"

/* A request borrows all that it points to. */
typedef struct {
    const char *history; /* its path */
    GStrv paths;
    GStrv tags;            /* may be NULL; if there are any, the paths must come to one run */
    RankOptions split;     /* its `problem` or `tune` sets the split of each file of results */
    const Notes *outcomes; /* gets a line for each run, which says what became of it */
    const Notes *notes;
} ImportRequest;

/* Every path is read before the history is opened, so a file that is refused changes nothing. */
bool import_paths(const ImportRequest *request, GError **error);
