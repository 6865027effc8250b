/* The time that is good enough, by what the device can do at best. */
#pragma once

typedef struct {
    double amount, peak; /* of work, and of work a second */
    double share;        /* of the peak that is good enough */
} Bound;

/* In seconds: the largest of the usable bounds' times, plus `overhead`; 0 if none is usable. */
double roofline_limit(const Bound *bounds, int count, double overhead);
