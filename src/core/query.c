#include "core/query.h"

#include <string.h>

#include "analysis/select.h"
#include "cli/command.h"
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

History *query_open_history(const Options *options, HistoryMode mode, GError **error)
{
    g_autofree char *path = history_default_path(options->db);
    return history_open(path, mode, error);
}

bool query_is_term(History *history, const char *operand)
{
    return strpbrk(operand, "=:<>( ") && !history_find_run(history, operand, NULL) &&
           !query_is_file(history, operand);
}

const char *query_run_operand(History *history, const Options *options)
{
    const char *first = options->operands[0];
    return first && !query_is_term(history, first) ? first : NULL;
}

GStrv query_filters(const Options *options, int first)
{
    g_autoptr(GStrvBuilder) terms = g_strv_builder_new();
    for (char **term = options->operands + first; *term; term++)
        g_strv_builder_add(terms, *term);
    for (char **term = options->run.filters; term && *term; term++)
        g_strv_builder_add(terms, *term);
    return g_strv_builder_end(terms);
}

Ranked *query_rank(History *history, const char *name, const Options *options, GError **error)
{
    return query_load(
        history,
        &(Query){.name = name, .rank = options_for_ranking(options), .notes = &command_notes},
        error);
}

Ranked *query_rank_run(History *history, int64_t run, const Options *options, GError **error)
{
    return query_load(history, &(Query){.id = run, .rank = options_for_ranking(options)}, error);
}
