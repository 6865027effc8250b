#include "engine/trial.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "base/text.h"
#include "results/constraints.h"
#include "results/metrics.h"
#include "results/objective.h"
#include "results/speedup.h"
#include "runner/least_time.h"
#include "runner/runner.h"

/* The first index is the state that a trial leaves, and the second the one that it enters. */
static const bool transitions[TRIAL_STATE_COUNT][TRIAL_STATE_COUNT] = {
    [TRIAL_NEW] = {[TRIAL_BUILDING] = true, [TRIAL_READY] = true},
    [TRIAL_BUILDING] = {[TRIAL_READY] = true},
    [TRIAL_READY] = {[TRIAL_QUEUED] = true, [TRIAL_FINISHED] = true, [TRIAL_DROPPED] = true},
    /* A job is taken back if it is no longer wanted, or needs more devices than are left. */
    [TRIAL_QUEUED] = {[TRIAL_RUNNING] = true, [TRIAL_READY] = true},
    /* A job that has only warmed its device up is queued again. */
    [TRIAL_RUNNING] = {[TRIAL_READY] = true,
                       [TRIAL_QUEUED] = true,
                       [TRIAL_SUSPECT] = true,
                       [TRIAL_INTERRUPTED] = true},
    [TRIAL_SUSPECT] = {[TRIAL_READY] = true},
};

static GPtrArray *readings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
}

Trial *trial_new(const Plan *plan, const Point *point, PointRef ref, int64_t position)
{
    Trial *trial = g_new0(Trial, 1);
    trial->plan = plan;
    trial->point = point_copy(point);
    trial->ref = ref;
    trial->width = 1;
    trial->slot = -1;
    trial->stage = STAGE_MEASURED;
    trial->costs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    trial->position = position;
    trial->readings = readings_new();
    trial->readings_phase = PHASE_SAMPLE;
    return trial;
}

void trial_place(Trial *trial)
{
    double devices = expr_number_at(trial->plan->spec->devices.expr, trial->point);
    trial->problem = split_problem_key(trial->plan->split, trial->point);
    trial->width = devices > 1 ? (int)ceil(MIN(devices, 1e6)) : 1;
}

void trial_free(Trial *trial)
{
    point_free(trial->point);
    g_ptr_array_unref(trial->readings);
    g_clear_pointer(&trial->replaced, g_ptr_array_unref);
    g_free(trial->error);
    g_free(trial->dir);
    g_ptr_array_unref(trial->costs);
    g_clear_pointer(&trial->last_costs, g_array_unref);
    g_free(trial->flags);
    g_free(trial->reuse_key);
    g_free(trial);
}

void trial_set_state(Trial *trial, TrialState state)
{
    g_assert(transitions[trial->state][state]);
    trial->state = state;
}

bool trial_is_recorded(const Trial *trial)
{
    return trial->recorded.ok || trial->recorded.failed || trial->recorded.skipped;
}

bool trial_is_baseline(const Trial *trial)
{
    return trial->flags && text_has_word(trial->flags, FLAG_BASELINE);
}

void trial_fail(Trial *trial, Status status, const char *error)
{
    trial->status = status;
    g_free(trial->error);
    trial->error = g_strdup(error);
}

static void append_flags(char **all, const char *flags)
{
    if (!flags || (*all && strstr(*all, flags)))
        return;
    g_autofree char *old = *all;
    *all = old ? g_strjoin(" ", old, flags, NULL) : g_strdup(flags);
}

/* Moves all of `from` to the end of `to`. */
static void move_readings(GPtrArray *to, GPtrArray *from)
{
    gsize count;
    g_autofree gpointer *readings = g_ptr_array_steal(from, &count);
    for (gsize i = 0; i < count; i++)
        g_ptr_array_add(to, readings[i]);
}

/* A finalist's result is made only of the samples of its final, all from one device. */
static void begin_final(Trial *trial)
{
    if (!trial->replaced)
        trial->replaced = readings_new();
    move_readings(trial->replaced, trial->readings);
    trial->readings_phase = PHASE_FINAL;
}

/* What the full check has found stands, whatever a later quick one says. */
static void note_checks(Trial *trial, const Attempt *attempt)
{
    bool is_weaker = trial->fully_checked && !attempt->fully_checked;
    if (attempt->verified == VERIFIED_UNKNOWN || (is_weaker && attempt->status == STATUS_OK))
        return;
    trial->verified = attempt->verified;
    trial->fully_checked = attempt->fully_checked;
    trial->unchecked = attempt->unchecked ? text_intern(attempt->unchecked) : NULL;
}

