/* A flag that one thread fires to end the waits of other threads. It is never reset. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Cancel Cancel;

Cancel *cancel_new(void);
void cancel_free(Cancel *cancel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_free)

/* This is safe to call in a signal handler. */
void cancel_fire(Cancel *cancel);

/* These three accept NULL, which stands for a Cancel that never fires. */
bool cancel_fired(const Cancel *cancel);
/* Returns a descriptor for poll, which becomes readable when the Cancel fires. */
int cancel_fd(const Cancel *cancel);
/* Returns false if the Cancel fired before the time was up. */
bool cancel_sleep(const Cancel *cancel, double seconds);

/* Sets the Cancel of the calling thread, or NULL for none. Once it fires, the thread's long
 * analyses end early, with results that may only be freed, and its queries and file writes fail. */
void cancel_heed(const Cancel *cancel);
/* Returns whether the Cancel of the calling thread has fired. */
bool cancel_asked(void);
