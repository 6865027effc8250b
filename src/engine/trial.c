#include "engine/trial.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "results/objective.h"

Trial *trial_new(const Point *point, PointRef ref, int64_t position)
{
    Trial *trial = g_new0(Trial, 1);
    trial->point = point_copy(point);
    trial->ref = ref;
    trial->width = 1;
    trial->slot = -1;
    trial->stage = STAGE_MEASURED;
    trial->costs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    trial->position = position;
    trial->readings = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    return trial;
}

void trial_free(Trial *trial)
{
    point_free(trial->point);
    g_ptr_array_unref(trial->readings);
    g_free(trial->error);
    g_free(trial->dir);
    g_ptr_array_unref(trial->costs);
    g_clear_pointer(&trial->last_costs, g_array_unref);
    g_free(trial->flags);
    g_free(trial->reuse_key);
    g_free(trial);
}

void trial_fail(Trial *trial, Status status, const char *error)
{
    trial->status = status;
    g_free(trial->error);
    trial->error = g_strdup(error);
}

static void add_flags(Trial *trial, const char *flags)
{
    if (!flags || (trial->flags && strstr(trial->flags, flags)))
        return;
    g_autofree char *old = trial->flags;
    trial->flags = old ? g_strjoin(" ", old, flags, NULL) : g_strdup(flags);
}

void trial_absorb(Trial *trial, Attempt *attempt, bool count_samples)
{
    const Reading *first = attempt->readings->len ? attempt->readings->pdata[0] : NULL;
    if (attempt->phase != PHASE_WARM_UP)
        trial->count += count_samples && first ? (int)first->samples->len : 1;
    if (attempt->verified != VERIFIED_UNKNOWN)
        trial->verified = attempt->verified;
    add_flags(trial, attempt->flags);
    if (trial->reused_from)
        add_flags(trial, "reused");
    bool moved = g_strcmp0(trial->device, attempt->device) != 0;
    trial->device = attempt->device;
    if (attempt->status != STATUS_OK)
        trial_fail(trial, attempt->status, attempt->error);
    if (attempt->phase == PHASE_FINAL && (!trial->in_final || moved))
        g_ptr_array_set_size(trial->readings, 0);
    trial->in_final |= attempt->phase == PHASE_FINAL;
    while (attempt->readings->len && attempt->phase != PHASE_WARM_UP)
        g_ptr_array_add(trial->readings, g_ptr_array_steal_index(attempt->readings, 0));
}

void trial_reset(Trial *trial)
{
    trial_fail(trial, STATUS_OK, NULL);
    trial->count = 0;
    trial->slot = -1;
    g_ptr_array_set_size(trial->costs, 0);
    g_clear_pointer(&trial->flags, g_free);
    g_ptr_array_set_size(trial->readings, 0);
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
    objective_add_rates(merged->metrics, spec, result->point, result->time_ms);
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

bool trial_each_result(const Trial *trial, const Spec *spec, ResultFunc *take, void *context,
                       GError **error)
{
    g_autofree char *flags =
        trial->leads ? g_strjoin(" ", FLAG_RACING, trial->flags, NULL) : g_strdup(trial->flags);
    const Result whole = {
        .point = trial->point,
        .ref = trial->ref,
        .position = trial->position,
        .status = trial->status,
        .stage = trial->stage,
        .time_ms = NAN,
        .error = trial->error,
        .device = trial->device,
        .flags = flags,
        .verified = trial->verified,
        .build_id = trial->build_id,
        .reuse_key = trial->status == STATUS_OK ? trial->reuse_key : NULL,
        .reused_from = trial->reused_from,
    };
    if (trial->status == STATUS_BUILT && trial->build) {
        g_autoptr(GArray) metrics = g_array_copy(trial->build->metrics);
        metrics_set(metrics, "build (ms)", trial->build->wall_ms);
        Result built = whole;
        built.metrics = (const Metric *)metrics->data;
        built.metric_count = (int)metrics->len;
        return take(context, &built, error);
    }
    if (trial->status != STATUS_OK)
        return take(context, &whole, error);

    g_autoptr(GPtrArray) groups = group_by_input(trial->readings);
    bool ok = true;
    for (guint i = 0; ok && i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const char *id = ((Reading *)group->pdata[0])->input_id;
        g_autoptr(Point) point =
            id ? point_with(trial->point, PARAM_INPUT_ID, value_from_cell(id)) : NULL;
        Result result = whole;
        result.part = (int)i;
        result.point = point ? point : trial->point;
        Reading *merged = merge_readings(group);
        add_build_metrics(merged->metrics, trial->build);
        fill_in(&result, merged, spec);
        ok = take(context, &result, error);
        reading_free(merged);
    }
    return ok;
}

/* Returns a GArray of InputCost. */
static GArray *costs_by_input(const Trial *trial, const Spec *spec, const GPtrArray *readings)
{
    GArray *costs = g_array_new(false, false, sizeof(InputCost));
    g_autoptr(GPtrArray) groups = group_by_input(readings);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        Reading *merged = merge_readings(group);
        add_build_metrics(merged->metrics, trial->build);
        InputCost input = {g_intern_string(((Reading *)group->pdata[0])->input_id), NAN};
        if (merged->samples->len)
            input.cost =
                objective_cost(spec, trial->point, median_of(merged->samples), merged->metrics);
        g_array_append_val(costs, input);
        reading_free(merged);
    }
    return costs;
}

double trial_cost(const Trial *trial, const Spec *spec)
{
    g_autoptr(GArray) costs = costs_by_input(trial, spec, trial->readings);
    return objective_combine(costs);
}

bool trial_note_costs(Trial *trial, const Spec *spec, const Attempt *attempt)
{
    g_clear_pointer(&trial->last_costs, g_array_unref);
    trial->last_costs = costs_by_input(trial, spec, attempt->readings);
    bool has_cost = !isnan(objective_combine(trial->last_costs));
    trial->warm_up_ratio = 0;
    if (has_cost && attempt->warm_up_ms) {
        const Reading *reading = attempt->readings->pdata[0];
        trial->warm_up_ratio = attempt->warm_up_ms / g_array_index(reading->samples, double, 0);
    }
    if (attempt->phase == PHASE_WARM_UP)
        return true;
    if (has_cost)
        g_ptr_array_add(trial->costs, g_array_ref(trial->last_costs));
    return has_cost;
}