void trial_absorb(Trial *trial, Attempt *attempt)
{
    note_checks(trial, attempt);
    if (attempt->status != STATUS_OK)
        trial_fail(trial, attempt->status, attempt->error);
    if (attempt->phase == PHASE_CHECK)
        return;
    bool has_moved = g_strcmp0(trial->device, attempt->device) != 0;
    trial->device = attempt->device;
    if (attempt->phase == PHASE_WARM_UP)
        return;

    const Reading *first = attempt->readings->len ? attempt->readings->pdata[0] : NULL;
    trial->count += first && trial->plan->runner->takes_count ? (int)first->samples->len : 1;
    append_flags(&trial->flags, attempt->flags);
    if (trial->reused_from)
        append_flags(&trial->flags, FLAG_REUSED);
    if (attempt->phase == PHASE_FINAL && (trial->readings_phase != PHASE_FINAL || has_moved))
        begin_final(trial);
    move_readings(trial->readings, attempt->readings);
}

void trial_forget_samples(Trial *trial)
{
    g_assert(!trial_is_recorded(trial));
    trial->count = 0;
    g_ptr_array_set_size(trial->costs, 0);
    char *flags = trial_is_baseline(trial) ? g_strdup(FLAG_BASELINE) : NULL;
    g_free(trial->flags);
    trial->flags = flags;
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

/* The result has no samples if any of `readings` had none. */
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
    metrics_derive(merged->metrics, spec, result->point, result->time_ms);
    result->metrics = (const Metric *)merged->metrics->data;
    result->metric_count = (int)merged->metrics->len;
}

/* The readings of one input. It borrows them. */
typedef struct {
    const char *id; /* NULL unless the benchmark reported several inputs */
    GPtrArray *readings;
} InputSamples;

static void input_free(void *data)
{
    InputSamples *input = data;
    g_ptr_array_unref(input->readings);
    g_free(input);
}

static InputSamples *find_input(GPtrArray *inputs, GHashTable *by_id, const Reading *reading)
{
    /* Two spellings of one value, such as 1.5 and 1.50, are one input. */
    g_autofree char *key =
        reading->input_id ? value_to_string(value_from_cell(reading->input_id)) : g_strdup("");
    InputSamples *input = g_hash_table_lookup(by_id, key);
    if (!input) {
        input = g_new(InputSamples, 1);
        *input = (InputSamples){reading->input_id, g_ptr_array_new()};
        g_ptr_array_add(inputs, input);
        g_hash_table_insert(by_id, g_steal_pointer(&key), input);
    }
    return input;
}

/* Returns the Inputs in order of first appearance. The `replaced` readings, which may be NULL, only
 * give their inputs a place, so that a revision meets each result that was stored before. */
static GPtrArray *group_by_input(const GPtrArray *replaced, const GPtrArray *readings)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func(input_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; replaced && i < replaced->len; i++)
        find_input(inputs, by_id, replaced->pdata[i]);
    for (guint i = 0; i < readings->len; i++)
        g_ptr_array_add(find_input(inputs, by_id, readings->pdata[i])->readings,
                        readings->pdata[i]);
    return inputs;
}

/* Returns an empty array unless the objective is a metric, and each of several readings has it. */
static GArray *costs_of_readings(const Trial *trial, const GPtrArray *readings)
{
    GArray *costs = g_array_new(false, false, sizeof(double));
    const Spec *spec = trial->plan->spec;
    if (readings->len < 2 || objective_follows_from_time(spec))
        return costs;
    for (guint i = 0; i < readings->len; i++) {
        const Reading *reading = readings->pdata[i];
        g_autoptr(GArray) metrics = g_array_copy(reading->metrics);
        add_build_metrics(metrics, trial->build);
        double cost = objective_cost(spec, trial->point, median_of(reading->samples), metrics);
        if (isnan(cost))
            return g_array_set_size(costs, 0);
        g_array_append_val(costs, cost);
    }
    return costs;
}

/* Other work only adds time, so the samples near the fastest are those that it has left alone. */
static void drop_disturbed_samples(GArray *samples)
{
    double *values = (double *)samples->data;
    size_t fastest = samples->len / 20;
    g_autofree double *sorted = g_memdup2(values, samples->len * sizeof *values);
    stats_sort(sorted, samples->len);
    guint kept = 0;
    for (guint i = 0; i < samples->len; i++) {
        if (values[i] <= BUSY_SAMPLE_RATIO * sorted[fastest])
            values[kept++] = values[i];
    }
    g_array_set_size(samples, kept);
}

