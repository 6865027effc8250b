#include "analysis/selector.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"

/* The nearest of more shapes than this takes too long to find at run time. */
enum { MOST_FOR_NEAREST = 128 };
/* Choosing a cover again for each shape that is left out takes too long past these sizes. */
enum { MOST_CELLS_TO_RECHOOSE = 20000, MOST_CONFIGS_TO_RECHOOSE = 6 };

static void add_key(Selector *selector, int param)
{
    const Table *table = selector->cover->ranking->table;
    bool is_used = false, is_number = true, is_int = true;
    for (guint i = 0; i < selector->cover->problems->len; i++) {
        guint32 row = cover_problem(selector->cover, i)->row;
        if (row == NO_ROW)
            continue;
        Value value = table_value(table, row, param);
        is_used |= value.type != VALUE_MISSING;
        is_number &= value_is_number(value);
        is_int &= value.type != VALUE_FLOAT;
    }
    Dimension dimension = {param, table_param(table, param)->param.name, is_int};
    if (is_used && is_number)
        g_array_append_val(selector->dimensions, dimension);
    else if (is_used)
        g_array_append_val(selector->labels, param);
}

static int compare_labels(const Selector *selector, guint32 a, guint32 b)
{
    const Table *table = selector->cover->ranking->table;
    for (guint i = 0; i < selector->labels->len; i++) {
        int param = g_array_index(selector->labels, int, i);
        Value x = table_value(table, a, param), y = table_value(table, b, param);
        if (value_equal(x, y))
            continue;
        /* This is the order of strcmp in a C header, where a missing label is empty. */
        g_autofree char *first = x.type == VALUE_MISSING ? g_strdup("") : value_to_string(x);
        g_autofree char *second = y.type == VALUE_MISSING ? g_strdup("") : value_to_string(y);
        int order = strcmp(first, second);
        return order ? order : value_compare(x, y);
    }
    return 0;
}

static int compare_problems(const void *a, const void *b, void *data)
{
    const Selector *selector = data;
    const Table *table = selector->cover->ranking->table;
    guint32 x = cover_problem(selector->cover, *(const guint32 *)a)->row;
    guint32 y = cover_problem(selector->cover, *(const guint32 *)b)->row;
    int order = compare_labels(selector, x, y);
    for (guint d = 0; !order && d < selector->dimensions->len; d++) {
        int param = g_array_index(selector->dimensions, Dimension, d).param;
        order = value_compare(table_value(table, x, param), table_value(table, y, param));
    }
    return order;
}

/* Returns a selection for each of the cover's problems. */
static GPtrArray *group_rows(const Ranking *ranking, const GArray *rows)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (!i || ranking->problem[row] != ranking->problem[select_at(rows, i - 1)])
            g_ptr_array_add(groups, g_array_new(false, false, sizeof(guint32)));
        g_array_append_val(groups->pdata[groups->len - 1], row);
    }
    return groups;
}

static void add_workloads(Selector *selector, const GArray *problems, const GArray *rows)
{
    const Cover *cover = selector->cover;
    g_autoptr(GPtrArray) by_problem = group_rows(cover->ranking, rows);
    g_autofree uint64_t *keys = cover_config_keys(cover->ranking);
    g_autoptr(GArray) alike = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < problems->len; i++) {
        g_array_append_val(alike, g_array_index(problems, guint32, i));
        if (i + 1 < problems->len && !compare_labels(selector, select_at(selector->rows, i),
                                                     select_at(selector->rows, i + 1)))
            continue;
        g_ptr_array_add(selector->workloads, workload_new(cover, alike, by_problem, keys,
                                                          selector->dimensions, selector->rules));
        g_array_set_size(alike, 0);
    }
}

/* Whether the row's problem can be given to the selector, and would pass for an untuned one. */
static bool can_be_asked(const Selector *selector, guint32 row)
{
    const Table *table = selector->cover->ranking->table;
    g_autoptr(Point) problem = cover_problem_point(selector->cover->ranking, row);
    int others = problem->count - (int)selector->dimensions->len;
    for (guint i = 0; i < selector->labels->len; i++)
        others -=
            table_value(table, row, g_array_index(selector->labels, int, i)).type != VALUE_MISSING;
    for (guint d = 0; d < selector->dimensions->len; d++) {
        const Dimension *dimension = &g_array_index(selector->dimensions, Dimension, d);
        Value size = table_value(table, row, dimension->param);
        if (!value_is_number(size) || (dimension->is_int && size.type == VALUE_FLOAT))
            return false;
    }
    return !others && selector->dimensions->len;
}

/* Adds the problems that have no config, and those that a filter left out although a config that
 * may be selected fails on them. */
