/* A switch that one thread throws to end the waits of the others. It is never reset. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Cancel Cancel;

Cancel *cancel_new(void);
void cancel_free(Cancel *cancel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_free)

/* Safe in a signal handler. */
void cancel_fire(Cancel *cancel);

/* These take NULL for a switch that is never thrown. */
bool cancel_fired(const Cancel *cancel);
/* Readable once it has fired, for poll. */
int cancel_fd(const Cancel *cancel);
/* False if it fired before the time was up. */
bool cancel_sleep(const Cancel *cancel, double seconds);

/* Gives this thread a switch, or NULL. Once that fires, the thread's long analyses end early, with
 * results that are good only for freeing, and its queries and its writing of files fail. */
void cancel_heed(const Cancel *cancel);
/* Whether this thread's switch has fired. */
bool cancel_asked(void);
