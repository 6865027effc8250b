/* Recomputes what the current view shows. For a view of runs, a background task ranks the runs and
 * fills in a new view model. Until that is ready, the view shows its old content, and its keys act
 * on that. */
#pragma once

#include "analysis/rank.h"
#include "ui/task.h"

typedef struct {
    bool compares; /* the view shows the app's `compared` runs, rather than its `run` */
    /* Returns a new model that holds a copy of the view's settings. None of these functions is
     * called while no run is open. */
    void *(*begin)(const App *app);
    /* Fills in the model, on the task's thread. `rankings` has one ranking for each run, and then
     * NULL. If the terms do not apply, it fails and leaves the model unchanged. */
    bool (*compute)(void *model, const Ranking *const *rankings, GStrv terms, GError **error);
    /* Moves what the view needs out of the model, on the main thread. */
    void (*apply)(App *app, void *model);
    void (*free)(void *model);
    /* Restores the view's settings to those of the last model that was applied. It may be NULL. */
    void (*undo)(void);
} ViewModelOps;

/* Refreshes the view, or starts to, if that is due. Returns whether it was due. */
bool view_refresh_step(App *app);
/* Returns whether the view can be drawn and can receive keys. */
bool view_refresh_is_ready(const App *app);
/* Returns whether the view's content was computed before its runs had been read in full. */
bool view_refresh_is_partial(const App *app);
/* Returns whether the user is still waiting for a refresh that they caused. */
bool view_refresh_is_awaited(const App *app);
/* Cancels that refresh, and restores the filter and the settings of what is on the screen. */
void view_refresh_cancel(App *app);
/* Call this after task_close_all. */
void view_refresh_close(void);
