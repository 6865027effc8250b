/* The messages between the engine and a worker. A Launch is a request, and a Reply answers it. Each
 * is one line of JSON on the worker's descriptor WORKER_FD. python/kbench.py reads and writes the
 * same messages. */
#pragma once

#include "backends/backend.h"
#include "results/record.h"

enum { WORKER_FD = 3 };

typedef struct {
    KernelEntry kernel;
    GPtrArray *args; /* of LaunchArg */
    /* Launches with the same inputs and expected outputs have the same key. It also seeds the
     * random inputs. */
    uint64_t problem;
    KernelEntry *reference; /* or NULL */
    bool reference_on_host; /* it is for the CPU back end, and gets the symbols as arguments too */
    double rtol, atol;      /* NAN for each type's own */
    bool cold;
    /* The number of samples to take. A worker that has not yet run this kernel on this problem
     * first launches it once, untimed, and checks its outputs. The C worker checks the next launch
     * too. */
    int samples;
} Launch;

Launch *launch_new(void);
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)
/* Adds an argument that is all zero, for the caller to fill in. */
LaunchArg *launch_add_arg(Launch *launch);

/* Describes a launch for people: gemm<<<(16, 16), (8, 8)>>>(i32 M=256, f32 A[65536], out f32
 * C[65536]). The text shows all that could change a result, except the code itself. */
char *launch_describe(const Launch *launch);

char *launch_to_json(const Launch *launch);
Launch *launch_from_json(const char *line, GError **error);

/* Before its reply, a worker may send lines such as {"stage": "reference"}, so that a crash or a
 * hang is blamed on the right code. */
#define STAGE_REFERENCE "reference"
#define STAGE_BUILD "build" /* the first call of an interpreted kernel */
#define STAGE_KERNEL "kernel"

typedef struct {
    const char *stage; /* interned; if it is set, the reply is still to come */
    Status status;     /* ok, wrong, run-failed, or for Python build-failed */
    char *error;       /* one line */
    Reading *reading;  /* never NULL */
    double warm_up_ms; /* of the launch before the samples; 0 if that is not known */
    Verified verified;
    char *flags;  /* "throttled"; or NULL */
    bool restart; /* the worker has had a sticky error, or has grown too large */
    bool fatal;   /* the error is not this config's fault, and ends the run */
} Reply;

Reply *reply_new(void);
void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

char *reply_to_json(const Reply *reply);
Reply *reply_from_json(const char *line, GError **error);
