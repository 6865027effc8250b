/* kbench import: records results that were made elsewhere. */
#include "base/error.h"
#include "cli/command.h"
#include "core/import.h"
#include "db/history.h"

static void print_outcome(G_GNUC_UNUSED void *context, const char *text)
{
    puts(text);
}

static int run_import(const Options *options, GError **error)
{
    if (!*options->operands)
        return fail_input(error, "import needs a file of results: kbench import FILE...");
    g_autofree char *history = history_default_path(options->db);
    ImportRequest request = {.history = history,
                             .paths = options->operands,
                             .tags = options->run.tags,
                             .split = options_for_ranking(options),
                             .outcomes = &(Notes){print_outcome, NULL},
                             .notes = &command_notes};
    return import_paths(&request, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_import = {"import", "FILE...", "record results made elsewhere, a run a file",
                                FOR_IMPORT, run_import};
