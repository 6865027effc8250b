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
