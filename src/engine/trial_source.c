#include "engine/trial_source.h"

struct TrialFactory {
    const Plan *plan;
    const char *output_dir;
    int64_t count;
    GHashTable *shapes; /* from a shape's name to the number of its points so far */
    GHashTable *seen;   /* a set of PointRef: the last occurrence of each key */
};

TrialFactory *trial_factory_new(const Plan *plan, const char *output_dir)
{
    TrialFactory *factory = g_new(TrialFactory, 1);
    *factory = (TrialFactory){
        .plan = plan,
        .output_dir = output_dir,
        .shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return factory;
}

void trial_factory_free(TrialFactory *factory)
{
    g_hash_table_unref(factory->seen);
    g_hash_table_unref(factory->shapes);
    g_free(factory);
}

static PointRef identify(TrialFactory *factory, const Point *point)
{
    PointRef ref = {point_key(point), 0};
    PointRef *last = g_hash_table_lookup(factory->seen, &ref.key);
    if (!last) {
        g_hash_table_add(factory->seen, g_memdup2(&ref, sizeof ref));
        return ref;
    }
    last->occurrence++;
    return *last;
}

Trial *trial_factory_make(TrialFactory *factory, const Point *point)
{
    const Plan *plan = factory->plan;
    Trial *trial = trial_new(plan, point, identify(factory, point), factory->count);
    factory->count++;
    trial_place(trial);
    int64_t index = trial->position;
    char *shape = plan_shape_name(plan, point);
    if (shape) {
        index = GPOINTER_TO_UINT(g_hash_table_lookup(factory->shapes, shape));
        g_hash_table_insert(factory->shapes, shape, GUINT_TO_POINTER(index + 1));
    }
    trial->dir = plan_point_dir(plan, factory->output_dir, point, index);
    return trial;
}
