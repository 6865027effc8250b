/* The actions that start, resume, change and delete runs. Waiting for an engine to take up its run
 * is a named task. Each action reports a failure on the status line, and those that start a run
 * then show it. */
#pragma once

#include "ui/app.h"

/* Runs the open spec with the current filter, and with more `options` of kbench run. */
void run_action_start(App *app, const char *options);
/* Does the same for --start. There is no status line yet, so it waits for the engine. */
bool run_action_start_now(App *app, GError **error);
/* Starts a new run with the config of an earlier one, less its tags. It changes `config`. */
void run_action_tune_again(App *app, RunConfig *config);
/* Measures the points that the run lacks. */
void run_action_resume(App *app, int64_t run);
/* Measures these points (Point *) of the open run again, as a new run. */
void run_action_remeasure(App *app, const GPtrArray *points);
/* Measures runs A and B of Compare again, filtered and interleaved. */
void run_action_rerun(App *app, bool winners);

/* These make small changes to a run. Each is a named task, since another program may be writing to
 * the history. */

void run_action_request(App *app, int64_t run, Request request);
/* Once the run has been asked to stop, the program ends, or asks about the next live run. */
void run_action_stop_and_quit(App *app, int64_t run);
void run_action_tag(App *app, int64_t run, const char *tag);

/* Deletes the run if the user confirms that, and reports the outcome on the status line. */
void run_action_ask_delete(App *app, const Run *run);
/* If `run` is the last that run_action_remeasure started, this returns the run that its points came
 * from. Otherwise it returns 0. */
int64_t run_action_origin(int64_t run);
