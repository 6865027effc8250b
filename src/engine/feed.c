#include "engine/feed.h"

struct Feed {
    MeshCursor *cursor;
    int64_t count;
    GHashTable *seen; /* a set of PointRef: the last occurrence of each key */
};

Feed *feed_new(const Plan *plan)
{
    Feed *feed = g_new0(Feed, 1);
    feed->cursor = mesh_cursor_new(plan->mesh);
    feed->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return feed;
}

void feed_free(Feed *feed)
{
    mesh_cursor_free(feed->cursor);
    g_hash_table_unref(feed->seen);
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

MeshStep feed_next(Feed *feed, Candidate **candidate, GError **error)
{
    const Point *point;
    MeshStep step = mesh_cursor_next(feed->cursor, &point, error);
    if (step == MESH_POINT)
        *candidate = candidate_new(point, identify(feed, point), feed->count++);
    return step;
}

int64_t feed_count(const Feed *feed)
{
    return feed->count;
}
