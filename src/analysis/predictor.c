/* Learning has three steps, all on the logarithms of slowdowns.
 *
 * 1. A few configs are chosen greedily, so that each shape has a fast one among them. More are
 * added where the rules would leave an awkward shape with none.
 * 2. A parameter is taken for a tile of a dimension if the padding that it implies explains much of
 *    how the configs' losses change from shape to shape. No threshold could follow that sawtooth.
 * 3. A tree is grown on what the padding leaves. A split is judged by the loss of the configs that
 * it would pick. Each branch's costs are shrunk towards its parent's, so that a leaf of one shape
 *    prefers a config that also suits its neighbours. */
#include "analysis/predictor.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/stats.h"

enum {
    MAX_CHOICES = 16,
    MAX_WITH_FALLBACKS = 24,
    MAX_DEPTH = 6,
    MAX_LIMITS = 12,
    MAX_DIMENSIONS = 32
};

/* These stand in for the loss of a config that fails or is forbidden, and at least for the loss of
 * one that was not measured. */
static const double failure_loss = 5, least_unmeasured_loss = 0.25;
/* A choice or a split must lower the mean loss by this much. */
static const double least_gain = 0.001;
/* A tiling must explain this share of the variance. */
static const double least_explained = 0.1;
/* A test of a product or a multiple fits by chance more easily, so its gain counts for less. */
static const double discount = 0.7;

typedef struct {
    const Workload *workload;
    Predictor *predictor;
    const GArray *shapes;
    double *unmeasured; /* by shape: the loss that is assumed */
    double total_share;
    size_t count; /* of choices */
    /* By shape, then by choice. The residual is NAN where the rules forbid it. */
    double *losses, *paddings, *residuals;
} Learner;

/* Even a rare shape counts a little, since the shapes near it may not be rare. */
static double share_of(const Learner *learner, size_t shape)
{
    return 0.05 + 0.95 * learner->workload->shares[shape];
}

/* A search measures mostly good configs, so one that it skipped is assumed to be no better than
 * their median. */
static double assume_unmeasured(const Workload *workload, size_t shape)
{
    g_autofree double *known = g_new(double, workload->configs);
    size_t count = 0;
    for (size_t config = 0; config < workload->configs; config++) {
        if (isfinite(workload_loss(workload, shape, config)))
            known[count++] = workload_loss(workload, shape, config);
    }
    if (!count || count == workload->configs)
        return least_unmeasured_loss;
    stats_sort(known, count);
    return MAX(known[count / 2], least_unmeasured_loss);
}

static double assumed_loss(const Learner *learner, size_t shape, size_t config)
{
    double loss = workload_loss(learner->workload, shape, config);
    if (isinf(loss) || learner->workload->is_wrong[config] ||
        (isnan(loss) && !workload_allows(learner->workload, shape, config)))
        return failure_loss;
    return isnan(loss) ? learner->unmeasured[shape] : MIN(loss, failure_loss - 1);
}

/* `totals` has each config's loss over all shapes. */
static void add_fallbacks(const Learner *learner, GArray *choices, const double *totals)
{
    const Workload *workload = learner->workload;
    for (size_t probe = workload->shapes;
         probe < workload->shapes_with_probes && choices->len < MAX_WITH_FALLBACKS; probe++) {
        bool is_served = false;
        for (guint i = 0; i < choices->len && !is_served; i++)
            is_served = workload_allows(workload, probe, select_at(choices, i));
        guint32 best = NO_ROW;
        for (guint32 config = 0; config < workload->configs && !is_served; config++) {
            if ((best == NO_ROW || totals[config] < totals[best]) && !workload->is_wrong[config] &&
                workload_allows(workload, probe, config))
                best = config;
        }
        if (best != NO_ROW)
            g_array_append_val(choices, best);
    }
}

static void find_choices(const Learner *learner, GArray *choices)
{
    size_t shapes = learner->shapes->len, configs = learner->workload->configs;
    g_autofree double *losses = g_new(double, shapes *configs), *totals = g_new0(double, configs);
    g_autofree double *least = g_new(double, shapes);
    for (size_t i = 0; i < shapes; i++) {
        guint32 shape = select_at(learner->shapes, i);
        least[i] = failure_loss * share_of(learner, shape);
        for (size_t config = 0; config < configs; config++)
            totals[config] += losses[config * shapes + i] =
                assumed_loss(learner, shape, config) * share_of(learner, shape);
    }
    while (choices->len < MAX_CHOICES) {
        guint32 best = NO_ROW;
        double most = least_gain * learner->total_share;
        for (guint32 config = 0; config < configs; config++) {
            double gain = 0;
            for (size_t i = 0; i < shapes; i++)
                gain += MAX(least[i] - losses[config * shapes + i], 0);
            best = gain > most ? config : best;
            most = MAX(most, gain);
        }
        if (best == NO_ROW)
            break;
        g_array_append_val(choices, best);
        for (size_t i = 0; i < shapes; i++)
            least[i] = MIN(least[i], losses[best * shapes + i]);
    }
    add_fallbacks(learner, choices, totals);
}

