/* Starting engines. The wait for one to take up its run is a chore. Each says on the status line if
 * it fails, and otherwise shows the run. */
#pragma once

#include "ui/app.h"

/* The spec, as filtered, with more `options` of kbench run. */
void run_action_start(App *app, const char *options);
/* The same for --start, before there is a status line: it waits. */
bool run_action_start_now(App *app, GError **error);
/* What the run lacks. */
void run_action_resume(App *app, int64_t run);
/* These points (Point *) of the open run, as a new run. */
void run_action_remeasure(App *app, const GPtrArray *points);
/* Runs A and B of Compare, as filtered, and interleaved. */
void run_action_rerun(App *app, bool winners);

/* Small changes to a run. Each is a chore, since another program may be writing to the history, and
 * says on the status line if it fails. */

void run_action_request(App *app, int64_t run, Request request);
/* The program ends once the run has been asked to stop. */
void run_action_stop_and_quit(App *app, int64_t run);
void run_action_tag(App *app, int64_t run, const char *tag);

/* Deleting a run. */

/* Asks first. It says on the status line how it went. */
void run_action_ask_delete(App *app, const Run *run);
