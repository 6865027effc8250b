/* The strategies that learn nothing: in mesh order, and at random. */
#include "mesh/sample.h"
#include "search/strategy.h"

/* So many draws in a row that were all given before mean that little is left. */
enum { MOST_REPEATS = 200 };

typedef struct {
    MeshCursor *cursor;
    MeshProbe *probe;  /* NULL once the rest is taken in order */
    GHashTable *given; /* a set of point keys */
} Blind;

static void *start_grid(const Mesh *mesh, G_GNUC_UNUSED const SearchRequest *request,
                        G_GNUC_UNUSED GError **error)
{
    Blind blind = {mesh_cursor_new(mesh), NULL,
                   g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return g_memdup2(&blind, sizeof blind);
}

static void *start_random(const Mesh *mesh, const SearchRequest *request, GError **error)
{
    Blind *blind = start_grid(mesh, request, error);
    blind->probe = mesh_probe_new(mesh, request->seed);
    return blind;
}

static Point *next(void *self, GError **error)
{
    Blind *blind = self;
    for (int repeats = 0;;) {
        const Point *point;
        MeshStep step = blind->probe ? mesh_probe_draw(blind->probe, &point, error)
                                     : mesh_cursor_next(blind->cursor, &point, error);
        if (step == MESH_FAILED || (step == MESH_END && !blind->probe))
            return NULL;
        if (step == MESH_POINT &&
            g_hash_table_add(blind->given,
                             g_memdup2(&(uint64_t){point_key(point)}, sizeof(uint64_t))))
            return point_copy(point);
        if (step == MESH_END || (step == MESH_POINT && blind->probe && ++repeats == MOST_REPEATS))
            g_clear_pointer(&blind->probe, mesh_probe_free);
    }
}

static void stop(void *self)
{
    Blind *blind = self;
    g_clear_pointer(&blind->probe, mesh_probe_free);
    mesh_cursor_free(blind->cursor);
    g_hash_table_unref(blind->given);
    g_free(blind);
}

const Strategy strategy_grid = {"grid", start_grid, next, NULL, stop};
const Strategy strategy_random = {"random", start_random, next, NULL, stop};