Value predictor_tile(const Predictor *predictor, int param, size_t choice)
{
    const Workload *workload = predictor->workload;
    return table_value(workload->table, workload->rows[select_at(predictor->choices, choice)],
                       param);
}

static double padding(const Predictor *predictor, Tiling tiling, size_t shape, size_t choice)
{
    double size = workload_sizes(predictor->workload, shape)[tiling.dimension];
    double tile = (double)predictor_tile(predictor, tiling.param, choice).i;
    return size > 0 ? ceil(size / tile) * tile / size : 1;
}

static bool can_be_tile(const Predictor *predictor, int param)
{
    bool varies = false;
    for (guint i = 0; i < predictor->choices->len; i++) {
        Value tile = predictor_tile(predictor, param, i);
        if (tile.type != VALUE_INT || tile.i < 1)
            return false;
        varies |= tile.i != predictor_tile(predictor, param, 0).i;
    }
    for (guint d = 0; d < predictor->workload->dimensions->len; d++)
        varies &= g_array_index(predictor->workload->dimensions, Dimension, d).param != param;
    return varies && !(table_param(predictor->workload->table, param)->param.flags & PARAM_DERIVED);
}

/* Takes the mean out of each of `lines` lines of cells, and returns the sum of what is left,
 * squared. */
static double centre(double *cells, size_t lines, size_t line_step, size_t length, size_t step)
{
    double squares = 0;
    for (double *line = cells; line < cells + lines * line_step; line += line_step) {
        double sum = 0, count = 0;
        for (size_t i = 0; i < length; i++) {
            sum += isnan(line[i * step]) ? 0 : line[i * step];
            count += !isnan(line[i * step]);
        }
        for (size_t i = 0; count && i < length; i++) {
            line[i * step] -= sum / count;
            squares += isnan(line[i * step]) ? 0 : line[i * step] * line[i * step];
        }
    }
    return squares;
}

/* Returns the variance that neither the shape, nor the config, nor the paddings explain. */
static double unexplained(const Learner *learner, const Tiling *extra)
{
    size_t shapes = learner->shapes->len, count = learner->count;
    g_autofree double *cells = g_new(double, shapes *count);
    for (size_t i = 0; i < shapes; i++) {
        guint32 shape = select_at(learner->shapes, i);
        for (size_t choice = 0; choice < count; choice++) {
            double loss = workload_loss(learner->workload, shape,
                                        select_at(learner->predictor->choices, choice));
            double waste = learner->paddings[shape * count + choice] +
                           (extra ? log(padding(learner->predictor, *extra, shape, choice)) : 0);
            cells[i * count + choice] = isfinite(loss) ? loss - waste : NAN;
        }
    }
    centre(cells, shapes, count, count, 1);
    return centre(cells, count, 1, shapes, count);
}

static bool add_tiling(Learner *learner, bool *is_tiled)
{
    Predictor *predictor = learner->predictor;
    const GArray *dimensions = learner->workload->dimensions;
    Tiling best = {0, -1};
    double least = unexplained(learner, NULL) * (1 - least_explained) - least_gain;
    for (int param = 0; param < (int)learner->workload->table->params->len; param++) {
        for (guint d = 0; d < dimensions->len && can_be_tile(predictor, param); d++) {
            if (is_tiled[d] || !g_array_index(dimensions, Dimension, d).is_int)
                continue;
            double left = unexplained(learner, &(Tiling){d, param});
            best = left < least ? (Tiling){d, param} : best;
            least = MIN(least, left);
        }
    }
    if (best.param < 0)
        return false;
    is_tiled[best.dimension] = true;
    g_array_append_val(predictor->tilings, best);
    for (size_t cell = 0; cell < learner->workload->shapes * learner->count; cell++)
        learner->paddings[cell] +=
            log(padding(predictor, best, cell / learner->count, cell % learner->count));
    return true;
}

