/* Loads the results of a run or of a file, ranks them, and selects those that match a filter. Every
 * command that reads results starts here. */
#pragma once

#include "analysis/rank.h"
#include "base/notes.h"
#include "db/history.h"

/* A query borrows all that it points to. With no name and no id, it asks for the last run. */
typedef struct {
    const char *name; /* a run as the user names it, or a file that `kbench import` can read */
    int64_t id;       /* if it is not 0, it is used in place of the name */
    RankOptions rank;
    const char *const *filters; /* may be NULL */
    const Notes *notes;         /* may be NULL */
} Query;

/* The results of a file belong to a run whose id is 0. */
typedef struct {
    Table *table;
    Ranking *ranking;
    GArray *rows; /* the rows that match the filters, in rank order; only query_select sets it */
} Ranked;

/* Loads and ranks all the results, and ignores the filters. */
Ranked *query_load(History *history, const Query *query, GError **error);
/* Does the same, and applies the filters. */
Ranked *query_select(History *history, const Query *query, GError **error);
void ranked_free(Ranked *ranked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranked, ranked_free)

/* Tells whether `name` stands for a file of results. A run of the same name takes precedence. */
bool query_is_file(History *history, const char *name);
/* Calls import_file, and adds a note on whatever the reader had to assume. */
Table *query_read_file(const char *path, char **digest, const Notes *notes, GError **error);
/* Adds a note if the split into problem and config is a guess. */
void query_note_guess(const Ranking *ranking, const Notes *notes);
