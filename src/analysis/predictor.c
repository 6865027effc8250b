/* The tree is grown on the logarithms of slowdowns, less what the paddings explain. A test is
 * judged by the loss of the configs that it would pick. Each branch's costs are shrunk towards its
 * parent's, so that a leaf of one shape prefers a config that also suits its neighbours. */
#include "analysis/predictor.h"

#include <math.h>

#include "analysis/select.h"
#include "analysis/shortlist.h"
#include "base/stats.h"

enum { MAX_DEPTH = 6, MAX_LIMITS = 12, MAX_DIMENSIONS = 32 };

/* A test of a product or a multiple fits by chance more easily, so its gain counts for less. */
static const double discount = 0.7;

typedef struct {
    const Workload *workload;
    const Estimates *estimates;
    size_t count; /* of choices */
    /* By shape, then by choice. The residual is NAN where the rules forbid it. */
    double *losses, *paddings, *residuals;
} Learner;

static void find_residuals(Learner *learner, const GArray *choices, size_t shape)
{
    const Workload *workload = learner->workload;
    size_t first = shape * learner->count;
    double least = FAILURE_LOSS;
    for (size_t i = 0; i < learner->count; i++) {
        size_t cell = shape * workload->configs + select_at(choices, i);
        learner->losses[first + i] = learner->estimates->losses[cell];
        learner->paddings[first + i] = learner->estimates->wastes[cell];
        least = MIN(least, learner->losses[first + i] - learner->paddings[first + i]);
    }
    for (size_t i = 0; i < learner->count; i++) {
        double loss = learner->losses[first + i];
        if (loss < FAILURE_LOSS)
            learner->residuals[first + i] = loss - learner->paddings[first + i] - least;
        else
            learner->residuals[first + i] =
                workload_allows(workload, shape, select_at(choices, i)) ? loss : NAN;
    }
}

static bool passes(const Workload *workload, const Branch *branch, size_t shape)
{
    double product = 1;
    for (guint d = 0; d < MIN(workload->dimensions->len, MAX_DIMENSIONS); d++)
        product *= branch->dimensions >> d & 1 ? workload_sizes(workload, shape)[d] : 1;
    return branch->multiple ? fmod(product, branch->multiple) == 0 : product <= branch->limit;
}

/* Sets each choice's mean residual, or takes it from `fallback` where the rules leave it none.
 * Returns the loss of picking by those means. */
static double judge(const Learner *learner, const guint32 *shapes, size_t count,
                    const double *fallback, double *means)
{
    for (size_t choice = 0; choice < learner->count; choice++) {
        double sum = 0, total = 0;
        for (size_t i = 0; i < count; i++) {
            double residual = learner->residuals[shapes[i] * learner->count + choice];
            double share = isnan(residual) ? 0 : estimates_share(learner->estimates, shapes[i]);
            sum += share ? share * residual : 0;
            total += share;
        }
        means[choice] = total > 0 ? sum / total : fallback ? fallback[choice] : FAILURE_LOSS;
    }
    double loss = 0;
    for (size_t i = 0; i < count; i++) {
        double least = INFINITY, picked = FAILURE_LOSS;
        for (size_t choice = 0, cell = shapes[i] * learner->count; choice < learner->count;
             choice++, cell++) {
            if (isnan(learner->residuals[cell]) || means[choice] + learner->paddings[cell] >= least)
                continue;
            least = means[choice] + learner->paddings[cell];
            picked = learner->losses[cell];
        }
        loss += picked * estimates_share(learner->estimates, shapes[i]);
    }
    return loss;
}

/* Moves the shapes that pass the branch's test to the front, and returns their count. */
static size_t partition(const Learner *learner, const Branch *branch, guint32 *shapes, size_t count)
{
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        guint32 shape = shapes[i];
        if (passes(learner->workload, branch, shape)) {
            shapes[i] = shapes[passed];
            shapes[passed++] = shape;
        }
    }
    return passed;
}

/* This is the search for one branch's test. */
typedef struct {
    const Learner *learner;
    guint32 *shapes;
    size_t count;
    const double *means;
    double loss, gain;
    Branch best;
} Splitter;

static void try_test(Splitter *self, Branch test, bool is_plain)
{
    size_t yes = partition(self->learner, &test, self->shapes, self->count), no = self->count - yes;
    if (MIN(yes, no) < (is_plain ? 1U : 2U))
        return;
    g_autofree double *means = g_new(double, self->learner->count);
    double gain = self->loss - judge(self->learner, self->shapes, yes, self->means, means);
    gain = (gain - judge(self->learner, self->shapes + yes, no, self->means, means)) *
           (is_plain ? 1 : discount);
    if (gain > self->gain * (1 + 1e-9)) {
        self->gain = gain;
        self->best = test;
    }
}

/* Returns the geometric mean, rounded down to a whole number where that still parts the two. */
static double limit_between(double low, double high)
{
    double middle = low > 0 ? sqrt(low * high) : (low + high) / 2;
    return floor(middle) >= low ? floor(middle) : middle;
}

