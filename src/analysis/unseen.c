#include "analysis/unseen.h"

#include <math.h>

#include "analysis/predictor.h"
#include "analysis/select.h"
#include "base/cancel.h"

/* Shapes are left out one at a time while the work, in cells that are read, stays under EFFORT, and
 * otherwise in at least LEAST_FOLDS groups. */
enum { EFFORT = 400000000, LEAST_FOLDS = 5, CELLS_FOR_TREE = 32000 };

const char *const unseen_token_names[] = {"M", "num_tokens", "tokens", "batch_size", "batch", NULL};

/* Returns the index of the dimension that counts tokens, or -1. */
static int unseen_find_tokens(const GArray *dimensions)
{
    for (const char *const *name = unseen_token_names; *name; name++) {
        for (guint d = 0; d < dimensions->len; d++) {
            if (!g_ascii_strcasecmp(g_array_index(dimensions, Dimension, d).name, *name))
                return (int)d;
        }
    }
    return -1;
}

GArray *unseen_list_picks(const guint32 *picks, const GArray *shapes)
{
    GArray *configs = g_array_new(false, false, sizeof(guint32));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < shapes->len; i++) {
        guint32 config = picks[select_at(shapes, i)];
        if (config != NO_ROW && g_hash_table_add(seen, GUINT_TO_POINTER(config + 1)))
            g_array_append_val(configs, config);
    }
    return configs;
}

/* This is what an export would be without the shapes that are left out. */
typedef struct {
    const Workload *workload;
    GArray *shapes;
    guint32 *picks;  /* by shape of the workload */
    GArray *configs; /* the distinct picks */
    Predictor *predictor;
} Fold;

static void rechoose(Fold *fold, CoverGoal goal)
{
    const Workload *workload = fold->workload;
    size_t count = fold->shapes->len;
    g_autofree double *costs = g_new(double, count * workload->configs),
                      *shares = g_new(double, count);
    bool is_weighted = false, exact;
    for (size_t i = 0; i < count; i++) {
        shares[i] = workload->shares[select_at(fold->shapes, i)];
        is_weighted |= shares[i] != 1;
        for (size_t config = 0; config < workload->configs; config++) {
            double loss = workload_loss(workload, select_at(fold->shapes, i), config);
            bool serves =
                !isnan(loss) && !workload_is_cut_off(workload, select_at(fold->shapes, i), config);
            costs[config * count + i] = serves ? exp(loss) : INFINITY;
        }
    }
    g_autoptr(GArray) chosen = cover_choose(&(CostMatrix){count, workload->configs, costs},
                                            is_weighted ? shares : NULL, goal, &exact);
    for (size_t i = 0; i < count; i++) {
        guint32 *pick = &fold->picks[select_at(fold->shapes, i)];
        double least = INFINITY;
        *pick = NO_ROW;
        for (guint j = 0; j < chosen->len; j++) {
            double cost = costs[select_at(chosen, j) * count + i];
            *pick = cost < least ? select_at(chosen, j) : *pick;
            least = MIN(least, cost);
        }
    }
}

/* Returns INFINITY if the rule would never give `shape` the config of `other`. */
static double distance_by(const Fold *fold, UnseenRule rule, size_t shape, size_t other)
{
    const Workload *workload = fold->workload;
    if (rule == UNSEEN_NEAREST)
        return workload_allows(workload, shape, fold->picks[other])
                   ? workload_distance(workload, shape, other)
                   : INFINITY;
    int tokens = unseen_find_tokens(workload->dimensions);
    const double *ours = workload_sizes(workload, shape), *theirs = workload_sizes(workload, other);
    for (int d = 0; d < (int)workload->dimensions->len; d++) {
        if (d != tokens && ours[d] != theirs[d])
            return INFINITY;
    }
    if (tokens < 0 || (rule == UNSEEN_NEXT_TOKENS && theirs[tokens] < ours[tokens]))
        return INFINITY;
    return fabs(theirs[tokens] - ours[tokens]);
}

/* The shapes are in the order of an export's table, so a tie goes the same way as it does there. */
static guint32 pick_nearest(const Fold *fold, UnseenRule rule, size_t shape)
{
    guint32 best = NO_ROW;
    double least = INFINITY;
    for (guint i = 0; i < fold->shapes->len; i++) {
        guint32 other = select_at(fold->shapes, i);
        double distance =
            fold->picks[other] == NO_ROW ? INFINITY : distance_by(fold, rule, shape, other);
        best = distance < least ? fold->picks[other] : best;
        least = MIN(least, distance);
    }
    return best;
}

