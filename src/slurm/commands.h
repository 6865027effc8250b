/* Slurm's own commands. A run's jobs are known by their name, so no id can be lost in a crash. */
#pragma once

#include "results/run.h"

/* Submits DIR/job.sh as an array of `tasks`, such as "0,2,3". A refusal is given as Slurm put it.
 */
bool slurm_submit(const Run *run, const char *tasks, const char *const *options, GError **error);
/* For each of `count` tasks, "running on n1" or the like, or "" if it is not in the queue. */
GStrv slurm_ask_queue(const Run *run, int count, GError **error);
bool slurm_cancel(const Run *run, GError **error);