static void try_limits(Splitter *self, guint32 dimensions)
{
    const Workload *workload = self->learner->workload;
    g_autofree double *products = g_new(double, self->count);
    for (size_t i = 0; i < self->count; i++) {
        products[i] = 1;
        for (guint d = 0; d < MIN(workload->dimensions->len, MAX_DIMENSIONS); d++)
            products[i] *= dimensions >> d & 1 ? workload_sizes(workload, self->shapes[i])[d] : 1;
        if (!isfinite(products[i]))
            return;
    }
    stats_sort(products, self->count);
    size_t distinct = 1;
    for (size_t i = 1; i < self->count; i++) {
        if (products[i] != products[distinct - 1])
            products[distinct++] = products[i];
    }
    bool is_plain = !(dimensions & (dimensions - 1));
    size_t gaps = distinct - 1, tries = MIN(gaps, is_plain ? 2 * MAX_LIMITS : MAX_LIMITS);
    for (size_t i = 0; i < tries; i++) {
        size_t gap = (2 * i + 1) * gaps / (2 * tries);
        try_test(self,
                 (Branch){dimensions, .limit = limit_between(products[gap], products[gap + 1])},
                 is_plain);
    }
}

static void find_test(Splitter *self)
{
    const Workload *workload = self->learner->workload;
    guint varying[MAX_DIMENSIONS], count = 0;
    guint32 all = 0;
    for (guint d = 0; d < MIN(workload->dimensions->len, MAX_DIMENSIONS); d++) {
        bool varies = false;
        for (size_t i = 1; i < self->count; i++)
            varies |= workload_sizes(workload, self->shapes[i])[d] !=
                      workload_sizes(workload, self->shapes[0])[d];
        if (!varies)
            continue;
        varying[count++] = d;
        all |= 1U << d;
        try_limits(self, 1U << d);
    }
    for (guint i = 0; i < count; i++) {
        bool is_int = g_array_index(workload->dimensions, Dimension, varying[i]).is_int;
        for (int multiple = 2; is_int && multiple <= 256; multiple *= 2)
            try_test(self, (Branch){1U << varying[i], .multiple = multiple}, false);
        for (guint j = 0; j < i && count <= 4; j++)
            try_limits(self, 1U << varying[i] | 1U << varying[j]);
    }
    if (count > 2)
        try_limits(self, all);
}

static int *round_costs(const double *estimates, size_t count)
{
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, estimates[i]);
    int *costs = g_new(int, count);
    for (size_t i = 0; i < count; i++)
        costs[i] = (int)lround(1000 * exp(MIN(estimates[i] - least, FAILURE_LOSS)));
    return costs;
}

typedef struct {
    const double *means, *estimates; /* NULL at the root */
    size_t shapes;
    int depth;
} Parent;

static Branch *grow(const Learner *learner, guint32 *shapes, size_t count, Parent parent)
{
    g_autofree double *means = g_new0(double, learner->count),
                      *estimates = g_new0(double, learner->count);
    double loss = judge(learner, shapes, count, parent.means, means);
    double trust = (double)parent.shapes / (double)(parent.shapes + 1);
    for (size_t i = 0; i < learner->count; i++)
        estimates[i] =
            parent.means ? parent.estimates[i] + trust * (means[i] - parent.means[i]) : means[i];
    Splitter splitter = {learner, shapes, count,
                         means,   loss,   .gain = LEAST_GAIN * learner->estimates->total_share};
    if (parent.depth < MAX_DEPTH && loss > splitter.gain)
        find_test(&splitter);
    Branch *branch = g_memdup2(&splitter.best, sizeof *branch);
    if (!branch->dimensions) {
        branch->costs = round_costs(estimates, learner->count);
        return branch;
    }
    size_t yes = partition(learner, branch, shapes, count);
    Parent self = {means, estimates, count, parent.depth + 1};
    branch->yes = grow(learner, shapes, yes, self);
    branch->no = grow(learner, shapes + yes, count - yes, self);
    return branch;
}

Predictor *predictor_new(const Workload *workload, const GArray *shapes, const GArray *choices)
{
    g_autoptr(Estimates) estimates = estimates_new(workload, shapes, choices);
    Predictor *predictor = g_new(Predictor, 1);
    *predictor =
        (Predictor){workload, choices ? g_array_copy((GArray *)choices) : shortlist_make(estimates),
                    .tilings = g_array_ref(estimates->tilings)};
    size_t cells = workload->shapes * predictor->choices->len;
    g_autofree double *room = g_new0(double, 3 * cells);
    Learner learner = {workload, estimates,    predictor->choices->len,
                       room,     room + cells, room + 2 * cells};
    for (guint i = 0; i < shapes->len; i++)
        find_residuals(&learner, predictor->choices, select_at(shapes, i));
    g_autofree guint32 *order = g_memdup2(shapes->data, shapes->len * sizeof *order);
    predictor->tree = grow(&learner, order, shapes->len, (Parent){0});
    return predictor;
}

static void branch_free(Branch *branch)
{
    if (!branch)
        return;
    branch_free(branch->yes);
    branch_free(branch->no);
    g_free(branch->costs);
    g_free(branch);
}

void predictor_free(Predictor *predictor)
{
    if (!predictor)
        return;
    g_array_unref(predictor->choices);
    g_array_unref(predictor->tilings);
    branch_free(predictor->tree);
    g_free(predictor);
}

guint32 predictor_pick(const Predictor *predictor, size_t shape)
{
    const Branch *leaf = predictor->tree;
    while (leaf->yes)
        leaf = passes(predictor->workload, leaf, shape) ? leaf->yes : leaf->no;
    guint32 best = NO_ROW;
    double least = INFINITY;
    for (guint choice = 0; choice < predictor->choices->len; choice++) {
        guint32 config = select_at(predictor->choices, choice);
        double cost =
            tilings_pad(predictor->workload, predictor->tilings,
                        workload_sizes(predictor->workload, shape), config, leaf->costs[choice]);
        if (cost < least && workload_allows(predictor->workload, shape, config)) {
            least = cost;
            best = config;
        }
    }
    return best;
}
