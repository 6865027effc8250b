/* The `pool` key, which takes the configs from a table of candidates. The file's groups keep their
 * problems and their fixed values, and are crossed with the table's distinct rows. */
#include <limits.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "spec/cross.h"
#include "spec/csv_table.h"
#include "spec/keys.h"
#include "spec/problem.h"
#include "spec/values.h"

static bool read_top(const SpecReader *reader, const Node *node, GError **error)
{
    Value top = !node ? value_int(1) : node->text ? node_value(node) : value_missing();
    if (top.type != VALUE_INT || top.i < 1)
        return reader_fail(reader, node, error, "top must be a whole number from 1 up");
    reader->subspace->pool.top = (int)MIN(top.i, INT_MAX);
    return true;
}

bool pool_read(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const settings[] = {"run", "top", NULL};
    Subspace *subspace = reader->subspace;
    subspace->pool.where = reader_where(reader, node);
    if (node->kind == NODE_SCALAR)
        return (subspace->pool.path = reader_path(reader, node, error));
    if (!reader_expect(reader, node, NODE_MAP, "a CSV file or {run: NAME, top: N}", error) ||
        !reader_check_map(reader, node, settings, error))
        return false;
    const Node *run = node_get(node, "run");
    if (!run || node_is_null(run))
        return reader_fail(reader, node, error, "run is missing (give a run's number or tag)");
    return (subspace->pool.run = reader_text(reader, run, error)) &&
           read_top(reader, node_get(node, "top"), error);
}

typedef struct {
    Spec *spec;
    Subspace *subspace;
    GArray *params;   /* of Param: the spec's own, then those that only the table has */
    GHashTable *at;   /* a name's index in `params`, plus 1 */
    unsigned own;     /* how many are the spec's */
    GHashTable *used; /* the names of the columns that are read */
    bool past_time;   /* the columns so far include one of times */
    bool past_samples;
    GStrv problem;
} Pool;

static const Param *find_param(const Pool *pool, const char *name)
{
    unsigned at = GPOINTER_TO_UINT(g_hash_table_lookup(pool->at, name));
    return at ? &g_array_index(pool->params, Param, at - 1) : NULL;
}

static bool is_own(const Pool *pool, const char *name)
{
    unsigned at = GPOINTER_TO_UINT(g_hash_table_lookup(pool->at, name));
    return at && at <= pool->own;
}

/* A column that the spec lacks is part of a candidate, however much it looks like a problem. */
static bool is_problem(const Pool *pool, const char *name)
{
    return is_own(pool, name) && g_strv_contains((const char *const *)pool->problem, name);
}

static void add_param(Pool *pool, Param param, unsigned flags)
{
    param.flags |= flags;
    if (find_param(pool, param.name))
        return;
    g_array_append_val(pool->params, param);
    g_hash_table_insert(pool->at, (void *)param.name, GUINT_TO_POINTER(pool->params->len));
}

static void add_subspace_params(Pool *pool, const Subspace *subspace, unsigned flags)
{
    for (unsigned g = 0; g < subspace->groups->len; g++) {
        const GArray *group = subspace->groups->pdata[g];
        for (unsigned i = 0; i < group->len; i++)
            add_param(pool, g_array_index(group, Axis, i).param, flags);
    }
    for (unsigned i = 0; i < subspace->derived->len; i++)
        add_param(pool, g_array_index(subspace->derived, Derived, i).param, flags);
}

static void list_own_params(Pool *pool)
{
    const Space *space = pool->spec->space;
    for (unsigned i = 0; i < space->shapes->len; i++)
        add_subspace_params(pool, space->shapes->pdata[i], PARAM_SHAPE);
    add_subspace_params(pool, pool->subspace, 0);
    for (unsigned i = 0; i < space->subspaces->len; i++)
        add_subspace_params(pool, space->subspaces->pdata[i], 0);
    for (unsigned i = 0; i < space->overrides->len; i++)
        add_param(pool, g_array_index(space->overrides, Override, i).param, 0);
    pool->own = pool->params->len;
}

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

/* Decides whether a column that the spec does not know holds results. Metrics may have any name,
 * but they follow the times. That is certain after the samples of our own export, and elsewhere a
 * guess. */
static bool is_result(Pool *pool, const char *name)
{
    double scale;
    bool time =
        (csv_heading_time(name, &scale) && scale > 0) ||
        matches("^\\.?(time|met|samples|median|mean)([ _]?[([]?[mun\u00b5]?s[])]?)?$", name);
    pool->past_time |= time;
    pool->past_samples |= matches("^\\.?samples_ms$", name);
    if (time || pool->past_samples || !matches("^[a-z_][\\w.-]*$", name) ||
        matches("^(status|error|rank|iters|mesh_idx|input_id|name|spec|[gt]flops|gbps)$", name))
        return true;
    if (pool->past_time)
        spec_warn(pool->spec,
                  "%s: the column %s is taken for a result (if it is a parameter, put it before "
                  "the time)",
                  pool->subspace->pool.where, name);
    return pool->past_time;
}

static bool wants_column(void *context, Param *column)
{
    Pool *pool = context;
    if (pool->past_samples && matches("^(rank|error|verified)$", column->name))
        return false;
    const Param *known = find_param(pool, column->name);
    if (known ? known->flags & PARAM_DERIVED : !column->flags && is_result(pool, column->name))
        return false;
    column->flags |= known ? known->flags & PARAM_RUNTIME : 0;
    add_param(pool, *column, 0);
    g_hash_table_add(pool->used, (void *)column->name);
    return true;
}

