#include "analysis/select.h"
#include "base/error.h"
#include "cli/command.h"
#include "compat/xla/baseline.h"
#include "compat/xla/results.h"
#include "core/query.h"

static bool check_row(const Baseline *baseline, const Table *table, size_t row,
                      const Options *options, Audit *audit, GError **error)
{
    const Row *result = table_row(table, row);
    g_autofree char *id =
        options->config_id ? g_strdup(options->config_id) : xla_field(table, row, "config_id");
    if (status_is_failure(result->status))
        audit_fail(audit, "FAILED", "%s is %s: %s", id, status_name(result->status),
                   result->error ? result->error : "no reason is recorded");
    return result->status != STATUS_OK || baseline_check(baseline, id, table, row, audit, error);
}

static int conclude(const Run *run, Audit *audit)
{
    if (run->state != RUN_DONE)
        audit_fail(audit, "UNFINISHED", "the run is %s, not done", run_state_name(run->state));
    if (!audit->compared && !audit->failures) {
        audit_warn(audit, "NOTHING COMPARED", "no metric was held against a baseline");
        command_note("warning: nothing was compared, so this check says nothing of the run");
    }
    printf("%d compared, %d failed\n", audit->compared, audit->failures);
    return audit->failures ? EXIT_REGRESSION : EXIT_DONE;
}

static int check(History *history, const Baseline *baseline, const Options *options, GError **error)
{
    const char *name = query_run_operand(history, options);
    g_autoptr(Ranked) ranked = query_rank(history, name, options, error);
    g_auto(GStrv) filters = query_filters(options, name ? 1 : 0);
    g_autoptr(GArray) rows =
        ranked ? select_rows(ranked->ranking, (const char **)filters, error) : NULL;
    if (!rows)
        return EXIT_INPUT;
    Audit audit = {.out = stdout, .file = ranked->table->run->id ? NULL : name};
    for (guint i = 0; i < rows->len; i++) {
        if (!check_row(baseline, ranked->table, select_at(rows, i), options, &audit, error))
            return EXIT_INPUT;
    }
    if (!rows->len)
        audit_fail(&audit, "NO RESULT", "there is no result to check");
    return conclude(ranked->table->run, &audit);
}

static int run_check(const Options *options, GError **error)
{
    if (!options->baseline) {
        fail_input(error, "check needs --baseline FILE; to compare two runs, use diff --check");
        return EXIT_INPUT;
    }
    g_autoptr(Baseline) baseline = baseline_read(options->baseline, error);
    g_autoptr(History) history = baseline ? query_open_history(options, HISTORY_READ, error) : NULL;
    return history ? check(history, baseline, options, error) : EXIT_INPUT;
}

const Command command_check = {"check", "[RUN] [FILTER...]",
                               "hold a run against an OpenXLA baseline file", FOR_CHECK, run_check};
