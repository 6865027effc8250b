/* Decides a final among a few configs that have each been measured once: which of them are measured
 * in the next round, and when the order is clear. A cost is positive, and lower is better. */
#pragma once

#include <stdbool.h>

/* A final has at most this many entrants and rounds. */
enum { FINAL_MOST_ENTRANTS = 24, FINAL_MOST_ROUNDS = 40 };

typedef struct Final Final;

/* What one execution cost. `least` is the cost of its fastest sample. It is NAN for a cost that is
 * not a time, which other processes would not raise. */
typedef struct {
    double median, least;
} ExecutionCost;

/* The entrants are numbered from 0. `first` has the execution that each had before the final. */
Final *final_new(const ExecutionCost *first, int entrants);
void final_free(Final *final);

/* Whether the entrant is to be measured in the coming round. */
bool final_wants(const Final *final, int entrant);
/* Gives the entrant's cost in this round. A median of NAN puts it out. */
void final_observe(Final *final, int entrant, ExecutionCost cost);
/* Ends a round in which every wanted entrant was observed. `spent` is the share of the final's time
 * that is gone, from 0 to 1. */
void final_end_round(Final *final, double spent);

/* Whether the entrant is a finalist if the final ends now. */
bool final_is_finalist(const Final *final, int entrant);
/* Whether other work on the machine has been slowing the entrants down. */
bool final_is_busy(const Final *final);