static void find_residuals(Learner *learner, size_t shape)
{
    size_t first = shape * learner->count;
    double least = INFINITY;
    for (size_t i = 0; i < learner->count; i++) {
        if (isfinite(
                workload_loss(learner->workload, shape, select_at(learner->predictor->choices, i))))
            least =
                MIN(least, assumed_loss(learner, shape, select_at(learner->predictor->choices, i)) -
                               learner->paddings[first + i]);
    }
    for (size_t i = 0; i < learner->count; i++) {
        guint32 config = select_at(learner->predictor->choices, i);
        double loss = learner->losses[first + i] = assumed_loss(learner, shape, config);
        if (isfinite(workload_loss(learner->workload, shape, config)))
            learner->residuals[first + i] = loss - learner->paddings[first + i] - least;
        else
            learner->residuals[first + i] =
                workload_allows(learner->workload, shape, config) ? loss : NAN;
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
            double share = isnan(residual) ? 0 : share_of(learner, shapes[i]);
            sum += share ? share * residual : 0;
            total += share;
        }
        means[choice] = total > 0 ? sum / total : fallback ? fallback[choice] : failure_loss;
    }
    double loss = 0;
    for (size_t i = 0; i < count; i++) {
        double least = INFINITY, picked = failure_loss;
        for (size_t choice = 0, cell = shapes[i] * learner->count; choice < learner->count;
             choice++, cell++) {
            if (isnan(learner->residuals[cell]) || means[choice] + learner->paddings[cell] >= least)
                continue;
            least = means[choice] + learner->paddings[cell];
            picked = learner->losses[cell];
        }
        loss += picked * share_of(learner, shapes[i]);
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
        costs[i] = (int)lround(1000 * exp(MIN(estimates[i] - least, failure_loss)));
    return costs;
}

typedef struct {
    const double *means, *estimates; /* NULL at the root */
    size_t shapes;
    int depth;
} Parent;

static Branch *grow(const Learner *learner, guint32 *shapes, size_t count, Parent parent)
{
    g_autofree double *means = g_new(double, learner->count),
                      *estimates = g_new(double, learner->count);
    double loss = judge(learner, shapes, count, parent.means, means);
    double trust = (double)parent.shapes / (double)(parent.shapes + 1);
    for (size_t i = 0; i < learner->count; i++)
        estimates[i] =
            parent.means ? parent.estimates[i] + trust * (means[i] - parent.means[i]) : means[i];
    Splitter splitter = {learner, shapes, count,
                         means,   loss,   .gain = least_gain * learner->total_share};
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
    Predictor *predictor = g_new(Predictor, 1);
    *predictor = (Predictor){workload, g_array_new(false, false, sizeof(guint32)),
                             .tilings = g_array_new(false, false, sizeof(Tiling))};
    g_autofree double *unmeasured = g_new0(double, workload->shapes);
    Learner learner = {workload, predictor, shapes, .unmeasured = unmeasured};
    for (guint i = 0; i < shapes->len; i++) {
        unmeasured[select_at(shapes, i)] = assume_unmeasured(workload, select_at(shapes, i));
        learner.total_share += share_of(&learner, select_at(shapes, i));
    }
    if (choices)
        g_array_append_vals(predictor->choices, choices->data, choices->len);
    else
        find_choices(&learner, predictor->choices);
    if (!predictor->choices->len)
        g_array_append_val(predictor->choices, workload->picks[select_at(shapes, 0)]);
    learner.count = predictor->choices->len;
    size_t cells = workload->shapes * learner.count;
    g_autofree double *room = g_new0(double, 3 * cells);
    learner.losses = room;
    learner.paddings = room + cells;
    learner.residuals = room + 2 * cells;
    g_autofree bool *is_tiled = g_new0(bool, workload->dimensions->len);
    /* Any tile fits fewer shapes than this by chance. */
    while (shapes->len >= 4 && add_tiling(&learner, is_tiled))
        continue;
    for (guint i = 0; i < shapes->len; i++)
        find_residuals(&learner, select_at(shapes, i));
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
        double cost = leaf->costs[choice];
        for (guint i = 0; i < predictor->tilings->len; i++)
            cost *= padding(predictor, g_array_index(predictor->tilings, Tiling, i), shape, choice);
        guint32 config = select_at(predictor->choices, choice);
        if (cost < least && workload_allows(predictor->workload, shape, config)) {
            least = cost;
            best = config;
        }
    }
    return best;
}
