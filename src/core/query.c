#include "core/query.h"

#include <string.h>

#include "cli/command.h"
#include "db/results.h"
#include "import/import.h"
#include "report/results.h"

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

/* Takes `table`, which is NULL after an error. */
static Ranked *rank_table(Table *table, const Options *options, GError **error)
{
    g_autoptr(Ranked) ranked = g_new0(Ranked, 1);
    RankOptions asked = options_for_ranking(options);
    ranked->table = table;
    if (table)
        ranked->ranking = ranking_new(table, &asked, error);
    return ranked->ranking ? g_steal_pointer(&ranked) : NULL;
}

bool query_is_file(History *history, const char *operand)
{
    if (!operand || history_find_run(history, operand, NULL))
        return false;
    /* A missing file is reported as one, rather than as an unknown tag. */
    return g_file_test(operand, G_FILE_TEST_EXISTS) || import_is_named_like_results(operand);
}

Table *query_read_file(const char *path, char **digest, GError **error)
{
    Table *table = import_file(path, digest, error);
    if (table && run_fact(table->run, FACT_ASSUMED))
        command_note("%s: %s", path, run_fact(table->run, FACT_ASSUMED));
    return table;
}

Ranked *query_rank(History *history, const char *name, const Options *options, GError **error)
{
    if (query_is_file(history, name))
        return rank_table(query_read_file(name, NULL, error), options, error);
    int64_t run = history_find_run(history, name, error);
    return run ? query_rank_run(history, run, options, error) : NULL;
}

Ranked *query_rank_run(History *history, int64_t run, const Options *options, GError **error)
{
    return rank_table(history_load_table(history, run, error), options, error);
}

void ranked_free(Ranked *ranked)
{
    if (!ranked)
        return;
    ranking_free(ranked->ranking);
    g_clear_pointer(&ranked->table, table_free);
    g_free(ranked);
}

void query_note_guess(const Ranking *ranking)
{
    g_autofree char *guess = results_guess(ranking);
    if (guess)
        command_note("%s", guess);
}