static bool is_too_fast(const Trial *trial, const Result *result)
{
    return result->time_ms <
           least_time_ms(trial->plan, result->point, trial->width, trial->verified == VERIFIED_YES);
}

static bool take_input(const Trial *trial, const InputSamples *input, Result result,
                       ResultFunc *take, void *context, GError **error)
{
    g_autoptr(Point) point = NULL;
    if (input->id) {
        point = point_with(trial->point, PARAM_INPUT_ID, value_from_cell(input->id));
        result.point = point;
    }
    if (trial->status != STATUS_OK)
        return take(context, &result, error);
    Reading *merged = merge_readings(input->readings);
    add_build_metrics(merged->metrics, trial->build);
    if (trial_is_baseline(trial))
        metrics_set(merged->metrics, METRIC_SPEEDUP, 1);
    if (trial->is_disturbed && trial->readings_phase == PHASE_FINAL)
        drop_disturbed_samples(merged->samples);
    fill_in(&result, merged, trial->plan->spec);
    g_autofree char *flags = g_strdup(result.flags);
    if (trial->is_disturbed)
        append_flags(&flags, FLAG_BUSY);
    if (is_too_fast(trial, &result))
        append_flags(&flags, FLAG_TOO_FAST);
    if (result.status == STATUS_OK && constraints_violation(trial->plan->spec, result.point,
                                                            result.time_ms, merged->metrics) != 0)
        append_flags(&flags, FLAG_INFEASIBLE);
    result.flags = flags;
    g_autoptr(GArray) costs = costs_of_readings(trial, input->readings);
    result.costs = (const double *)costs->data;
    result.cost_count = (int)costs->len;
    bool ok = take(context, &result, error);
    reading_free(merged);
    return ok;
}

/* Returns the readings that its results are made of. A baseline that left its final early keeps its
 * earlier ones too, since all the problem's speedups rest on its time. */
static GPtrArray *list_readings(const Trial *trial)
{
    GPtrArray *readings = g_ptr_array_new();
    if (trial->replaced && trial_is_baseline(trial) && trial->readings->len < BASELINE_SAMPLES)
        g_ptr_array_extend(readings, trial->replaced, NULL, NULL);
    g_ptr_array_extend(readings, trial->readings, NULL, NULL);
    return readings;
}

bool trial_each_result(const Trial *trial, bool is_racing, ResultFunc *take, void *context,
                       GError **error)
{
    g_autofree char *flags =
        is_racing ? g_strjoin(" ", FLAG_RACING, trial->flags, NULL) : g_strdup(trial->flags);
    Result result = {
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
        .unchecked = trial->unchecked,
        .build_id = trial->build_id,
        .reuse_key = trial->status == STATUS_OK ? trial->reuse_key : NULL,
        .reused_from = trial->reused_from,
    };
    if (trial->status == STATUS_OK && trial->verified != VERIFIED_UNKNOWN)
        result.fully_checked = trial->fully_checked ? VERIFIED_YES : VERIFIED_NO;
    if (trial->status == STATUS_BUILT && trial->build) {
        g_autoptr(GArray) metrics = g_array_copy(trial->build->metrics);
        metrics_set(metrics, "build (ms)", trial->build->wall_ms);
        result.metrics = (const Metric *)metrics->data;
        result.metric_count = (int)metrics->len;
        return take(context, &result, error);
    }
    /* A config that compiles but does not fit the device still shows what it would take. */
    if (trial->status == STATUS_BUILD_FAILED && trial->build) {
        result.metrics = (const Metric *)trial->build->metrics->data;
        result.metric_count = (int)trial->build->metrics->len;
    }
    /* A failure is one result, unless it has to replace a stored result for each input. */
    g_autoptr(GPtrArray) readings = list_readings(trial);
    g_autoptr(GPtrArray) inputs = group_by_input(trial->replaced, readings);
    if (trial->status != STATUS_OK && (!trial_is_recorded(trial) || !inputs->len))
        return take(context, &result, error);
    for (guint i = 0; i < inputs->len; i++) {
        result.part = (int)i;
        if (!take_input(trial, inputs->pdata[i], result, take, context, error))
            return false;
    }
    return true;
}

GArray *trial_costs_by_input(const Trial *trial, const GPtrArray *readings)
{
    GArray *costs = g_array_new(false, false, sizeof(InputCost));
    g_autoptr(GPtrArray) inputs = group_by_input(NULL, readings);
    for (guint i = 0; i < inputs->len; i++) {
        const InputSamples *input = inputs->pdata[i];
        Reading *merged = merge_readings(input->readings);
        add_build_metrics(merged->metrics, trial->build);
        InputCost cost = {g_intern_string(input->id), NAN};
        if (merged->samples->len)
            cost.cost = objective_cost(trial->plan->spec, trial->point, median_of(merged->samples),
                                       merged->metrics);
        g_array_append_val(costs, cost);
        reading_free(merged);
    }
    return costs;
}