static guint32 pick_fastest(const Fold *fold, size_t shape)
{
    guint32 best = NO_ROW;
    double least = INFINITY;
    for (guint i = 0; i < fold->configs->len; i++) {
        double loss = workload_loss(fold->workload, shape, select_at(fold->configs, i));
        if (loss < least || (isinf(least) && (best == NO_ROW || isnan(loss))))
            best = select_at(fold->configs, i);
        least = fmin(least, loss);
    }
    return best;
}

static guint32 pick(const Fold *fold, UnseenRule rule, size_t shape)
{
    if (rule == UNSEEN_TIMED)
        return pick_fastest(fold, shape);
    if (rule != UNSEEN_SELECT)
        return pick_nearest(fold, rule, shape);
    guint32 config = predictor_pick(fold->predictor, shape);
    return config != NO_ROW ? config : pick_nearest(fold, UNSEEN_NEAREST, shape);
}

static void record(Unseen *unseen, const Workload *workload, size_t shape, guint32 config)
{
    /* In choosing what to tune next, a loss that is not known counts as a quarter. */
    double loss = config == NO_ROW ? NAN : workload_loss(workload, shape, config), urgency = 0.25;
    if (config == NO_ROW) {
        unseen->unserved++;
        urgency = 0;
    } else if (isfinite(loss)) {
        unseen->judged++;
        unseen->cut_off += workload_is_cut_off(workload, shape, config);
        unseen->total += loss * workload->shares[shape];
        unseen->shares += workload->shares[shape];
        unseen->worst = MAX(unseen->worst, loss);
        urgency = loss;
    } else if (isinf(loss) || !workload_allows(workload, shape, config)) {
        unseen->failed++;
        urgency = 10;
    } else {
        unseen->unmeasured++;
    }
    urgency *= workload->shares[shape];
    if (!unseen->weakest || urgency > unseen->weakest_loss) {
        unseen->weakest = workload;
        unseen->weakest_shape = shape;
        unseen->weakest_loss = urgency;
    }
}

static void add_fold(Unseen *unseen, const Workload *workload, CoverGoal goal, bool rechooses,
                     size_t first, size_t step)
{
    g_autoptr(GArray) shapes = g_array_new(false, false, sizeof(guint32));
    for (guint32 shape = 0; shape < workload->shapes; shape++) {
        if (shape % step != first)
            g_array_append_val(shapes, shape);
    }
    g_autofree guint32 *picks = g_memdup2(workload->picks, workload->shapes * sizeof *picks);
    Fold fold = {workload, shapes, .picks = picks};
    bool is_cover = goal.most || goal.within > 0;
    if (is_cover && rechooses && shapes->len)
        rechoose(&fold, goal);
    g_autoptr(GArray) configs = fold.configs = unseen_list_picks(picks, shapes);
    g_autoptr(Predictor) predictor = fold.predictor =
        configs->len ? predictor_new(workload, shapes, is_cover ? configs : NULL) : NULL;
    for (size_t shape = first; shape < workload->shapes; shape += step) {
        for (UnseenRule rule = 0; rule < UNSEEN_RULE_COUNT; rule++)
            record(&unseen[rule], workload, shape, predictor ? pick(&fold, rule, shape) : NO_ROW);
    }
}

void unseen_add(Unseen *unseen, const Workload *workload, CoverGoal goal, bool rechooses)
{
    size_t work = workload->shapes * (64 * workload->configs + CELLS_FOR_TREE);
    size_t folds = MIN(workload->shapes, MAX(EFFORT / work, LEAST_FOLDS));
    /* An even step through a grid of shapes would leave out all those of one size together. */
    folds |= folds < workload->shapes;
    for (size_t first = 0; first < folds && !cancel_asked(); first++)
        add_fold(unseen, workload, goal, rechooses, first, folds);
}

double unseen_mean(const Unseen *unseen)
{
    return unseen->shares > 0 ? exp(unseen->total / unseen->shares) : NAN;
}

double unseen_worst(const Unseen *unseen)
{
    return unseen->judged ? exp(unseen->worst) : NAN;
}
