#include "engine/resume.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "db/results.h"
#include "engine/identity.h"
#include "measure/parser.h"
#include "racing/race.h"
#include "results/objective.h"
#include "results/speedup.h"
#include "runner/runner.h"

/* Whether an earlier run measured the same, as far as one version of the plan's inputs tells. */
typedef struct {
    guint version;
    bool is_same;
} RunMatch;

struct Resume {
    const Plan *plan;
    History *history;
    int64_t run;
    GArray *outcomes;    /* NULL unless the run is resumed */
    GHashTable *by_ref;  /* the set of those outcomes whose points are not measured again */
    GHashTable *matches; /* from the id of an earlier run to its RunMatch */
    char *shared_key;    /* what all reuse keys have in common */
};

static guint hash_ref(const void *key)
{
    const PointRef *ref = key;
    return (guint)hash_mix(ref->key, ref->occurrence);
}

static gboolean same_ref(const void *left, const void *right)
{
    const PointRef *a = left, *b = right;
    return a->key == b->key && a->occurrence == b->occurrence;
}

static char *make_shared_key(const Plan *plan)
{
    const Measure *measure = &plan->spec->measure;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    for (char **path = plan->sources; *path; path++)
        digest_add(key, run_inputs_digest(plan->inputs, *path));
    digest_add(key, measure_format_of(measure)->name);
    /* The spec's name is the event that a trace is searched for, unless another is given. */
    digest_add(key, measure->from == MEASURE_TRACE ? plan->spec->name : NULL);
    return digest_finish(key);
}

Resume *resume_new(const Plan *plan, History *history, int64_t run, bool resumed, GError **error)
{
    GArray *outcomes = resumed ? history_get_outcomes(history, run, error) : NULL;
    if (resumed && !outcomes)
        return NULL;
    Resume *resume = g_new(Resume, 1);
    *resume = (Resume){plan,
                       history,
                       run,
                       outcomes,
                       g_hash_table_new(hash_ref, same_ref),
                       g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                       make_shared_key(plan)};
    for (guint i = 0; outcomes && i < outcomes->len; i++) {
        Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        /* A skip by a race or a priority is final, but there may now be enough devices. */
        bool again = (outcome->status == STATUS_SKIPPED && plan->spec->devices.expr) ||
                     (plan->config->retry_failed && status_is_failure(outcome->status));
        /* A search must be told the cost of what it proposes, though a user has tried it. */
        again |= outcome->by_hand && plan->method.by_problem;
        if (!again)
            g_hash_table_add(resume->by_ref, outcome);
    }
    return resume;
}

void resume_free(Resume *resume)
{
    g_hash_table_unref(resume->by_ref);
    g_clear_pointer(&resume->outcomes, g_array_unref);
    g_hash_table_unref(resume->matches);
    g_free(resume->shared_key);
    g_free(resume);
}

const Outcome *resume_outcome(const Resume *resume, PointRef ref)
{
    return g_hash_table_lookup(resume->by_ref, &ref);
}

int resume_count_racing(const Resume *resume)
{
    int count = 0;
    GHashTableIter outcomes;
    g_hash_table_iter_init(&outcomes, resume->by_ref);
    for (Outcome *outcome; g_hash_table_iter_next(&outcomes, (void **)&outcome, NULL);)
        count += outcome->racing;
    return count;
}

int64_t resume_count_own(const Resume *resume)
{
    int64_t count = 0;
    GHashTableIter outcomes;
    g_hash_table_iter_init(&outcomes, resume->by_ref);
    for (Outcome *outcome; g_hash_table_iter_next(&outcomes, (void **)&outcome, NULL);)
        count += !outcome->by_hand;
    return count;
}

static bool is_usable(const Attempt *attempt)
{
    for (guint i = 0; i < attempt->readings->len; i++) {
        if (!((Reading *)attempt->readings->pdata[i])->samples->len)
            return false;
    }
    return attempt->status == STATUS_OK;
}

