/* Tries changed configs within a run, live or finished. Each is measured, checked, and raced
 * against its problem's winner by the run's own engine, or by a new one if it has none. */
#pragma once

#include "analysis/rank.h"
#include "base/notes.h"
#include "db/history.h"
#include "engine/events.h"

/* All is lent. */
typedef struct {
    int64_t run;
    const char *const *filters; /* Each problem's best match is what is changed. It may be NULL. */
    const char *const *changes; /* NAME=VALUE, or NAME=VALUE,VALUE; it may be NULL if `around` */
    bool around;                /* Each parameter goes one step up, and one down. */
    const Notes *notes;         /* may be NULL */
} TryRequest;

typedef struct Tries Tries;

/* Checks the request, and stores its tries in the history at `path`. */
Tries *tries_submit(const char *path, const TryRequest *request, GError **error);
void tries_free(Tries *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tries, tries_free)

/* Returns once the tries have their results. If the run needs an engine, that is this process,
 * which reports to `listener`, or a detached one if `listener` is NULL. If the calling thread is
 * cancelled it fails, and the tries go on. */
bool tries_await(Tries *self, const Listener *listener, GError **error);

/* What came of one try. */
typedef struct {
    guint32 row;  /* NO_ROW if it has no result */
    guint32 base; /* the row that it was made from */
    char *text;   /* such as "BM=64 at M=256: 1.02 ms, the new winner, 1.18× as fast as the old" */
} TryOutcome;

/* The functions below need a successful tries_await. What they return is borrowed. */

/* Returns a GArray of TryOutcome, by problem and then the best first. */
const GArray *tries_outcomes(const Tries *self);
const Ranking *tries_ranking(const Tries *self);
/* Returns the rows of the tries and of their problems' old and new winners, in rank order. */
const GArray *tries_rows(const Tries *self);
History *tries_history(const Tries *self);

/* Returns the words of the `kbench` command that does the same. */
GStrv try_request_words(const TryRequest *request);
