/* kbench rm: deletes runs from the history. */
#include <inttypes.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/manage_runs.h"

/* Returns the ids of the named runs as a GArray of int64_t, without repeats. */
static GArray *find_runs(History *history, GStrv names, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(int64_t));
    for (char **name = names; *name; name++) {
        int64_t run = history_find_run(history, *name, error);
        if (!run)
            return NULL;
        guint place = 0;
        while (place < runs->len && g_array_index(runs, int64_t, place) != run)
            place++;
        if (place == runs->len)
            g_array_append_val(runs, run);
    }
    return g_steal_pointer(&runs);
}

static int run_rm(const Options *options, GError **error)
{
    if (!*options->operands)
        return fail_input(error, "rm needs the runs to delete: kbench rm 3 4");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    g_autoptr(GArray) runs = history ? find_runs(history, options->operands, error) : NULL;
    if (!runs ||
        !runs_delete(history_path(history), &g_array_index(runs, int64_t, 0), runs->len, error))
        return EXIT_WORK;
    for (guint i = 0; i < runs->len; i++)
        command_note("deleted run %" PRId64, g_array_index(runs, int64_t, i));
    return EXIT_DONE;
}

const Command command_rm = {"rm", "RUN...", "delete runs from the history", FOR_RM, run_rm};
