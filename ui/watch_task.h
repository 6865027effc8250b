/* Retunes the open run on every save, in a background task that goes on in any view. */
#pragma once

#include "core/retune_watch.h"
#include "ui/app.h"

/* What the task has last reported. */
typedef struct {
    const Retune *retune;
    RetuneStatus *status;
    char *diff;   /* from the base's sources to those of the latest figures; or NULL */
    char *caveat; /* why the figures were not measured in pairs; or NULL */
} WatchReport;

/* Starts with the open run and the present filter. */
void watch_task_start(App *app);
void watch_task_stop(void);
bool watch_task_is_running(void);

/* Takes in what the task has reported. Returns false if there is nothing new. */
bool watch_task_update(void);
/* Returns NULL until the first report. It is valid until the next update or stop. */
const WatchReport *watch_task_report(void);
