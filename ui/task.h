/* Background tasks run slow work on threads of their own, so that input never waits for it. */
#pragma once

#include <stdbool.h>

#include "base/cancel.h"

typedef struct App App;
typedef struct BackgroundTask BackgroundTask;

/* Runs on the task's thread. It may change only `data`, and may read only what cannot change
 * meanwhile: a held OpenRun, or its own connection to the history. */
typedef void TaskWork(void *data);
/* Runs once on the main thread after the work, and must free `data`. Cancelled work may have ended
 * early (see cancel_heed). */
typedef void TaskEnd(App *app, void *data, bool cancelled);

/* Starts a task and stores it in `*handle`, which must outlive it. Just before `end` is called,
 * `*handle` is set to NULL, unless it holds another task by then. */
void task_start(BackgroundTask **handle, TaskWork *work, TaskEnd *end, void *data);
/* Waits for the task for the time of one frame, and ends it if its work is done. Quick work thus
 * finishes before the next key is read, and never shows as being in progress. */
void task_await(App *app, BackgroundTask *task);
/* Asks the task to stop, without waiting for it. `task` may be NULL. */
void task_cancel(BackgroundTask *task);

/* Returns the flag that asks the calling task to stop. Only a TaskWork may call this. */
Cancel *task_own_cancel(void);

/* Ends every task whose work is done. Returns false if there was none. */
bool task_collect_all(App *app);
/* Cancels every task, and waits for them all. */
void task_close_all(App *app);

/* A named task is one that the user asked for, such as an export. It continues when the view
 * changes, and the status line shows its label. */

/* Returns false, with a message on the status line, while another named task does the same
 * `work`. */
bool named_task_can_start(App *app, TaskWork *work);
/* `label` is a phrase such as "Writing best.csv". The work is also interrupted when the program
 * quits, but `end` is told that it was cancelled only if the user cancelled it. */
void named_task_start(App *app, const char *label, TaskWork *work, TaskEnd *end, void *data);

/* These two act on the newest named task that is not cancelled. The label is NULL if there is
 * none. */
const char *named_task_label(void);
void named_task_cancel(void);
