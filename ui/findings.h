/* The lists of Insight: the parameters that matter, the values of one, and the failures. */
#pragma once

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "ui/grid.h"

/* Below the failures, while they have the keys. */
enum { ADVICE_ROWS = 5 };

/* All zero is empty. */
typedef struct {
    GPtrArray *importance, *groups;
    Grid params, values, failures;
    bool averaged; /* set by the owner: slowdowns are means over problems */
    size_t listed; /* the parameter whose values are listed */
} Findings;

/* Shares both. The cursor stays on its parameter. */
void findings_set(Findings *findings, GPtrArray *importance, GPtrArray *groups);
void findings_clear(Findings *findings);

/* What is under each list's cursor, if that list has rows. */
const Importance *findings_param(const Findings *findings);
const Level *findings_level(const Findings *findings);
const FailureGroup *findings_group(const Findings *findings);

/* Lists the values of the parameter under the cursor, if that has moved. */
void findings_follow_param(Findings *findings);

/* Each with its title. */
void findings_draw_params(Findings *findings, Rect area);
void findings_draw_values(Findings *findings, Rect area);
void findings_draw_failures(Findings *findings, Rect area);
