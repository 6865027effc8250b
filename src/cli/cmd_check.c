/* kbench check: checks a run against an OpenXLA baseline file. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "compat/xla/baseline.h"

static int run_check(const Options *options, GError **error)
{
    if (!options->baseline) {
        fail_input(error, "check needs --baseline FILE; to compare two runs, use diff --check");
        return EXIT_INPUT;
    }
    g_autoptr(Baseline) baseline = baseline_read(options->baseline, error);
    g_autoptr(History) history =
        baseline ? operands_open_history(options, HISTORY_READ, error) : NULL;
    if (!history)
        return EXIT_INPUT;
    g_auto(GStrv) filters = NULL;
    Query query = operands_query(history, options, &filters);
    g_autoptr(Ranked) ranked = query_select(history, &query, error);
    if (!ranked)
        return EXIT_INPUT;
    BaselineCheck check = {.out = stdout,
                           .file = ranked->table->run->id ? NULL : query.name,
                           .config_id = options->config_id,
                           .notes = &command_notes};
    if (!baseline_check(baseline, ranked->table, ranked->rows, &check, error))
        return EXIT_INPUT;
    return check.failures ? EXIT_REGRESSION : EXIT_DONE;
}

const Command command_check = {"check", "[RUN] [FILTER...]",
                               "hold a run against an OpenXLA baseline file", FOR_CHECK, run_check};
