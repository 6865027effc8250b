/* The files through which a Slurm run instructs its tasks. They are in a folder that all share:
 * `job` says what to measure, and `job.sh` starts a task. Task N writes task_N.db, which is its
 * own history, and the output folder task_N. */
#pragma once

#include "plan/run_config.h"

/* The first argument that makes either program a task. The second is the shared folder. */
#define TASK_ARGUMENT "--serve-as-task"

typedef struct {
    char *config; /* the RunConfig of the whole run, in its stored form */
    char *seed;   /* the seed that all tasks use; or NULL */
    Share share;
    GPtrArray *spec_files; /* of SpecFile */
    GHashTable *inputs;    /* what the files under test must still be; see results/inputs.h */
} SlurmJob;

/* Writes `job` and `job.sh`. */
bool slurm_job_write(const char *folder, const SlurmJob *job, GError **error);
/* Returns the path of the history that this task alone writes. */
char *slurm_task_history(const char *folder, int task);

typedef struct {
    SlurmJob job; /* Its share says which task this is. */
    char *history, *output_dir;
    int64_t resume; /* the task's run, if it was begun before the task was queued again; or 0 */
} SlurmTask;

/* Reads the job for the task that $SLURM_ARRAY_TASK_ID names. */
SlurmTask *slurm_task_open(const char *folder, GError **error);
void slurm_task_free(SlurmTask *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmTask, slurm_task_free)
