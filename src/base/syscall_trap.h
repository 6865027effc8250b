/* Stops processes at each system call that names a file, and says what the call is about to do.
 * This is all that base/observer.h needs of the kernel. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    EFFECT_LOOK, /* stat, access, readlink, chdir */
    EFFECT_READ, /* opens it for reading only */
    EFFECT_EXECUTE,
    EFFECT_LIST,
    EFFECT_UPDATE,  /* opens it for reading and writing */
    EFFECT_APPEND,  /* opens it for writing, and keeps what it holds */
    EFFECT_REPLACE, /* truncates it */
    EFFECT_UNLINK,  /* removes the name, or gives it to another file */
    EFFECT_MOVE,    /* gives its content another name */
    EFFECT_LINK,    /* gives its content a second name */
    EFFECT_MAKE_FOLDER,
} Effect;

typedef struct {
    Effect effect;
    bool is_relative;        /* the process named it from its working folder */
    char path[2 * PATH_MAX]; /* absolute */
} TrappedPath;

typedef struct {
    uint64_t id;
    pid_t thread;
    int path_count;
    TrappedPath paths[2];
    bool closes_on_exec; /* of the descriptor that an open asks for */
    const char *gap;     /* why the call may read files that we cannot see; or NULL */
} TrappedCall;

/* Traps the calling thread, and every process that it starts from now on, for good. Returns the
 * descriptor on which their calls arrive, or -1 if this system cannot do it. */
int syscall_trap_install(void);
/* Waits for a call. Returns false once every trapped process has ended. */
bool syscall_trap_receive(int trap, TrappedCall *call);

/* Each call must be answered by one of these. */
void syscall_trap_continue(int trap, const TrappedCall *call);
/* Answers an open with `path` in place of the file that it named, or with ENOENT if that cannot be
 * read. */
void syscall_trap_redirect(int trap, const TrappedCall *call, const char *path);
