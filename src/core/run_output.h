/* Writes the files that follow a run, however it ended: Modular's merged files, and the lines that
 * a format such as jax-metrics appends to its report. */
#pragma once

#include "base/notes.h"
#include "db/history.h"
#include "plan/plan.h"

/* These are the arguments of --format and -o. Either may be NULL. */
typedef struct {
    const char *format, *name;
} RunOutput;

/* Refuses, before anything is built, a format or a name that would fail at the end. */
bool run_output_check(const Plan *plan, const RunOutput *output, GError **error);
/* `dir` is the engine's output folder. */
bool run_output_write(History *history, int64_t run, const Plan *plan, const char *dir,
                      const RunOutput *output, const Notes *notes, GError **error);
