/* Finds out what a run's executions read, and makes sure that all of them read the same. Any thread
 * may call these functions. */
#pragma once

#include "plan/plan.h"
#include "plan/source_tree.h"

Tracker *tracker_new(const Plan *plan);
void tracker_free(Tracker *tracker);

/* Records our environment and the files that the spec names, and begins to watch. Inputs that were
 * put in the plan before keep their versions. It returns why the files that executions read cannot
 * be seen, or NULL if they can. */
const char *tracker_start(Tracker *tracker);
/* Begins in the same way for a plan that has been given the inputs of an old run. Its executions
 * get those, and none is added. */
void tracker_start_again(Tracker *tracker);

/* Records the program that a point executes, and the libraries that it loads. `binary` is its
 * build, or NULL. This fails only after tracker_start_again, if the old run loaded others. */
bool tracker_add_point(Tracker *tracker, const Point *point, const char *binary, GError **error);

/* What builds read while they are under way is not taken for what an execution read. */
void tracker_begin_build(Tracker *tracker);
void tracker_end_build(Tracker *tracker);

typedef struct {
    const SourceTree *tree; /* where it must find its scripts; NULL if none has changed */
    guint writes;
    double began;
} Execution;

/* Fails if an input has changed that no copy can stand in for, such as a library. */
bool tracker_begin(Tracker *tracker, Execution *execution, GError **error);
/* Returns false if the execution may have read another version of an input. It must then be
 * repeated, unless there is an `error`. */
bool tracker_end(Tracker *tracker, const Execution *execution, const Point *point, GError **error);

/* Adds what an execution needs in its environment, before the spec's own `env`. A word with no =
 * removes that variable. */
void tracker_add_environment(const Tracker *tracker, const SourceTree *tree, GPtrArray *env);
