#include "plan/cache_count.h"

#include "base/units.h"

/* One step takes about `slice_time` seconds, and all of them together at most `budget`. */
static const double slice_time = 0.005, budget = 2;

CacheCount *cache_count_new(const Plan *plan, const Mesh *mesh)
{
    CacheCount *self = g_new(CacheCount, 1);
    bool builds = plan && plan->compile && !plan->compile->request.no_compiler;
    *self = (CacheCount){.plan = plan,
                         .cursor = builds ? mesh_cursor_new(mesh) : NULL,
                         .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .time_left = budget};
    if (builds)
        self->checker =
            manifest_checker_new(compile_command_work_dir(plan->compile), plan->digests);
    return self;
}

void cache_count_free(CacheCount *self)
{
    g_clear_pointer(&self->cursor, mesh_cursor_free);
    g_hash_table_unref(self->seen);
    manifest_checker_free(self->checker);
    g_free(self);
}

static void look_up(CacheCount *self, const Point *point)
{
    const Plan *plan = self->plan;
    char *command = plan_show_build(plan, point);
    if (!command || !g_hash_table_add(self->seen, command))
        return;
    g_autofree char *key = compile_command_key(plan->compile, point);
    CacheQuery query = plan_cache_query(plan, "");
    CacheView view = {plan->digests, plan->inputs, self->checker};
    g_autoptr(Build) build = cache_find(plan->cache, key, &query, &view);
    self->cached.count += build != NULL;
}

bool cache_count_step(CacheCount *self)
{
    if (!self->cursor)
        return false;
    double start = clock_now();
    MeshStep step = MESH_BUSY;
    while (step != MESH_END && step != MESH_FAILED && clock_now() - start < slice_time) {
        const Point *point;
        step = mesh_cursor_next(self->cursor, &point, NULL);
        if (step == MESH_POINT)
            look_up(self, point);
    }
    self->time_left -= clock_now() - start;
    self->cached.exact = step == MESH_END;
    if (step == MESH_END || step == MESH_FAILED || self->time_left < 0)
        g_clear_pointer(&self->cursor, mesh_cursor_free);
    return true;
}
