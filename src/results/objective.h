/* Evaluates an objective on measurements.
 *
 * The ranking and a comparison read the objective's own value from a table. The search and the
 * race work with its cost, which is positive, and lower when it is better.
 *
 * One execution of a benchmark may report several inputs. Each input is a problem of its own, so
 * it is raced and ranked alone. Only the search needs one number for a config, and
 * objective_combine makes it. */
#pragma once

#include <math.h>

#include "results/table.h"
#include "spec/objective.h"
#include "spec/spec.h"

/* The column of time, in place of the index of one of a table's metrics. */
enum { OBJECTIVE_TIME = -1 };

/* Finds the objective's column by its name in any letter case, or by a prefix that only one metric
 * has. Returns false, and gives OBJECTIVE_TIME, if the table has no such metric. */
bool objective_find_column(Objective objective, const Table *table, int *column);

/* Whether more is better in a column: as the run says if it is one of its objectives, and otherwise
 * as the name suggests. */
bool objective_column_is_maximised(const Table *table, int column);

/* Returns a row's value in that column, or NAN if the row is not ok or lacks the metric. */
static inline double objective_value(const Table *table, size_t row, int column)
{
    const Row *result = table_row(table, row);
    if (result->status != STATUS_OK)
        return NAN;
    return column == OBJECTIVE_TIME ? result->time_ms : table_metric_value(table, row, column);
}

/* Whether the spec's objective is time, or a rate that its `flops` or `bytes` gives. */
bool objective_follows_from_time(const Spec *spec);

/* Returns the cost of a value of the objective. */
double objective_cost_of_value(Objective objective, double value);
/* Returns the cost of one input's measurement by the spec's objective, or NAN if the measurement
 * lacks it. `metrics` may be NULL. */
double objective_cost(const Spec *spec, const Point *point, double time_ms, const GArray *metrics);
/* Does the same for any objective. `metrics` has the derived ones too. */
double objective_cost_among(Objective objective, double time_ms, const GArray *metrics);
/* Returns the cost that `good_enough` asks of the point's problem, or 0 if it asks for none. */
double objective_good_enough(const Spec *spec, const Point *point, double gflops, double gbps);

typedef struct {
    const char *input_id; /* interned; NULL unless the benchmark reported several inputs */
    double cost;          /* NAN if this input lacks the objective */
} InputCost;

/* Returns the cost that a search sees for a GArray of InputCost: their sum. A config that lacks the
 * cost of an input comes behind those that have it, and NAN means that it has no cost at all. */
double objective_combine(const GArray *costs);

/* One limit of a roofline: arithmetic, or memory traffic. */
typedef struct {
    double amount; /* of work */
    double peak;   /* work a second */
    double share;  /* of the peak that is good enough */
} RooflineBound;

/* Returns the longest time in seconds that any usable bound allows, or 0 if none is usable. */
double objective_roofline(const RooflineBound *bounds, int count);