/* Returns the input's readings as one, with all its metrics, and gives its time or NAN. */
static Reading *sum_up(const Trial *trial, const InputSamples *input, double *time_ms)
{
    Reading *merged = merge_readings(input->readings);
    add_build_metrics(merged->metrics, trial->build);
    *time_ms = median_of(merged->samples);
    metrics_derive(merged->metrics, trial->plan->spec, trial->point, *time_ms);
    return merged;
}

static double violation_of(const Trial *trial, const InputSamples *input)
{
    g_autoptr(Point) point =
        input->id ? point_with(trial->point, PARAM_INPUT_ID, value_from_cell(input->id)) : NULL;
    double time_ms;
    Reading *merged = sum_up(trial, input, &time_ms);
    double violation = constraints_violation(trial->plan->spec, point ? point : trial->point,
                                             time_ms, merged->metrics);
    reading_free(merged);
    return violation;
}

static double combined_cost(const Trial *trial, const GPtrArray *inputs, Objective objective)
{
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(InputCost));
    for (guint i = 0; i < inputs->len; i++) {
        double time_ms;
        Reading *merged = sum_up(trial, inputs->pdata[i], &time_ms);
        InputCost cost = {NULL, NAN};
        if (merged->samples->len)
            cost.cost = objective_cost_among(objective, time_ms, merged->metrics);
        g_array_append_val(costs, cost);
        reading_free(merged);
    }
    return objective_combine(costs);
}

Costs trial_search_costs(const Trial *trial)
{
    const Tuning *tuning = trial->plan->spec->tuning;
    g_autoptr(GPtrArray) inputs = group_by_input(NULL, trial->readings);
    Objectives objectives = tuning_objectives(tuning);
    Costs costs = {.count = objectives.count};
    for (int i = 0; i < objectives.count; i++)
        costs.values[i] = combined_cost(trial, inputs, objectives.all[i]);
    for (guint i = 0; tuning->constraints && i < inputs->len; i++) {
        double violation = violation_of(trial, inputs->pdata[i]);
        costs.violation += isnan(violation) ? 1 : violation;
    }
    return costs;
}

/* In a race, a config that breaks a constraint must not eliminate one that meets them. It is judged
 * by all its readings, as its result is. */
static void penalise_infeasible(Trial *trial, const Attempt *attempt)
{
    static const double penalty = 1e9;
    g_autoptr(GPtrArray) readings = g_ptr_array_new();
    g_ptr_array_extend(readings, trial->readings, NULL, NULL);
    g_ptr_array_extend(readings, attempt->readings, NULL, NULL);
    g_autoptr(GPtrArray) inputs = group_by_input(NULL, readings);
    for (guint i = 0; i < inputs->len; i++) {
        const InputSamples *input = inputs->pdata[i];
        double violation = violation_of(trial, input);
        /* A warm-up need not have every metric. */
        if (violation == 0 || (isnan(violation) && attempt->phase == PHASE_WARM_UP))
            continue;
        for (guint j = 0; j < trial->last_costs->len; j++) {
            InputCost *cost = &g_array_index(trial->last_costs, InputCost, j);
            if (cost->input_id == g_intern_string(input->id))
                cost->cost *= penalty;
        }
    }
}

static double find_longest_ms(const Trial *trial, const Attempt *attempt)
{
    if (!trial->plan->spec->kernel)
        return attempt->wall_ms;
    const Reading *reading = attempt->readings->len ? attempt->readings->pdata[0] : NULL;
    double longest = attempt->warm_up_ms;
    for (guint i = 0; reading && i < reading->samples->len; i++)
        longest = fmax(longest, g_array_index(reading->samples, double, i));
    return longest;
}

bool trial_note_costs(Trial *trial, const Attempt *attempt)
{
    g_clear_pointer(&trial->last_costs, g_array_unref);
    trial->last_costs = trial_costs_by_input(trial, attempt->readings);
    if (trial->plan->spec->tuning->constraints)
        penalise_infeasible(trial, attempt);
    bool has_cost = !isnan(objective_combine(trial->last_costs));
    trial->was_cut_off = attempt_was_cut_off(attempt);
    trial->longest_ms = fmax(trial->longest_ms, find_longest_ms(trial, attempt));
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
