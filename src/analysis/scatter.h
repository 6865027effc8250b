/* Places results by two figures, each of which is a column or an expression over columns. */
#pragma once

#include "analysis/standings.h"
#include "device/peaks.h"

enum { SCATTER_X, SCATTER_Y, SCATTER_AXES };

typedef struct {
    char *name;
    bool is_time; /* in ms */
    bool maximise;
    bool log;
    bool whole;       /* all its points are at whole numbers */
    double low, high; /* the range to draw, which is never empty */
} ScatterAxis;

typedef struct {
    const Ranking *ranking;
    ScatterAxis axes[SCATTER_AXES];
    guint count;
    guint32 *rows;
    double (*points)[SCATTER_AXES];
    /* These two hold indices (guint32) of points. The front is by rising x. It is empty for several
     * problems, whose results cannot stand in for each other. */
    GArray *winners, *front;
    DevicePeaks roof; /* zero unless this is a roofline */
} Scatter;

/* A column is named in any letter case, or by the start of its name. A result that lacks either
 * figure, or whose launch was cut off, is left out. */
Scatter *scatter_new(const Standings *standings, const char *x, const char *y, GError **error);
void scatter_free(Scatter *scatter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scatter, scatter_free)

/* Returns the names of the figures that are worth an axis: the objective, the metrics that vary,
 * and the numeric parameters of `importance`, those with most values first. They are borrowed. */
GPtrArray *scatter_list_figures(const Standings *standings, const GPtrArray *importance);

/* Widens the axis so that it holds `number`. */
void scatter_axis_include(ScatterAxis *axis, double number);
/* These two convert between a number and its place on the axis, from 0 to 1. */
double scatter_axis_share(const ScatterAxis *axis, double number);
double scatter_axis_number(const ScatterAxis *axis, double share);
/* Returns about `most` round numbers (double) within the axis's range, rising. */
GArray *scatter_axis_ticks(const ScatterAxis *axis, int most);
char *scatter_axis_format(const ScatterAxis *axis, double number);
