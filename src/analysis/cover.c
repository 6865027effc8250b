#include "analysis/cover.h"

#include <math.h>

#include "analysis/order.h"
#include "analysis/select.h"
#include "analysis/weighted_cover.h"
#include "analysis/weights.h"
#include "spec/weight.h"

static bool is_part(const Ranking *ranking, Param param, bool of_problem)
{
    return !(param.flags & PARAM_DERIVED) &&
           split_is_problem(ranking->split, param.name) == of_problem &&
           !(g_str_equal(param.name, PARAM_WEIGHT) && weights_column(ranking) >= 0);
}

static Point *part_of(const Ranking *ranking, size_t row, bool of_problem)
{
    Point *point = table_point(ranking->table, row);
    int kept = 0;
    for (int i = 0; i < point->count; i++) {
        if (is_part(ranking, point->bindings[i].param, of_problem))
            point->bindings[kept++] = point->bindings[i];
    }
    point->count = kept;
    return point;
}

Point *cover_problem_point(const Ranking *ranking, size_t row)
{
    return part_of(ranking, row, true);
}

Point *cover_config_point(const Ranking *ranking, size_t row)
{
    return part_of(ranking, row, false);
}

uint64_t *cover_config_keys(const Ranking *ranking)
{
    uint64_t *keys = g_new0(uint64_t, ranking->size);
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        if (is_part(ranking, table_param(ranking->table, i)->param, false))
            order_add_bindings(ranking->table, i, keys, ranking->size);
    }
    return keys;
}

/* Numbers the configs from 0, and returns each row's number. Only the ranked rows of `rows` get
 * one. */
static guint32 *number_configs(const Ranking *ranking, const GArray *rows, size_t *count)
{
    g_autofree uint64_t *keys = cover_config_keys(ranking);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint32 *numbers = g_new0(guint32, ranking->size);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (!ranking->rank[row])
            continue;
        const uint64_t *first = g_hash_table_lookup(firsts, &keys[row]);
        if (!first)
            g_hash_table_add(firsts, &keys[row]);
        numbers[row] = first ? numbers[first - keys] : (*count)++;
    }
    return numbers;
}

bool cover_row_fails(const Ranking *ranking, size_t row)
{
    const Row *result = table_row(ranking->table, row);
    return !ranking->rank[row] &&
           ((result->status != STATUS_OK && result->status != STATUS_BUILT) ||
            row_has_flag(result, FLAG_INFEASIBLE) || row_has_flag(result, FLAG_TOO_FAST));
}

bool cover_row_is_cut_off(const Ranking *ranking, size_t row)
{
    return row_has_flag(table_row(ranking->table, row), FLAG_LOWER_BOUND);
}

/* A config that lost a race may look faster by a few lucky samples, but it counts as no better
 * than the winner. */
static double cost_of(const Cover *cover, size_t row)
{
    double slowdown = ranking_slowdown(cover->ranking, row);
    return isnan(slowdown) || cover_row_is_cut_off(cover->ranking, row) ? INFINITY
                                                                        : MAX(slowdown, 1);
}

static bool starts_problem(const Ranking *ranking, const GArray *rows, guint index)
{
    return !index ||
           ranking->problem[select_at(rows, index)] != ranking->problem[select_at(rows, index - 1)];
}

/* Gives each problem its winner. */
static void list_problems(Cover *cover, const GArray *rows)
{
    const Ranking *ranking = cover->ranking;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (starts_problem(ranking, rows, i))
            g_array_append_vals(cover->problems, &(CoverProblem){.sample = row, .row = NO_ROW}, 1);
        CoverProblem *last =
            &g_array_index(cover->problems, CoverProblem, cover->problems->len - 1);
        if (!last->solvable && ranking->rank[row] && isfinite(cost_of(cover, row)))
            *last = (CoverProblem){row, row, .solvable = true};
    }
}

/* Returns a matrix by config and then by problem, which holds the best-ranked row or NO_ROW. */
static guint32 *tabulate_rows(const Cover *cover, const GArray *rows, const guint32 *numbers,
                              size_t cell_count)
{
    guint32 *cells = g_new(guint32, cell_count);
    for (size_t i = 0; i < cell_count; i++)
        cells[i] = NO_ROW;
    size_t problem = cover->problems->len - 1;
    for (guint i = rows->len; i-- > 0;) {
        guint32 row = select_at(rows, i);
        if (cover->ranking->rank[row])
            cells[(size_t)numbers[row] * cover->problems->len + problem] = row;
        problem -= starts_problem(cover->ranking, rows, i);
    }
    return cells;
}

GArray *cover_choose(const CostMatrix *costs, const double *shares, CoverGoal goal, bool *exact)
{
    if (shares && goal.within == 0)
        return weighted_cover_choose(costs, shares, goal.most, exact);
    return setcover_choose(costs, goal.most ? goal.most : costs->problems, goal.within, exact);
}

