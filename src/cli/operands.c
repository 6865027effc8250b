#include "cli/operands.h"

#include <string.h>

#include "base/words.h"
#include "cli/command.h"

History *operands_open_history(const Options *options, HistoryMode mode, GError **error)
{
    g_autofree char *path = history_default_path(options->db);
    return history_open(path, mode, error);
}

bool operands_is_filter(History *history, const char *operand)
{
    return strpbrk(operand, "=:<>( ") && !history_find_run(history, operand, NULL) &&
           !query_is_file(history, operand);
}

GStrv operands_filters(const Options *options, int first)
{
    GPtrArray *terms = words_new();
    words_add_all(terms, (const char *const *)options->operands + first);
    words_add_all(terms, (const char *const *)options->run.filters);
    return words_finish(terms);
}

Query operands_query_run(const Options *options, const char *name)
{
    return (Query){.name = name, .rank = options_for_ranking(options), .notes = &command_notes};
}

Query operands_query(History *history, const Options *options, GStrv *filters)
{
    const char *first = options->operands[0];
    bool names_run = first && !operands_is_filter(history, first);
    Query query = operands_query_run(options, names_run ? first : NULL);
    *filters = operands_filters(options, names_run ? 1 : 0);
    query.filters = (const char *const *)*filters;
    return query;
}
