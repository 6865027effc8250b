/* Works out what the view shows. For a view of runs that is an errand: it ranks them, and fills a
 * draft. Until then the view shows what it did before, and its keys work on that. */
#pragma once

#include "analysis/rank.h"
#include "ui/task.h"

typedef struct {
    bool compares; /* it is of the app's `compared` runs, not of its `run` */
    /* A draft that holds a copy of the view's choices. None of these is called without a run. */
    void *(*begin)(const App *app);
    /* On the errand's thread, with a ranking of each run and then NULL. It fails as a view's `load`
     * does, and leaves the draft as it found it. */
    bool (*compute)(void *draft, const Ranking *const *rankings, GStrv terms, GError **error);
    /* Moves what it needs from the draft to the view. */
    void (*apply)(App *app, void *draft);
    void (*free)(void *draft);
    /* Optional. Puts the view's choices back to those of the last draft that it took. */
    void (*undo)(void);
} ViewModelOps;

/* Loads the view, or starts to, if that is due. Says whether it was. */
bool view_refresh_step(App *app);
/* Whether the view can be drawn and given keys. */
bool view_refresh_is_ready(const App *app);
/* Whether what is shown was made before all of its runs had been read. */
bool view_refresh_is_partial(const App *app);
/* Whether what the user last asked for is still being worked out. */
bool view_refresh_is_awaited(const App *app);
/* Gives that up, and goes back to the filter and the choices of what is shown. */
void view_refresh_cancel(App *app);
/* After task_close_all. */
void view_refresh_close(void);
