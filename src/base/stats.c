#include "base/stats.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Hoare's selection: puts the value of rank `k` at `k`, with none smaller after it. */
static void place(double *values, ptrdiff_t count, ptrdiff_t k)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = values[k];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                double moved = values[i];
                values[i++] = values[j];
                values[j--] = moved;
            }
        }
        low = j < k ? i : low;
        high = k < i ? j : high;
    }
}

double stats_percentile(const double *values, size_t count, double percent)
{
    if (!count)
        return NAN;
    double few[64];
    g_autofree double *many = count > G_N_ELEMENTS(few) ? g_new(double, count) : NULL;
    double *copy = memcpy(many ? many : few, values, count * sizeof *values);

    double position = (double)(count - 1) * percent / 100;
    size_t below = (size_t)position;
    double share = position - (double)below;
    place(copy, (ptrdiff_t)count, (ptrdiff_t)below);
    if (share == 0)
        return copy[below];
    double above = INFINITY;
    for (size_t i = below + 1; i < count; i++)
        above = MIN(above, copy[i]);
    return above == copy[below] ? above : copy[below] * (1 - share) + above * share;
}

double stats_median(const double *values, size_t count)
{
    return stats_percentile(values, count, 50);
}

double stats_median_distance(const double *values, size_t count)
{
    double middle = stats_median(values, count);
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(values[i] - middle);
    return stats_median(distances, count);
}

double stats_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : NAN;
}

double stats_deviation(const double *values, size_t count)
{
    if (count < 2)
        return NAN;
    double mean = stats_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / (double)(count - 1));
}

/* lgamma itself writes a global, so it is not for threads. */
static double log_beta(double a, double b)
{
    int sign;
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/* The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22. It
 * converges quickly for x below (a + 1) / (a + b + 2). `rest` is 1 - x. */
static double incomplete_beta(double a, double b, double x, double rest)
{
    double fraction = 1, upper = 1, lower = 0;
    for (int step = 1; step < 2000; step++) {
        double m = floor(step / 2.0);
        double term = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        term *= x / ((a + step - 1) * (a + step));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-14)
            break;
    }
    return exp(a * log(x) + b * log(rest) - log_beta(a, b)) / (a * fraction);
}

double stats_t_tail(double t, double freedom)
{
    if (isinf(t))
        return t < 0;
    double a = freedom / 2, x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    double both_sides = x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x, rest)
                                                : 1 - incomplete_beta(0.5, a, rest, x);
    return t < 0 ? 1 - both_sides / 2 : both_sides / 2;
}

static double t_density(double t, double freedom)
{
    return exp(-(freedom + 1) / 2 * log1p(t * t / freedom) - log_beta(freedom / 2, 0.5)) /
           sqrt(freedom);
}

/* Newton's method from 0. The tail is convex from there on, so no step overshoots. */
double stats_t_critical(double tail, double freedom)
{
    double t = 0;
    for (int i = 0; i < 200; i++) {
        double step = (stats_t_tail(t, freedom) - tail) / t_density(t, freedom);
        t += step;
        if (!(step > 1e-11 * t))
            break;
    }
    return t;
}

static int by_size(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void stats_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_size);
}
