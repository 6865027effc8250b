/* A comparison pairs results, but what is executed is a point, and a benchmark with several inputs
 * has several results for one point. So the rows are first turned into points, and each distinct
 * pair of points is measured once. A point can still be in several pairs, as when its inputs have
 * different winners. It is then one trial, whose samples add up.
 *
 * Every trial is made and checked before anything is measured. They are given out a pair at a time,
 * when the last pair is done. */
#include "engine/source_pairs.h"

#include <inttypes.h>

#include "base/error.h"
#include "db/attempts.h"
#include "engine/interleave.h"
#include "engine/resume.h"

typedef struct {
    int64_t position;
    Trial *trial; /* The pipeline owns it once it is given, and frees it after its last pair. */
    bool is_given;
    Build *build;   /* or NULL */
    int pairs_left; /* that have not begun */
} StoredPoint;

typedef struct {
    StoredPoint *points[MAX_RUNS]; /* One is NULL if its run lacks the point. */
} PointPair;

typedef struct {
    PairedRun run;
    const Table *table;
    GHashTable *points;      /* from a position to its StoredPoint */
    GHashTable *occurrences; /* from a point's key to the number of StoredPoints that have it */
} Side;

typedef struct {
    TrialSource source;
    Policy *interleave;
    Side sides[MAX_RUNS];
    GArray *pairs; /* of PointPair */
    guint pairs_begun;
} PairsSource;

static void stored_point_free(void *data)
{
    StoredPoint *point = data;
    if (!point->is_given)
        trial_free(point->trial);
    g_clear_pointer(&point->build, build_free);
    g_free(point);
}

static bool check_build(const Side *side, const StoredPoint *point, GError **error)
{
    const Plan *plan = side->run.plan;
    const char *path = point->build ? point->build->path : NULL;
    if (!plan->compile || point->trial->status != STATUS_OK ||
        (path && g_file_test(path, G_FILE_TEST_EXISTS)))
        return true;
    g_autofree char *label = point_label(point->trial->point, plan->spec->stem);
    return fail_input(error,
                      "run %" PRId64 " cannot be measured again: the build of %s is no longer in "
                      "the cache (`kbench gc` removes old builds)",
                      side->table->run->id, label);
}

static Trial *make_trial(Side *side, size_t row, const Build *build)
{
    const Plan *plan = side->run.plan;
    const Row *stored = table_row(side->table, row);
    g_autoptr(Point) point = resume_point_of_row(plan, side->table, row);
    PointRef ref = {point_key(point), 0};
    ref.occurrence = GPOINTER_TO_INT(g_hash_table_lookup(side->occurrences, &ref.key));
    g_hash_table_insert(side->occurrences, g_memdup2(&ref.key, sizeof ref.key),
                        GINT_TO_POINTER(ref.occurrence + 1));

    Trial *trial = trial_new(plan, point, ref, stored->position);
    trial->dir = plan_point_dir(plan, side->run.output_dir, point, stored->position);
    trial->build = build;
    trial->wanted_results = g_array_new(false, false, sizeof(uint64_t));
    /* A point that did not build, was skipped or was wrong stays so. */
    bool lacks_binary = plan->compile && !(build && build->path);
    if (stored->status == STATUS_WRONG || stored->status == STATUS_SKIPPED ||
        (lacks_binary && status_is_failure(stored->status)))
        trial_fail(trial, stored->status, stored->error);
    else
        trial->verified = stored->verified;
    return trial;
}

/* Returns the point that gave the row, and notes that the row's result is wanted. */
static StoredPoint *find_point(PairsSource *self, History *history, int run, size_t row,
                               GError **error)
{
    Side *side = &self->sides[run];
    int64_t position = table_row(side->table, row)->position;
    StoredPoint *point = g_hash_table_lookup(side->points, &position);
    if (!point) {
        g_autoptr(ResultLogs) logs = history_get_logs(history, side->table->run->id, row, error);
        if (!logs)
            return NULL;
        point = g_new0(StoredPoint, 1);
        point->position = position;
        point->build = g_steal_pointer(&logs->build);
        point->trial = make_trial(side, row, point->build);
        point->trial->run = run;
        g_hash_table_insert(side->points, &point->position, point);
    }
    g_autoptr(Point) with_input = table_point(side->table, row);
    uint64_t key = point_key(with_input);
    g_array_append_val(point->trial->wanted_results, key);
    return check_build(side, point, error) ? point : NULL;
}

