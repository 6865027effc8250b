#include "core/query.h"

#include <inttypes.h>

#include "analysis/select.h"
#include "db/results.h"
#include "import/import.h"
#include "report/results.h"

bool query_is_file(History *history, const char *name)
{
    if (!name || history_find_run(history, name, NULL))
        return false;
    /* This reports a missing file as a missing file, and not as an unknown tag. */
    return g_file_test(name, G_FILE_TEST_EXISTS) || import_is_named_like_results(name);
}

Table *query_read_file(const char *path, char **digest, const Notes *notes, GError **error)
{
    Table *table = import_file(path, digest, error);
    if (table && run_fact(table->run, FACT_ASSUMED))
        notes_add(notes, "%s: %s", path, run_fact(table->run, FACT_ASSUMED));
    return table;
}

static Table *load_table(History *history, const Query *query, GError **error)
{
    if (query->id)
        return history_load_table(history, query->id, error);
    if (query_is_file(history, query->name))
        return query_read_file(query->name, NULL, query->notes, error);
    int64_t id = history_find_run(history, query->name, error);
    return id ? history_load_table(history, id, error) : NULL;
}

Ranked *query_load(History *history, const Query *query, GError **error)
{
    g_autoptr(Ranked) ranked = g_new0(Ranked, 1);
    ranked->table = load_table(history, query, error);
    if (!ranked->table)
        return NULL;
    const Run *run = ranked->table->run;
    if (run->error)
        notes_add(query->notes, "warning: run %" PRId64 " ended with an error: %s", run->id,
                  run->error);
    ranked->ranking = ranking_new(ranked->table, &query->rank, error);
    return ranked->ranking ? g_steal_pointer(&ranked) : NULL;
}

Ranked *query_select(History *history, const Query *query, GError **error)
{
    g_autoptr(Ranked) ranked = query_load(history, query, error);
    if (!ranked)
        return NULL;
    ranked->rows = select_rows(ranked->ranking, query->filters, error);
    return ranked->rows ? g_steal_pointer(&ranked) : NULL;
}

void ranked_free(Ranked *ranked)
{
    if (!ranked)
        return;
    g_clear_pointer(&ranked->rows, g_array_unref);
    ranking_free(ranked->ranking);
    g_clear_pointer(&ranked->table, table_free);
    g_free(ranked);
}

void query_note_guess(const Ranking *ranking, const Notes *notes)
{
    g_autofree char *guess = results_guess(ranking);
    if (guess)
        notes_add(notes, "%s", guess);
}
