/* The covariance is made of two sums over the features, so each feature's terms are tabulated for
 * every two levels. A fit takes a few steps of gradient ascent on the log marginal likelihood, with
 * a log-normal prior on each weight and on the noise. It uses only the sign of the gradient. */
#include "search/gp_kernel.h"

#include <math.h>

#include "base/hash.h"

enum { FIT_STEPS = 5 };

static const double prior_weights[DISTANCE_KINDS] = {0.4, 0.05, 0.1};
static const double prior_variance = 3;
static const double prior_noise = 0.001, prior_variance_of_noise = 2;
/* Without some noise, two configs with the same encoding would make the covariance singular. */
static const double least_noise = 3e-4;

/* The trends: how much worse a size is expected to be for each, and the variance of that. */
static const float non_power_penalty = 0.9F, non_power_variance = 0.1F;
static const float extremity_penalty = 0.3F, extremity_variance = 0.1F;
static const float variance_of_constant = 1;

static double noise_of(const GpKernel *kernel)
{
    return prior_noise * exp(kernel->log_noise);
}

static double weight(const GpKernel *kernel, int feature, int kind)
{
    return prior_weights[kind] * exp(kernel->log_weights[feature][kind]);
}

/* Unless `seed` is 0, the logarithm of each weight is moved by up to 1 at random. */
static void tabulate(GpKernel *kernel, uint64_t seed)
{
    for (int i = 0; i < kernel->features->count; i++) {
        const Feature *feature = kernel->features->all[i];
        double weights[DISTANCE_KINDS];
        for (int kind = 0; kind < DISTANCE_KINDS; kind++) {
            double draw = (double)(hash_mix(hash_mix(seed, i), kind) % 1001) / 500 - 1;
            weights[kind] = weight(kernel, i, kind) * (seed ? exp(draw) : 1);
        }
        for (int a = 0; a < feature->levels; a++) {
            for (int b = 0; b < feature->levels; b++) {
                const float *distances = feature->distances[a][b];
                double sum = weights[0] * distances[0] + weights[1] * distances[1] +
                             weights[2] * distances[2];
                float trends = extremity_variance * feature->extremity[a] * feature->extremity[b];
                if (feature->non_power[a] && feature->non_power[b])
                    trends += non_power_variance;
                kernel->terms[i][a][b] = (GpTerms){(float)sum, trends};
            }
        }
    }
}

GpKernel *gp_kernel_new(const Features *features)
{
    GpKernel *kernel = g_new0(GpKernel, 1);
    kernel->features = features;
    tabulate(kernel, 0);
    return kernel;
}

void gp_kernel_perturb(GpKernel *kernel, uint64_t seed)
{
    tabulate(kernel, seed | 1);
}

double gp_kernel_mean(const GpKernel *kernel, const Encoding *encoding)
{
    double mean = 0;
    for (int i = 0; i < kernel->features->params; i++) {
        const Feature *feature = kernel->features->all[i];
        if (feature->non_power[encoding->levels[i]])
            mean += non_power_penalty;
        if (feature->is_wide_size)
            mean += extremity_penalty * feature->extremity[encoding->levels[i]];
    }
    return mean;
}

static GpTerms sum_terms(const GpKernel *kernel, const Encoding *a, const Encoding *b)
{
    GpTerms sum = {0};
    for (int i = 0; i < kernel->features->count; i++)
        sum += kernel->terms[i][a->levels[i]][b->levels[i]];
    return sum;
}

static float covariance_of(GpTerms sum)
{
    return 1 / (1 + sum[0]) + sum[1] + variance_of_constant;
}

float gp_kernel_variance(const GpKernel *kernel, const Encoding *encoding)
{
    return covariance_of(sum_terms(kernel, encoding, encoding));
}

float gp_kernel_similarity(const GpKernel *kernel, const Encoding *a, const Encoding *b)
{
    return 1 / (1 + sum_terms(kernel, a, b)[0]);
}

