/* Slow work, on a thread of its own, so that keys never wait for it. */
#pragma once

#include <stdbool.h>

typedef struct App App;
typedef struct Errand Errand;

/* On the errand's thread. It changes nothing but `data`, and reads only what stands still: a held
 * watch, or a connection of its own to the history. */
typedef void ErrandWork(void *data);
/* On the main thread, once, and it frees `data`. Cancelled work may have ended early: see
 * cancel_heed. */
typedef void ErrandEnd(App *app, void *data, bool cancelled);

/* `*place` holds the errand until just before its end is called, and then NULL, unless it has been
 * given to another meanwhile. It must last that long. */
void errand_start(Errand **place, ErrandWork *work, ErrandEnd *end, void *data);
/* Gives it the time of one frame, and ends it if that was enough. So quick work is done before the
 * next key is read, and never shows as work. */
void errand_await(App *app, Errand *errand);
/* It does not wait. `errand` may be NULL. */
void errand_cancel(Errand *errand);

/* Ends those whose work is done; false if there was none. */
bool errands_collect(App *app);
/* Cancels them all, and waits. */
void errands_close(App *app);
