#include "analysis/workload.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/select.h"
#include "analysis/weights.h"

enum { MAX_SHAPES = 512, MAX_CONFIGS = 1024 };

typedef struct {
    uint64_t key;
    guint32 row;
    double least;  /* the loss of `row` */
    double gained; /* over the shapes, against a config that is twice as slow as the winner */
    bool is_picked;
    guint32 number; /* in the workload; NO_ROW if it is left out */
} Config;

static double loss_of(const Ranking *ranking, size_t row)
{
    double slowdown = ranking_slowdown(ranking, row);
    if (ranking->rank[row] && !isnan(slowdown))
        return log(MAX(slowdown, 1));
    return cover_row_fails(ranking, row) ? INFINITY : NAN;
}

static int by_merit(const void *a, const void *b)
{
    const Config *x = *(Config *const *)a, *y = *(Config *const *)b;
    if (x->is_picked != y->is_picked)
        return y->is_picked - x->is_picked;
    if (x->gained != y->gained)
        return x->gained < y->gained ? 1 : -1;
    return (x->row > y->row) - (x->row < y->row);
}

/* Returns a map from each key to its Config. Only a config that worked somewhere has one. */
static GHashTable *number_configs(Workload *workload, const Cover *cover, const GArray *problems,
                                  const GPtrArray *by_problem, const uint64_t *keys)
{
    GHashTable *configs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint shape = 0; shape < problems->len; shape++) {
        const GArray *rows = by_problem->pdata[select_at(problems, shape)];
        for (guint i = 0; i < rows->len; i++) {
            guint32 row = select_at(rows, i);
            double loss = loss_of(cover->ranking, row);
            if (!isfinite(loss) || cover_row_is_cut_off(cover->ranking, row))
                continue;
            Config *config = g_hash_table_lookup(configs, &keys[row]);
            if (!config) {
                config =
                    g_memdup2(&(Config){keys[row], row, loss, .number = NO_ROW}, sizeof *config);
                g_hash_table_add(configs, config);
                g_ptr_array_add(order, config);
            }
            bool is_picked = row == cover_problem(cover, select_at(problems, shape))->row;
            if (!config->is_picked && (is_picked || loss < config->least))
                *config = (Config){config->key, row, loss, config->gained, is_picked, NO_ROW};
            config->gained += MAX(G_LN2 - loss, 0.01 * exp(-loss));
        }
    }
    g_ptr_array_sort(order, by_merit);
    workload->configs = MIN(order->len, MAX_CONFIGS);
    workload->rows = g_new(guint32, workload->configs);
    for (guint32 i = 0; i < workload->configs; i++) {
        Config *config = order->pdata[i];
        config->number = i;
        workload->rows[i] = config->row;
    }
    return configs;
}

static void fill_losses(Workload *workload, const Ranking *ranking, size_t shape,
                        const GArray *rows, GHashTable *configs, const uint64_t *keys)
{
    double *losses = workload->losses + shape * workload->configs;
    for (size_t i = 0; i < workload->configs; i++)
        losses[i] = NAN;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        const Config *config = g_hash_table_lookup(configs, &keys[row]);
        if (!config || config->number == NO_ROW)
            continue;
        losses[config->number] = fmin(losses[config->number], loss_of(ranking, row));
        workload->is_cut_off[shape * workload->configs + config->number] |=
            cover_row_is_cut_off(ranking, row);
        workload->is_wrong[config->number] |=
            table_row(ranking->table, row)->status == STATUS_WRONG;
    }
}

/* Each probe changes one dimension of a tuned shape, or all of them. */
static void add_probes(GArray *sizes, const GArray *dimensions, size_t shape)
{
    static const struct {
        double factor, offset;
    } changes[] = {{0, 1}, {0, 2}, {0, 4}, {0, 8},  {0, 16},  {0, 32}, {1, 1},
                   {1, 2}, {1, 4}, {1, 8}, {1, 16}, {0.5, 0}, {4, 0},  {64, 0}};
    guint count = dimensions->len;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        for (guint changed = 0; changed < count + (count > 1); changed++) {
            for (guint d = 0; d < count; d++) {
                double size = g_array_index(sizes, double, shape *count + d);
                if (changed == d || changed == count)
                    size = ceil(size * changes[i].factor + changes[i].offset);
                g_array_append_val(sizes, size);
            }
        }
    }
}

