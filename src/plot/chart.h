/* Describes what a chart shows, apart from how it is drawn. No mark mixes two problems or two
 * runs. */
#pragma once

#include "analysis/rank.h"

typedef enum { CHART_BARS, CHART_LINE, CHART_HEAT, CHART_PROGRESS } ChartKind;

/* There are only this many colours that everyone can tell apart. */
enum { CHART_MAX_SERIES = 8 };

typedef struct {
    ChartKind kind;
    const char *x, *y; /* parameters: a line has x, and a heat map both */
    GStrv filters;
    bool best;  /* bars: only each problem's winner */
    size_t top; /* bars: the most groups in a panel; 0 means 200 */
} ChartOptions;

typedef struct {
    const char *name;
    const Ranking *ranking;
} ChartRun;

typedef struct {
    double value;     /* a time is in ms; NAN if there is none */
    double low, high; /* its 95% confidence interval, or NAN */
    Status status;
} Mark;

/* A grid of marks on one scale. A heat map's rows are its series. */
typedef struct {
    const char *title;        /* interned */
    GArray *series, *columns; /* of Value */
    GHashTable *marks, *seen;
} Panel;

typedef struct {
    ChartKind kind;
    const char *x, *y;   /* what the columns, and a heat map's series, stand for */
    Objective objective; /* what the marks' values are */
    bool has_intervals;
    bool groups_are_problems; /* of bars, and not configs */
    char *title;
    GPtrArray *panels; /* of Panel; at least one */
    GPtrArray *notes;  /* of char *: what was left out */
} Chart;

/* The first run's split decides what the problems are. The chart borrows from the runs and the
 * options. */
Chart *chart_new(const ChartRun *runs, size_t count, const ChartOptions *options, GError **error);
void chart_free(Chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chart, chart_free)

static inline Value chart_key(const GArray *keys, size_t index)
{
    return g_array_index(keys, Value, index);
}

/* Returns NULL where nothing was measured. */
const Mark *panel_mark(const Panel *panel, size_t series, size_t column);
