#include "engine/candidate.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "engine/method.h"

Candidate *candidate_new(const Point *point, PointRef ref, int64_t position)
{
    Candidate *candidate = g_new0(Candidate, 1);
    candidate->point = point_copy(point);
    candidate->ref = ref;
    candidate->width = 1;
    candidate->slot = -1;
    candidate->stage = STAGE_MEASURED;
    candidate->costs = g_array_new(false, false, sizeof(double));
    candidate->position = position;
    candidate->readings = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    return candidate;
}

void candidate_free(Candidate *candidate)
{
    point_free(candidate->point);
    g_ptr_array_unref(candidate->readings);
    g_free(candidate->error);
    g_free(candidate->dir);
    g_array_unref(candidate->costs);
    g_free(candidate->flags);
    g_free(candidate->reuse_key);
    g_free(candidate);
}

void candidate_fail(Candidate *candidate, Status status, const char *error)
{
    candidate->status = status;
    g_free(candidate->error);
    candidate->error = g_strdup(error);
}

static void add_flags(Candidate *candidate, const char *flags)
{
    if (!flags || (candidate->flags && strstr(candidate->flags, flags)))
        return;
    g_autofree char *old = candidate->flags;
    candidate->flags = old ? g_strjoin(" ", old, flags, NULL) : g_strdup(flags);
}

void candidate_absorb(Candidate *candidate, Attempt *attempt, bool count_samples)
{
    const Reading *first = attempt->readings->len ? attempt->readings->pdata[0] : NULL;
    if (attempt->phase != PHASE_WARM_UP)
        candidate->count += count_samples && first ? (int)first->samples->len : 1;
    if (attempt->verified != VERIFIED_UNKNOWN)
        candidate->verified = attempt->verified;
    add_flags(candidate, attempt->flags);
    if (candidate->reused_from)
        add_flags(candidate, "reused");
    bool moved = g_strcmp0(candidate->device, attempt->device) != 0;
    candidate->device = attempt->device;
    if (attempt->status != STATUS_OK)
        candidate_fail(candidate, attempt->status, attempt->error);
    if (attempt->phase == PHASE_FINAL && (!candidate->in_final || moved))
        g_ptr_array_set_size(candidate->readings, 0);
    candidate->in_final |= attempt->phase == PHASE_FINAL;
    while (attempt->readings->len && attempt->phase != PHASE_WARM_UP)
        g_ptr_array_add(candidate->readings, g_ptr_array_steal_index(attempt->readings, 0));
}

void candidate_reset(Candidate *candidate)
{
    candidate_fail(candidate, STATUS_OK, NULL);
    candidate->count = 0;
    candidate->slot = -1;
    g_array_set_size(candidate->costs, 0);
    g_clear_pointer(&candidate->flags, g_free);
    g_ptr_array_set_size(candidate->readings, 0);
}

static double median_of(const GArray *values)
{
    return stats_median((const double *)values->data, values->len);
}

static double median_metric(const GPtrArray *readings, const char *name)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < readings->len; i++) {
        double value = metrics_get(((Reading *)readings->pdata[i])->metrics, name);
        if (!isnan(value))
            g_array_append_val(values, value);
    }
    return median_of(values);
}

/* It has no samples if any of `readings` had none. */
static Reading *merge_readings(const GPtrArray *readings)
{
    Reading *merged = reading_new(NULL);
    for (guint i = 0; i < readings->len; i++) {
        const Reading *reading = readings->pdata[i];
        if (!reading->samples->len) {
            g_array_set_size(merged->samples, 0);
            break;
        }
        g_array_append_vals(merged->samples, reading->samples->data, reading->samples->len);
        for (guint m = 0; m < reading->metrics->len; m++) {
            const char *name = g_array_index(reading->metrics, Metric, m).name;
            if (isnan(metrics_get(merged->metrics, name)))
                metrics_set(merged->metrics, name, median_metric(readings, name));
        }
    }
    return merged;
}

