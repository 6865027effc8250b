#include "search/likeness.h"

#include <math.h>

enum { FIT_STEPS = 6 };

static const double prior_weights[GAP_KINDS] = {0.2, 0.11, 0.1};
static const double prior_variance = 0.8;
static const double prior_noise = 0.03, prior_variance_of_noise = 2;

static double noise_of(const Likeness *likeness)
{
    return prior_noise * exp(likeness->log_noise);
}

static double weight(const Likeness *likeness, int axis, int kind)
{
    return prior_weights[kind] * exp(likeness->log_weights[axis][kind]);
}

static void tabulate(Likeness *likeness)
{
    for (int i = 0; i < likeness->coding->count; i++) {
        const Axis *axis = likeness->coding->axes[i];
        double weights[] = {weight(likeness, i, 0), weight(likeness, i, 1), weight(likeness, i, 2)};
        for (int a = 0; a < axis->levels; a++) {
            for (int b = 0; b < axis->levels; b++) {
                const float *gaps = axis->gaps[a][b];
                double sum = weights[0] * gaps[0] + weights[1] * gaps[1] + weights[2] * gaps[2];
                likeness->factors[i][a][b] = expf((float)-sum);
            }
        }
    }
}

Likeness *likeness_new(const Coding *coding)
{
    Likeness *likeness = g_new0(Likeness, 1);
    likeness->coding = coding;
    tabulate(likeness);
    return likeness;
}

void likeness_row(const Likeness *likeness, const Code *code, const Code *others, int count,
                  uint64_t varying, float *row)
{
    float shared = 1;
    for (int c = 0; c < count; c++)
        row[c] = 1;
    for (int i = 0; count && i < likeness->coding->count; i++) {
        const float *factors = likeness->factors[i][code->levels[i]];
        if (!(varying >> i & 1)) {
            shared *= factors[others->levels[i]];
            continue;
        }
#pragma GCC unroll 4
        for (int c = 0; c < count; c++)
            row[c] *= factors[others[c].levels[i]];
    }
    /* Arithmetic on subnormal numbers is slow. */
    for (int c = 0; c < count; c++)
        row[c] = row[c] * shared < 1e-9F ? 0 : row[c] * shared;
}

static double dot(const double *a, const double *b, int count)
{
    double even = 0, odd = 0;
    for (int i = 0; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (count % 2 ? a[count - 1] * b[count - 1] : 0);
}

double factor_expect(const Factor *factor, int row, const double *whitened)
{
    return dot(factor->lower[row], whitened, row);
}

void factor_append(Factor *factor, const Likeness *likeness, const Code *code)
{
    int last = factor->count++;
    float alike[MOST_ROWS];
    likeness_row(likeness, code, factor->codes, last, ALL_AXES, alike);
    factor->codes[last] = *code;
    double *row = factor->lower[last];
    for (int i = 0; i < last; i++)
        row[i] = (alike[i] - factor_expect(factor, i, row)) / factor->lower[i][i];
    double noise = noise_of(likeness);
    row[last] = sqrt(fmax(1 + noise - dot(row, row, last), noise));
}

typedef struct {
    Factor factor;
    double inverse[MOST_ROWS][MOST_ROWS]; /* of the factor, transposed */
    double pulls[MOST_ROWS];              /* the inverse likeness times the scores */
    double amplitude;
    double slopes[MOST_AXES][GAP_KINDS]; /* of the log likelihood, by weight */
    double strides[MOST_AXES][GAP_KINDS];
    double noise_slope, noise_stride;
} Fit;

static void solve(Fit *fit, const double *scores)
{
    const Factor *factor = &fit->factor;
    int count = factor->count;
    double whitened[MOST_ROWS] = {0};
    for (int i = 0; i < count; i++)
        whitened[i] = (scores[i] - factor_expect(factor, i, whitened)) / factor->lower[i][i];
    fit->amplitude = fmax(dot(whitened, whitened, count) / count, 1e-9);
    for (int j = 0; j < count; j++) {
        double *column = fit->inverse[j];
        for (int i = j; i < count; i++)
            column[i] =
                ((i == j) - dot(factor->lower[i] + j, column + j, i - j)) / factor->lower[i][i];
        fit->pulls[j] = dot(column + j, whitened + j, count - j);
    }
}

/* How the log likelihood falls with the likeness of rows `i` and `j`, the former no earlier. */
static double misfit(const Fit *fit, int i, int j)
{
    double inverse = dot(fit->inverse[i] + i, fit->inverse[j] + i, fit->factor.count - i);
    return inverse - fit->pulls[i] * fit->pulls[j] / fit->amplitude;
}

static void find_slopes(Fit *fit, const Likeness *likeness)
{
    const Code *codes = fit->factor.codes;
    memset(fit->slopes, 0, sizeof fit->slopes);
    fit->noise_slope = 0;
    for (int i = 0; i < fit->factor.count; i++) {
        float alike[MOST_ROWS];
        likeness_row(likeness, &codes[i], codes, i, ALL_AXES, alike);
        fit->noise_slope -= misfit(fit, i, i) / 2;
        for (int j = 0; j < i; j++) {
            double share = alike[j] * misfit(fit, i, j);
            for (int a = 0; a < likeness->coding->count; a++) {
                const Axis *axis = likeness->coding->axes[a];
                for (int kind = 0; kind < GAP_KINDS; kind++)
                    fit->slopes[a][kind] +=
                        share * axis->gaps[codes[i].levels[a]][codes[j].levels[a]][kind];
            }
        }
    }
}

/* Each value goes uphill by its own stride, which halves when it has overshot. */
static void step_uphill(double *value, double *stride, double slope)
{
    *stride = copysign(*stride == 0 ? 0.3 : *stride * (slope * *stride < 0 ? 0.5 : 1), slope);
    *value += *stride;
}

static void climb(Fit *fit, Likeness *likeness)
{
    for (int a = 0; a < likeness->coding->count; a++) {
        for (int kind = 0; kind < GAP_KINDS; kind++) {
            double *log_weight = &likeness->log_weights[a][kind];
            step_uphill(log_weight, &fit->strides[a][kind],
                        fit->slopes[a][kind] * weight(likeness, a, kind) -
                            *log_weight / prior_variance);
        }
    }
    step_uphill(&likeness->log_noise, &fit->noise_stride,
                fit->noise_slope * noise_of(likeness) -
                    likeness->log_noise / prior_variance_of_noise);
    tabulate(likeness);
}

void likeness_fit(Likeness *likeness, const Code *codes, const double *scores, int count)
{
    g_autofree Fit *fit = g_new0(Fit, 1);
    for (int step = 0; step < FIT_STEPS; step++) {
        fit->factor.count = 0;
        for (int i = 0; i < count; i++)
            factor_append(&fit->factor, likeness, &codes[i]);
        solve(fit, scores);
        find_slopes(fit, likeness);
        climb(fit, likeness);
    }
}
