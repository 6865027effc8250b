#include "engine/feed.h"

#include <math.h>

struct Feed {
    const Plan *plan;
    const char *output_dir;
    GHashTable *shapes; /* name to the number of its points so far */
    Proposer *proposer;
    MeshCursor *cursor;
    int64_t count, given; /* of the mesh's points, and of those that are ours */
    GHashTable *turns;    /* for a share: each problem's key to its place among them, from 1 */
    GHashTable *seen;     /* a set of PointRef: the last occurrence of each key */
};

Feed *feed_new(const Plan *plan, const char *output_dir, Proposer *proposer)
{
    Feed *feed = g_new0(Feed, 1);
    feed->proposer = proposer;
    feed->turns = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    feed->plan = plan;
    feed->output_dir = output_dir;
    feed->shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    feed->cursor = mesh_cursor_new(plan->mesh);
    feed->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return feed;
}

void feed_free(Feed *feed)
{
    g_clear_pointer(&feed->proposer, proposer_free);
    mesh_cursor_free(feed->cursor);
    g_hash_table_unref(feed->seen);
    g_hash_table_unref(feed->turns);
    g_hash_table_unref(feed->shapes);
    g_free(feed);
}

static PointRef identify(Feed *feed, const Point *point)
{
    PointRef ref = {point_key(point), 0}, *last = g_hash_table_lookup(feed->seen, &ref.key);
    if (last)
        ref.occurrence = ++last->occurrence;
    else
        g_hash_table_add(feed->seen, g_memdup2(&ref, sizeof ref));
    return ref;
}

static int count_devices(const Spec *spec, const Point *point)
{
    Value count;
    bool given = spec->devices.expr &&
                 expr_eval_point(spec->devices.expr, point, &count, NULL) == EXPR_OK &&
                 value_is_number(count);
    return given && value_as_double(count) > 1 ? (int)ceil(MIN(value_as_double(count), 1e6)) : 1;
}

static Candidate *make_candidate(Feed *feed, const Point *point)
{
    Candidate *candidate = candidate_new(point, identify(feed, point), feed->count++);
    candidate->problem = split_problem_key(feed->plan->split, point);
    candidate->width = count_devices(feed->plan->spec, point);
    int64_t index = candidate->position;
    char *shape = plan_shape_name(feed->plan, point);
    if (shape) {
        index = GPOINTER_TO_UINT(g_hash_table_lookup(feed->shapes, shape));
        g_hash_table_insert(feed->shapes, shape, GUINT_TO_POINTER(index + 1));
    }
    candidate->dir = plan_point_dir(feed->plan, feed->output_dir, point, index);
    return candidate;
}

static bool is_ours(Feed *feed, const Candidate *candidate)
{
    const Share *share = &feed->plan->options->share;
    if (!share->tasks || share->by_point)
        return !share->tasks || candidate->position % share->tasks == share->task;
    guint turn = GPOINTER_TO_UINT(g_hash_table_lookup(feed->turns, &candidate->problem));
    if (!turn) {
        turn = g_hash_table_size(feed->turns) + 1;
        g_hash_table_insert(feed->turns, g_memdup2(&candidate->problem, sizeof candidate->problem),
                            GUINT_TO_POINTER(turn));
    }
    return (int)((turn - 1) % share->tasks) == share->task;
}

static FeedStep next_in_mesh(Feed *feed, GError **error)
{
    static const FeedKind kinds[] = {[MESH_POINT] = FEED_CANDIDATE,
                                     [MESH_BUSY] = FEED_BUSY,
                                     [MESH_END] = FEED_END,
                                     [MESH_FAILED] = FEED_FAILED};
    const Point *point;
    MeshStep step = mesh_cursor_next(feed->cursor, &point, error);
    Candidate *candidate = step == MESH_POINT ? make_candidate(feed, point) : NULL;
    if (candidate && !is_ours(feed, candidate)) {
        candidate_free(candidate);
        return (FeedStep){.kind = FEED_OTHERS};
    }
    feed->given += candidate != NULL;
    return (FeedStep){kinds[step], candidate, 0};
}

FeedStep feed_next(Feed *feed, double elapsed, GError **error)
{
    static const FeedKind kinds[] = {
        [PROPOSAL_POINT] = FEED_CANDIDATE,
        [PROPOSAL_PASSED_OVER] = FEED_CANDIDATE,
        [PROPOSAL_PROBLEM_END] = FEED_PROBLEM_END,
        [PROPOSAL_WAIT] = FEED_WAIT,
        [PROPOSAL_END] = FEED_END,
        [PROPOSAL_FAILED] = FEED_FAILED,
    };
    if (!feed->proposer)
        return next_in_mesh(feed, error);
    Proposal proposal = proposer_next(feed->proposer, elapsed, error);
    g_autoptr(Point) point = proposal.point;
    Candidate *candidate = point ? make_candidate(feed, point) : NULL;
    feed->given += candidate != NULL;
    if (candidate && proposal.kind == PROPOSAL_PASSED_OVER)
        candidate_fail(candidate, STATUS_SKIPPED, "it was not needed, by its priority");
    return (FeedStep){kinds[proposal.kind], candidate, proposal.problem};
}

void feed_observe(Feed *feed, const Candidate *candidate, double cost)
{
    if (feed->proposer)
        proposer_observe(feed->proposer, candidate->ref.key, cost);
}

void feed_satisfy(Feed *feed, uint64_t problem)
{
    if (feed->proposer)
        proposer_satisfy(feed->proposer, problem);
}

int64_t feed_count(const Feed *feed)
{
    return feed->given;
}
