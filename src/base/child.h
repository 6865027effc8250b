/* Runs a foreign program to its end. Nothing that it started outlives it. */
#pragma once

#include "base/cancel.h"
#include "base/capture.h"

typedef struct {
    const char *const *argv;
    const char *const *env; /* NAME=VALUE, over our own environment; may be NULL */
    const char *dir;        /* NULL for ours */
    double timeout;         /* seconds; 0 for none */
    const Cancel *cancel;
    bool merge_output; /* its standard error goes into `out` too */
    LineFunc *on_line; /* sees the lines of both streams; may be NULL */
    void *context;
} ChildRequest;

typedef enum {
    CHILD_EXITED,
    CHILD_SIGNALLED,
    CHILD_TIMED_OUT,
    CHILD_CANCELLED,
    CHILD_NOT_STARTED, /* `err` says why */
} ChildEnd;

typedef struct {
    ChildEnd end;
    int status; /* as a shell has it: 128 + N after signal N, 127 if it did not start */
    double wall_ms;
    char *out, *err;    /* head and tail; never NULL */
    bool was_unwatched; /* we were stopped meanwhile, so it may have ended long before `wall_ms` */
} Child;

Child *child_run(const ChildRequest *request);
void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

bool child_succeeded(const Child *child);
/* True if it was cancelled, or failed while `cancel` fired: a batch system signals all of a job's
 * processes at once, and that is not the child's fault. */
bool child_was_interrupted(const Child *child, const Cancel *cancel);
/* One line on why it failed: how it ended, and the most telling line of its output. */
char *child_explain(const Child *child);

/* What a quick helper (git, cc --version) prints, trimmed; NULL if it fails. */
char *child_ask(const char *const *argv, const char *dir);
