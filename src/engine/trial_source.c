#include "engine/trial_source.h"

#include <math.h>

struct TrialSource {
    const Plan *plan;
    const char *output_dir;
    GHashTable *shapes; /* name to the number of its points so far */
    Proposer *proposer;
    MeshCursor *cursor;
    int64_t count, given; /* of the mesh's points, and of those that are ours */
    GHashTable *turns;    /* for a share: each problem's key to its place among them, from 1 */
    GHashTable *seen;     /* a set of PointRef: the last occurrence of each key */
};

TrialSource *trial_source_new(const Plan *plan, const char *output_dir, Proposer *proposer)
{
    TrialSource *source = g_new0(TrialSource, 1);
    source->proposer = proposer;
    source->turns = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    source->plan = plan;
    source->output_dir = output_dir;
    source->shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    source->cursor = mesh_cursor_new(plan->mesh);
    source->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return source;
}

void trial_source_free(TrialSource *source)
{
    g_clear_pointer(&source->proposer, proposer_free);
    mesh_cursor_free(source->cursor);
    g_hash_table_unref(source->seen);
    g_hash_table_unref(source->turns);
    g_hash_table_unref(source->shapes);
    g_free(source);
}

static PointRef identify(TrialSource *source, const Point *point)
{
    PointRef ref = {point_key(point), 0}, *last = g_hash_table_lookup(source->seen, &ref.key);
    if (last)
        ref.occurrence = ++last->occurrence;
    else
        g_hash_table_add(source->seen, g_memdup2(&ref, sizeof ref));
    return ref;
}

static int count_devices(const Spec *spec, const Point *point)
{
    double count = expr_number_at(spec->devices.expr, point);
    return count > 1 ? (int)ceil(MIN(count, 1e6)) : 1;
}

static Trial *make_candidate(TrialSource *source, const Point *point)
{
    Trial *trial = trial_new(point, identify(source, point), source->count++);
    trial->problem = split_problem_key(source->plan->split, point);
    trial->width = count_devices(source->plan->spec, point);
    int64_t index = trial->position;
    char *shape = plan_shape_name(source->plan, point);
    if (shape) {
        index = GPOINTER_TO_UINT(g_hash_table_lookup(source->shapes, shape));
        g_hash_table_insert(source->shapes, shape, GUINT_TO_POINTER(index + 1));
    }
    trial->dir = plan_point_dir(source->plan, source->output_dir, point, index);
    return trial;
}

static bool is_ours(TrialSource *source, const Trial *trial)
{
    const Share *share = &source->plan->options->share;
    if (!share->tasks || share->by_point)
        return !share->tasks || trial->position % share->tasks == share->task;
    guint turn = GPOINTER_TO_UINT(g_hash_table_lookup(source->turns, &trial->problem));
    if (!turn) {
        turn = g_hash_table_size(source->turns) + 1;
        g_hash_table_insert(source->turns, g_memdup2(&trial->problem, sizeof trial->problem),
                            GUINT_TO_POINTER(turn));
    }
    return (int)((turn - 1) % share->tasks) == share->task;
}

static SourceStep next_in_mesh(TrialSource *source, GError **error)
{
    static const SourceKind kinds[] = {[MESH_POINT] = SOURCE_TRIAL,
                                       [MESH_BUSY] = SOURCE_BUSY,
                                       [MESH_END] = SOURCE_END,
                                       [MESH_FAILED] = SOURCE_FAILED};
    const Point *point;
    MeshStep step = mesh_cursor_next(source->cursor, &point, error);
    Trial *trial = step == MESH_POINT ? make_candidate(source, point) : NULL;
    if (trial && !is_ours(source, trial)) {
        trial_free(trial);
        return (SourceStep){.kind = SOURCE_OTHERS};
    }
    source->given += trial != NULL;
    return (SourceStep){kinds[step], trial, 0};
}

SourceStep trial_source_next(TrialSource *source, double elapsed, GError **error)
{
    static const SourceKind kinds[] = {
        [PROPOSAL_POINT] = SOURCE_TRIAL,
        [PROPOSAL_PASSED_OVER] = SOURCE_TRIAL,
        [PROPOSAL_PROBLEM_END] = SOURCE_PROBLEM_END,
        [PROPOSAL_WAIT] = SOURCE_WAIT,
        [PROPOSAL_END] = SOURCE_END,
        [PROPOSAL_FAILED] = SOURCE_FAILED,
    };
    if (!source->proposer)
        return next_in_mesh(source, error);
    Proposal proposal = proposer_next(source->proposer, elapsed, error);
    g_autoptr(Point) point = proposal.point;
    Trial *trial = point ? make_candidate(source, point) : NULL;
    source->given += trial != NULL;
    if (trial && proposal.kind == PROPOSAL_PASSED_OVER)
        trial_fail(trial, STATUS_SKIPPED, "it was not needed, by its priority");
    return (SourceStep){kinds[proposal.kind], trial, proposal.problem};
}

void trial_source_observe(TrialSource *source, const Trial *trial, double cost)
{
    if (source->proposer)
        proposer_observe(source->proposer, trial->ref.key, cost);
}

void trial_source_satisfy(TrialSource *source, uint64_t problem)
{
    if (source->proposer)
        proposer_satisfy(source->proposer, problem);
}

int64_t trial_source_count(const TrialSource *source)
{
    return source->given;
}
