/* Each split is on a feature of the problem or of the config, so each node of a tree is a set of
 * problems times a set of configs. A tree is therefore never stored. As it grows, it divides those
 * sets along with the samples, and each leaf adds its mean to its cells. */
#include "search/forest.h"

#include <math.h>

#include "base/hash.h"

enum { TREES = 12 };
enum { PROBLEMS, CONFIGS, AXES };

typedef struct {
    ForestAxis axes[AXES];
    ForestPrediction *sums; /* of the trees' scores, and of their squares */
    uint64_t random;
} Forest;

typedef struct {
    ForestSample *samples;
    int count;
    int *members[AXES];
    int sizes[AXES];
} TreeNode;

/* The levels up to `threshold` go to the left. */
typedef struct {
    int axis, feature, threshold;
    double merit;
} TreeSplit;

static int level_of(const Forest *forest, const TreeSplit *split, const ForestSample *sample)
{
    int member = split->axis == PROBLEMS ? sample->problem : sample->config;
    return forest->axes[split->axis].encodings[member].levels[split->feature];
}

/* Draws a threshold. The merit grows as the squared error falls, and is -1 if nothing is split. */
static void draw_split(Forest *forest, const TreeNode *node, TreeSplit *split)
{
    int counts[MOST_LEVELS] = {0}, low = MOST_LEVELS, high = 0;
    float sums[MOST_LEVELS] = {0};
    for (int i = 0; i < node->count; i++) {
        int level = level_of(forest, split, &node->samples[i]);
        counts[level]++;
        sums[level] += node->samples[i].score;
        low = MIN(low, level);
        high = MAX(high, level);
    }
    split->merit = -1;
    if (low >= high)
        return;
    forest->random = hash_scramble(forest->random);
    split->threshold = low + (int)(forest->random % (high - low));
    double count[2] = {0}, sum[2] = {0};
    for (int level = low; level <= high; level++) {
        count[level > split->threshold] += counts[level];
        sum[level > split->threshold] += sums[level];
    }
    split->merit = sum[0] * sum[0] / count[0] + sum[1] * sum[1] / count[1];
}

static TreeSplit choose_split(Forest *forest, const TreeNode *node)
{
    TreeSplit best = {.merit = -1};
    for (int axis = 0; axis < AXES && node->count > 1; axis++) {
        for (int feature = 0; feature < forest->axes[axis].features; feature++) {
            TreeSplit split = {.axis = axis, .feature = feature};
            draw_split(forest, node, &split);
            if (split.merit > best.merit)
                best = split;
        }
    }
    return best;
}

static void add_leaf(Forest *forest, const TreeNode *node)
{
    float mean = 0;
    for (int i = 0; i < node->count; i++)
        mean += node->samples[i].score / (float)node->count;
    for (int i = 0; i < node->sizes[CONFIGS]; i++) {
        ForestPrediction *row =
            forest->sums + (size_t)node->members[CONFIGS][i] * forest->axes[PROBLEMS].count;
        for (int j = 0; j < node->sizes[PROBLEMS]; j++) {
            row[node->members[PROBLEMS][j]].mean += mean;
            row[node->members[PROBLEMS][j]].deviation += mean * mean;
        }
    }
}

/* Makes `node` its own right child, and returns the left one. */
static TreeNode divide(const Forest *forest, TreeNode *node, const TreeSplit *split)
{
    TreeNode left = *node;
    int axis = split->axis, *members = node->members[axis];
    left.count = left.sizes[axis] = 0;
    for (int i = 0; i < node->count; i++) {
        ForestSample sample = node->samples[i];
        if (level_of(forest, split, &sample) <= split->threshold) {
            node->samples[i] = node->samples[left.count];
            node->samples[left.count++] = sample;
        }
    }
    for (int i = 0; i < node->sizes[axis]; i++) {
        int member = members[i];
        if (forest->axes[axis].encodings[member].levels[split->feature] <= split->threshold) {
            members[i] = members[left.sizes[axis]];
            members[left.sizes[axis]++] = member;
        }
    }
    node->samples += left.count;
    node->count -= left.count;
    node->members[axis] += left.sizes[axis];
    node->sizes[axis] -= left.sizes[axis];
    return left;
}

static void grow(Forest *forest, TreeNode node)
{
    for (TreeSplit split; (split = choose_split(forest, &node)).merit >= 0;)
        grow(forest, divide(forest, &node, &split));
    add_leaf(forest, &node);
}

static int *list_members(int count)
{
    int *members = g_new(int, count);
    for (int i = 0; i < count; i++)
        members[i] = i;
    return members;
}

ForestPrediction *forest_predict(ForestAxis problems, ForestAxis configs, ForestSample *samples,
                                 int count, uint64_t seed)
{
    size_t cells = (size_t)problems.count * configs.count;
    Forest forest = {{problems, configs}, g_new0(ForestPrediction, cells), seed};
    g_autofree int *rows = list_members(problems.count), *columns = list_members(configs.count);
    for (int tree = 0; tree < TREES; tree++)
        grow(&forest, (TreeNode){samples, count, {rows, columns}, {problems.count, configs.count}});
    for (ForestPrediction *cell = forest.sums; cell < forest.sums + cells; cell++) {
        cell->mean /= TREES;
        cell->deviation = sqrtf(fmaxf(cell->deviation / TREES - cell->mean * cell->mean, 0));
    }
    return forest.sums;
}
