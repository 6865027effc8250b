/* Slow work, on a thread of its own, so that keys never wait for it. */
#pragma once

#include <stdbool.h>

typedef struct App App;
typedef struct BackgroundTask BackgroundTask;

/* On the errand's thread. It changes nothing but `data`, and reads only what stands still: a held
 * watch, or a connection of its own to the history. */
typedef void TaskWork(void *data);
/* On the main thread, once, and it frees `data`. Cancelled work may have ended early: see
 * cancel_heed. */
typedef void TaskEnd(App *app, void *data, bool cancelled);

/* `*place` holds the errand until just before its end is called, and then NULL, unless it has been
 * given to another meanwhile. It must last that long. */
void task_start(BackgroundTask **place, TaskWork *work, TaskEnd *end, void *data);
/* Gives it the time of one frame, and ends it if that was enough. So quick work is done before the
 * next key is read, and never shows as work. */
void task_await(App *app, BackgroundTask *task);
/* It does not wait. `errand` may be NULL. */
void task_cancel(BackgroundTask *task);

/* Ends those whose work is done; false if there was none. */
bool task_collect_all(App *app);
/* Cancels them all, and waits. */
void task_close_all(App *app);

/* An errand that the user asked for by name, such as an export. It goes on from view to view, and
 * the status line shows it. */

/* False, with a word on the status line, while another does the same `work`. */
bool named_task_can_start(App *app, TaskWork *work);
/* `label` is such as "Writing best.csv". To its `end`, it counts as cancelled only if the user did
 * that; the work is also cut short when the program ends. */
void named_task_start(App *app, const char *label, TaskWork *work, TaskEnd *end, void *data);

/* Both are of the newest that has not been cancelled. The label is NULL if there is none. */
const char *named_task_label(void);
void named_task_cancel(void);
