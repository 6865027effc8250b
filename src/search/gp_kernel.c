#include "search/gp_kernel.h"

#include <math.h>

enum { FIT_STEPS = 6 };

static const double prior_weights[GAP_KINDS] = {0.2, 0.11, 0.1};
static const double prior_variance = 0.8;
static const double prior_noise = 0.03, prior_variance_of_noise = 2;

static double noise_of(const GpKernel *kernel)
{
    return prior_noise * exp(kernel->log_noise);
}

static double weight(const GpKernel *kernel, int axis, int kind)
{
    return prior_weights[kind] * exp(kernel->log_weights[axis][kind]);
}

static void tabulate(GpKernel *kernel)
{
    for (int i = 0; i < kernel->features->count; i++) {
        const Feature *axis = kernel->features->axes[i];
        double weights[] = {weight(kernel, i, 0), weight(kernel, i, 1), weight(kernel, i, 2)};
        for (int a = 0; a < axis->levels; a++) {
            for (int b = 0; b < axis->levels; b++) {
                const float *gaps = axis->gaps[a][b];
                double sum = weights[0] * gaps[0] + weights[1] * gaps[1] + weights[2] * gaps[2];
                kernel->factors[i][a][b] = expf((float)-sum);
            }
        }
    }
}

GpKernel *gp_kernel_new(const Features *features)
{
    GpKernel *kernel = g_new0(GpKernel, 1);
    kernel->features = features;
    tabulate(kernel);
    return kernel;
}

void gp_kernel_row(const GpKernel *kernel, const Encoding *code, const Encoding *others, int count,
                   uint64_t varying, float *row)
{
    float shared = 1;
    for (int c = 0; c < count; c++)
        row[c] = 1;
    for (int i = 0; count && i < kernel->features->count; i++) {
        const float *factors = kernel->factors[i][code->levels[i]];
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

double cholesky_expect(const Cholesky *factor, int row, const double *whitened)
{
    return dot(factor->lower[row], whitened, row);
}

void cholesky_append(Cholesky *factor, const GpKernel *kernel, const Encoding *code)
{
    int last = factor->count++;
    float alike[MOST_ROWS];
    gp_kernel_row(kernel, code, factor->codes, last, ALL_FEATURES, alike);
    factor->codes[last] = *code;
    double *row = factor->lower[last];
    for (int i = 0; i < last; i++)
        row[i] = (alike[i] - cholesky_expect(factor, i, row)) / factor->lower[i][i];
    double noise = noise_of(kernel);
    row[last] = sqrt(fmax(1 + noise - dot(row, row, last), noise));
}

typedef struct {
    Cholesky factor;
    double inverse[MOST_ROWS][MOST_ROWS]; /* of the factor, transposed */
    double pulls[MOST_ROWS];              /* the inverse likeness times the scores */
    double amplitude;
    double slopes[MOST_FEATURES][GAP_KINDS]; /* of the log likelihood, by weight */
    double strides[MOST_FEATURES][GAP_KINDS];
    double noise_slope, noise_stride;
} Fit;

static void solve(Fit *fit, const double *scores)
{
    const Cholesky *factor = &fit->factor;
    int count = factor->count;
    double whitened[MOST_ROWS] = {0};
    for (int i = 0; i < count; i++)
        whitened[i] = (scores[i] - cholesky_expect(factor, i, whitened)) / factor->lower[i][i];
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

static void find_slopes(Fit *fit, const GpKernel *kernel)
{
    const Encoding *codes = fit->factor.codes;
    memset(fit->slopes, 0, sizeof fit->slopes);
    fit->noise_slope = 0;
    for (int i = 0; i < fit->factor.count; i++) {
        float alike[MOST_ROWS];
        gp_kernel_row(kernel, &codes[i], codes, i, ALL_FEATURES, alike);
        fit->noise_slope -= misfit(fit, i, i) / 2;
        for (int j = 0; j < i; j++) {
            double share = alike[j] * misfit(fit, i, j);
            for (int a = 0; a < kernel->features->count; a++) {
                const Feature *axis = kernel->features->axes[a];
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

static void climb(Fit *fit, GpKernel *kernel)
{
    for (int a = 0; a < kernel->features->count; a++) {
        for (int kind = 0; kind < GAP_KINDS; kind++) {
            double *log_weight = &kernel->log_weights[a][kind];
            step_uphill(log_weight, &fit->strides[a][kind],
                        fit->slopes[a][kind] * weight(kernel, a, kind) -
                            *log_weight / prior_variance);
        }
    }
    step_uphill(&kernel->log_noise, &fit->noise_stride,
                fit->noise_slope * noise_of(kernel) - kernel->log_noise / prior_variance_of_noise);
    tabulate(kernel);
}

void gp_kernel_fit(GpKernel *kernel, const Encoding *codes, const double *scores, int count)
{
    g_autofree Fit *fit = g_new0(Fit, 1);
    for (int step = 0; step < FIT_STEPS; step++) {
        fit->factor.count = 0;
        for (int i = 0; i < count; i++)
            cholesky_append(&fit->factor, kernel, &codes[i]);
        solve(fit, scores);
        find_slopes(fit, kernel);
        climb(fit, kernel);
    }
}
