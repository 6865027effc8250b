/* Takes the samples of a kernel that is loaded, on a problem that is ready. */
#pragma once

#include "worker/buffers.h"

/* What is remembered of a kernel on a problem, from one request to the next. */
typedef struct {
    int batch; /* launches a sample */
    double ms; /* of the latest launch */
    /* Its next launch is checked too. What the first left behind, such as a counter in a global
     * variable, may make all later ones wrong. */
    bool is_on_trial;
} Pace;

typedef struct {
    const Launch *launch;
    Buffers *problem;
    void *module;
    Pace *pace;
    char **mismatch;           /* set if the launch on trial is wrong */
    void (*on_progress)(void); /* called after every sample, kept or not */
} Timing;

/* Launches it `pace->batch` times, and sets `pace->ms`. */
bool timing_launch(const Timing *timing, GError **error);

/* Adds the launch's samples to the answer, with what the sensors say of them. */
bool timing_sample(const Timing *timing, Reply *reply, GError **error);
