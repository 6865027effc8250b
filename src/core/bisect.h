/* Finds the first commit at which a benchmark is slower than at an earlier one. */
#pragma once

#include "core/revisions.h"
#include "report/bisect.h"

/* A request borrows all that it points to. */
typedef struct {
    RevisionsRequest revisions; /* Its notes tell of each step. */
    const char *good, *bad;
    bool finds_faster; /* It looks for a speed-up instead. */
} BisectRequest;

/* Returns NULL without an error if it was stopped. */
Bisection *bisect_find(const BisectRequest *request, GError **error);
/* Fails with EXIT_UNDECIDED unless that one commit is shown to make the change. */
bool bisect_check(const Bisection *bisection, GError **error);
