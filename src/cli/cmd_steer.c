/* kbench steer: changes the budget and the bounds of a search. */
#include <inttypes.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/steer.h"

static int run_steer(const Options *options, GError **error)
{
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_INPUT;
    g_auto(GStrv) terms = NULL;
    Query query = operands_query(history, options, &terms);
    if (*terms && options->no_bounds)
        return fail_input(error, "steer: give bounds or --no-bounds, not both");
    Steering steering = {options->run.search.budget,
                         *terms || options->no_bounds ? query.filters : NULL};
    int64_t id = history_find_run(history, query.name, error);
    if (!id || !steer_search(history_path(history), id, steering, error))
        return EXIT_INPUT;
    g_autoptr(Run) run = history_get_run(history, id, error);
    if (!run)
        return EXIT_WORK;
    g_autofree char *state = steer_describe(run);
    command_note("run %" PRId64 ": %s", id, state);
    if (!run_state_is_live(run->state))
        command_note("it is not running; go on with `kbench resume %" PRId64 "`", id);
    return EXIT_DONE;
}

const Command command_steer = {"steer", "[RUN] [FILTER...]",
                               "change the budget or the bounds of a search", FOR_STEER, run_steer};
