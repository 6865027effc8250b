/* `kbench diff --rerun`: measures the builds of two runs again, in turns, as two new runs. */
#pragma once

#include "core/query.h"
#include "engine/events.h"

/* A request borrows all that it points to. */
typedef struct {
    History *history; /* It may be open only for reading. */
    Query base, other;
    GStrv filters;
    bool winners;      /* Only each problem's winners are measured. */
    bool must_be_done; /* An unfinished run fails the check. */
    int rounds;        /* 0 for the default */
    GStrv devices;     /* NULL for those of the base */
    const Listener *listener;
    /* If it is given, it is called with the other's new run, once both are in the history. */
    void (*on_start)(int64_t run);
} RemeasureRequest;

/* Returns RUN_DONE or RUN_STOPPED. `runs` gets the ids of the two new runs, the base first. */
RunState remeasure_runs(const RemeasureRequest *request, int64_t runs[2], GError **error);
