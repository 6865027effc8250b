#include "analysis/tilings.h"

#include <math.h>

#include "analysis/select.h"

/* Any tile fits fewer shapes than this by chance. */
enum { LEAST_SHAPES = 4 };
/* A tiling must explain this share of the variance, and at least this much. */
static const double least_share = 0.1, least_variance = 0.001;

int64_t tiling_tile(const Workload *workload, Tiling tiling, size_t config)
{
    Value tile = table_value(workload->table, workload->rows[config], tiling.param);
    return tile.type == VALUE_INT && tile.i > 0 ? tile.i : 1;
}

static double padding(const Workload *workload, Tiling tiling, const double *sizes, size_t config)
{
    double size = sizes[tiling.dimension], tile = (double)tiling_tile(workload, tiling, config);
    return size > 0 ? ceil(size / tile) * tile / size : 1;
}

double tilings_pad(const Workload *workload, const GArray *tilings, const double *sizes,
                   size_t config, double cost)
{
    for (guint i = 0; i < tilings->len; i++)
        cost *= padding(workload, g_array_index(tilings, Tiling, i), sizes, config);
    return cost;
}

typedef struct {
    const Workload *workload;
    const GArray *shapes, *configs;
    double *losses; /* by shape, then by config, less the paddings so far; NAN if there is none */
} Sample;

static bool can_be_tile(const Sample *sample, int param)
{
    const Workload *workload = sample->workload;
    bool varies = false;
    for (guint i = 1; i < sample->configs->len; i++)
        varies |= tiling_tile(workload, (Tiling){0, param}, select_at(sample->configs, i)) !=
                  tiling_tile(workload, (Tiling){0, param}, select_at(sample->configs, 0));
    for (guint d = 0; d < workload->dimensions->len; d++)
        varies &= g_array_index(workload->dimensions, Dimension, d).param != param;
    return varies && !(table_param(workload->table, param)->param.flags & PARAM_DERIVED);
}

static void take_padding(const Sample *sample, Tiling tiling, double *losses)
{
    for (guint i = 0; i < sample->shapes->len; i++) {
        const double *sizes = workload_sizes(sample->workload, select_at(sample->shapes, i));
        for (guint j = 0; j < sample->configs->len; j++)
            *losses++ -=
                log(padding(sample->workload, tiling, sizes, select_at(sample->configs, j)));
    }
}

/* Takes the mean out of each of `lines` lines of cells, and returns the sum of the squares left. */
static double centre(double *cells, size_t lines, size_t line_step, size_t length, size_t step)
{
    double squares = 0;
    for (double *line = cells; line < cells + lines * line_step; line += line_step) {
        double sum = 0, count = 0;
        for (size_t i = 0; i < length; i++) {
            sum += isnan(line[i * step]) ? 0 : line[i * step];
            count += !isnan(line[i * step]);
        }
        for (size_t i = 0; count > 0 && i < length; i++) {
            line[i * step] -= sum / count;
            squares += isnan(line[i * step]) ? 0 : line[i * step] * line[i * step];
        }
    }
    return squares;
}

/* Returns the variance that neither the shape, nor the config, nor the paddings explain. */
static double unexplained(const Sample *sample, const Tiling *extra)
{
    size_t shapes = sample->shapes->len, configs = sample->configs->len;
    g_autofree double *cells = g_memdup2(sample->losses, sizeof(double) * shapes * configs);
    if (extra)
        take_padding(sample, *extra, cells);
    centre(cells, shapes, configs, configs, 1);
    return centre(cells, configs, 1, shapes, configs);
}

/* The answer's `param` is -1 if no tiling explains enough. */
static Tiling find_next(const Sample *sample, const bool *is_tiled)
{
    const GArray *dimensions = sample->workload->dimensions;
    Tiling best = {0, -1};
    double least = unexplained(sample, NULL) * (1 - least_share) - least_variance;
    for (int param = 0; param < (int)sample->workload->table->params->len; param++) {
        for (guint d = 0; d < dimensions->len && can_be_tile(sample, param); d++) {
            if (is_tiled[d] || !g_array_index(dimensions, Dimension, d).is_int)
                continue;
            double left = unexplained(sample, &(Tiling){d, param});
            best = left < least ? (Tiling){d, param} : best;
            least = MIN(least, left);
        }
    }
    return best;
}

GArray *tilings_find(const Workload *workload, const GArray *shapes, const GArray *configs)
{
    GArray *tilings = g_array_new(false, false, sizeof(Tiling));
    if (shapes->len < LEAST_SHAPES || configs->len < 2)
        return tilings;
    size_t size = (size_t)shapes->len * configs->len;
    g_autofree double *losses = g_new(double, size);
    for (size_t i = 0; i < size; i++) {
        double loss = workload_loss(workload, select_at(shapes, i / configs->len),
                                    select_at(configs, i % configs->len));
        losses[i] = isfinite(loss) ? loss : NAN;
    }
    Sample sample = {workload, shapes, configs, losses};
    g_autofree bool *is_tiled = g_new0(bool, workload->dimensions->len);
    for (Tiling next; (next = find_next(&sample, is_tiled)).param >= 0;) {
        is_tiled[next.dimension] = true;
        g_array_append_val(tilings, next);
        take_padding(&sample, next, losses);
    }
    return tilings;
}
