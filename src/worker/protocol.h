/* What an engine asks of a worker, and what it answers. Each is one line of JSON, on the worker's
 * descriptor WORKER_FD. The worker for Python reads and writes the same. */
#pragma once

#include "backends/backend.h"
#include "results/record.h"

enum { WORKER_FD = 3 };

typedef struct {
    KernelEntry kernel;
    GPtrArray *args; /* of LaunchArg */
    /* Equal where the inputs and the right answer are. It seeds the random inputs. */
    uint64_t problem;
    KernelEntry *reference; /* or NULL */
    bool reference_on_host; /* it is for the CPU back end, and gets the symbols as arguments too */
    double rtol, atol;      /* NAN for each type's own */
    bool cold;
    /* How many times to time it. A worker that has not met this kernel on this problem before
     * first launches it once, untimed, and checks the answer; the C worker checks the next too. */
    int samples;
} Launch;

Launch *launch_new(void);
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)
/* Adds an argument that is all zero, for the caller to fill in. */
LaunchArg *launch_add_arg(Launch *launch);

/* For people: gemm<<<(16, 16), (8, 8)>>>(i32 M=256, f32 A[65536], out f32 C[65536]). It tells all
 * that could change a result, but for the code itself. */
char *launch_describe(const Launch *launch);

char *launch_to_json(const Launch *launch);
Launch *launch_from_json(const char *line, GError **error);

/* Before its answer, a worker may send these lines, so that a crash or a hang has the right
 * culprit: {"doing": "reference"}, {"doing": "build"}, {"doing": "kernel"}. */
#define DOING_REFERENCE "reference"
#define DOING_BUILD "build" /* the first call of a Python kernel */
#define DOING_KERNEL "kernel"

typedef struct {
    const char *doing; /* interned. If it is set, this is not yet the answer */
    Status status;     /* ok, wrong, run-failed, or for Python build-failed */
    char *error;       /* one line */
    Reading *reading;  /* never NULL */
    double warm_up_ms; /* of the launch before the samples; 0 if that is not known */
    Verified verified;
    char *flags;  /* "throttled"; or NULL */
    bool spent;   /* the worker must be replaced: after a sticky error, or as it has grown */
    bool general; /* the error is no fault of this config: the run cannot go on */
} Reply;

Reply *reply_new(void);
void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

char *reply_to_json(const Reply *reply);
Reply *reply_from_json(const char *line, GError **error);
