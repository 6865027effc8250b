/* Holds a GPU's default stream while work is queued behind it. The device then runs that work back
 * to back, so a span between two events holds neither the host's time to launch nor the latency. */
#pragma once

#include "backends/gpu/gpu.h"

/* A driver's queue is finite, and a launch waits once it is full. So a hold should be released
 * after this many rounds of launches. */
enum { HOLD_ROUNDS = 16 };

/* Returns the driver's error code. */
int hold_begin(const GpuCalls *calls);
/* Lets the stream go on. It does nothing if the stream is not held. */
void hold_release(void);
/* Whether the last hold that the stream has passed ended without a release. */
bool hold_has_expired(void);
