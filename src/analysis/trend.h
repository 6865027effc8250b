/* Each problem's best result over the runs of one name, with its change points. */
#pragma once

#include "analysis/rank.h"
#include "base/git.h"

typedef struct {
    Run *run;
    Commit *commit; /* NULL if git does not know the run's commit */
} TrendRun;

/* One run's winner for one problem. */
typedef struct {
    const TrendRun *run;
    guint place; /* of the run, in the trend's order */
    Point *point;
    double time_ms;
    double value; /* of the objective */
    double level; /* the median value between the change points on either side */
    /* These are set at a change point. */
    double ratio;  /* how many times worse the new level is; otherwise NAN */
    GStrv changed; /* what else differs from the run before; otherwise NULL */
} TrendEntry;

/* Times from different models of device are never in one series. */
typedef struct {
    Point *problem;
    const char *device; /* interned; NULL if it is not known */
    GArray *entries;    /* of TrendEntry, oldest first; at least one */
} TrendSeries;

typedef struct {
    char *name;
    Objective objective;
    Split *split;
    GPtrArray *runs;    /* of TrendRun, oldest first */
    GPtrArray *series;  /* of TrendSeries, in the newest run's order of problems */
    GHashTable *by_key; /* the same series */
    bool has_several_devices;
} Trend;

/* It takes `runs`, and follows the split and the objective of `newest`. */
Trend *trend_new(GPtrArray *runs, const Ranking *newest);
void trend_free(Trend *trend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trend, trend_free)
void trend_run_free(TrendRun *run);

/* Adds the best of the selected `rows` for each problem. Add the runs from the newest back. */
void trend_add_run(Trend *trend, guint place, const Ranking *ranking, const GArray *rows);
/* Call this once, after the last run. It sets each entry's `level` and `ratio`. */
void trend_find_changes(Trend *trend, double threshold);

static inline TrendEntry *trend_entry(const TrendSeries *series, guint index)
{
    return &g_array_index(series->entries, TrendEntry, index);
}

static inline bool trend_is_change(const TrendEntry *entry)
{
    return !isnan(entry->ratio);
}

/* Returns how many times worse the second value is. */
static inline double trend_ratio(const Trend *trend, double before, double after)
{
    return trend->objective.maximise ? before / after : after / before;
}

/* Returns the date of the commit, or of the run if that is not known or had changes of its own. */
double trend_date(const TrendRun *run);
/* Returns the parameters of the winner that are not the problem's, and are not derived. */
Point *trend_config(const Trend *trend, const TrendEntry *entry);
/* Returns text such as "M=256 N=64", with the device if there are several. It is never empty. */
char *trend_describe_series(const Trend *trend, const TrendSeries *series);