/* Rows that differ only in what --set replaces are one candidate. */
static bool is_set(const Pool *pool, const char *name)
{
    const GArray *overrides = pool->spec->space->overrides;
    for (unsigned i = 0; i < overrides->len; i++) {
        if (g_array_index(overrides, Override, i).param.name == name)
            return g_array_index(overrides, Override, i).replaces;
    }
    return false;
}

/* Returns NULL for a row without a config, such as a custom kernel's or a blank one. */
static GArray *config_of(const Pool *pool, const GArray *row)
{
    g_autoptr(GArray) config = group_new();
    g_autoptr(GArray) replaced = values_of_one(value_none());
    for (unsigned i = 0; i < row->len; i++) {
        const Axis *axis = &g_array_index(row, Axis, i);
        const char *name = axis->param.name;
        if (g_str_equal(name, PARAM_CUSTOM) && !is_own(pool, name))
            return NULL;
        if (!is_problem(pool, name))
            group_add(config, axis->param, is_set(pool, name) ? replaced : axis->values);
    }
    return config->len ? g_steal_pointer(&config) : NULL;
}

static GPtrArray *list_candidates(const Pool *pool, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) configs = group_list_new();
    for (unsigned i = 0; i < rows->len; i++) {
        GArray *config = config_of(pool, rows->pdata[i]);
        if (config)
            g_ptr_array_add(configs, config);
    }
    return csv_table_distinct(configs);
}

/* Returns whether every group gives `name` one and the same value. */
static bool is_fixed(const GPtrArray *groups, const char *name)
{
    const Axis *first = group_find(groups->pdata[0], name);
    for (unsigned g = 0; g < groups->len; g++) {
        const Axis *axis = group_find(groups->pdata[g], name);
        if (!axis || axis->values->len != 1 ||
            !value_equal(g_array_index(axis->values, Value, 0),
                         g_array_index(first->values, Value, 0)))
            return false;
    }
    return true;
}

/* Returns the names that the groups keep, which are the problem and the fixed values. */
static GHashTable *choose_kept(const Pool *pool)
{
    GHashTable *kept = g_hash_table_new(NULL, NULL);
    const Subspace *subspace = pool->subspace;
    for (unsigned i = 0; subspace->groups->len && i < pool->own; i++) {
        const Param *param = &g_array_index(pool->params, Param, i);
        bool used = g_hash_table_contains(pool->used, param->name);
        if (is_problem(pool, param->name) ||
            ((!used || group_find(subspace->constants, param->name)) &&
             is_fixed(subspace->groups, param->name)))
            g_hash_table_add(kept, (void *)param->name);
        else if (!used && !(param->flags & (PARAM_DERIVED | PARAM_SHAPE)) &&
                 !is_set(pool, param->name))
            spec_warn(pool->spec, "%s: it has no column %s, so its candidates go without that",
                      subspace->pool.where, param->name);
    }
    return kept;
}

static GArray *project(const GArray *group, GHashTable *names)
{
    GArray *part = group_new();
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        if (g_hash_table_contains(names, axis->param.name))
            group_add(part, axis->param, axis->values);
    }
    return part;
}

/* Several groups may share problems, so they are expanded into points to drop the repeats. */
static GPtrArray *list_problems(const Pool *pool, CrossBudget *budget, GError **error)
{
    const GPtrArray *groups = pool->subspace->groups;
    g_autoptr(GHashTable) kept = choose_kept(pool);
    g_autoptr(GPtrArray) problems = group_list_new();
    if (groups->len == 1) {
        g_ptr_array_add(problems, project(groups->pdata[0], kept));
        return g_steal_pointer(&problems);
    }
    for (unsigned i = 0; i < groups->len; i++) {
        g_autoptr(GArray) part = project(groups->pdata[i], kept);
        if (!cross_expand(problems, part, budget, error))
            return NULL;
    }
    return csv_table_distinct(problems);
}

static bool replace_groups(Pool *pool, const SpecFile *table, const PoolHost *host, GError **error)
{
    g_autoptr(GPtrArray) rows = group_list_new();
    list_own_params(pool);
    CsvText text;
    if (!csv_table_find(pool->spec, table, &text, error) ||
        !csv_table_read(pool->spec, rows, table->path, text, wants_column, pool, error) ||
        !(pool->problem = host->find_problem(host, pool->spec, pool->params, error)))
        return false;
    g_autoptr(GPtrArray) candidates = list_candidates(pool, rows);
    if (!candidates->len)
        return fail_input(error,
                          "%s has no candidates (give a row that names the tuned parameters, then "
                          "a row for each)",
                          table->path);
    CrossBudget budget = {0};
    g_autoptr(GPtrArray) groups = list_problems(pool, &budget, error);
    if (!groups || !cross_groups(&groups, candidates, &budget, error))
        return false;
    g_ptr_array_unref(pool->subspace->groups);
    pool->subspace->groups = g_steal_pointer(&groups);
    return true;
}

bool pool_apply(Spec *spec, Subspace *subspace, const SpecFile *table, const PoolHost *host,
                GError **error)
{
    g_autoptr(GArray) params = g_array_new(false, false, sizeof(Param));
    g_autoptr(GHashTable) at = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    Pool pool = {.spec = spec, .subspace = subspace, .params = params, .at = at, .used = used};
    bool ok = replace_groups(&pool, table, host, error);
    g_strfreev(pool.problem);
    return ok;
}
