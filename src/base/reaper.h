/* A small process that ends our children when we end, even by kill -9.
 *
 * It knows them in two ways: by their process groups, in a table that it shares with us, and by a
 * mark in their environment, which also finds one that is just starting or has left its group. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The first argument that makes a program the reaper; the second is for reaper_serve. */
#define REAPER_ARGUMENT "--serve-as-reaper"

/* At most one runs at a time. Without one, the calls below still do their own part. */
bool reaper_start(GError **error);
/* Returns once all that we started has been ended. */
void reaper_stop(void);
void reaper_serve(const char *family);

/* NAME=VALUE, for the environment of one new child. */
char *reaper_new_mark(void);
void reaper_watch(pid_t group);
void reaper_forget(pid_t group);
/* Kills every process that carries `mark`. */
void reaper_kill_marked(const char *mark);