static void fill_shapes(Workload *workload, const Cover *cover, const GArray *problems)
{
    const GArray *dimensions = workload->dimensions;
    GArray *sizes = g_array_sized_new(false, false, sizeof(double), 1);
    int weights = weights_column(cover->ranking);
    double total = 0;
    for (guint shape = 0; shape < problems->len; shape++) {
        guint32 row = cover_problem(cover, select_at(problems, shape))->row;
        for (guint d = 0; d < dimensions->len; d++) {
            double size = value_as_double(
                table_value(workload->table, row, g_array_index(dimensions, Dimension, d).param));
            g_array_append_val(sizes, size);
        }
        total += workload->shares[shape] = weights_share(cover->ranking, weights, row);
    }
    for (guint shape = 0; shape < problems->len; shape++)
        workload->shares[shape] = total > 0 ? workload->shares[shape] / total * problems->len : 1;
    add_probes(sizes, dimensions, 0);
    add_probes(sizes, dimensions, problems->len - 1);
    workload->shapes_with_probes = dimensions->len ? sizes->len / dimensions->len : problems->len;
    workload->sizes = (double *)(void *)g_array_free(sizes, false);
}

Workload *workload_new(const Cover *cover, const GArray *problems, const GPtrArray *by_problem,
                       const uint64_t *keys, const GArray *dimensions, ConfigRules *rules)
{
    size_t shapes = MIN(problems->len, MAX_SHAPES);
    g_autoptr(GArray) sample = g_array_new(false, false, sizeof(guint32));
    for (size_t i = 0; i < shapes; i++)
        g_array_append_val(sample, g_array_index(problems, guint32, i * problems->len / shapes));
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){
        cover->ranking->table,          dimensions, rules, shapes, .shares = g_new(double, shapes),
        .picks = g_new(guint32, shapes)};
    fill_shapes(workload, cover, sample);
    g_autoptr(GHashTable) configs = number_configs(workload, cover, sample, by_problem, keys);
    workload->is_wrong = g_new0(bool, workload->configs);
    workload->losses = g_new(double, shapes * workload->configs);
    workload->is_cut_off = g_new0(bool, shapes * workload->configs);
    workload->allowed = g_new0(guint8, workload->shapes_with_probes * workload->configs);
    for (guint shape = 0; shape < shapes; shape++) {
        guint32 problem = select_at(sample, shape);
        fill_losses(workload, cover->ranking, shape, by_problem->pdata[problem], configs, keys);
        const Config *pick =
            g_hash_table_lookup(configs, &keys[cover_problem(cover, problem)->row]);
        workload->picks[shape] = pick->number;
    }
    return workload;
}

void workload_free(Workload *workload)
{
    g_free(workload->sizes);
    g_free(workload->shares);
    g_free(workload->picks);
    g_free(workload->rows);
    g_free(workload->is_wrong);
    g_free(workload->losses);
    g_free(workload->is_cut_off);
    g_free(workload->allowed);
    g_free(workload);
}

bool workload_allows(const Workload *workload, size_t shape, size_t config)
{
    enum { UNASKED, FORBIDDEN, ALLOWED };
    guint8 *answer = &workload->allowed[shape * workload->configs + config];
    if (*answer == UNASKED)
        *answer = config_rules_allow(workload->rules, workload->rows[config],
                                     workload_sizes(workload, shape))
                      ? ALLOWED
                      : FORBIDDEN;
    return *answer == ALLOWED;
}

double workload_distance(const Workload *workload, size_t a, size_t b)
{
    const double *x = workload_sizes(workload, a), *y = workload_sizes(workload, b);
    double distance = 1;
    for (guint d = 0; d < workload->dimensions->len; d++) {
        double low = MIN(x[d], y[d]), high = MAX(x[d], y[d]);
        distance *= low > 0 ? high / low : 1 + high - low;
    }
    return distance;
}
