/* Compares two runs, or two files of results, as `kbench diff` does. */
#pragma once

#include "analysis/compare.h"
#include "core/query.h"
#include "core/remeasure.h"

typedef struct {
    Query base, other; /* their own filters are ignored */
    CompareOptions options;
} CompareRequest;

typedef struct {
    Ranked *base, *other;
    Comparison *comparison;
} ComparedRuns;

ComparedRuns *compare_runs(History *history, const CompareRequest *request, GError **error);
void compared_runs_free(ComparedRuns *compared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComparedRuns, compared_runs_free)

/* Measures in pairs, as remeasure_runs does, and compares the two new runs. It returns NULL without
 * an error if it was stopped. */
ComparedRuns *compare_in_pairs(const RemeasureRequest *request, GError **error);

/* Does the same. But if the runs cannot be reproduced, a note says why, and the stored samples
 * decide. */
ComparedRuns *compare_in_pairs_if_possible(const RemeasureRequest *request, GError **error);

/* Compares for gate_check, with these `allowed` names. Whatever the stored samples leave in doubt
 * is measured in pairs first, if that is possible. It returns NULL without an error if it was
 * stopped. */
ComparedRuns *compare_for_gate(const RemeasureRequest *request, GStrv allowed, GError **error);

/* Adds a note for each reason why the verdicts may mislead, and one if there are no verdicts.
 * `best` says that each problem's winners were compared. */
void compare_note_caveats(const Comparison *comparison, bool best, const Notes *notes);
