/* Runs other programs, either to their end or as servers. Nothing that a child starts outlives
 * it. */
#pragma once

#include "base/cancel.h"
#include "base/capture.h"

typedef struct {
    const char *const *argv;
    const char *const *env; /* NAME=VALUE, over our own environment; may be NULL */
    const char *dir;        /* NULL for ours */
    double timeout;         /* seconds; 0 for none */
    const Cancel *cancel;
    bool merge_output;  /* its standard error goes into `out` too */
    bool keeps_secrets; /* `out` is only parsed, so secrets are not hidden in it */
    LineFunc *on_line;  /* sees the lines of both streams; may be NULL */
    void *context;
    GString *whole_out; /* gets standard output as it is, until it is past the limit; may be NULL */
    size_t whole_out_limit;
    struct Observer *observer; /* see base/observer.h; may be NULL */
} ChildRequest;

typedef enum {
    CHILD_EXITED,
    CHILD_SIGNALLED,
    CHILD_TIMED_OUT,
    CHILD_CANCELLED,
    /* The program is missing or cannot be executed. `err` says why. */
    CHILD_NOT_STARTED,
    /* We ran out of descriptors, processes or memory, so no program could have been started. That
     * says nothing about the point or the build. `err` says why. */
    CHILD_SYSTEM_ERROR,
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
/* Returns true if the child was cancelled, or failed while `cancel` fired. A batch system signals
 * all of a job's processes at once, and that is not the child's fault. */
bool child_was_interrupted(const Child *child, const Cancel *cancel);
/* Returns one line on why the child failed: how it ended, and the line of its output that best
 * explains it. */
char *child_explain(const Child *child);

/* Runs a quick helper (git, cc --version) and returns its trimmed output, or NULL if it fails. */
char *child_ask(const char *const *argv, const char *dir);

/* A server is a child that keeps running, and answers a line with a line on its descriptor 3. */
typedef struct Server Server;

/* `env` and `dir` are as in a ChildRequest. */
Server *server_start(const char *const *argv, const char *const *env, const char *dir,
                     GError **error);
/* Of the request, this uses the observer too. */
Server *server_start_with(const ChildRequest *request, GError **error);
/* This one's streams are kept apart unless the request merges them, as server_call needs. */
Server *server_start_for_calls(const ChildRequest *request, GError **error);
/* Sends a line and waits for the answer, as if that were the run of a child with the timeout, the
 * Cancel and the `on_line` of `request`. An answer is a success. Without one the server is ended,
 * `*server` becomes NULL, and the result says how it ended. */
Child *server_call(Server **server, const char *line, const ChildRequest *request);
/* If the server has gone, this does nothing, and the next server_receive finds that out. */
void server_send(Server *server, const char *line);
/* Returns the next line, or NULL if the server has gone, the time is up or `cancel` has fired.
 * After NULL, the caller may only call server_end, whose result says which of these happened. */
char *server_receive(Server *server, double timeout, const Cancel *cancel);
/* Returns what the server has printed since the last call. */
char *server_take_output(Server *server);
/* Ends the server and all that it started, and frees it. The rest of its output is in `err`. */
Child *server_end(Server *server);
