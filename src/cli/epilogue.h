/* What follows a run, however it ended: the merged files, and the view on standard output. */
#pragma once

#include "core/options.h"
#include "db/history.h"
#include "plan/plan.h"

/* Refuses, before anything is built, an -o that would fail at the end. */
bool epilogue_check(const Options *options, const Plan *plan, GError **error);
/* `dir` is the engine's output folder. */
bool epilogue_write(const Options *options, const Plan *plan, History *history, int64_t run,
                    const char *dir, GError **error);
bool epilogue_print(const Options *options, History *history, int64_t run, GError **error);
