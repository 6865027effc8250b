#include "compat/modular/output.h"

#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "compat/modular/file_set.h"

static char *base_path(const char *dir, const char *name)
{
    char *base = file_path_from(dir, name ? name : MODULAR_OUTPUT_NAME);
    if (g_str_has_suffix(base, ".csv") || g_str_has_suffix(base, ".pkl") ||
        g_str_has_suffix(base, ".txt"))
        *strrchr(base, '.') = '\0';
    return base;
}

bool modular_output_check(const Plan *plan, const char *name, GError **error)
{
    if (plan->config->dry_run || plan->spec->shape_stem)
        return true;
    /* The engine makes and checks a new output folder. */
    if (!name && !g_file_test(plan->output_dir, G_FILE_TEST_IS_DIR))
        return true;
    if (name && (!*name || g_str_has_suffix(name, "/")))
        return fail_input(error, "-o: give a file's name; the folder is --output-dir");
    g_autofree char *base = base_path(plan->output_dir, name);
    return modular_file_set_check(base, error);
}

static int64_t position_at(const Table *table, const GArray *rows, guint index)
{
    return table_row(table, select_at(rows, index))->position;
}

/* Adds the point whose results begin at `first` in the set's rows, and returns where they end. */
static guint add_point(GArray *points, const ModularFileSet *set, guint first, int64_t index)
{
    const GArray *rows = set->rows;
    guint end = first + 1;
    while (end < rows->len &&
           position_at(set->table, rows, end) == position_at(set->table, rows, first))
        end++;
    g_array_append_vals(points, &(ModularPoint){index, first, end - first}, 1);
    return end;
}

static bool write_whole(ModularFileSet set, const char *base, GError **error)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(ModularPoint));
    for (guint at = 0; at < set.rows->len;)
        at = add_point(points, &set, at, position_at(set.table, set.rows, at));
    set.base = base;
    set.points = points;
    set.total = MAX(set.table->run->progress.total, (int64_t)points->len);
    return modular_file_set_write(&set, error);
}

typedef struct {
    GArray *points; /* ModularPoint */
    int64_t total;
} Shape;

static void shape_free(void *self)
{
    Shape *shape = self;
    g_array_unref(shape->points);
    g_free(shape);
}

static Shape *find_shape(GHashTable *shapes, const Plan *plan, const Point *point)
{
    g_autofree char *name = plan_shape_name(plan, point);
    Shape *shape = g_hash_table_lookup(shapes, name);
    if (!shape) {
        shape = g_new0(Shape, 1);
        shape->points = g_array_new(false, false, sizeof(ModularPoint));
        g_hash_table_insert(shapes, g_steal_pointer(&name), shape);
    }
    return shape;
}

/* A stopped run has gaps, so only the mesh knows a point's index within its shape. A mesh that was
 * too large to count is walked only as far as there are results. */
static void group_by_mesh(GHashTable *shapes, const Plan *plan, const ModularFileSet *set)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    guint at = 0;
    for (int64_t position = 0; at < set->rows->len || position < set->table->run->progress.total;) {
        const Point *point;
        g_autoptr(GError) reported = NULL; /* the run has already reported this error */
        MeshStep step = mesh_cursor_next(cursor, &point, &reported);
        if (step == MESH_BUSY)
            continue;
        if (step != MESH_POINT)
            break;
        Shape *shape = find_shape(shapes, plan, point);
        if (at < set->rows->len && position_at(set->table, set->rows, at) == position)
            at = add_point(shape->points, set, at, shape->total);
        shape->total++;
        position++;
    }
}

/* Numbers the points in the order of their results. The mesh cannot be used here, because a search
 * has its own order, and rules on a Slurm node's device may give that node another mesh. */
static void group_by_results(GHashTable *shapes, const Plan *plan, const ModularFileSet *set)
{
    for (guint at = 0; at < set->rows->len;) {
        g_autoptr(Point) point = table_point(set->table, select_at(set->rows, at));
        Shape *shape = find_shape(shapes, plan, point);
        at = add_point(shape->points, set, at, shape->total++);
    }
}

static bool write_shapes(ModularFileSet set, const Plan *plan, const char *dir, GError **error)
{
    g_autoptr(GHashTable) shapes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shape_free);
    if (plan->method.by_problem || plan->config->slurm)
        group_by_results(shapes, plan, &set);
    else
        group_by_mesh(shapes, plan, &set);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, shapes);
    for (void *name, *value; g_hash_table_iter_next(&iter, &name, &value);) {
        const Shape *shape = value;
        g_autofree char *base = g_build_filename(dir, name, NULL);
        set.base = base;
        set.points = shape->points;
        set.total = shape->total;
        if (!modular_file_set_write(&set, error))
            return false;
    }
    return true;
}

bool modular_output_write(History *history, const Table *table, const Plan *plan, const char *dir,
                          const char *name, GError **error)
{
    g_autoptr(GArray) rows = select_in_mesh_order(table);
    ModularFileSet set = {.history = history,
                          .table = table,
                          .rows = rows,
                          .source = plan->source ? plan->source : "",
                          .sweep = plan->spec->sweep,
                          .build_only = plan->config->build_only};
    if (plan->spec->shape_stem)
        return write_shapes(set, plan, dir, error);
    g_autofree char *base = base_path(dir, name);
    return write_whole(set, base, error);
}
