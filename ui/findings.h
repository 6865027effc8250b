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
} Findings;

/* `rows` is a selection in the ranking's order. The cursor stays on its parameter. */
void findings_set(Findings *findings, const Ranking *ranking, const GArray *rows);
void findings_clear(Findings *findings);

/* What is under each list's cursor, if that list has rows. */
const Importance *findings_param(const Findings *findings);
const Level *findings_level(const Findings *findings);
const FailureGroup *findings_group(const Findings *findings);

/* Moves among the parameters, and lists the values of the one that it comes to. */
void findings_move_param(Findings *findings, Motion motion);

/* Each with its title. */
void findings_draw_params(Findings *findings, Rect area);
void findings_draw_values(Findings *findings, Rect area);
void findings_draw_failures(Findings *findings, Rect area);
