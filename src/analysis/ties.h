/* Which configs cannot be told from their problem's best. */
#pragma once

#include "analysis/rank.h"

/* Fills in `tied`, which starts as TIED_UNKNOWN, from the rest of the ranking. */
void ties_mark(Ranking *ranking);
