/* Calls sbatch, squeue and scancel. A run's jobs are found by a name that is made from its UUID, so
 * there is no job id that a crash could lose. */
#pragma once

#include "results/run.h"

/* Submits the run's job.sh as an array of `tasks`, such as "0,2,3". An error has Slurm's words. */
bool slurm_submit(const Run *run, const char *tasks, const char *const *options, GError **error);
/* Returns a state such as "running on n1" for each of `count` tasks, or "" if it is not queued. */
GStrv slurm_ask_queue(const Run *run, int count, GError **error);
bool slurm_cancel(const Run *run, GError **error);
