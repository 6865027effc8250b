/* Finds the tunable parameters that change neither a binary nor how it is launched, because the
 * source defines them again or never reads them. Their values win only by chance. */
#pragma once

#include "analysis/rank.h"
#include "db/history.h"
#include "plan/plan.h"

/* Returns their names with a space between, as FACT_IDLE has them. */
char *idle_params_find(const Plan *plan, History *history, const Ranking *ranking);
