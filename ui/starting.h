/* Starting engines. The wait for one to take up its run is a chore. Each says on the status line if
 * it fails, and otherwise shows the run. */
#pragma once

#include "ui/app.h"

/* The spec, as filtered, with more `options` of kbench run. */
void starting_run(App *app, const char *options);
/* The same for --start, before there is a status line: it waits. */
bool starting_run_now(App *app, GError **error);
/* What the run lacks. */
void starting_resume(App *app, int64_t run);
/* These points (Point *) of the open run, as a new run. */
void starting_again(App *app, const GPtrArray *points);
/* Runs A and B of Compare, as filtered, and interleaved. */
void starting_rerun(App *app, bool winners);
