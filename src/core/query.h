/* What the commands that read the history share. */
#pragma once

#include "core/options.h"
#include "db/history.h"

History *query_open_history(const Options *options, HistoryMode mode, GError **error);

/* Whether an operand is a filter's term rather than a run. */
bool query_is_term(History *history, const char *operand);
/* The first operand if it names a run or a file; otherwise NULL. */
const char *query_run_operand(History *history, const Options *options);
/* The operands from `first` on, then every --filter. */
GStrv query_filters(const Options *options, int first);

/* A run's results, ranked as --problem, --tune and --metric ask. */
typedef struct {
    Table *table;
    Ranking *ranking;
} Ranked;

/* Whether an operand stands for a file of results. A run of that name comes first. */
bool query_is_file(History *history, const char *operand);
/* As import_file, and says on standard error what had to be assumed. */
Table *query_read_file(const char *path, char **digest, GError **error);
/* `name` is a run, a file that import reads, or NULL for the last run. A file's run has id 0. */
Ranked *query_rank(History *history, const char *name, const Options *options, GError **error);
Ranked *query_rank_run(History *history, int64_t run, const Options *options, GError **error);
void ranked_free(Ranked *ranked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranked, ranked_free)

/* Says so on standard error if the split is a guess. */
void query_note_guess(const Ranking *ranking);
