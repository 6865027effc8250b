#include "engine/past.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "engine/sampler.h"
#include "measure/meter.h"

struct Past {
    const Plan *plan;
    History *history;
    int64_t run;
    GArray *outcomes;   /* NULL unless the run is resumed */
    GHashTable *by_ref; /* a set of those that stand */
    char *shared_key;   /* what all reuse keys have in common */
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
        digest_add(key, digests_of(plan->digests, *path));
    digest_add(key, reader_for(measure)->name);
    /* It is the event that a trace is searched for, unless another is given. */
    digest_add(key, measure->from == MEASURE_TRACE ? plan->spec->name : NULL);
    return digest_finish(key);
}

Past *past_new(const Plan *plan, History *history, int64_t run, bool resumed, GError **error)
{
    GArray *outcomes = resumed ? history_get_outcomes(history, run, error) : NULL;
    if (resumed && !outcomes)
        return NULL;
    Past *past = g_new(Past, 1);
    *past = (Past){
        plan, history, run, outcomes, g_hash_table_new(hash_ref, same_ref), make_shared_key(plan)};
    for (guint i = 0; outcomes && i < outcomes->len; i++) {
        Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        /* A race or a priority skips for good; a want of devices may have passed. */
        bool again = (outcome->status == STATUS_SKIPPED && plan->spec->devices.expr) ||
                     (plan->options->retry_failed && status_is_failure(outcome->status));
        if (!again)
            g_hash_table_add(past->by_ref, outcome);
    }
    return past;
}

void past_free(Past *past)
{
    g_hash_table_unref(past->by_ref);
    g_clear_pointer(&past->outcomes, g_array_unref);
    g_free(past->shared_key);
    g_free(past);
}

const Outcome *past_outcome(const Past *past, const Candidate *candidate)
{
    return g_hash_table_lookup(past->by_ref, &candidate->ref);
}

int past_count_racing(const Past *past)
{
    int count = 0;
    for (guint i = 0; past->outcomes && i < past->outcomes->len; i++)
        count += g_array_index(past->outcomes, Outcome, i).racing;
    return count;
}

static bool is_sound(const Attempt *attempt)
{
    for (guint i = 0; i < attempt->readings->len; i++) {
        if (!((Reading *)attempt->readings->pdata[i])->samples->len)
            return false;
    }
    return attempt->status == STATUS_OK;
}

/* Those since the last that failed, for a failure ended an earlier try. */
static GPtrArray *sound_attempts(const Past *past, int64_t run, PointRef ref, GError **error)
{
    GPtrArray *attempts = history_get_attempts(past->history, run, ref, error);
    guint first = attempts ? attempts->len : 0;
    while (first && is_sound(attempts->pdata[first - 1]))
        first--;
    if (first)
        g_ptr_array_remove_range(attempts, 0, first);
    return attempts;
}

/* With devices of several models there is no telling which a problem will get. */
static const char *only_model(const Plan *plan)
{
    for (guint slot = 1; slot < plan->devices->len; slot++) {
        if (plan_device(plan, (int)slot)->model != plan_device(plan, 0)->model)
            return NULL;
    }
    return plan_device(plan, 0)->model;
}

GPtrArray *past_attempts(const Past *past, Candidate *candidate, GError **error)
{
    g_autoptr(GPtrArray) own =
        past->outcomes ? sound_attempts(past, past->run, candidate->ref, error) : g_ptr_array_new();
    const char *model = only_model(past->plan);
    if (model && !candidate->reuse_key)
        candidate->reuse_key = past_reuse_key(past, candidate, model);
    if (!model || !own || own->len || !past->plan->options->reuse)
        return g_steal_pointer(&own);
    candidate->reused_from = history_find_reusable(
        past->history, candidate->reuse_key, candidate->ref.occurrence, past->run,
        past->plan->method.races ? &candidate->stage : &(Stage){0}, NULL);
    return candidate->reused_from
               ? sound_attempts(past, candidate->reused_from, candidate->ref, error)
               : g_steal_pointer(&own);
}

static int compare_bindings(const void *a, const void *b)
{
    return strcmp(((const Binding *)a)->param.name, ((const Binding *)b)->param.name);
}

char *past_reuse_key(const Past *past, const Candidate *candidate, const char *model)
{
    const Plan *plan = past->plan;
    /* The order of a spec's parameters does not count. */
    g_autoptr(Point) sorted = point_copy(candidate->point);
    qsort(sorted->bindings, sorted->count, sizeof(Binding), compare_bindings);
    const char *binary =
        candidate->build ? digests_of(plan->digests, candidate->build->path) : NULL;
    Trial trial = {.point = sorted, .binary = binary, .dir = "{dir}"};
    g_autofree char *command = plan->sampler->show(plan, &trial);
    g_autofree char *point =
        g_strdup_printf("%" PRIx64 " on %d", candidate->ref.key, candidate->width);
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const char *parts[] = {past->shared_key, binary, command, point, model};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        digest_add(key, parts[i]);
    return digest_finish(key);
}
