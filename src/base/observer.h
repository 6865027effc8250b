/* Observes which files a child and all its descendants read, look for, list and write, whatever
 * programs they are. Give an Observer to one ChildRequest.
 *
 * An observed process stays so for life, and each call that names a file costs it a few
 * microseconds. So never observe what is timed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

enum {
    USE_LOOK = 1 << 0, /* it asked whether the path exists, or what it is */
    USE_READ = 1 << 1,
    USE_EXECUTE = 1 << 2,
    USE_LIST = 1 << 3,
    USE_MAKE_FOLDER = 1 << 4, /* it tried to make a folder that was there */
};

/* What the processes did with one path. */
typedef struct {
    char *path; /* absolute, and otherwise as they spelled it */
    char *real; /* with every link followed */
    /* The name by which a user knows the file: `path`, or `real` if `path` has a `..`. */
    const char *name;
    /* These are the uses of what was there before. Once the processes have replaced a file, they
     * only read their own work, which `is_read_back` tells. */
    unsigned uses;
    bool is_written, is_read_back;
    bool is_relative;    /* some process named it from its working folder */
    struct stat before;  /* at the first access; st_mode is 0 if nothing was there */
    GStrv names;         /* with USE_LIST: what the folder held then */
    bool is_read_itself; /* it was opened at least once with no substitute */
    char *substitute;    /* the file that was last opened in its place; or NULL */
} Access;

typedef struct {
    GPtrArray *accesses; /* of Access */
    /* NULL if the accesses are complete. Otherwise it says why not, as in "it talks to a server".
     */
    const char *gap;
    bool is_blind;         /* this system cannot observe at all */
    bool needs_privileges; /* it started a set-user-ID program, which gains none when observed */
} Observation;

void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

/* These are called on the observer's own thread, while the process waits. Any may be NULL. */
typedef struct {
    /* A process opens a file for reading. This returns the path of a file to give it instead, ""
     * to tell it that there is no such file, or NULL to let it be. */
    char *(*on_read)(void *context, const Access *access, pid_t thread);
    /* A process is about to write or remove a file. */
    void (*on_write)(void *context, const Access *access);
    void *context;
} ObserverHooks;

typedef struct Observer Observer;

/* `hooks` may be NULL. */
Observer *observer_new(const ObserverHooks *hooks);
/* Processes that are still running go on unharmed. */
void observer_free(Observer *observer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observer, observer_free)
void observer_set_hooks(Observer *observer, const ObserverHooks *hooks);

/* Calls `start` on a thread whose children are observed, and returns its result, which is 0 or an
 * errno. It is for base/spawn.c, and may be called once. */
int observer_start(Observer *observer, int (*start)(void *context), void *context);

/* Makes what has been seen so far a part of all that is taken later.
 * It is for a server, whose every answer depends on what it read as it started. */
void observer_keep(Observer *observer);
/* Returns what has been seen since the last call. */
Observation *observer_take(Observer *observer);
