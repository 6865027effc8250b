/* The source that walks the whole mesh. A Slurm task numbers every point as the whole run would,
 * and gives only those of its share. */
#include "engine/trial_source.h"

typedef struct {
    TrialSource source;
    const Share *share;
    TrialFactory *factory;
    MeshCursor *cursor;
    GHashTable *problems; /* from a problem's key to its place among the problems, from 1 */
} GridSource;

static bool is_in_share(GridSource *self, const Trial *trial)
{
    const Share *share = self->share;
    if (!share->tasks)
        return true;
    if (share->by_point)
        return trial->position % share->tasks == share->task;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->problems, &trial->problem));
    if (!place) {
        place = g_hash_table_size(self->problems) + 1;
        g_hash_table_insert(self->problems, g_memdup2(&trial->problem, sizeof trial->problem),
                            GUINT_TO_POINTER(place));
    }
    return (int)((place - 1) % share->tasks) == share->task;
}

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed, GError **error)
{
    static const SourceKind kinds[] = {
        [MESH_BUSY] = SOURCE_BUSY, [MESH_END] = SOURCE_END, [MESH_FAILED] = SOURCE_FAILED};
    GridSource *self = (GridSource *)source;
    const Point *point;
    MeshStep step = mesh_cursor_next(self->cursor, &point, error);
    if (step != MESH_POINT)
        return (SourceStep){.kind = kinds[step]};
    Trial *trial = trial_factory_make(self->factory, point);
    if (is_in_share(self, trial))
        return (SourceStep){.kind = SOURCE_TRIAL, .trial = trial};
    trial_free(trial);
    return (SourceStep){.kind = SOURCE_SKIP};
}

static void grid_free(TrialSource *source)
{
    GridSource *self = (GridSource *)source;
    trial_factory_free(self->factory);
    mesh_cursor_free(self->cursor);
    g_hash_table_unref(self->problems);
    g_free(self);
}

TrialSource *source_grid_new(const Plan *plan, const char *output_dir)
{
    static const SourceOps ops = {.next = next, .free = grid_free, .activity = SPENT_ENUMERATING};
    GridSource *self = g_new(GridSource, 1);
    *self = (GridSource){
        .source.ops = &ops,
        .share = &plan->config->share,
        .factory = trial_factory_new(plan, output_dir),
        .cursor = mesh_cursor_new(plan->mesh),
        .problems = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return &self->source;
}
