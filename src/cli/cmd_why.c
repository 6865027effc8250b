#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/query.h"
#include "db/evidence.h"
#include "formats/reasons.h"

static char *command_in(const char *dir, const char *command)
{
    if (!command || !*command)
        return NULL;
    g_autofree char *quoted = dir ? g_shell_quote(dir) : NULL;
    return quoted ? g_strdup_printf("cd %s && %s", quoted, command) : g_strdup(command);
}

/* NULL if none was recorded. */
static char *failing_command(const Run *run, const Evidence *evidence)
{
    if (evidence->build && status_is_failure(evidence->build->status))
        return command_in(run->dir, evidence->build->command);
    for (guint i = 0; i < evidence->attempts->len; i++) {
        const Attempt *attempt = evidence->attempts->pdata[i];
        if (status_is_failure(attempt->status))
            return command_in(attempt->dir ? attempt->dir : run->dir, attempt->command);
    }
    return NULL;
}

static GPtrArray *find_commands(History *history, const Run *run, const GPtrArray *groups,
                                GError **error)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(commands, (int)groups->len);
    for (guint i = 0; i < groups->len && run->id; i++) {
        const FailureGroup *group = groups->pdata[i];
        g_autoptr(Evidence) evidence =
            history_get_evidence(history, run->id, select_at(group->rows, 0), error);
        if (!evidence)
            return NULL;
        commands->pdata[i] = failing_command(run, evidence);
    }
    return g_steal_pointer(&commands);
}

static bool explain(History *history, const Options *options, Format format, GError **error)
{
    const char *first = options->operands[0];
    bool names_run = first && !query_is_term(history, first);
    g_auto(GStrv) filters = query_filters(options, names_run);
    g_autoptr(Ranked) ranked = query_rank(history, names_run ? first : NULL, options, error);
    g_autoptr(GArray) rows =
        ranked ? select_rows(ranked->ranking, (const char *const *)filters, error) : NULL;
    if (!rows)
        return false;
    g_autoptr(GPtrArray) failures = failures_explain(ranked->table, rows);
    g_autoptr(GPtrArray) importance = importance_measure(ranked->ranking, rows);
    g_autoptr(GPtrArray) commands = find_commands(history, ranked->table->run, failures, error);
    g_autoptr(Output) output = commands ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    query_note_guess(ranked->ranking);
    reasons_print(output->stream, format,
                  &(Reasons){ranked->table, rows->len, failures, commands, importance});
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