static void list_unserved(Selector *selector)
{
    const Cover *cover = selector->cover;
    const Ranking *ranking = cover->ranking;
    g_autofree bool *is_settled = g_new0(bool, ranking->problem_count);
    for (guint i = 0; i < cover->problems->len; i++) {
        const CoverProblem *problem = cover_problem(cover, i);
        is_settled[ranking->problem[problem->sample]] = true;
        if (problem->row == NO_ROW && can_be_asked(selector, problem->sample))
            g_array_append_val(selector->unserved, problem->sample);
    }
    g_autofree uint64_t *keys = cover_config_keys(ranking);
    g_autoptr(GHashTable) shipped = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) rows = selector_list_choices(selector);
    g_array_append_vals(rows, selector->rows->data, selector->rows->len);
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(shipped, &keys[select_at(rows, i)]);
    for (guint32 row = 0; row < ranking->size; row++) {
        if (is_settled[ranking->problem[row]] || !cover_row_fails(ranking, row) ||
            !g_hash_table_contains(shipped, &keys[row]))
            continue;
        is_settled[ranking->problem[row]] = true;
        if (can_be_asked(selector, row))
            g_array_append_val(selector->unserved, row);
    }
}

static void learn(Selector *selector, const Workload *workload)
{
    const Cover *cover = selector->cover;
    g_autoptr(GArray) shapes = g_array_new(false, false, sizeof(guint32));
    for (guint32 shape = 0; shape < workload->shapes; shape++)
        g_array_append_val(shapes, shape);
    bool is_cover = cover->goal.most || cover->goal.within > 0;
    g_autoptr(GArray) choices = is_cover ? unseen_list_picks(workload->picks, shapes) : NULL;
    g_ptr_array_add(selector->predictors, predictor_new(workload, shapes, choices));
    unseen_add(selector->unseen, workload, cover->goal,
               cover->exact && cover->configs->len <= MOST_CONFIGS_TO_RECHOOSE &&
                   selector->workloads->len == 1 &&
                   workload->shapes * workload->configs <= MOST_CELLS_TO_RECHOOSE);
}

static bool is_nearest_better(const Selector *selector)
{
    const Unseen *nearest = &selector->unseen[UNSEEN_NEAREST],
                 *predicted = &selector->unseen[UNSEEN_SELECT];
    if (selector->rows->len > MOST_FOR_NEAREST || nearest->failed > predicted->failed ||
        nearest->judged < predicted->judged)
        return false;
    return nearest->failed < predicted->failed || unseen_mean(nearest) < unseen_mean(predicted);
}

Selector *selector_new(const Cover *cover, const GArray *rows, const Spec *spec)
{
    const Ranking *ranking = cover->ranking;
    Selector *selector = g_new(Selector, 1);
    *selector =
        (Selector){cover,
                   g_array_new(false, false, sizeof(guint32)),
                   g_array_new(false, false, sizeof(guint32)),
                   g_array_new(false, false, sizeof(Dimension)),
                   g_array_new(false, false, sizeof(int)),
                   .workloads = g_ptr_array_new_with_free_func((GDestroyNotify)workload_free),
                   .predictors = g_ptr_array_new_with_free_func((GDestroyNotify)predictor_free)};
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        Param param = table_param(ranking->table, i)->param;
        if (!(param.flags & PARAM_DERIVED) && split_is_problem(ranking->split, param.name))
            add_key(selector, i);
    }
    selector->rules = config_rules_new(ranking->table, spec, selector->dimensions);
    g_autoptr(GArray) problems = g_array_new(false, false, sizeof(guint32));
    for (guint32 i = 0; i < cover->problems->len; i++) {
        if (cover_problem(cover, i)->row != NO_ROW)
            g_array_append_val(problems, i);
    }
    g_array_sort_with_data(problems, compare_problems, selector);
    for (guint i = 0; i < problems->len; i++)
        g_array_append_vals(selector->rows, &cover_problem(cover, select_at(problems, i))->row, 1);
    if (selector->dimensions->len)
        add_workloads(selector, problems, rows);
    for (guint i = 0; i < selector->workloads->len; i++)
        learn(selector, selector->workloads->pdata[i]);
    list_unserved(selector);
    selector->prefers_nearest = is_nearest_better(selector);
    if (selector->prefers_nearest)
        selector->unseen[UNSEEN_SELECT] = selector->unseen[UNSEEN_NEAREST];
    return selector;
}

void selector_free(Selector *selector)
{
    if (!selector)
        return;
    g_ptr_array_unref(selector->predictors);
    g_ptr_array_unref(selector->workloads);
    config_rules_free(selector->rules);
    g_array_unref(selector->labels);
    g_array_unref(selector->dimensions);
    g_array_unref(selector->unserved);
    g_array_unref(selector->rows);
    g_free(selector);
}

