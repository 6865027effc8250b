/* The policy that compares two trials by measuring them in turns on one device, so that whatever
 * drifts falls on both alike. */
#pragma once

#include "engine/policy.h"

typedef struct {
    Trial *trial;   /* NULL if this run lacks the point */
    bool is_reused; /* A later pair has the trial too, so it is not finished with this one. */
} PairMember;

/* Each member of a pair is executed `rounds` times, after one warm-up. */
Policy *interleave_policy_new(int rounds);

/* Whether the last pair is done, so that another may begin. */
bool interleave_is_idle(const Policy *policy);
/* Measures the pair as soon as its trials have entered. Listeners are sent `note`. */
void interleave_begin_pair(Policy *policy, const PairMember members[2], const char *note);
