/* Estimates what tuned configs lose on shapes that were not tuned, by leaving shapes out in turn.
 */
#pragma once

#include "analysis/workload.h"

/* How the reader of an export finds a config for an untuned shape. */
typedef enum {
    UNSEEN_SELECT,         /* by the predictor */
    UNSEEN_NEAREST,        /* that of the nearest shape, among those that the rules allow */
    UNSEEN_NEAREST_TOKENS, /* that of the nearest token count, whatever the rules say */
    UNSEEN_NEXT_TOKENS,    /* that of the next token count upward, with all else equal */
    UNSEEN_TIMED,          /* by timing all the configs */
    UNSEEN_RULE_COUNT
} UnseenRule;

typedef struct {
    int judged;                  /* shapes whose config was measured on them, and worked */
    int cut_off;                 /* those of the judged whose loss is only a lower bound */
    int unmeasured;              /* shapes that got a config which was not measured on them */
    int failed;                  /* shapes that got a config which fails there, or breaks a rule */
    int unserved;                /* shapes that got no config */
    double total, shares, worst; /* of the judged shapes' losses */
    /* The shape that should be tuned next is near the one that lost most. */
    const Workload *weakest;
    size_t weakest_shape;
    double weakest_loss;
} Unseen;

/* Adds the workload's shapes to `unseen`, which is indexed by UnseenRule. With `rechooses`, a cover
 * is chosen again without the shapes that are left out. */
void unseen_add(Unseen *unseen, const Workload *workload, CoverGoal goal, bool rechooses);
/* These return a slowdown such as 1.02, or NAN if no shape was judged. The mean is geometric. */
double unseen_mean(const Unseen *unseen);
double unseen_worst(const Unseen *unseen);

/* Returns the distinct configs (guint32) that the cover gives these shapes. */
GArray *unseen_list_picks(const guint32 *picks, const GArray *shapes);
/* The names that such a parameter may have, in any letter case. The list ends with NULL. */
extern const char *const unseen_token_names[];
