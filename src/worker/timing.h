/* Takes the samples of a kernel whose check has begun, and checks the launches that it times. */
#pragma once

#include "worker/check.h"

/* The launches in one sample on a GPU with a warm cache. */
enum { TIMING_GPU_BATCH = 16 };

/* What the worker remembers of one kernel on one problem, from one request to the next. */
typedef struct {
    int batch;          /* the launches in one sample */
    double ms;          /* of the latest launch */
    double joules;      /* of a launch; 0 until it is measured */
    bool is_conclusive; /* as in Check */
} TimingState;

typedef struct {
    Check *check;
    TimingState *state;
    bool checks_each;          /* otherwise only the last sample is checked */
    void (*on_progress)(void); /* called after every sample, kept or not */
} Timing;

/* Adds the samples to the reply, with the sensors' readings as metrics. */
bool timing_sample(const Timing *timing, Reply *reply, GError **error);