GArray *selector_list_choices(const Selector *selector)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < selector->predictors->len; i++) {
        const Predictor *predictor = selector->predictors->pdata[i];
        for (guint j = 0; j < predictor->choices->len; j++)
            g_array_append_val(rows, predictor->workload->rows[select_at(predictor->choices, j)]);
    }
    return rows;
}

/* Returns a size between two others. It stays a multiple of the largest power of two that leaves
 * room for one, since rules and kernels tend to want that. */
static double size_between(double a, double b, bool is_int)
{
    double low = MIN(a, b), high = MAX(a, b),
           middle = low > 0 ? sqrt(low * high) : (low + high) / 2;
    if (!is_int || high - low < 2)
        return is_int ? a : middle;
    double step = exp2(floor(log2(MAX(MIN(high - low, fabs(middle)) / 2, 1))));
    return CLAMP(round(middle / step) * step, low + 1, high - 1);
}

/* A problem counts as tuned even if it is filtered out, or if no config works for it. */
static bool is_tuned(const Selector *selector, const Workload *workload, const double *sizes)
{
    const Ranking *ranking = selector->cover->ranking;
    for (guint32 row = 0; row < ranking->size; row++) {
        guint d = 0;
        for (; d < selector->dimensions->len; d++) {
            Value value = table_value(ranking->table, row,
                                      g_array_index(selector->dimensions, Dimension, d).param);
            if (!value_is_number(value) || value_as_double(value) != sizes[d])
                break;
        }
        if (d == selector->dimensions->len && !compare_labels(selector, row, workload->rows[0]))
            return true;
    }
    return false;
}

static bool is_worth_tuning(const Selector *selector, const Workload *workload, const double *sizes)
{
    for (guint d = 0; d < selector->dimensions->len; d++) {
        if (!(fabs(sizes[d]) < 0x1p53))
            return false;
    }
    for (size_t config = 0; config < workload->configs; config++) {
        if (config_rules_allow(selector->rules, workload->rows[config], sizes))
            return !is_tuned(selector, workload, sizes);
    }
    return false;
}

/* The config changes somewhere between the shape and its nearest neighbour that has another. */
static bool find_between(const Selector *selector, const Workload *workload, size_t shape,
                         double *sizes)
{
    enum { MOST_TRIES = 16 };
    g_autofree bool *tried = g_new0(bool, workload->shapes);
    tried[shape] = true;
    for (size_t attempt = 1; attempt < MIN(workload->shapes, MOST_TRIES); attempt++) {
        size_t best = 0;
        double least = INFINITY;
        for (size_t other = 0; other < workload->shapes; other++) {
            double distance = log(workload_distance(workload, shape, other)) *
                              (workload->picks[other] == workload->picks[shape] ? 2 : 1);
            if (!tried[other] && distance < least) {
                least = distance;
                best = other;
            }
        }
        tried[best] = true;
        for (guint d = 0; d < selector->dimensions->len; d++)
            sizes[d] =
                size_between(workload_sizes(workload, shape)[d], workload_sizes(workload, best)[d],
                             g_array_index(selector->dimensions, Dimension, d).is_int);
        if (is_worth_tuning(selector, workload, sizes))
            return true;
    }
    return false;
}

/* Doubles the last shape in one dimension. Those that were varied come first. */
static bool find_beyond(const Selector *selector, const Workload *workload, double *sizes)
{
    guint count = selector->dimensions->len;
    const double *first = workload_sizes(workload, 0),
                 *last = workload_sizes(workload, workload->shapes - 1);
    for (guint i = 0; i < 2 * count; i++) {
        guint d = i % count;
        memcpy(sizes, last, count * sizeof *sizes);
        sizes[d] *= 2;
        if (last[d] > 1 && (i >= count || first[d] != last[d]) &&
            is_worth_tuning(selector, workload, sizes))
            return true;
    }
    return false;
}

Point *selector_tune_next(const Selector *selector, UnseenRule rule)
{
    const Unseen *unseen = &selector->unseen[rule];
    const Workload *workload = unseen->weakest;
    g_autofree double *sizes = g_new(double, selector->dimensions->len + 1);
    if (!workload || (!find_between(selector, workload, unseen->weakest_shape, sizes) &&
                      !find_beyond(selector, workload, sizes)))
        return NULL;
    Point *point = cover_problem_point(selector->cover->ranking, workload->rows[0]);
    for (guint d = 0; d < selector->dimensions->len; d++) {
        const Dimension *dimension = &g_array_index(selector->dimensions, Dimension, d);
        for (Binding *binding = point->bindings; binding < point->bindings + point->count;
             binding++) {
            if (binding->param.name != dimension->name)
                continue;
            if (binding->value.type == VALUE_BOOL)
                binding->value = value_bool(sizes[d] != 0);
            else
                binding->value =
                    dimension->is_int ? value_int((int64_t)sizes[d]) : value_float(sizes[d]);
        }
    }
    return point;
}
