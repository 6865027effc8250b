/* The source that gives a list of points, in their order. */
#include "engine/trial_source.h"

typedef struct {
    TrialSource source;
    TrialFactory *factory;
    const GPtrArray *points;
    guint given;
} ListSource;

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed,
                       G_GNUC_UNUSED GError **error)
{
    ListSource *self = (ListSource *)source;
    if (self->given == self->points->len)
        return (SourceStep){.kind = SOURCE_END};
    Trial *trial = trial_factory_make(self->factory, self->points->pdata[self->given]);
    self->given++;
    return (SourceStep){.kind = SOURCE_TRIAL, .trial = trial};
}

static void list_free(TrialSource *source)
{
    ListSource *self = (ListSource *)source;
    trial_factory_free(self->factory);
    g_free(self);
}

TrialSource *source_list_new(const Plan *plan, const char *output_dir, const GPtrArray *points)
{
    static const SourceOps ops = {.next = next, .free = list_free, .activity = SPENT_ENUMERATING};
    ListSource *self = g_new(ListSource, 1);
    *self = (ListSource){
        .source = {&ops, points->len},
        .factory = trial_factory_new(plan, output_dir),
        .points = points,
    };
    return &self->source;
}
