/* The pane "Change one thing" has a line for each parameter, with the cost of each of its values
 * beside the winner's. */
#pragma once

#include "analysis/importance.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* A zeroed SensitivityPane is empty. */
typedef struct {
    const Standings *standings;  /* borrowed */
    const GPtrArray *importance; /* borrowed */
    Scroll params, values;
    const char *name; /* of the parameter under the cursor */
} SensitivityPane;

/* A cursor that the user has placed stays on its parameter. */
void sensitivity_set(SensitivityPane *pane, const Standings *standings,
                     const GPtrArray *importance);
/* Returns the rows that the whole pane takes, or 0 if it is empty. */
int sensitivity_height(const SensitivityPane *pane);

/* The functions below need a pane that is not empty. */
const Level *sensitivity_current(const SensitivityPane *pane);
void sensitivity_move(SensitivityPane *pane, Motion motion);
void sensitivity_draw(SensitivityPane *pane, Rect area, bool active);
