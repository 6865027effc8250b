#include "core/why.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/interactions.h"
#include "analysis/select.h"
#include "base/text.h"
#include "core/measure_again.h"
#include "db/attempts.h"

/* Returns the command of a benchmark program that failed, or NULL. A kernel's launch is no command
 * that the user could type; it is told apart by having no folder. */
static const char *find_failing_program(const ResultLogs *logs)
{
    for (guint i = 0; i < logs->attempts->len; i++) {
        const Attempt *attempt = logs->attempts->pdata[i];
        if (status_is_failure(attempt->status) && attempt->dir)
            return attempt->command;
    }
    return NULL;
}

/* Returns a shell command that reproduces the row, or NULL if kbench did not measure it. */
static char *failing_command(const History *history, const Table *table, size_t row,
                             const ResultLogs *logs)
{
    const char *program = find_failing_program(logs), *dir = table->run->dir;
    if (!logs->build && !logs->attempts->len)
        return NULL;
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *command =
        program ? g_strdup(program) : measure_again_command(history, table->run, point);
    if (!command || !dir || g_str_has_prefix(command, "cd "))
        return g_steal_pointer(&command);
    g_autofree char *enter = text_join_words((const char *[]){"cd", dir, NULL});
    return g_strdup_printf("%s && %s", enter, command);
}

static GPtrArray *find_commands(History *history, const Table *table, const GPtrArray *groups,
                                GError **error)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(commands, (int)groups->len);
    for (guint i = 0; i < groups->len && table->run->id; i++) {
        guint32 row = select_at(((FailureGroup *)groups->pdata[i])->rows, 0);
        g_autoptr(ResultLogs) logs = history_get_logs(history, table->run->id, row, error);
        if (!logs)
            return NULL;
        commands->pdata[i] = failing_command(history, table, row, logs);
    }
    return g_steal_pointer(&commands);
}

Explanation *why_explain(History *history, const Query *query, GError **error)
{
    Ranked *ranked = query_select(history, query, error);
    if (!ranked)
        return NULL;
    g_autoptr(Explanation) explanation = g_new0(Explanation, 1);
    explanation->ranked = ranked;
    explanation->failures = failures_explain(ranked->table, ranked->rows);
    explanation->standings = standings_new(ranked->ranking, ranked->rows);
    explanation->importance = importance_measure(explanation->standings);
    explanation->interactions = interactions_find(explanation->standings, explanation->importance);
    explanation->commands = find_commands(history, ranked->table, explanation->failures, error);
    return explanation->commands ? g_steal_pointer(&explanation) : NULL;
}

void explanation_free(Explanation *explanation)
{
    if (!explanation)
        return;
    g_clear_pointer(&explanation->commands, g_ptr_array_unref);
    g_array_unref(explanation->interactions);
    g_ptr_array_unref(explanation->importance);
    standings_free(explanation->standings);
    g_ptr_array_unref(explanation->failures);
    ranked_free(explanation->ranked);
    g_free(explanation);
}