void gp_kernel_row(const GpKernel *kernel, const Encoding *encoding, const Encoding *others,
                   int count, uint64_t varying, float *row)
{
    GpTerms shared = {0}, sums[GP_MOST_ROWS];
    memset(sums, 0, count * sizeof *sums);
    for (int i = 0; count && i < kernel->features->count; i++) {
        const GpTerms *terms = kernel->terms[i][encoding->levels[i]];
        if (!(varying >> i & 1)) {
            shared += terms[others->levels[i]];
            continue;
        }
#pragma GCC unroll 4
        for (int c = 0; c < count; c++)
            sums[c] += terms[others[c].levels[i]];
    }
    for (int c = 0; c < count; c++)
        row[c] = covariance_of(sums[c] + shared);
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

double cholesky_predict(const Cholesky *factor, int row, const double *whitened)
{
    return dot(factor->lower[row], whitened, row);
}

void cholesky_append(Cholesky *factor, const GpKernel *kernel, const Encoding *encoding)
{
    int last = factor->count++;
    float covariance[GP_MOST_ROWS];
    gp_kernel_row(kernel, encoding, factor->encodings, last, ALL_FEATURES, covariance);
    factor->encodings[last] = *encoding;
    double *row = factor->lower[last];
    for (int i = 0; i < last; i++)
        row[i] = (covariance[i] - cholesky_predict(factor, i, row)) / factor->lower[i][i];
    double noise = least_noise + noise_of(kernel);
    row[last] =
        sqrt(fmax(gp_kernel_variance(kernel, encoding) + noise - dot(row, row, last), noise));
}

typedef struct {
    Cholesky factor;
    double inverse[GP_MOST_ROWS][GP_MOST_ROWS]; /* of the factor, transposed */
    double alpha[GP_MOST_ROWS];                 /* the inverse covariance matrix times the scores */
    double signal_variance;
    double gradient[MOST_FEATURES][DISTANCE_KINDS]; /* of the log likelihood, by weight */
    double steps[MOST_FEATURES][DISTANCE_KINDS];
    double noise_gradient, noise_step;
} Fit;

static void solve(Fit *fit, const double *scores)
{
    const Cholesky *factor = &fit->factor;
    int count = factor->count;
    double whitened[GP_MOST_ROWS] = {0};
    for (int i = 0; i < count; i++)
        whitened[i] = (scores[i] - cholesky_predict(factor, i, whitened)) / factor->lower[i][i];
    fit->signal_variance = fmax(dot(whitened, whitened, count) / count, 1e-9);
    for (int j = 0; j < count; j++) {
        double *column = fit->inverse[j];
        for (int i = j; i < count; i++)
            column[i] =
                ((i == j) - dot(factor->lower[i] + j, column + j, i - j)) / factor->lower[i][i];
        fit->alpha[j] = dot(column + j, whitened + j, count - j);
    }
}

/* Returns how fast the log likelihood falls as the covariance of rows `i` and `j` grows. `i` is
 * at least `j`. */
static double likelihood_derivative(const Fit *fit, int i, int j)
{
    double inverse = dot(fit->inverse[i] + i, fit->inverse[j] + i, fit->factor.count - i);
    return inverse - fit->alpha[i] * fit->alpha[j] / fit->signal_variance;
}

static void find_gradient(Fit *fit, const GpKernel *kernel)
{
    const Encoding *encodings = fit->factor.encodings;
    memset(fit->gradient, 0, sizeof fit->gradient);
    fit->noise_gradient = 0;
    for (int i = 0; i < fit->factor.count; i++) {
        fit->noise_gradient -= likelihood_derivative(fit, i, i) / 2;
        for (int j = 0; j < i; j++) {
            double similarity = gp_kernel_similarity(kernel, &encodings[i], &encodings[j]);
            double share = similarity * similarity * likelihood_derivative(fit, i, j);
            for (int a = 0; a < kernel->features->count; a++) {
                const Feature *feature = kernel->features->all[a];
                for (int kind = 0; kind < DISTANCE_KINDS; kind++)
                    fit->gradient[a][kind] +=
                        share *
                        feature->distances[encodings[i].levels[a]][encodings[j].levels[a]][kind];
            }
        }
    }
}

/* Each value moves uphill by its own step, which halves whenever it has overshot. */
static void step_uphill(double *value, double *step, double slope)
{
    *step = copysign(*step == 0 ? 0.3 : *step * (slope * *step < 0 ? 0.5 : 1), slope);
    *value += *step;
}

static void ascend(Fit *fit, GpKernel *kernel)
{
    for (int a = 0; a < kernel->features->count; a++) {
        for (int kind = 0; kind < DISTANCE_KINDS; kind++) {
            double *log_weight = &kernel->log_weights[a][kind];
            step_uphill(log_weight, &fit->steps[a][kind],
                        fit->gradient[a][kind] * weight(kernel, a, kind) -
                            *log_weight / prior_variance);
        }
    }
    step_uphill(&kernel->log_noise, &fit->noise_step,
                fit->noise_gradient * noise_of(kernel) -
                    kernel->log_noise / prior_variance_of_noise);
    tabulate(kernel, 0);
}

void gp_kernel_fit(GpKernel *kernel, const Encoding *encodings, const double *scores, int count)
{
    g_autofree Fit *fit = g_new0(Fit, 1);
    tabulate(kernel, 0);
    for (int step = 0; step < FIT_STEPS; step++) {
        fit->factor.count = 0;
        for (int i = 0; i < count; i++)
            cholesky_append(&fit->factor, kernel, &encodings[i]);
        solve(fit, scores);
        find_gradient(fit, kernel);
        ascend(fit, kernel);
    }
}
