/* The messages between the engine and a worker. A Launch is a request, and a Reply answers it. Each
 * is one line of JSON on the worker's descriptor WORKER_FD. */
#pragma once

#include "backends/backend.h"
#include "results/record.h"

enum { WORKER_FD = 3 };

#define METRIC_ENERGY "energy_j"

typedef struct {
    KernelEntry kernel;
    GPtrArray *args; /* of LaunchArg */
    Point *params;   /* for the expressions of FILL_INDEX; or NULL */
    /* Launches with the same arrays, inputs and expected outputs have the same key. */
    uint64_t problem;
    uint64_t seed; /* of the random inputs */

    /* Any of these may be NULL. The `binary` of a Python function or of stored answers is their
     * file, and its `params` are the same for all launches of a problem. */
    KernelEntry *reference, *inputs, *check;
    ReferenceKind reference_kind; /* one on the host gets the symbols as arguments too */
    Tolerance tolerance;          /* for outputs that a back end discovers */
    Precision precision;
    /* A file in which workers keep the reference's outputs for each other; or NULL. */
    char *answers;
    /* The input sets on which the reference has ended a worker, a bit each, and how it first did.
     */
    uint64_t faulty_sets;
    char *fault;

    bool cold, on_gpu;
    bool wants_energy, ranks_by_energy; /* without the latter, an earlier reading serves */
    int samples;                        /* how many to take; it may be 0 */
    bool checks_each;                   /* every timed launch is checked, and not only the last */
    bool full_check;                    /* that, and every input set is tried afterwards */
    double cutoff_ms; /* if it is not 0, the engine may end a first launch that takes longer */
} Launch;

Launch *launch_new(void);
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)
/* Takes its `reference` and its `check` away. */
void launch_drop_reference(Launch *launch);
/* Lists a problem's arguments and then an entry's private ones, so that each is at its slot. */
GPtrArray *launch_list_args(const GPtrArray *args, const KernelEntry *entry);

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
/* These two enclose a launch that may be cut off. Both also mean STAGE_KERNEL. */
#define STAGE_FIRST_LAUNCH "first launch"
#define STAGE_LAUNCHED "launched"

/* The error of a result begins with this if its reference gave no answer. */
#define REFERENCE_FAILED "the reference failed"
/* The error of a wrong result ends with this where the fault may be the reference's. */
#define REFERENCE_DOUBT "all configs so far agree, and only the reference differs"

typedef struct {
    const char *stage; /* interned; if it is set, the reply is still to come */
    int input_set;     /* that the reference is about to run on, or has faulted on; or -1 */
    Status status;     /* ok, wrong, run-failed, or for Python build-failed */
    char *error;       /* one line */
    Reading *reading;  /* never NULL */
    double warm_up_ms; /* of the launch before the samples; 0 if that is not known */
    Verified verified;
    char *unchecked; /* the checks that this problem rules out: "new values, margins"; or NULL */
    char *flags;     /* "throttled"; or NULL */
    bool restart;    /* the worker has had a sticky error, or has grown too large */
    bool fatal;      /* the error is not this config's fault, and ends the run */
} Reply;

Reply *reply_new(void);
void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

char *reply_to_json(const Reply *reply);
Reply *reply_from_json(const char *line, GError **error);
