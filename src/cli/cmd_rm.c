#include <inttypes.h>

#include "base/error.h"
#include "cli/command.h"
#include "core/query.h"
#include "db/runs.h"

/* Of int64_t, each once. A reader looks them up, so that a mistake makes no history file. */
static GArray *find_runs(const Options *options, GError **error)
{
    g_autoptr(History) reader = query_open_history(options, HISTORY_READ, error);
    if (!reader)
        return NULL;
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(int64_t));
    for (char **name = options->operands; *name; name++) {
        int64_t run = history_find_run(reader, *name, error);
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
    g_autoptr(GArray) runs = find_runs(options, error);
    g_autoptr(History) writer = runs ? query_open_history(options, HISTORY_WRITE, error) : NULL;
    if (!writer || !history_delete_runs(writer, &g_array_index(runs, int64_t, 0), runs->len, error))
        return EXIT_WORK;
    for (guint i = 0; i < runs->len; i++)
        command_note("deleted run %" PRId64, g_array_index(runs, int64_t, i));
    return EXIT_DONE;
}

const Command command_rm = {"rm", "RUN...", "delete runs from the history", FOR_RM, run_rm};
