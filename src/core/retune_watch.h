/* Retunes a run whenever one of its sources is saved, and says how each config stands. */
#pragma once

#include "core/retune.h"
#include "core/source_place.h"

enum { RETUNE_KEPT_RATIOS = 12 };

/* Each pair of figures has the base's, and then today's. An unknown figure is NAN. */
typedef struct {
    int edit; /* the one that today's figures are from; 0 if there are none */
    PickFate fate;
    Status status;
    const char *error; /* interned; or NULL */
    double values[2];  /* of the objective */
    double registers[2], spills[2];
    Pair pair;        /* without its rows */
    bool is_settling; /* It is still being measured. */
    int64_t run;      /* These two name today's result. */
    guint32 row;
    double ratios[RETUNE_KEPT_RATIOS]; /* of the latest edits that gave one, the oldest first */
    int ratio_count, ratio_edit;
} RetuneRow;

typedef enum { RETUNE_WAITING, RETUNE_BUILDING, RETUNE_COMPARING } RetuneStage;

typedef struct {
    RetuneStage stage;
    int edits;         /* how many rounds have begun. A row from an earlier one is out of date. */
    const char *saved; /* the interned path of the last file that was saved; or NULL */
    double saved_at;   /* seconds since 1970 */
    GArray *rows;      /* of RetuneRow, one for each pick */
    int64_t run;       /* the last whole run that is kept; or 0 */
    int64_t latest;    /* the same, or a later preview */
    char *summary;     /* the verdict on this edit, once it is final; or NULL */
    char *failure;     /* why this edit has no figures, such as the compiler's log; or NULL */
    const char *refitted; /* interned: how the spec's parameters have changed; or NULL */
    SourcePlace place;    /* of this edit's first error */
} RetuneStatus;

RetuneStatus *retune_status_copy(const RetuneStatus *status);
void retune_status_free(RetuneStatus *status);

/* The functions are called on any thread, one at a time, and either may be NULL. */
typedef struct {
    bool starts_at_once; /* Otherwise it waits until the sources differ from the base's. */
    const Cancel *stop;
    void (*on_status)(void *context, const RetuneStatus *status);
    /* `today` is NULL for a preview. */
    void (*on_verdict)(void *context, const Comparison *comparison, const Ranked *today);
    void *context;
} RetuneWatcher;

/* Returns once `stop` has fired. It fails only if it cannot begin. */
bool retune_watch(const Retune *retune, const RetuneWatcher *watcher, GError **error);
