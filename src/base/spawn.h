/* Starts a program in a process group of its own, with default signals. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* This path runs our own program, even if its file has since been replaced. */
#define SPAWN_SELF "/proc/self/exe"

enum { SPAWN_FDS = 5 };

typedef struct {
    const char *program; /* NULL for argv[0], which is looked up on the PATH */
    const char *const *argv;
    const char *const *env; /* NAME=VALUE over our own environment, or NAME to unset; may be NULL */
    const char *dir;        /* NULL for ours */
    /* These descriptors become the child's 0, 1, 2 and so on. An entry of 0 gives it none, or
     * /dev/null for a standard stream. */
    int fds[SPAWN_FDS];
    bool new_session;          /* no terminal can signal it */
    struct Observer *observer; /* may be NULL */
} Spawn;

/* Returns the program's path if `env` has a PATH that leads to it, or else its name. */
char *spawn_find_program(const Spawn *spawn);
/* Returns -1, and sets errno too, if the program could not be started. */
pid_t spawn_start(const Spawn *spawn, GError **error);
/* Waits for the process to end, and returns its wait status. */
int spawn_wait(pid_t pid);
