/* The source of the configs that a user has asked to try. A point that already has a result is not
 * measured again here, but it still meets the winner in the final that follows. */
#include "base/error.h"
#include "db/results.h"
#include "db/steering.h"
#include "engine/resume.h"
#include "engine/trial_source.h"
#include "mesh/vary.h"

typedef struct {
    TrialSource source;
    GQueue trials;
} TriesSource;

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed,
                       G_GNUC_UNUSED GError **error)
{
    Trial *trial = g_queue_pop_head(&((TriesSource *)source)->trials);
    return (SourceStep){.kind = trial ? SOURCE_TRIAL : SOURCE_END, .trial = trial};
}

static void tries_free(TrialSource *source)
{
    g_queue_clear_full(&((TriesSource *)source)->trials, (GDestroyNotify)trial_free);
    g_free(source);
}

/* Tried points are numbered after the mesh, and after all results so far. */
static int64_t find_free_position(const Table *table)
{
    int64_t position = MAX(table->run->progress.total, 0);
    for (size_t row = 0; row < table_size(table); row++)
        position = MAX(position, table_row(table, row)->position + 1);
    return position;
}

/* A point that was skipped, or only built, has yet to be measured. */
static GHashTable *list_measured(History *history, int64_t run, GError **error)
{
    g_autoptr(GArray) outcomes = history_get_outcomes(history, run, error);
    if (!outcomes)
        return NULL;
    GHashTable *keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        if (outcome->status != STATUS_SKIPPED && outcome->status != STATUS_BUILT)
            g_hash_table_add(keys, g_memdup2(&outcome->ref.key, sizeof outcome->ref.key));
    }
    return keys;
}

TrialSource *source_tries_new(const Plan *plan, const char *output_dir, History *history,
                              int64_t run, const GPtrArray *tries, GHashTable *keys, GError **error)
{
    static const SourceOps ops = {.next = next, .free = tries_free, .activity = SPENT_ENUMERATING};
    g_autoptr(Table) table = history_load_table(history, run, error);
    g_autoptr(GHashTable) measured = table ? list_measured(history, run, error) : NULL;
    if (!measured)
        return NULL;
    g_autofree char *dir = g_build_filename(output_dir, "tries", NULL);
    TriesSource *self = g_new(TriesSource, 1);
    *self = (TriesSource){.source.ops = &ops};
    int64_t position = find_free_position(table);
    for (guint i = 0; i < tries->len; i++) {
        const StoredTry *stored = tries->pdata[i];
        g_autoptr(Point) base = stored->base < table_size(table)
                                    ? resume_point_of_row(plan, table, stored->base)
                                    : NULL;
        /* The rules passed where the try was asked for, but this device may have other limits. */
        g_autoptr(Point) point =
            base ? mesh_vary(plan->mesh, base, (const char **)stored->changes, NULL) : NULL;
        PointRef ref = {point ? point_key(point) : 0, 0};
        if (!point || !g_hash_table_add(keys, g_memdup2(&ref.key, sizeof ref.key)) ||
            g_hash_table_contains(measured, &ref.key))
            continue;
        Trial *trial = trial_new(plan, point, ref, position++);
        trial_place(trial);
        trial->dir = plan_point_dir(plan, dir, point, trial->position);
        trial->flags = g_strdup(FLAG_TRIED);
        g_queue_push_tail(&self->trials, trial);
    }
    return &self->source;
}
