/* The inner source may come upon the baseline's point too. That trial is passed over, and a search
 * is told the baseline's cost for it. */
#include "engine/source_baseline.h"

#include <math.h>

#include "mesh/baseline.h"
#include "results/speedup.h"
#include "runner/runner.h"

typedef struct {
    uint64_t problem; /* This comes first, because it is the key. */
    bool exists, has_cost;
    uint64_t key; /* of its point */
    Costs costs;
} ProblemBaseline;

typedef struct {
    TrialSource source;
    SourceOps ops;
    TrialSource *inner;
    BaselineRequest request;
    Mesh *mesh;            /* without the run's filters */
    GHashTable *baselines; /* a set of ProblemBaseline */
    Trial *held;           /* the inner source's trial that follows the baseline just given */
    bool has_warned;
} BaselineSource;

/* Where every config gets enough samples anyway, the baseline takes its turns with the others. */
static int count_first_samples(const Plan *plan)
{
    int usual = plan->config->repeat ? plan->config->repeat : plan->runner->usual_count;
    bool has_enough = !plan->method.races && usual >= BASELINE_SAMPLES;
    return has_enough || plan->config->profile ? 0 : BASELINE_SAMPLES;
}

static void warn(BaselineSource *self, const Point *point, const char *cause)
{
    const Plan *plan = self->request.plan;
    if (!self->request.journal || self->has_warned)
        return;
    self->has_warned = true;
    g_autofree char *where = point_describe(point);
    g_autofree char *note = g_strdup_printf("warning: %s: the problem of %s gets none, since %s",
                                            plan->spec->space->baseline.where, where, cause);
    journal_add_note(self->request.journal, note);
}

/* Returns the baseline's trial, or NULL if the problem has none. It shares the position of the
 * problem's first trial, so the problems and the other points keep their numbers. */
static Trial *begin_problem(BaselineSource *self, const Trial *first)
{
    const Plan *plan = self->request.plan;
    ProblemBaseline *baseline = g_new0(ProblemBaseline, 1);
    baseline->problem = first->problem;
    g_hash_table_add(self->baselines, baseline);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Point) point = mesh_find_baseline(self->mesh, plan->split, first->point, &refusal);
    if (!point) {
        warn(self, first->point, refusal->message);
        return NULL;
    }
    Trial *trial = trial_new(plan, point, (PointRef){point_key(point), 0}, first->position);
    trial_place(trial);
    g_autofree char *dir = g_build_filename(self->request.output_dir, "baseline", NULL);
    trial->dir = plan_point_dir(plan, dir, point, trial->position);
    trial->flags = g_strdup(FLAG_BASELINE);
    trial->first_samples = count_first_samples(plan);
    const Resume *resume = self->request.resume;
    const Outcome *outcome = resume ? resume_outcome(resume, trial->ref) : NULL;
    *baseline = (ProblemBaseline){first->problem, true, outcome != NULL, trial->ref.key,
                                  outcome ? outcome->costs : costs_of_one(NAN)};
    return trial;
}

static SourceStep next(TrialSource *source, double elapsed, GError **error)
{
    BaselineSource *self = (BaselineSource *)source;
    TrialSource *inner = self->inner;
    SourceStep step =
        self->held ? (SourceStep){.kind = SOURCE_TRIAL, .trial = g_steal_pointer(&self->held)}
                   : inner->ops->next(inner, elapsed, error);
    if (step.kind != SOURCE_TRIAL)
        return step;
    const ProblemBaseline *baseline = g_hash_table_lookup(self->baselines, &step.trial->problem);
    if (!baseline) {
        self->held = step.trial;
        step.trial = begin_problem(self, self->held);
        step.kind = step.trial ? SOURCE_TRIAL : SOURCE_SKIP;
        return step;
    }
    if (!baseline->exists || step.trial->ref.key != baseline->key || step.trial->ref.occurrence)
        return step;
    if (baseline->has_cost && inner->ops->observe)
        inner->ops->observe(inner, step.trial, &baseline->costs);
    trial_free(step.trial);
    return (SourceStep){.kind = SOURCE_SKIP};
}

static void observe(TrialSource *source, const Trial *trial, const Costs *costs)
{
    BaselineSource *self = (BaselineSource *)source;
    ProblemBaseline *baseline = g_hash_table_lookup(self->baselines, &trial->problem);
    if (trial_is_baseline(trial)) {
        baseline->costs = *costs;
        baseline->has_cost = true;
    }
    self->inner->ops->observe(self->inner, trial, costs);
}

static void satisfy(TrialSource *source, uint64_t problem)
{
    TrialSource *inner = ((BaselineSource *)source)->inner;
    inner->ops->satisfy(inner, problem);
}

static void baseline_source_free(TrialSource *source)
{
    BaselineSource *self = (BaselineSource *)source;
    g_clear_pointer(&self->held, trial_free);
    g_hash_table_unref(self->baselines);
    mesh_free(self->mesh);
    trial_source_free(self->inner);
    g_free(self);
}

TrialSource *source_baseline_new(TrialSource *inner, const BaselineRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    if (!baseline_is_given(plan->spec))
        return inner;
    Mesh *mesh = mesh_new(plan->spec, &(MeshOptions){.limits = mesh_limits(plan->mesh)}, error);
    if (!mesh) {
        trial_source_free(inner);
        return NULL;
    }
    BaselineSource *self = g_new(BaselineSource, 1);
    *self = (BaselineSource){
        .source = {&self->ops, inner->max_trials},
        .ops = {.next = next,
                .free = baseline_source_free,
                .observe = inner->ops->observe ? observe : NULL,
                .satisfy = inner->ops->satisfy ? satisfy : NULL,
                .activity = inner->ops->activity},
        .inner = inner,
        .request = *request,
        .mesh = mesh,
        .baselines = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return &self->source;
}
