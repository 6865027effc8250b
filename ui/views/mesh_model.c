#include "ui/views/mesh_model.h"

#include <math.h>

#include "base/units.h"
#include "core/run_lookup.h"
#include "db/results.h"
#include "mesh/filter_terms.h"

/* One step takes about `slice_time` seconds. Counting stops after `count_budget` seconds, because
 * some meshes would take days. */
static const double slice_time = 0.01, count_budget = 10;

static GPtrArray *sort_values(const Mesh *mesh)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    int params, count;
    mesh_params(mesh, &params);
    for (int i = 0; i < params; i++) {
        const Value *values = mesh_param_values(mesh, i, &count);
        GArray *sorted = g_array_new(false, false, sizeof(Value));
        g_array_sort(g_array_append_vals(sorted, values, count), value_compare_at);
        g_ptr_array_add(all, sorted);
    }
    return all;
}

const Value *mesh_model_values(const MeshModel *model, int param, int *count)
{
    const GArray *values = model->sorted_values->pdata[param];
    *count = (int)values->len;
    return (const void *)values->data;
}

MeshModel *mesh_model_new(const OpenSpec *open_spec, GStrv terms, GError **error)
{
    g_autoptr(MeshModel) model = g_new0(MeshModel, 1);
    model->open_spec = open_spec;
    model->terms = terms ? g_strdupv(terms) : g_new0(char *, 1);
    model->points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    model->count_time_left = count_budget;
    model->mesh = open_spec_mesh(open_spec, terms, error);
    model->split = model->mesh ? open_spec_split(open_spec, model->mesh, error) : NULL;
    model->filter = model->split ? filter_terms_compile(model->mesh, terms, error) : NULL;
    if (!model->filter)
        return NULL;
    model->sorted_values = sort_values(model->mesh);
    model->cursor = mesh_cursor_new(model->mesh);
    model->count = mesh_count_new(model->mesh, true);
    model->summary = mesh_summary_new(model->mesh, model->split);
    model->count_state = MESH_BUSY;
    mesh_model_recount_cache(model);
    return g_steal_pointer(&model);
}

void mesh_model_free(MeshModel *model)
{
    g_clear_pointer(&model->cache_count, cache_count_free);
    g_clear_pointer(&model->summary, mesh_summary_free);
    g_clear_pointer(&model->count, mesh_count_free);
    g_clear_pointer(&model->cursor, mesh_cursor_free);
    g_clear_pointer(&model->filter, filter_free);
    g_clear_pointer(&model->split, split_free);
    g_clear_pointer(&model->mesh, mesh_free);
    g_clear_pointer(&model->sorted_values, g_ptr_array_unref);
    g_ptr_array_unref(model->points);
    g_strfreev(model->terms);
    g_free(model->error);
    g_free(model);
}

void mesh_model_recount_cache(MeshModel *model)
{
    g_clear_pointer(&model->cache_count, cache_count_free);
    model->cache_count = cache_count_new(model->open_spec->plan, model->mesh);
}

static void list_next(MeshModel *model, GError **error)
{
    const Point *point;
    MeshStep step = mesh_cursor_next(model->cursor, &point, error);
    if (step == MESH_END || step == MESH_FAILED)
        g_clear_pointer(&model->cursor, mesh_cursor_free);
    if (step == MESH_POINT)
        g_ptr_array_add(model->points, point_copy(point));
}

static bool is_listing(const MeshModel *model, size_t wanted)
{
    return model->cursor && model->points->len < MIN(wanted, MAX_LISTED_POINTS);
}

bool mesh_model_is_counting(const MeshModel *model)
{
    return model->count_state == MESH_BUSY && model->count_time_left > 0;
}

void mesh_model_toggle_count(MeshModel *model)
{
    model->count_time_left = mesh_model_is_counting(model) ? 0 : INFINITY;
}

bool mesh_model_step(MeshModel *model, size_t wanted)
{
    bool has_work = is_listing(model, wanted) || mesh_model_is_counting(model);
    g_autoptr(GError) error = NULL;
    double start = clock_now();
    while (is_listing(model, wanted) && clock_now() - start < slice_time)
        list_next(model, &error);

    if (!error && mesh_model_is_counting(model)) {
        start = clock_now();
        model->count_state = mesh_count_step(model->count, &error);
        model->count_time_left -= clock_now() - start;
    }
    if (error && !model->error)
        model->error = g_strdup(error->message);
    return mesh_summary_step(model->summary) || has_work || cache_count_step(model->cache_count);
}

typedef struct {
    const char *path;
    char *name;
    GHashTable *times; /* see history_last_times; or NULL */
    double pace;
} LastRunLookup;

static struct {
    GHashTable *times;
    double pace;
    uint64_t changes; /* App.changes at the last lookup; 0 if there was none */
    BackgroundTask *task;
} last_run;

static void read_run(void *data)
{
    LastRunLookup *lookup = data;
    g_autoptr(History) history = history_open(lookup->path, HISTORY_READ, NULL);
    if (!history)
        return;
    lookup->times = history_last_times(history, lookup->name, NULL);
    lookup->pace = run_lookup_pace(history, lookup->name);
}

static void end_lookup(App *app, void *data, bool cancelled)
{
    g_autofree LastRunLookup *lookup = data;
    g_autoptr(GHashTable) times = lookup->times;
    g_free(lookup->name);
    if (cancelled)
        return;
    g_clear_pointer(&last_run.times, g_hash_table_unref);
    last_run.times = g_steal_pointer(&times);
    last_run.pace = lookup->pace;
    app->outdated = true;
    app->next_load = 0;
}

bool last_run_refresh(App *app)
{
    if (last_run.task ||
        (last_run.changes && (last_run.changes == app->changes || open_run_is_live(app->run))))
        return false;
    LastRunLookup *lookup = g_new(LastRunLookup, 1);
    *lookup =
        (LastRunLookup){history_path(app->history), .name = g_strdup(app->open_spec->spec->name)};
    last_run.changes = app->changes;
    task_start(&last_run.task, read_run, end_lookup, lookup);
    task_await(app, last_run.task);
    return true;
}

void last_run_forget(void)
{
    task_cancel(g_steal_pointer(&last_run.task));
    g_clear_pointer(&last_run.times, g_hash_table_unref);
    last_run.pace = 0;
    last_run.changes = 0;
}

bool last_run_has_times(void)
{
    return last_run.times && g_hash_table_size(last_run.times);
}

double last_run_time(const Point *point)
{
    guint64 key = point_key(point);
    const double *ms = last_run.times ? g_hash_table_lookup(last_run.times, &key) : NULL;
    return ms ? *ms : NAN;
}

double last_run_pace(void)
{
    return last_run.pace;
}
