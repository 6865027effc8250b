/* What `run` and `resume` share: a run in this process, from its spec to its exit status. */
#pragma once

#include "base/cancel.h"
#include "core/options.h"
#include "db/history.h"

typedef struct {
    const Options *options; /* of `kbench run` */
    const char *history;    /* its path */
    int64_t resume;         /* the run to go on with, or 0 */
    GPtrArray *kept_files;  /* that run's copy of its specs */
    GHashTable *inputs;     /* for a Slurm task: the digest that each source must still have */
} Session;

/* Returns as a Command's `run` does. */
int session_run(const Session *session, GError **error);

/* Starts `kbench ARGS` detached, and says how to follow it. */
int session_detach(const char *const *args, GError **error);

/* Ctrl-C then fires the switch that is returned. A lost terminal or reader stops nothing, and a
 * file that may not grow is an error like any other. */
Cancel *session_catch_signals(void);

/* The options that a stored run was made with, overridden by `ours`. The caller frees `*files`,
 * the run's copy of its specs, even after an error. */
Options *session_recall(History *history, const Run *run, const Options *ours, GPtrArray **files,
                        GError **error);
/* Changes to the folder that such a run was made in. */
bool session_enter(const Run *run, GError **error);

/* --upload: the output folder goes to Google Cloud Storage, through gsutil. */

/* Refuses, before the run, a destination that is not gs://, or a missing gsutil. */
bool upload_check(const Options *options, GError **error);
/* Nothing without --upload. A failure is only reported, since the files are still here. */
void upload_folder(const Options *options, const char *dir, const Cancel *cancel);