static guint hash_pair(const void *data)
{
    const PointPair *pair = data;
    return g_direct_hash(pair->points[0]) * 31 + g_direct_hash(pair->points[1]);
}

static gboolean is_same_pair(const void *left, const void *right)
{
    const PointPair *a = left, *b = right;
    return a->points[0] == b->points[0] && a->points[1] == b->points[1];
}

static bool list_pairs(PairsSource *self, History *history, const GArray *row_pairs, GError **error)
{
    if (!row_pairs->len)
        return fail_input(error, "no result matches, so there is nothing to measure");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(hash_pair, is_same_pair, g_free, NULL);
    for (guint i = 0; i < row_pairs->len; i++) {
        const Pair *rows = &g_array_index(row_pairs, Pair, i);
        PointPair pair = {0};
        for (int run = 0; run < MAX_RUNS; run++) {
            guint32 row = run ? rows->new_row : rows->base_row;
            if (row == NO_ROW)
                continue;
            pair.points[run] = find_point(self, history, run, row, error);
            if (!pair.points[run])
                return false;
        }
        if (!g_hash_table_add(seen, g_memdup2(&pair, sizeof pair)))
            continue;
        g_array_append_val(self->pairs, pair);
        for (int run = 0; run < MAX_RUNS; run++) {
            if (pair.points[run])
                pair.points[run]->pairs_left++;
        }
    }
    return true;
}

static void begin_pair(PairsSource *self)
{
    const PointPair *pair = &g_array_index(self->pairs, PointPair, self->pairs_begun);
    self->pairs_begun++;
    PairMember members[MAX_RUNS] = {0};
    for (int run = 0; run < MAX_RUNS; run++) {
        StoredPoint *point = pair->points[run];
        if (!point)
            continue;
        point->pairs_left--;
        members[run] = (PairMember){point->trial, point->pairs_left > 0};
    }
    const Trial *first = members[0].trial ? members[0].trial : members[1].trial;
    g_assert(first);
    g_autofree char *label = point_label(first->point, first->plan->spec->stem);
    g_autofree char *note =
        g_strdup_printf("measuring %u of %u again: %s", self->pairs_begun, self->pairs->len, label);
    interleave_begin_pair(self->interleave, members, note);
}

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed,
                       G_GNUC_UNUSED GError **error)
{
    PairsSource *self = (PairsSource *)source;
    if (interleave_is_idle(self->interleave)) {
        if (self->pairs_begun == self->pairs->len)
            return (SourceStep){.kind = SOURCE_END};
        begin_pair(self);
    }
    const PointPair *pair = &g_array_index(self->pairs, PointPair, self->pairs_begun - 1);
    for (int run = 0; run < MAX_RUNS; run++) {
        StoredPoint *point = pair->points[run];
        if (point && !point->is_given) {
            point->is_given = true;
            return (SourceStep){.kind = SOURCE_TRIAL, .trial = point->trial};
        }
    }
    return (SourceStep){.kind = SOURCE_WAIT};
}

static void pairs_free(TrialSource *source)
{
    PairsSource *self = (PairsSource *)source;
    for (Side *side = self->sides; side < self->sides + MAX_RUNS; side++) {
        g_hash_table_unref(side->points);
        g_hash_table_unref(side->occurrences);
    }
    g_array_unref(self->pairs);
    g_free(self);
}

TrialSource *source_pairs_new(History *history, const Comparison *comparison,
                              const PairedRun runs[MAX_RUNS], Policy *interleave, GError **error)
{
    static const SourceOps ops = {.next = next, .free = pairs_free, .activity = SPENT_ENUMERATING};
    PairsSource *self = g_new0(PairsSource, 1);
    self->source.ops = &ops;
    self->interleave = interleave;
    self->pairs = g_array_new(false, false, sizeof(PointPair));
    for (int run = 0; run < MAX_RUNS; run++) {
        self->sides[run] = (Side){
            .run = runs[run],
            .table = run ? comparison->other->table : comparison->base->table,
            .points = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, stored_point_free),
            .occurrences = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        };
    }
    g_autoptr(TrialSource) source = &self->source;
    if (!list_pairs(self, history, comparison->pairs, error))
        return NULL;
    return g_steal_pointer(&source);
}

int64_t source_pairs_count(const TrialSource *source, int run)
{
    return g_hash_table_size(((const PairsSource *)source)->sides[run].points);
}
