/* What a search can learn from the history. */
#pragma once

#include "db/history.h"
#include "engine/plan.h"
#include "search/search.h"

/* Adds the results of the last few runs of the same name that were over before `run` began.
 * They are only hints, so a run that cannot be read is passed over. */
void recall_lessons(Lessons *lessons, const Plan *plan, History *history, const Run *run);
