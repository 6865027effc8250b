/* Chooses a config for each problem: its winner, or the best of a few that serve all problems. */
#pragma once

#include "analysis/cover.h"
#include "base/cancel.h"
#include "core/query.h"
#include "export/formats.h"

typedef struct {
    Ranked *ranked;
    Cover *cover;
    Spec *spec; /* These two are NULL until best_add_selector. */
    Selector *selector;
} Best;

/* `most` is a number of configs, and `within` is a share such as 0.03. Zero means no limit. */
CoverGoal best_goal(int most, double within);

/* Fails if no parameter is tunable, or if no selected result succeeded. */
Best *best_choose(History *history, const Query *query, CoverGoal goal, GError **error);
/* Chooses as best_choose does, but first gives the full check to each kernel that is picked and
 * lacks it. If `cancel` is NULL, Ctrl-C stops the checks. */
Best *best_choose_checked(History *history, const Query *query, CoverGoal goal, Cancel *cancel,
                          GError **error);
/* Adds the selector, if `format` needs one. A selector may pick configs that win nowhere, so if the
 * format has those, they get the full check too, and `*best` is chosen again. */
bool best_add_selector(Best **best, History *history, const Query *query,
                       const OutputFormat *format, Cancel *cancel, GError **error);
void best_free(Best *best);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Best, best_free)

/* Returns the row of each problem's config, as a selection. A problem with none is left out. */
GArray *best_rows(const Cover *cover);

/* Adds a note that names the problems for which no config works. */
void best_note_unsolvable(const Best *best, const Notes *notes);
/* Adds a note if the leading configs of a cover were not measured on every problem. */
void best_note_gaps(const Best *best, const Notes *notes);

typedef struct {
    const char *path; /* NULL and "-" are standard output */
    const OutputFormat *format;
    const char *template; /* the file's path, for OUTPUT_NEEDS_TEMPLATE */
    const Notes *notes;
    const char *const *keep;
    bool allows_unfinished;
    const char *begin,
        *end;         /* If these markers are set, only the lines between them are written. */
    bool only_checks; /* It fails if the file would change, and leaves it. */
} BestOutput;

/* It is an error if the goal was missed. A report is still written then, but an export is not. */
bool best_save(const Best *best, const BestOutput *output, GError **error);