/* Returns the attempts since the last one that failed, because a failure ended an earlier try. */
static GPtrArray *usable_attempts(const Resume *resume, int64_t run, PointRef ref, GError **error)
{
    GPtrArray *attempts = history_get_attempts(resume->history, run, ref, error);
    guint first = attempts ? attempts->len : 0;
    while (first && is_usable(attempts->pdata[first - 1]))
        first--;
    if (first)
        g_ptr_array_remove_range(attempts, 0, first);
    return attempts;
}

/* Returns NULL if the devices have several models, since a problem might then get any of them. */
static const char *only_model(const Plan *plan)
{
    for (guint slot = 1; slot < plan->devices->len; slot++) {
        if (plan_device(plan, (int)slot)->model != plan_device(plan, 0)->model)
            return NULL;
    }
    return plan_device(plan, 0)->model;
}

/* If it did, its inputs become the plan's. */
static bool measured_the_same(const Resume *resume, int64_t id)
{
    const Plan *plan = resume->plan;
    const RunMatch *known = g_hash_table_lookup(resume->matches, &id);
    if (known && (!known->is_same || known->version == run_inputs_version(plan->inputs)))
        return known->is_same;
    g_autoptr(Run) earlier = history_get_run_with_inputs(resume->history, id, NULL);
    g_autoptr(Run) now = history_get_run(resume->history, resume->run, NULL);
    bool is_same = earlier && now && identity_matches(plan, resume->history, earlier, now);
    if (is_same)
        identity_adopt(plan, earlier);
    RunMatch match = {run_inputs_version(plan->inputs), is_same};
    g_hash_table_insert(resume->matches, g_memdup2(&id, sizeof id),
                        g_memdup2(&match, sizeof match));
    return is_same;
}

/* Returns the newest other run whose result can serve the trial, or 0. */
static int64_t find_reusable(const Resume *resume, Trial *trial)
{
    tracker_add_point(resume->plan->tracker, trial->point, trial->build ? trial->build->path : NULL,
                      NULL);
    ReusedStanding standing;
    int64_t run = INT64_MAX;
    do {
        run = history_find_reusable(resume->history, trial->reuse_key, trial->ref.occurrence, run,
                                    &standing, NULL);
    } while (run && (run == resume->run || !measured_the_same(resume, run)));
    if (run) {
        trial->stage = standing.stage;
        trial->is_disturbed = standing.is_disturbed;
    }
    return run;
}

GPtrArray *resume_attempts(const Resume *resume, Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) own = resume->outcomes
                                   ? usable_attempts(resume, resume->run, trial->ref, error)
                                   : g_ptr_array_new();
    const char *model = only_model(resume->plan);
    if (model && !trial->reuse_key)
        trial->reuse_key = resume_reuse_key(resume, trial, model);
    if (!model || !own || own->len || !resume->plan->config->reuse)
        return g_steal_pointer(&own);
    trial->reused_from = find_reusable(resume, trial);
    return trial->reused_from ? usable_attempts(resume, trial->reused_from, trial->ref, error)
                              : g_steal_pointer(&own);
}

static int compare_bindings(const void *a, const void *b)
{
    return strcmp(((const Binding *)a)->param.name, ((const Binding *)b)->param.name);
}

char *resume_reuse_key(const Resume *resume, const Trial *trial, const char *model)
{
    const Plan *plan = resume->plan;
    /* The order of a spec's parameters does not count. */
    g_autoptr(Point) sorted = point_copy(trial->point);
    qsort(sorted->bindings, sorted->count, sizeof(Binding), compare_bindings);
    const char *binary = trial->build ? digests_of(plan->digests, trial->build->path) : NULL;
    SampleRequest request = {.point = sorted, .binary = binary, .dir = "{dir}"};
    g_autofree char *command = plan->runner->show(plan, &request);
    g_autofree char *point = g_strdup_printf("%" PRIx64 " on %d", trial->ref.key, trial->width);
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const char *parts[] = {resume->shared_key, binary, command, point, model};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        digest_add(key, parts[i]);
    return digest_finish(key);
}

Point *resume_point_of_row(const Plan *plan, const Table *table, size_t row)
{
    Point *point = table_point(table, row);
    if (point_get(plan->names, PARAM_INPUT_ID).type == VALUE_MISSING &&
        point_get(point, PARAM_INPUT_ID).type != VALUE_MISSING)
        point->count--;
    return point;
}

