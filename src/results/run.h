/* The record of a run, apart from its results. */
#pragma once

#include "mesh/split.h"
#include "spec/objective.h"

typedef enum { RUN_RUNNING, RUN_PAUSED, RUN_DONE, RUN_STOPPED, RUN_DIED } RunState;

const char *run_state_name(RunState state);
bool run_state_parse(const char *name, RunState *state);
/* A run is live if it is running or paused. */
bool run_state_is_live(RunState state);

/* The circumstances that a run records as facts. A comparison says which of them differ. */
#define FACT_HOST "host"
#define FACT_CPU "cpu"
#define FACT_COMMIT "commit" /* the short hash, followed by + if the tree had changes */
#define FACT_COMPILER "compiler"
#define FACT_FLAGS "flags"   /* the build command, with its placeholders */
#define FACT_DEVICE "device" /* the model */
#define FACT_DRIVER "driver"
#define FACT_CACHE "cache"     /* warm or cold */
#define FACT_MEASURE "measure" /* csv, lines, wall, ... */
#define FACT_SEARCH "search"   /* its strategy, unless it just walks the mesh */
#define FACT_SEED "seed"
/* A search's configs a problem, and the filter that it keeps within. A user may change both. */
#define FACT_BUDGET "budget"
#define FACT_BOUNDS "bounds"
#define FACT_LAG "search lag"        /* how many proposals are in flight */
#define FACT_SLURM "slurm folder"    /* where its tasks write */
#define FACT_OBJECTIVES "objectives" /* from objectives_to_text, if there are several */
#define FACT_COVER "cover"           /* how many configs its search chooses for all problems */
#define FACT_CONSTRAINTS "subject to"
/* The rules in the headers of custom kernels, a line each, after g_strescape. */
#define FACT_CUSTOM_RULES "custom rules"
/* These tunable parameters change no binary and no launch. They have a space between. */
#define FACT_IDLE "idle parameters"
/* A run that was made only to be compared has this. Two that were measured together share it. */
#define FACT_COMPARISON "comparison"
#define FACT_VERSION "kbench"
#define FACT_UNWATCHED "unwatched" /* why the files that its executions read are not known */
/* The versions that a run of Python has. `packages` is a checksum of all that is installed. */
#define SOFTWARE_FACTS "python", "torch", "triton", "jax", "jaxlib", "packages"

/* What a run spends its time on. Builds and measurements are summed over their pools. */
typedef enum {
    SPENT_ENUMERATING,
    SPENT_BUILDING,
    SPENT_MEASURING,
    SPENT_SEARCHING,
    SPENT_COUNT
} Spent;

const char *spent_name(Spent spent);

/* How far a run has come. Its engine keeps this up to date. */
typedef struct {
    int64_t total;    /* points in the mesh; -1 while that is unknown */
    int64_t finished; /* points that have their results */
    int64_t builds;   /* distinct builds that are known to be needed */
    int64_t builds_done, builds_cached;
    double elapsed;            /* seconds that it has run, over all its resumptions */
    char *note;                /* what it is waiting for, or why it stopped; or NULL */
    double spent[SPENT_COUNT]; /* seconds */
} Progress;

/* What one thread of the build pool or of the measurement pool is doing. */
typedef struct {
    char *name;     /* "cc 1", "cuda:0" */
    char *activity; /* "BM=128 BN=16"; NULL when idle */
    double since;   /* seconds since 1970 */
} Worker;

void worker_free(Worker *worker);

typedef struct {
    int64_t id; /* 0 if it is in no history */
    char *uuid;
    char *rerun_of; /* the uuid of the run whose builds it measured again; or NULL */
    char *name;
    char *stem; /* the start of its points' labels */
    RunState state;
    GStrv tags;
    double started, ended; /* seconds since 1970; `ended` is 0 until then */
    char *dir;             /* the folder that it was started in */
    GStrv args;            /* the words after `kbench run`; they are shown, and never parsed */
    char *config;          /* its RunConfig, as run_config_encode gives it; NULL if it has none */
    Split *split;
    Objective objective; /* what to rank by */
    GHashTable *facts;   /* name to text */
    /* See results/inputs.h. It is empty unless the run was loaded with them, or with its table. */
    GHashTable *inputs;
    int64_t results, ok, failed;
    Progress progress;
    /* A failure that no terminal may have shown, because the run was detached or was stopped from
     * elsewhere. It is NULL if there was none, and resuming clears it. */
    char *error;
} Run;

/* The run gets a fresh UUID, and starts now. Its lists are empty, and never NULL. */
Run *run_new(void);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Returns NULL if the fact is not known. */
const char *run_fact(const Run *run, const char *name);
/* Returns the objective that it ranks by, and then any others. */
Objectives run_objectives(const Run *run);
/* Whether FACT_IDLE names the parameter. */
bool run_has_idle_param(const Run *run, const char *name);
/* Such a run is left out of lists and trends, and is never `last`. */
static inline bool run_is_for_comparing(const Run *run)
{
    return run_fact(run, FACT_COMPARISON) != NULL;
}

/* Copies both strings. If `text` is NULL, it does nothing. */
void run_set_fact(Run *run, const char *name, const char *text);
