#include "core/compare.h"

ComparedRuns *compare_runs(History *history, const CompareRequest *request, GError **error)
{
    g_autoptr(ComparedRuns) compared = g_new0(ComparedRuns, 1);
    compared->base = query_load(history, &request->base, error);
    if (!compared->base)
        return NULL;
    compared->other = query_load(history, &request->other, error);
    if (!compared->other)
        return NULL;
    compared->comparison =
        comparison_new(compared->base->ranking, compared->other->ranking, &request->options, error);
    return compared->comparison ? g_steal_pointer(&compared) : NULL;
}

void compared_runs_free(ComparedRuns *compared)
{
    if (!compared)
        return;
    g_clear_pointer(&compared->comparison, comparison_free);
    ranked_free(compared->other);
    ranked_free(compared->base);
    g_free(compared);
}

void compare_note_caveats(const Comparison *comparison, bool best, const Notes *notes)
{
    if (best)
        query_note_guess(comparison->other, notes);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (char **warning = warnings; *warning; warning++)
        notes_add(notes, "warning: %s", *warning);
    if (comparison_has_match(comparison))
        return;
    if (!comparison->pairs->len)
        notes_add(notes, "no result matches");
    else if (best)
        notes_add(notes, "the runs have no problem in common");
    else
        notes_add(notes,
                  "the runs have no point in common; --best compares each problem's winners");
}
