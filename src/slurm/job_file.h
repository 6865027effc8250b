/* What a Slurm task needs to know, in the folder that the tasks share. */
#pragma once

#include "plan/plan.h"

/* The first argument that makes either program a task; the second is that folder. */
#define TASK_ARGUMENT "--serve-as-task"

typedef struct {
    char *dir;          /* the run's working directory */
    GStrv args;         /* the command line after `kbench run` */
    Share share;        /* but for which task it is */
    GPtrArray *files;   /* of SpecFile */
    GHashTable *inputs; /* path to digest: what the sources must still be */
} JobFile;

/* Writes `job` and the script `job.sh`, which starts a task. */
bool job_file_write(const char *folder, const JobFile *job, GError **error);
JobFile *job_file_read(const char *folder, GError **error);
void job_file_free(JobFile *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobFile, job_file_free)

/* The history that this task alone writes. */
char *job_file_history(const char *folder, int task);