static void choose(Cover *cover, const GArray *rows, const guint32 *numbers, size_t configs)
{
    size_t problems = cover->problems->len, size = problems * configs;
    g_autofree guint32 *cells = tabulate_rows(cover, rows, numbers, size);
    g_autofree double *costs = g_new(double, size);
    for (size_t i = 0; i < size; i++)
        costs[i] = cells[i] == NO_ROW ? INFINITY : cost_of(cover, cells[i]);
    int weights = weights_column(cover->ranking);
    g_autofree double *shares = weights < 0 ? NULL : g_new(double, problems);
    for (size_t i = 0; shares && i < problems; i++)
        shares[i] = weights_share(cover->ranking, weights, cover_problem(cover, i)->sample);
    g_autoptr(GArray) chosen =
        cover_choose(&(CostMatrix){problems, configs, costs}, shares, cover->goal, &cover->exact);
    for (size_t problem = 0; problem < problems; problem++) {
        guint32 *row = &g_array_index(cover->problems, CoverProblem, problem).row;
        double least = INFINITY;
        *row = NO_ROW;
        for (guint i = 0; i < chosen->len; i++) {
            size_t cell = select_at(chosen, i) * problems + problem;
            if (costs[cell] < least) {
                least = costs[cell];
                *row = cells[cell];
            }
        }
    }
}

/* Lists the configs that are in use, in the order of their first problems. */
static void list_configs(Cover *cover, const guint32 *numbers, size_t configs)
{
    g_autofree guint32 *places = g_new0(guint32, configs);
    for (guint i = 0; i < cover->problems->len; i++) {
        CoverProblem *problem = &g_array_index(cover->problems, CoverProblem, i);
        if (problem->row == NO_ROW) {
            problem->slowdown = NAN;
            cover->worst = problem->solvable ? INFINITY : cover->worst;
            continue;
        }
        guint32 *place = &places[numbers[problem->row]];
        if (!*place)
            *place = g_array_append_val(cover->configs, problem->row)->len;
        problem->config = *place - 1;
        problem->slowdown = cost_of(cover, problem->row);
        cover->worst = MAX(cover->worst, problem->slowdown);
    }
}

static double weighted_slowdown(const Cover *cover)
{
    int weights = weights_column(cover->ranking);
    double total = 0, least = 0;
    for (guint i = 0; weights >= 0 && i < cover->problems->len; i++) {
        const CoverProblem *problem = cover_problem(cover, i);
        if (problem->row == NO_ROW)
            continue;
        double share = weights_share(cover->ranking, weights, problem->row);
        total += share * problem->slowdown;
        least += share;
    }
    return least > 0 ? total / least : NAN;
}

Cover *cover_new(const Ranking *ranking, const GArray *rows, CoverGoal goal)
{
    Cover *cover = g_new(Cover, 1);
    *cover = (Cover){ranking,
                     goal,
                     g_array_new(false, false, sizeof(guint32)),
                     g_array_new(false, false, sizeof(CoverProblem)),
                     .worst = 1,
                     .exact = true};
    /* 1.03 ms against 1 ms is within 3%, however the division rounds. */
    cover->goal.within *= 1 + 1e-12;
    size_t configs = 0;
    g_autofree guint32 *numbers = number_configs(ranking, rows, &configs);
    list_problems(cover, rows);
    if (configs && (goal.most || goal.within > 0))
        choose(cover, rows, numbers, configs);
    list_configs(cover, numbers, configs);
    cover->weighted = weighted_slowdown(cover);
    return cover;
}

void cover_free(Cover *cover)
{
    if (!cover)
        return;
    g_array_unref(cover->configs);
    g_array_unref(cover->problems);
    g_free(cover);
}

bool cover_misses(const Cover *cover, const CoverProblem *problem)
{
    return problem->solvable &&
           (problem->row == NO_ROW ||
            (cover->goal.within > 0 && problem->slowdown > cover->goal.within));
}

static Point *join(const Ranking *ranking, size_t problem_row, size_t config_row)
{
    g_autoptr(Point) problem = cover_problem_point(ranking, problem_row);
    g_autoptr(Point) config = cover_config_point(ranking, config_row);
    Point *point = point_new(problem->count + config->count);
    for (int i = 0; i < point->count; i++)
        point->bindings[i] =
            i < problem->count ? problem->bindings[i] : config->bindings[i - problem->count];
    return point;
}

GPtrArray *cover_gaps(const Cover *cover, const GArray *rows)
{
    const Ranking *ranking = cover->ranking;
    g_autoptr(Cover) winners = cover_new(ranking, rows, (CoverGoal){0});
    GArray *wanted = winners->configs;
    g_array_append_vals(wanted, cover->configs->data, cover->configs->len);
    g_autofree uint64_t *configs = cover_config_keys(ranking);
    g_autofree uint64_t *points = order_problem_keys(ranking->table, ranking->split, ranking->size);
    g_autofree uint64_t *problems = g_memdup2(points, ranking->size * sizeof *points);
    g_autofree uint64_t *added = g_new(uint64_t, (size_t)wanted->len * cover->problems->len);
    g_autoptr(GHashTable) known = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t row = 0; row < ranking->size; row++) {
        points[row] += configs[row];
        g_hash_table_add(known, &points[row]);
    }
    GPtrArray *gaps = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < cover->problems->len; i++) {
        guint32 sample = cover_problem(cover, i)->sample;
        for (guint j = 0; j < wanted->len; j++) {
            uint64_t *key = &added[gaps->len];
            *key = problems[sample] + configs[select_at(wanted, j)];
            if (g_hash_table_contains(known, key))
                continue;
            g_hash_table_add(known, key);
            g_ptr_array_add(gaps, join(ranking, sample, select_at(wanted, j)));
        }
    }
    return gaps;
}
