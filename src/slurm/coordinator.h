/* Carries out a run through the tasks of a Slurm array. Each task is a run of its own, in a history
 * that only it writes, and this process merges those into one run as they grow. */
#pragma once

#include <signal.h>

#include "engine/engine.h"

typedef struct SlurmCoordinator SlurmCoordinator;

/* Adds the run to the history, or takes it over, and submits the tasks that are missing. The plan
 * need not have this machine's devices or compilers. */
SlurmCoordinator *slurm_coordinator_new(const EngineRequest *request, GError **error);
void slurm_coordinator_free(SlurmCoordinator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmCoordinator, slurm_coordinator_free)

const Run *slurm_coordinator_run(const SlurmCoordinator *self);

/* Collects results until no task is left in the queue. A request to stop, or `cancel`, cancels the
 * job. If `leave` is set by then, the job goes on and only the collecting stops. Unfinished tasks
 * are an error. */
RunState slurm_coordinator_follow(SlurmCoordinator *self, const volatile sig_atomic_t *leave,
                                  Totals *totals, GError **error);