char *resume_input_of_row(const Plan *plan, const Table *table, size_t row)
{
    Value input = table_value_named(table, row, PARAM_INPUT_ID);
    bool is_param = point_get(plan->names, PARAM_INPUT_ID).type != VALUE_MISSING;
    return input.type == VALUE_MISSING || is_param ? NULL : value_to_string(input);
}

enum { WARM_START_RUNS = 4 };

static double cost_of_row(const Plan *plan, const Table *table, size_t row, const Point *point)
{
    g_autoptr(GArray) metrics = metrics_new();
    for (guint i = 0; plan->spec->tuning->objective.metric && i < table->metrics->len; i++)
        metrics_set(metrics, table_metric(table, (int)i)->name,
                    table_metric_value(table, row, (int)i));
    return objective_cost(plan->spec, point, table_row(table, row)->time_ms, metrics);
}

static void add_run(WarmStart *warm_start, const Plan *plan, History *history, int64_t run)
{
    g_autoptr(Table) table = history_load_table(history, run, NULL);
    for (size_t row = 0; table && row < table_size(table); row++) {
        const Row *result = table_row(table, row);
        bool is_hint = result->status == STATUS_OK && !row_has_flag(result, FLAG_INFEASIBLE);
        g_autoptr(Point) point = is_hint ? table_point(table, row) : NULL;
        double cost = point ? cost_of_row(plan, table, row, point) : NAN;
        /* A config that looks faster than a race's finalists was mostly just lucky. */
        bool finalist = result->stage == STAGE_FINALIST;
        if (!isnan(cost))
            warm_start_add(warm_start, run, point, finalist ? cost / RACE_CONTENTION : cost);
    }
}

void resume_load_warm_start(WarmStart *warm_start, const Plan *plan, History *history,
                            const Run *run)
{
    g_autoptr(GPtrArray) runs = history_list_main_runs(history, NULL);
    for (guint i = runs ? runs->len : 0, used = 0; i-- > 0 && used < WARM_START_RUNS;) {
        const Run *earlier = runs->pdata[i];
        if (earlier->id < run->id && earlier->ok && earlier->ended <= run->started &&
            !run_state_is_live(earlier->state) && g_str_equal(earlier->name, run->name)) {
            add_run(warm_start, plan, history, earlier->id);
            used++;
        }
    }
}

void tried_free(Tried *tried)
{
    g_clear_pointer(&tried->point, point_free);
    g_free(tried);
}

static void free_queue(void *queue)
{
    g_queue_free_full(queue, (GDestroyNotify)tried_free);
}

static void add_tried(GHashTable *by_problem, uint64_t problem, Tried tried)
{
    GQueue *queue = g_hash_table_lookup(by_problem, &problem);
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(by_problem, g_memdup2(&problem, sizeof problem), queue);
    }
    g_queue_push_tail(queue, g_memdup2(&tried, sizeof tried));
}

GHashTable *resume_load_tried(const Plan *plan, History *history, int64_t run, GError **error)
{
    g_autoptr(GArray) outcomes = history_get_outcomes(history, run, error);
    g_autoptr(Table) table =
        outcomes && outcomes->len ? history_load_table(history, run, error) : NULL;
    if (!outcomes || (outcomes->len && !table))
        return NULL;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < outcomes->len; i++)
        g_hash_table_add(by_key, &g_array_index(outcomes, Outcome, i));
    GHashTable *by_problem = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_queue);
    for (size_t row = 0; table && row < table_size(table); row++) {
        g_autoptr(Point) point = resume_point_of_row(plan, table, row);
        uint64_t key = point_key(point);
        const Outcome *outcome = g_hash_table_lookup(by_key, &key);
        bool is_baseline = row_has_flag(table_row(table, row), FLAG_BASELINE);
        if (g_hash_table_remove(by_key, &key) && !outcome->by_hand && !is_baseline)
            add_tried(by_problem, split_problem_key(plan->split, point),
                      (Tried){key, point_copy(point), outcome->costs});
    }
    return by_problem;
}
