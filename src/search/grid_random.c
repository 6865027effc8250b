/* Grid search, which goes in mesh order, and random search. Neither learns from the costs. */
#include "mesh/sample.h"
#include "search/strategy.h"

/* After this many draws in a row that repeat earlier points, little is left, and the rest is
 * taken in order. */
enum { MOST_REPEATS = 200 };

typedef struct {
    MeshCursor *cursor;
    MeshSampler *sampler; /* NULL once the rest is taken in order */
    GHashTable *given;    /* a set of point keys */
} Enumeration;

static void *start_grid(const Mesh *mesh, G_GNUC_UNUSED const SearchRequest *request,
                        G_GNUC_UNUSED GError **error)
{
    Enumeration enumeration = {mesh_cursor_new(mesh), NULL,
                               g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return g_memdup2(&enumeration, sizeof enumeration);
}

static void *start_random(const Mesh *mesh, const SearchRequest *request, GError **error)
{
    Enumeration *enumeration = start_grid(mesh, request, error);
    enumeration->sampler = mesh_sampler_new(mesh, request->seed);
    return enumeration;
}

static Point *next(void *self, GError **error)
{
    Enumeration *enumeration = self;
    for (int repeats = 0;;) {
        const Point *point;
        MeshStep step = enumeration->sampler
                            ? mesh_sampler_draw(enumeration->sampler, &point, error)
                            : mesh_cursor_next(enumeration->cursor, &point, error);
        if (step == MESH_FAILED || (step == MESH_END && !enumeration->sampler))
            return NULL;
        if (step == MESH_POINT &&
            g_hash_table_add(enumeration->given,
                             g_memdup2(&(uint64_t){point_key(point)}, sizeof(uint64_t))))
            return point_copy(point);
        if (step == MESH_END ||
            (step == MESH_POINT && enumeration->sampler && ++repeats == MOST_REPEATS))
            g_clear_pointer(&enumeration->sampler, mesh_sampler_free);
    }
}

static void stop(void *self)
{
    Enumeration *enumeration = self;
    g_clear_pointer(&enumeration->sampler, mesh_sampler_free);
    mesh_cursor_free(enumeration->cursor);
    g_hash_table_unref(enumeration->given);
    g_free(enumeration);
}

const Strategy strategy_grid = {"grid", start_grid, next, NULL, stop};
const Strategy strategy_random = {"random", start_random, next, NULL, stop};