static void add_rate(GArray *metrics, const char *name, const Formula *amount, const Result *result)
{
    Value value;
    if (amount->expr && expr_eval_point(amount->expr, result->point, &value, NULL) == EXPR_OK &&
        value_is_number(value))
        metrics_set(metrics, name, value_as_double(value) / result->time_ms / 1e6);
}

static void add_build_metrics(GArray *metrics, const Build *build)
{
    for (guint i = 0; build && i < build->metrics->len; i++) {
        const Metric *metric = &g_array_index(build->metrics, Metric, i);
        metrics_set(metrics, metric->name, metric->value);
    }
}

static void fill_in(Result *result, Reading *merged, const Spec *spec)
{
    if (!merged->samples->len) {
        result->status = STATUS_NO_RESULT;
        result->error = "the time of this input is missing, zero, negative or not finite";
        return;
    }
    result->samples = (const double *)merged->samples->data;
    result->sample_count = (int)merged->samples->len;
    result->time_ms = median_of(merged->samples);
    add_rate(merged->metrics, "GFLOP/s", &spec->flops, result);
    add_rate(merged->metrics, "GB/s", &spec->bytes, result);
    result->metrics = (const Metric *)merged->metrics->data;
    result->metric_count = (int)merged->metrics->len;
}

/* A list of readings for each input, in order of first appearance. */
static GPtrArray *group_by_input(const GPtrArray *readings)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < readings->len; i++) {
        Reading *reading = readings->pdata[i];
        char *id = reading->input_id ? reading->input_id : "";
        GPtrArray *group = g_hash_table_lookup(by_id, id);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_id, id, group);
        }
        g_ptr_array_add(group, reading);
    }
    return groups;
}

bool candidate_each_result(const Candidate *candidate, const Spec *spec, ResultFunc *take,
                           void *context, GError **error)
{
    g_autofree char *flags = candidate->leads ? g_strjoin(" ", FLAG_RACING, candidate->flags, NULL)
                                              : g_strdup(candidate->flags);
    const Result whole = {
        .point = candidate->point,
        .ref = candidate->ref,
        .position = candidate->position,
        .status = candidate->status,
        .stage = candidate->stage,
        .time_ms = NAN,
        .error = candidate->error,
        .device = candidate->device,
        .flags = flags,
        .verified = candidate->verified,
        .build_id = candidate->build_id,
        .reuse_key = candidate->status == STATUS_OK ? candidate->reuse_key : NULL,
        .reused_from = candidate->reused_from,
    };
    if (candidate->status == STATUS_BUILT && candidate->build) {
        g_autoptr(GArray) metrics = g_array_copy(candidate->build->metrics);
        metrics_set(metrics, "build (ms)", candidate->build->wall_ms);
        Result built = whole;
        built.metrics = (const Metric *)metrics->data;
        built.metric_count = (int)metrics->len;
        return take(context, &built, error);
    }
    if (candidate->status != STATUS_OK)
        return take(context, &whole, error);

    g_autoptr(GPtrArray) groups = group_by_input(candidate->readings);
    bool ok = true;
    for (guint i = 0; ok && i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const char *id = ((Reading *)group->pdata[0])->input_id;
        g_autoptr(Point) point =
            id ? point_with(candidate->point, PARAM_INPUT_ID, value_from_cell(id)) : NULL;
        Result result = whole;
        result.part = (int)i;
        result.point = point ? point : candidate->point;
        Reading *merged = merge_readings(group);
        add_build_metrics(merged->metrics, candidate->build);
        fill_in(&result, merged, spec);
        ok = take(context, &result, error);
        reading_free(merged);
    }
    return ok;
}

double candidate_cost(const Candidate *candidate, const Spec *spec, const GPtrArray *readings)
{
    g_autoptr(GPtrArray) groups = group_by_input(readings);
    double sum = 0;
    for (guint i = 0; i < groups->len; i++) {
        Reading *merged = merge_readings(groups->pdata[i]);
        add_build_metrics(merged->metrics, candidate->build);
        double cost =
            method_cost(spec, candidate->point, median_of(merged->samples), merged->metrics);
        sum += isnan(cost) ? 0 : cost;
        reading_free(merged);
    }
    return sum > 0 ? sum : NAN;
}
