#include "search/likeness.h"

#include <math.h>

enum { FIT_STEPS = 12 };

static const double prior_weights[GAP_KINDS] = {0.35, 0.12, 0.12};
static const double prior_variance = 1.5, noise = 0.01;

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
                  float *row)
{
    int axes = likeness->coding->count;
    const float *factors[MOST_AXES];
    for (int i = 0; i < axes; i++)
        factors[i] = likeness->factors[i][code->levels[i]];
    for (int c = 0; c < count; c++) {
        float product = 1;
        for (int i = 0; i < axes; i++)
            product *= factors[i][others[c].levels[i]];
        row[c] = product < 1e-9F ? 0 : product; /* arithmetic on subnormal numbers is slow */
    }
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
    likeness_row(likeness, code, factor->codes, last, alike);
    factor->codes[last] = *code;
    double *row = factor->lower[last];
    for (int i = 0; i < last; i++)
        row[i] = (alike[i] - factor_expect(factor, i, row)) / factor->lower[i][i];
    row[last] = sqrt(fmax(1 + noise - dot(row, row, last), noise));
}

typedef struct {
    Factor factor;
    double inverse[MOST_ROWS][MOST_ROWS]; /* of the factor, transposed */
    double pulls[MOST_ROWS];              /* the inverse likeness times the scores */
    double amplitude;
    double slopes[MOST_AXES][GAP_KINDS]; /* of the log likelihood, by weight */
    double strides[MOST_AXES][GAP_KINDS];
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

static void find_slopes(Fit *fit, const Likeness *likeness)
{
    const Code *codes = fit->factor.codes;
    memset(fit->slopes, 0, sizeof fit->slopes);
    for (int i = 0; i < fit->factor.count; i++) {
        float alike[MOST_ROWS];
        likeness_row(likeness, &codes[i], codes, i, alike);
        for (int j = 0; j < i; j++) {
            double inverse = dot(fit->inverse[i] + i, fit->inverse[j] + i, fit->factor.count - i);
            double share = alike[j] * (inverse - fit->pulls[i] * fit->pulls[j] / fit->amplitude);
            for (int a = 0; a < likeness->coding->count; a++) {
                const Axis *axis = likeness->coding->axes[a];
                for (int kind = 0; kind < GAP_KINDS; kind++)
                    fit->slopes[a][kind] +=
                        share * axis->gaps[codes[i].levels[a]][codes[j].levels[a]][kind];
            }
        }
    }
}

/* Each weight goes uphill by its own stride, which halves when it has overshot. */
static void climb(Fit *fit, Likeness *likeness)
{
    for (int a = 0; a < likeness->coding->count; a++) {
        for (int kind = 0; kind < GAP_KINDS; kind++) {
            double *log_weight = &likeness->log_weights[a][kind], *stride = &fit->strides[a][kind];
            double slope =
                fit->slopes[a][kind] * weight(likeness, a, kind) - *log_weight / prior_variance;
            *stride =
                copysign(*stride == 0 ? 0.3 : *stride * (slope * *stride < 0 ? 0.5 : 1), slope);
            *log_weight += *stride;
        }
    }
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
