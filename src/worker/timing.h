/* Takes the samples of a kernel that is loaded, on buffers that are ready. */
#pragma once

#include "worker/buffers.h"

/* What the worker remembers of one kernel on one problem, from one request to the next. */
typedef struct {
    int batch; /* the launches in one sample */
    double ms; /* of the latest launch */
    /* The next launch is checked too. State that the first launch left behind, such as a counter in
     * a global variable, may make all later launches wrong. */
    bool check_next;
} TimingState;

typedef struct {
    const Launch *launch;
    Buffers *buffers;
    void *module;
    TimingState *state;
    char **mismatch;           /* set if that second check fails */
    void (*on_progress)(void); /* called after every sample, kept or not */
} Timing;

/* Launches the kernel `state->batch` times, and sets `state->ms`. */
bool timing_launch(const Timing *timing, GError **error);

/* Adds the samples to the reply, with the sensors' readings as metrics. */
bool timing_sample(const Timing *timing, Reply *reply, GError **error);
