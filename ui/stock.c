#include "ui/stock.h"

#include "base/units.h"

/* In seconds. */
static const double slice_time = 0.005, budget = 2;

Stock *stock_new(const Plan *plan, const Mesh *mesh)
{
    Stock *stock = g_new(Stock, 1);
    bool builds = plan && plan->compile && !plan->compile->request.no_compiler;
    *stock = (Stock){.plan = plan,
                     .cursor = builds ? mesh_cursor_new(mesh) : NULL,
                     .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .time_left = budget};
    return stock;
}

void stock_free(Stock *stock)
{
    g_clear_pointer(&stock->cursor, mesh_cursor_free);
    g_hash_table_unref(stock->seen);
    g_free(stock);
}

static void look_up(Stock *stock, const Point *point)
{
    const Plan *plan = stock->plan;
    char *command = plan_show_build(plan, point);
    if (!command || !g_hash_table_add(stock->seen, command))
        return;
    g_autofree char *key = compile_command_key(plan->compile, point);
    CacheQuery query = plan_cache_query(plan, "");
    g_autoptr(Build) build = cache_find(plan->cache, key, &query, plan->digests);
    stock->cached.count += build != NULL;
}

bool stock_step(Stock *stock)
{
    if (!stock->cursor)
        return false;
    double start = clock_now();
    MeshStep step = MESH_BUSY;
    while (step != MESH_END && step != MESH_FAILED && clock_now() - start < slice_time) {
        const Point *point;
        step = mesh_cursor_next(stock->cursor, &point, NULL);
        if (step == MESH_POINT)
            look_up(stock, point);
    }
    stock->time_left -= clock_now() - start;
    stock->cached.exact = step == MESH_END;
    if (step == MESH_END || step == MESH_FAILED || stock->time_left < 0)
        g_clear_pointer(&stock->cursor, mesh_cursor_free);
    return true;
}
