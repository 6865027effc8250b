#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/again.h"
#include "cli/command.h"
#include "core/query.h"
#include "db/attempts.h"
#include "report/why.h"

/* A program's own command, or NULL. A kernel's launch has none, and neither has a folder. */
static const char *find_failing_program(const Evidence *evidence)
{
    for (guint i = 0; i < evidence->attempts->len; i++) {
        const Attempt *attempt = evidence->attempts->pdata[i];
        if (status_is_failure(attempt->status) && attempt->dir)
            return attempt->command;
    }
    return NULL;
}

/* NULL for a result that was not measured by kbench. */
static char *failing_command(const Table *table, size_t row, const Evidence *evidence)
{
    const char *program = find_failing_program(evidence), *dir = table->run->dir;
    if (!evidence->build && !evidence->attempts->len)
        return NULL;
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *command = program ? g_strdup(program) : again_show(table->run, point);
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
        g_autoptr(Evidence) evidence = history_get_evidence(history, table->run->id, row, error);
        if (!evidence)
            return NULL;
        commands->pdata[i] = failing_command(table, row, evidence);
    }
    return g_steal_pointer(&commands);
}

static bool explain(History *history, const Options *options, Format format, GError **error)
{
    const char *name = query_run_operand(history, options);
    g_auto(GStrv) filters = query_filters(options, name ? 1 : 0);
    g_autoptr(Ranked) ranked = query_rank(history, name, options, error);
    g_autoptr(GArray) rows =
        ranked ? select_rows(ranked->ranking, (const char *const *)filters, error) : NULL;
    if (!rows)
        return false;
    g_autoptr(GPtrArray) failures = failures_explain(ranked->table, rows);
    g_autoptr(GPtrArray) importance = importance_measure(ranked->ranking, rows);
    g_autoptr(GPtrArray) commands = find_commands(history, ranked->table, failures, error);
    g_autoptr(Output) output = commands ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    query_note_guess(ranked->ranking, &command_notes);
    why_print(output->stream, format,
              &(WhyReport){ranked->table, rows->len, failures, commands, importance});
    return output_commit(output, error);
}

static int run_why(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    return history && explain(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_why = {"why", "[RUN] [FILTER...]",
                             "say what makes points fail, and which parameters matter", FOR_WHY,
                             run_why};
