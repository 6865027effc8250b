/* After a run, Modular's kbench leaves merged files in its output folder, and so do we. A run gets
 * one set of them, or a set for each shape if it has --shapes. `name` is the argument of -o, and
 * may be NULL. */
#pragma once

#include "db/history.h"
#include "plan/plan.h"
#include "results/table.h"

#define MODULAR_OUTPUT_NAME "output" /* the name if there is no -o */

/* Refuses, before anything is built, a name that could not be written at the end. */
bool modular_output_check(const Plan *plan, const char *name, GError **error);
/* `dir` is the engine's output folder. */
bool modular_output_write(History *history, const Table *table, const Plan *plan, const char *dir,
                          const char *name, GError **error);
