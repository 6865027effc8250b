#include "cli/operands.h"

#include <string.h>

#include "base/words.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "core/run.h"

static const char filter_signs[] = "=:<>( ";

History *operands_open_history(const Options *options, HistoryMode mode, GError **error)
{
    g_autofree char *path = history_default_path(options->db);
    return history_open(path, mode, error);
}

bool operands_is_filter(History *history, const char *operand)
{
    return strpbrk(operand, filter_signs) && !history_find_run(history, operand, NULL) &&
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

RunConfig *operands_config(const Options *options, int first)
{
    RunConfig *config = run_config_copy(&options->run);
    GPtrArray *specs = words_new(), *terms = words_new();
    for (char **operand = options->operands + first; *operand; operand++) {
        bool is_filter =
            strpbrk(*operand, filter_signs) && !g_file_test(*operand, G_FILE_TEST_EXISTS);
        words_add(is_filter ? terms : specs, *operand);
    }
    words_add_all(terms, (const char **)config->filters);
    g_strfreev(config->filters);
    config->filters = words_finish(terms);
    config->spec.paths = words_finish(specs);
    /* These two are limits of the pairs. */
    config->repeat = 0;
    config->search.time_budget = 0;
    return config;
}

static void show_step(G_GNUC_UNUSED void *context, const char *text)
{
    progress_clear();
    command_note("%s", text);
}

RevisionsRequest operands_revisions(const Options *options, const RunConfig *config,
                                    const char *history, const Listener *listener)
{
    static const Notes steps = {show_step, NULL};
    return (RevisionsRequest){
        .history = history,
        .config = config,
        .metric = options->metric,
        .best = options->best,
        .threshold = options->threshold,
        .limits = {options->run.repeat, options->run.search.time_budget, options->check},
        .listener = listener,
        .notes = &steps,
        .cancel = run_catch_signals(),
    };
}
