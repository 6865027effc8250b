/* Carries out a run in this process: it loads the spec, makes the plan, measures here or through
 * Slurm, and writes the files that follow. A new run, a resumed one, a detached engine and a Slurm
 * task all take this path. */
#pragma once

#include "base/cancel.h"
#include "base/notes.h"
#include "core/run_options.h"
#include "db/history.h"
#include "engine/events.h"

/* All is lent. */
typedef struct {
    const RunConfig *config;
    const char *history;     /* its path */
    const char *const *args; /* the words after `kbench run`, which a new run keeps to show */
    int64_t resume;          /* the run to continue, or 0 for a new one */
    bool only_tries;         /* as in an EngineRequest */
    GPtrArray *spec_files;   /* that run's copy of its specs; or NULL */
    bool has_grown;          /* the spec on disk adds problems to that run's, and replaces it */
    GHashTable *inputs;      /* for a Slurm task, what the files under test must still be */

    const Listener *listener;
    FILE *out; /* where a dry run prints its commands */
    /* If it is given, it is called once the run is in the history. */
    void (*on_start)(int64_t run);
    /* If it is given, it is called to show the results, before the upload and the summary. */
    bool (*on_end)(const RunConfig *config, History *history, int64_t run, GError **error);
    bool unattended; /* Nobody reads the notes, so a failed upload is an error. */
} RunRequest;

/* Returns the exit status. If `error` is set, its status counts instead. */
int run_execute(const RunRequest *request, GError **error);

/* Does what --clear-cache asks for before a run. */
bool run_clear_cache(const RunConfig *config, GError **error);

/* Such a run must not be resumed without need. Its tasks' files may be gone by now, and then every
 * task would be submitted again. */
bool run_is_done_on_slurm(const Run *run);
/* Returns the config of a stored run that can be planned again. `*spec_files` gets the run's copy
 * of its specs, and the caller frees that even after an error. */
RunConfig *run_recall(History *history, const Run *run, GPtrArray **spec_files, GError **error);
/* Does the same for a run that is to be resumed. */
RunConfig *run_recall_to_resume(History *history, const Run *run, GPtrArray **spec_files,
                                GError **error);

/* From now on, Ctrl-C fires the switch that is returned. A lost terminal or reader stops nothing,
 * and a file that may not grow is an ordinary error. */
Cancel *run_catch_signals(void);

/* Returns notes that go to the listener, which must outlive them. */
Notes run_notes(const Listener *listener);
