#include "cli/epilogue.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/report.h"
#include "compat/modular/output.h"
#include "db/results.h"
#include "measure/meter.h"
#include "report/table_writer.h"
#include "report/text_plot.h"

static char *base_path(const Options *options, const char *dir)
{
    const char *name = options->output && !report_appends(options) ? options->output : "output";
    char *base = file_path_from(dir, name);
    if (g_str_has_suffix(base, ".csv") || g_str_has_suffix(base, ".pkl") ||
        g_str_has_suffix(base, ".txt"))
        *strrchr(base, '.') = '\0';
    return base;
}

bool epilogue_check(const Options *options, const Plan *plan, GError **error)
{
    /* The engine makes and checks a new output folder. */
    if (options->run.dry_run || plan->spec->shape_stem ||
        (!options->output && !g_file_test(plan->output_dir, G_FILE_TEST_IS_DIR)))
        return true;
    if (options->output && !report_appends(options) &&
        (!*options->output || g_str_has_suffix(options->output, "/")))
        return fail_input(error, "-o: give a file's name; the folder is --output-dir");
    g_autofree char *base = base_path(options, plan->output_dir);
    return modular_output_check(base, error);
}

static int64_t position_at(const Table *table, const GArray *rows, guint index)
{
    return table_row(table, select_at(rows, index))->position;
}

static int compare_positions(const void *a, const void *b, void *table)
{
    int64_t first = table_row(table, *(const guint32 *)a)->position;
    int64_t second = table_row(table, *(const guint32 *)b)->position;
    return (first > second) - (first < second);
}

static GArray *in_mesh_order(Table *table)
{
    GArray *rows = g_array_sized_new(false, false, sizeof(guint32), table_size(table));
    for (guint32 row = 0; row < table_size(table); row++)
        g_array_append_val(rows, row);
    g_array_sort_with_data(rows, compare_positions, table);
    return rows;
}

/* Adds the point whose results begin at `first` in the request's rows. Returns where they end. */
static guint add_point(GArray *points, const ModularOutput *request, guint first, int64_t index)
{
    const GArray *rows = request->rows;
    guint end = first + 1;
    while (end < rows->len &&
           position_at(request->table, rows, end) == position_at(request->table, rows, first))
        end++;
    g_array_append_vals(points, &(ModularPoint){index, first, end - first}, 1);
    return end;
}

static bool write_whole(ModularOutput request, const char *base, GError **error)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(ModularPoint));
    for (guint at = 0; at < request.rows->len;)
        at = add_point(points, &request, at, position_at(request.table, request.rows, at));
    request.base = base;
    request.points = points;
    request.total = MAX(request.table->run->progress.total, (int64_t)points->len);
    return modular_output_write(&request, error);
}

typedef struct {
    GArray *points; /* of ModularPoint */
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
static void deal_points(GHashTable *shapes, const Plan *plan, const ModularOutput *request)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    guint at = 0;
    for (int64_t position = 0;
         at < request->rows->len || position < request->table->run->progress.total;) {
        const Point *point;
        g_autoptr(GError) reported = NULL; /* by the run, which met it first */
        MeshStep step = mesh_cursor_next(cursor, &point, &reported);
        if (step == MESH_BUSY)
            continue;
        if (step != MESH_POINT)
            break;
        Shape *shape = find_shape(shapes, plan, point);
        if (at < request->rows->len && position_at(request->table, request->rows, at) == position)
            at = add_point(shape->points, request, at, shape->total);
        shape->total++;
        position++;
    }
}

/* A search has its own order, and the rules of Slurm's nodes may give them another mesh. */
static void deal_results(GHashTable *shapes, const Plan *plan, const ModularOutput *request)
{
    for (guint at = 0; at < request->rows->len;) {
        g_autoptr(Point) point = table_point(request->table, select_at(request->rows, at));
        Shape *shape = find_shape(shapes, plan, point);
        at = add_point(shape->points, request, at, shape->total++);
    }
}

static bool write_shapes(ModularOutput request, const Plan *plan, const char *dir, GError **error)
{
    g_autoptr(GHashTable) shapes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shape_free);
    if (plan->method.by_problem || plan->options->slurm)
        deal_results(shapes, plan, &request);
    else
        deal_points(shapes, plan, &request);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, shapes);
    for (void *name, *value; g_hash_table_iter_next(&iter, &name, &value);) {
        const Shape *shape = value;
        g_autofree char *base = g_build_filename(dir, name, NULL);
        request.base = base;
        request.points = shape->points;
        request.total = shape->total;
        if (!modular_output_write(&request, error))
            return false;
    }
    return true;
}

static void warn_of_wall_times(const Table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table_size(table); i++) {
        const char *flags = g_array_index(table->rows, Row, i).flags;
        count += flags && strstr(flags, FLAG_WALL_TIME);
    }
    if (count)
        command_note("warning: no usable trace, so the wall time stands in, for %zu of %zu results "
                     "(`kbench show --logs` says why)",
                     count, table_size(table));
}

bool epilogue_write(const Options *options, const Plan *plan, History *history, int64_t run,
                    const char *dir, GError **error)
{
    g_autoptr(Table) table = history_load_table(history, run, error);
    if (!table)
        return false;
    warn_of_wall_times(table);
    g_autoptr(GArray) rows = in_mesh_order(table);
    ModularOutput request = {history,
                             table,
                             rows,
                             plan->source ? plan->source : "",
                             .sweep = plan->spec->sweep,
                             .build_only = plan->options->build_only};
    g_autofree char *base = base_path(options, dir);
    if (!(plan->spec->shape_stem ? write_shapes(request, plan, dir, error)
                                 : write_whole(request, base, error)))
        return false;
    /* A stopped run is reported when it is finished, so that no line comes twice. */
    return !report_appends(options) || table->run->state != RUN_DONE ||
           !g_strcmp0(options->output, "-") ||
           report_append(options->output ? options->output : dir, table, rows, error);
}

static bool print_glance(const char *name, History *history, int64_t run, GError **error)
{
    TextPlot plot;
    if (!text_plot_parse(name, &plot, error))
        return false;
    g_autoptr(Table) table = history_load_table(history, run, error);
    if (!table)
        return false;
    g_autoptr(GArray) rows = in_mesh_order(table);
    text_plot_print(stdout, plot, table, rows);
    return true;
}

/* The ranking of such a run is the list of its compile times. */
static bool print_builds(const Options *options, History *history, int64_t id, GError **error)
{
    g_autoptr(Run) run = history_get_run(history, id, error);
    if (!run || (g_strcmp0(options->plot, "none") != 0 &&
                 !report_run(stdout, history, id, options, NULL, error)))
        return false;
    printf("Number of valid built specs: %" PRId64 " (out of %" PRId64 ")\n",
           run->results - run->failed, MAX(run->progress.total, run->results));
    return true;
}

bool epilogue_print(const Options *options, History *history, int64_t run, GError **error)
{
    if (report_is_foreign(options))
        return report_run(stdout, history, run, options, NULL, error);
    Format format;
    if (!format_parse(options->format, &format, error))
        return false;
    if (format_is_for_people(format) && options->run.build_only)
        return print_builds(options, history, run, error);
    if (format_is_for_people(format) && options->plot)
        return print_glance(options->plot, history, run, error);
    return report_run(stdout, history, run, options, NULL, error);
}
