#include "core/compare.h"

#include "analysis/gate.h"
#include "core/run.h"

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

/* The new runs hold only what the filters chose. They are not filtered again, because a filter on
 * the time might now choose other points. */
static ComparedRuns *compare_new_runs(const RemeasureRequest *request, const int64_t runs[2],
                                      GError **error)
{
    CompareRequest fresh = {
        .base = {.id = runs[0], .rank = request->base.rank},
        .other = {.id = runs[1], .rank = request->other.rank},
        .options = request->options,
    };
    fresh.options.filters = NULL;
    return compare_runs(request->history, &fresh, error);
}

ComparedRuns *compare_in_pairs(const RemeasureRequest *request, GError **error)
{
    int64_t runs[2];
    if (remeasure_runs(request, runs, error) != RUN_DONE)
        return NULL;
    return compare_new_runs(request, runs, error);
}

static ComparedRuns *compare_stored(const RemeasureRequest *request, GError **error)
{
    CompareRequest asked = {request->base, request->other, request->options};
    return compare_runs(request->history, &asked, error);
}

ComparedRuns *compare_in_pairs_if_possible(const RemeasureRequest *request, GError **error)
{
    int64_t runs[2];
    g_autoptr(GError) failure = NULL;
    if (remeasure_runs(request, runs, &failure) == RUN_DONE)
        return compare_new_runs(request, runs, error);
    bool has_begun = runs[0] != 0;
    if (failure && !has_begun) {
        Notes notes = run_notes(request->listener);
        notes_add(&notes, "the stored samples decide: %s", failure->message);
        return compare_stored(request, error);
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

ComparedRuns *compare_for_gate(const RemeasureRequest *request, GStrv allowed, GError **error)
{
    g_autoptr(ComparedRuns) stored = compare_stored(request, error);
    if (!stored || !gate_wants_samples(stored->comparison, allowed))
        return g_steal_pointer(&stored);
    RemeasureRequest doubtful = *request;
    doubtful.only_doubtful = true;
    doubtful.limits.for_gate = true;
    doubtful.base.notes = NULL;
    doubtful.other.notes = NULL;
    return compare_in_pairs_if_possible(&doubtful, error);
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
