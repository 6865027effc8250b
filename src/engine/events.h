/* How a front end hears of a run in its own process. */
#pragma once

#include "results/run.h"

/* Of the whole run. */
typedef struct {
    int64_t ok, failed, skipped; /* results; one that is only built counts as ok */
    int first_failure; /* the exit status of the first benchmark that failed with one, or 0 */
} Totals;

typedef enum {
    NOTICE_RESULT, /* one line */
    NOTICE_NOTE,   /* a warning, or why the run waits */
    NOTICE_DETAIL, /* a command and its output */
} NoticeKind;

/* Called on the engine's threads, one call at a time. Text is as users gave it: not yet safe for a
 * terminal. */
typedef struct {
    void (*notice)(void *context, NoticeKind kind, const char *text, const Progress *progress);
    void (*progress)(void *context, const Progress *progress, const Totals *totals);
    void *context;
    bool wants_results, wants_details;
} Listener;
