#include "search/candidate_pool.h"

enum {
    MOST_LISTED = 24000,
    MOST_BINDINGS = 1000000, /* over all the points of a complete pool */
    DRAWS = 2048,
    MOST_SAMPLED = 4096,    /* the draws and the neighbours together */
    DRAW_PAUSES = 4,        /* a draw pauses after a count of tries, so a seed repeats */
    MOST_WALKED = 20000000, /* points before the constraints are applied */
    PAGE = 256,             /* points that are taken in order at a time */
    NEAR = 16,              /* values on each side; farther ones are tried at doubling distances */
};

static void *boxed(uint64_t key)
{
    return g_memdup2(&key, sizeof key);
}

static int add(CandidatePool *self, const Point *point)
{
    uint64_t key = point_key(point);
    if (g_hash_table_contains(self->taken, &key))
        return -1;
    int index = GPOINTER_TO_INT(g_hash_table_lookup(self->indices, &key));
    if (index || self->complete)
        return index - 1;
    if (self->screen.passes && !self->screen.passes(self->screen.context, point))
        return -1;
    self->any_passed = true;
    Encoding encoding = features_encode(self->features, point);
    g_array_append_val(self->encodings, encoding);
    g_ptr_array_add(self->points, point_copy(point));
    g_hash_table_insert(self->indices, boxed(key), GINT_TO_POINTER(self->points->len));
    self->available++;
    return (int)self->points->len - 1;
}

static void clear(CandidatePool *self)
{
    g_ptr_array_set_size(self->points, 0);
    g_array_set_size(self->encodings, 0);
    g_hash_table_remove_all(self->indices);
    self->available = 0;
}

/* If nothing passes the screen, it is dropped, so that the user sees why those points fail. Returns
 * true if it has done so. */
static bool drop_screen_if_futile(CandidatePool *self)
{
    if (self->any_passed || !self->screen.passes)
        return false;
    self->screen.passes = NULL;
    return true;
}

static bool list_if_small(CandidatePool *self, const Mesh *mesh, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    MeshStep step = MESH_BUSY;
    for (int bindings = 0;
         step < MESH_END && self->available <= MOST_LISTED && bindings < MOST_BINDINGS;) {
        const Point *point;
        step = mesh_cursor_next(cursor, &point, error);
        if (step == MESH_POINT && add(self, point) >= 0)
            bindings += point->count;
    }
    if (step == MESH_END && drop_screen_if_futile(self))
        return list_if_small(self, mesh, error);
    self->complete = step == MESH_END;
    if (!self->complete)
        clear(self);
    return step != MESH_FAILED;
}

CandidatePool *candidate_pool_new(const Mesh *mesh, const Features *features, uint64_t seed,
                                  Screen screen, GError **error)
{
    CandidatePool *self = g_new(CandidatePool, 1);
    *self = (CandidatePool){
        .points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free),
        .encodings = g_array_new(false, false, sizeof(Encoding)),
        .features = features,
        .screen = screen,
        .sampler = mesh_sampler_new(mesh, seed),
        .cursor = mesh_cursor_new(mesh),
        .indices = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .taken = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    if (mesh_sampler_estimate(self->sampler) <= MOST_WALKED && !list_if_small(self, mesh, error))
        g_clear_pointer(&self, candidate_pool_free);
    return self;
}

void candidate_pool_free(CandidatePool *self)
{
    g_ptr_array_unref(self->points);
    g_array_unref(self->encodings);
    mesh_sampler_free(self->sampler);
    mesh_cursor_free(self->cursor);
    g_hash_table_unref(self->indices);
    g_hash_table_unref(self->taken);
    g_free(self);
}

bool candidate_pool_refresh(CandidatePool *self, GError **error)
{
    clear(self);
    const Point *point;
    MeshStep step = MESH_BUSY;
    for (int draws = 0, pauses = 0;
         step < MESH_END && draws < DRAWS && (pauses < DRAW_PAUSES || !self->available);) {
        step = mesh_sampler_draw(self->sampler, &point, error);
        pauses += step == MESH_BUSY;
        draws += step == MESH_POINT;
        if (step == MESH_POINT)
            add(self, point);
    }
    if (step != MESH_FAILED && drop_screen_if_futile(self))
        return candidate_pool_refresh(self, error);
    self->in_order = !self->available;
    while (step != MESH_FAILED && self->in_order && self->available < PAGE &&
           (step = mesh_cursor_next(self->cursor, &point, error)) != MESH_END) {
        if (step == MESH_POINT)
            add(self, point);
    }
    return step != MESH_FAILED;
}

int candidate_pool_add(CandidatePool *self, const Point *values)
{
    bool room = self->complete || self->points->len < MOST_SAMPLED;
    const Point *point = room ? mesh_sampler_find(self->sampler, values) : NULL;
    return point ? add(self, point) : -1;
}

static void add_with_value(CandidatePool *self, const Point *point, const Feature *feature,
                           int64_t index)
{
    if (index < 0 || index >= feature->count)
        return;
    g_autoptr(Point) values = point_with(point, feature->name, feature->values[index]);
    candidate_pool_add(self, values);
}

void candidate_pool_add_neighbours(CandidatePool *self, const Point *point)
{
    for (int i = 0; !self->complete && i < self->features->params; i++) {
        const Feature *feature = self->features->all[i];
        int index = features_index_of(feature, point_get(point, feature->name));
        for (int64_t away = 1; away < feature->count; away += away < NEAR ? 1 : away) {
            add_with_value(self, point, feature, index - away);
            add_with_value(self, point, feature, index + away);
        }
    }
}

Point *candidate_pool_take(CandidatePool *self, int index)
{
    Point *point = g_steal_pointer(&self->points->pdata[index]);
    g_hash_table_add(self->taken, boxed(point_key(point)));
    self->available--;
    return point;
}
