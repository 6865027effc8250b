/* A policy decides how the trials of a run are measured once they are built: how many samples each
 * gets, in what order, and when it is finished. The policies are repeat.c, racing.c,
 * winners.c and interleave.c. They act through the functions that pipeline.h offers them. */
#pragma once

#include "engine/trial.h"

typedef struct Policy Policy;

typedef struct {
    /* Takes a trial that is ready. It may have failed already, or have samples from the history.
     * The policy must finish it sooner or later. */
    void (*enter)(Policy *policy, Trial *trial);
    /* Takes a trial back after its job, which may have failed. */
    void (*observe)(Policy *policy, Trial *trial);
    void (*free)(Policy *policy);

    /* The rest may be NULL. */

    /* Announces a trial that will enter later, unless it is withdrawn first. */
    void (*expect)(Policy *policy, const Trial *trial);
    void (*withdraw)(Policy *policy, const Trial *trial);
    /* Sees an attempt before the trial takes its readings, and may fail the trial. */
    void (*inspect)(Policy *policy, Trial *trial, const Attempt *attempt);
    /* Takes a trial back whose job failed because its device died. Without this function, the trial
     * loses its samples and enters again. */
    void (*retry)(Policy *policy, Trial *trial);
    /* These say that the source has no more trials of one problem, or none at all. */
    void (*close_problem)(Policy *policy, uint64_t problem);
    void (*close_all)(Policy *policy);
    /* The time budget is spent, so a trial that has no sample yet is to get none. */
    void (*cut_short)(Policy *policy);
    /* Whether the problem has a config that is good enough, so that no other need be measured. */
    bool (*is_satisfied)(const Policy *policy, uint64_t problem);
    /* Returns the `cutoff_ms` of a job of the trial that starts now. */
    double (*cutoff_ms)(const Policy *policy, const Trial *trial);
    /* Acts on all that the calls above have reported. */
    void (*proceed)(Policy *policy);
    /* The run stops early, and no job is running. This is the last chance to record results. */
    void (*stop)(Policy *policy);

    /* After a resume, trials whose results have FLAG_RACING enter again. */
    bool resumes_races;
} PolicyOps;

/* This is the first member of each policy's own structure. */
struct Policy {
    const PolicyOps *ops;
    struct Pipeline *pipeline; /* set by pipeline_new */
};

typedef struct {
    int count;         /* of samples that each trial gets, whatever its times are */
    int turns;         /* in which it takes them; with 1, it takes them all at once */
    int group;         /* the most configs that take turns with each other */
    bool keeps_stages; /* A reused finalist stays one. */
} RepeatRules;

Policy *repeat_policy_new(RepeatRules rules);
