#include "base/error.h"
#include "cli/command.h"
#include "core/query.h"

/* The run is looked up by a reader, so that a mistake makes no history file. */
static bool tag(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) != 2)
        return fail_input(error, "tag needs a run and a name: kbench tag last baseline");
    const char *name = options->operands[1];
    if (!history_check_tag(name, error))
        return false;
    g_autoptr(History) reader = query_open_history(options, HISTORY_READ, error);
    int64_t run = reader ? history_find_run(reader, options->operands[0], error) : 0;
    if (!run)
        return false;
    int64_t holder = history_find_run(reader, name, NULL);
    g_autoptr(History) writer = query_open_history(options, HISTORY_WRITE, error);
    if (!writer || !history_tag_run(writer, run, name, error))
        return false;
    if (holder && holder != run)
        command_note("%s moved from run %" G_GINT64_FORMAT " to run %" G_GINT64_FORMAT, name,
                     holder, run);
    return true;
}

static int run_tag(const Options *options, GError **error)
{
    return tag(options, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_tag = {"tag", "RUN NAME", "give a run a name", FOR_TAG, run_tag};
