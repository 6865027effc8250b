/* Holds the distinct builds of a run. Each is made once, however many points need it. */
#pragma once

#include "engine/trial.h"
#include "plan/plan.h"

typedef struct {
    char *dir;      /* the output folder of `point` */
    Point *point;   /* the first point that needed it */
    GQueue waiting; /* the Trials that wait for it, which it borrows */
    Build *build;   /* NULL until it is done; its log is then dropped */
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

/* Returns the build that the trial needs. A new one joins `unstarted`. */
SharedBuild *builds_find(Builds *builds, const Trial *trial);
/* Frees a build that was never started. */
void builds_forget(Builds *builds, SharedBuild *shared);
/* Takes `build`. */
void builds_finish(Builds *builds, SharedBuild *shared, Build *build, int64_t id);

/* Whether several commands all gave the same binary, which means that the parameters are unused. */
bool builds_are_all_equal(const Builds *builds);
