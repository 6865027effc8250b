/* The pipeline's side that faces the devices: what each is to do next, and what came of it. */
#pragma once

#include "engine/pipeline.h"

/* As dispatch_next, with warm-ups and probes of doubtful devices first. `last_call` says that
 * nothing is running, being built or about to be admitted. */
bool jobs_next(Pipeline *pipeline, bool last_call, Job *job, int *slots);
void jobs_take(Pipeline *self, Task *task);
