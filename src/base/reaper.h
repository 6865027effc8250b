/* The reaper is a small process that ends our children when we end, even by kill -9.
 *
 * It finds them in two ways. Their process groups are in a table that it shares with us. Each also
 * has a mark in its environment, which finds a child that is just starting or has left its
 * group. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* With this as its first argument, our program acts as the reaper, and passes the second to
 * reaper_serve. */
#define REAPER_ARGUMENT "--serve-as-reaper"

/* At most one reaper runs at a time. The calls below are safe without one, and marks still work. */
bool reaper_start(GError **error);
/* Returns once all that we started has been ended. */
void reaper_stop(void);
void reaper_serve(const char *family);

/* Returns a new mark, as NAME=VALUE, for the environment of one child. */
char *reaper_new_mark(void);
void reaper_watch(pid_t group);
void reaper_forget(pid_t group);
/* Kills every process that carries `mark`. */
void reaper_kill_marked(const char *mark);
