/* The distinct builds of a run: each happens once, however many points need it. */
#pragma once

#include "engine/trial.h"
#include "plan/plan.h"

typedef struct {
    char *dir;      /* the output folder of `point` */
    Point *point;   /* the first that needed it */
    GQueue waiting; /* of Trial, lent */
    Build *build;   /* NULL until it is done; then without its log */
    int64_t id;     /* in the history */
} SharedBuild;

typedef struct {
    const Plan *plan;
    GHashTable *by_command; /* to SharedBuild */
    GQueue unstarted;       /* of SharedBuild */
    const char *digest;     /* of the first binary */
    int binaries, equal_binaries;
} Builds;

Builds *builds_new(const Plan *plan);
void builds_free(Builds *builds);

/* The build that `candidate` needs. A new one joins `unstarted`. */
SharedBuild *builds_find(Builds *builds, const Trial *trial);
/* Frees one that was never started. */
void builds_forget(Builds *builds, SharedBuild *shared);
/* Takes `build`. */
void builds_finish(Builds *builds, SharedBuild *shared, Build *build, int64_t id);

/* True if several commands gave one and the same binary: the parameters do not reach it. */
bool builds_are_all_equal(const Builds *builds);
