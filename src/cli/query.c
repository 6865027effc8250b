#include "cli/query.h"

#include <string.h>

#include "cli/command.h"
#include "db/follower.h"
#include "formats/listing.h"

History *query_open_history(const Options *options, HistoryMode mode, GError **error)
{
    g_autofree char *path = history_default_path(options->db);
    return history_open(path, mode, error);
}

bool query_is_term(History *history, const char *operand)
{
    return strpbrk(operand, "=:<>( ") && !history_find_run(history, operand, NULL);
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

Ranked *query_rank_run(History *history, int64_t run, const Options *options, GError **error)
{
    g_autoptr(Ranked) ranked = g_new0(Ranked, 1);
    RankOptions asked = options_for_ranking(options);
    ranked->table = history_load_table(history, run, error);
    if (ranked->table)
        ranked->ranking = ranking_new(ranked->table, &asked, error);
    return ranked->ranking ? g_steal_pointer(&ranked) : NULL;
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
    g_autofree char *guess = listing_guess(ranking);
    if (guess)
        command_note("%s", guess);
}
