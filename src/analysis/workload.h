/* The measurements that a selector learns from, as a matrix of shapes and configs. A workload holds
 * problems that differ only in their dimensions. Of a large table it holds a sample of the shapes,
 * and the configs that do best on those. */
#pragma once

#include "analysis/config_rules.h"
#include "analysis/cover.h"

typedef struct {
    const Table *table;
    const GArray *dimensions; /* of Dimension */
    ConfigRules *rules;

    size_t shapes, configs;
    /* The tuned shapes are followed by awkward ones that were not tuned, such as odd sizes. They
     * have only sizes, and show which configs are needed to keep the rules. */
    size_t shapes_with_probes;
    double *sizes;  /* by shape, then by dimension */
    double *shares; /* by shape, with a mean of 1 */
    guint32 *picks; /* by shape: its config in the cover */
    guint32 *rows;  /* by config: its best row */
    bool *is_wrong; /* by config: it gave a wrong answer on some shape */
    /* By shape, then by config: the logarithm of the slowdown, NAN if it was not measured, and
     * INFINITY if it failed. */
    double *losses;
    bool *is_cut_off; /* for each of the losses: it is only a lower bound */
    guint8 *allowed;  /* remembers workload_allows */
} Workload;

/* `problems` (guint32) are indices into the cover's, and each has a config. `by_problem` has a
 * GArray of the selected rows for each of the cover's problems, and `keys` is from
 * cover_config_keys. */
Workload *workload_new(const Cover *cover, const GArray *problems, const GPtrArray *by_problem,
                       const uint64_t *keys, const GArray *dimensions, ConfigRules *rules);
void workload_free(Workload *workload);

static inline const double *workload_sizes(const Workload *workload, size_t shape)
{
    return workload->sizes + shape * workload->dimensions->len;
}

static inline double workload_loss(const Workload *workload, size_t shape, size_t config)
{
    return workload->losses[shape * workload->configs + config];
}

static inline bool workload_is_cut_off(const Workload *workload, size_t shape, size_t config)
{
    return workload->is_cut_off[shape * workload->configs + config];
}

/* Whether the rules would let the shape have the config, if the shape were not tuned. */
bool workload_allows(const Workload *workload, size_t shape, size_t config);
/* Returns the product of the ratios between two shapes' sizes, which is 1 for equal shapes. */
double workload_distance(const Workload *workload, size_t a, size_t b);
