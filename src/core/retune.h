/* Measures each problem's best configs of a stored run again, from today's spec, sources and tools,
 * and judges them against the builds that the run had. */
#pragma once

#include "core/compare.h"
#include "plan/run_config.h"

enum { RETUNE_DEFAULT_TOP = 5 };

/* All is lent, and must outlive the Retune. */
typedef struct {
    const char *history; /* its path */
    Query query;         /* the run, and which of its results may be picked */
    int top;             /* 0 for the default */
    double threshold;    /* 0 for the default */
    PairingLimits limits;
    const Listener *listener;
} RetuneRequest;

/* It does not change, so threads may share it. */
typedef struct {
    RetuneRequest request;
    Ranked *base; /* Its `rows` are the picks: by problem, and the winner first. */
    RunConfig *config;
    GArray *params; /* of Param: those that the run's spec had */
} Retune;

Retune *retune_new(const RetuneRequest *request, GError **error);
void retune_free(Retune *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retune, retune_free)

/* What today's spec has made of a pick. */
typedef enum {
    PICK_MEASURED,
    PICK_RULED_OUT,
    PICK_MERGED, /* It differs from a better pick only in a parameter that the spec has lost. */
} PickFate;

typedef struct {
    PickFate fate;
    uint64_t key; /* of its result's point in the new run */
} RetunePick;

/* One round of measuring and judging. */
typedef struct {
    /* It takes only the first winner, briefly, and its run is made only to be compared. */
    bool is_preview;
    Cancel *cancel;
    void (*on_pairs)(void *context, const int64_t runs[2]); /* as a RemeasureRequest's on_start */
    void *context;
    /* retune_measure sets the rest. */
    int64_t run;    /* the new run, once it has begun one */
    GArray *picks;  /* of RetunePick */
    Point *gained;  /* as in CompareOptions; NULL unless the spec's parameters have changed */
    char *refitted; /* a sentence on that change; or NULL */
} RetuneRound;

void retune_round_clear(RetuneRound *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RetuneRound, retune_round_clear)

/* Builds, checks and measures the picks as a new run. It returns NULL without an error if it was
 * stopped. */
Ranked *retune_measure(const Retune *self, RetuneRound *round, GError **error);
/* Compares that run with the base in pairs. If the base cannot be reproduced, a note says why, and
 * the stored samples decide. It returns NULL without an error if it was stopped. */
ComparedRuns *retune_judge(const Retune *self, const RetuneRound *round, const Ranked *today,
                           GError **error);
/* Notes which run has today's results, and the problems whose winners have lost their place. */
void retune_note_winners(const Retune *self, const Ranked *today);
