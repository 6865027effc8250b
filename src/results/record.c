#include "results/record.h"

#include <math.h>

#include "base/text.h"
#include "base/words.h"

static const char *const STATUS_NAMES[STATUS_COUNT] = {
    "ok", "built", "build-failed", "run-failed", "timeout", "wrong", "no-result", "skipped",
};
static const char *const STAGE_NAMES[STAGE_COUNT] = {"finalist", "measured", "eliminated"};
static const char *const PHASE_NAMES[] = {"warm-up", "sample", "final", "check"};

static int find_name(const char *const *names, int count, const char *name)
{
    for (int i = 0; i < count; i++) {
        if (g_str_equal(names[i], name))
            return i;
    }
    return -1;
}

const char *status_name(Status status)
{
    return STATUS_NAMES[status];
}

bool status_parse(const char *name, Status *status)
{
    int found = find_name(STATUS_NAMES, STATUS_COUNT, name);
    if (found >= 0)
        *status = (Status)found;
    return found >= 0;
}

bool status_is_failure(Status status)
{
    return status != STATUS_OK && status != STATUS_BUILT && status != STATUS_SKIPPED;
}

const char *stage_name(Stage stage)
{
    return STAGE_NAMES[stage];
}

bool stage_parse(const char *name, Stage *stage)
{
    int found = find_name(STAGE_NAMES, STAGE_COUNT, name);
    if (found >= 0)
        *stage = (Stage)found;
    return found >= 0;
}

const char *phase_name(Phase phase)
{
    return PHASE_NAMES[phase];
}

bool phase_parse(const char *name, Phase *phase)
{
    int found = find_name(PHASE_NAMES, G_N_ELEMENTS(PHASE_NAMES), name);
    if (found >= 0)
        *phase = (Phase)found;
    return found >= 0;
}

GArray *metrics_new(void)
{
    return g_array_new(false, false, sizeof(Metric));
}

static Metric *metrics_find(const GArray *metrics, const char *name)
{
    for (guint i = 0; i < metrics->len; i++) {
        Metric *metric = &g_array_index(metrics, Metric, i);
        if (g_str_equal(metric->name, name))
            return metric;
    }
    return NULL;
}

void metrics_set(GArray *metrics, const char *name, double value)
{
    Metric *metric = metrics_find(metrics, name);
    if (metric)
        metric->value = value;
    else
        g_array_append_vals(metrics, &(Metric){text_intern(name), value}, 1);
}

double metrics_get(const GArray *metrics, const char *name)
{
    const Metric *metric = metrics_find(metrics, name);
    return metric ? metric->value : NAN;
}

Build *build_new(void)
{
    Build *build = g_new0(Build, 1);
    build->status = STATUS_BUILT;
    build->metrics = metrics_new();
    return build;
}

void build_free(Build *build)
{
    if (!build)
        return;
    g_free(build->key);
    g_free(build->command);
    g_free(build->error);
    g_free(build->log);
    g_strfreev(build->inputs);
    g_free(build->path);
    g_free(build->folder);
    g_array_unref(build->metrics);
    g_free(build);
}

Reading *reading_new(const char *input_id)
{
    Reading *reading = g_new0(Reading, 1);
    reading->input_id = g_strdup(input_id);
    reading->samples = g_array_new(false, false, sizeof(double));
    reading->metrics = metrics_new();
    return reading;
}

void reading_free(Reading *reading)
{
    if (!reading)
        return;
    g_free(reading->input_id);
    g_array_unref(reading->samples);
    g_array_unref(reading->metrics);
    g_free(reading);
}

Attempt *attempt_new(void)
{
    Attempt *attempt = g_new0(Attempt, 1);
    attempt->phase = PHASE_SAMPLE;
    attempt->readings = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    attempt->artifacts = words_new();
    attempt->reports = g_ptr_array_new_with_free_func(g_free);
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    if (!attempt)
        return;
    g_free(attempt->error);
    g_free(attempt->flags);
    g_free(attempt->unchecked);
    g_free(attempt->command);
    g_free(attempt->dir);
    g_free(attempt->out);
    g_free(attempt->err);
    g_ptr_array_unref(attempt->readings);
    g_ptr_array_unref(attempt->artifacts);
    g_ptr_array_unref(attempt->reports);
    g_free(attempt);
}

void attempt_cut_off(Attempt *attempt, double ms)
{
    Reading *reading = reading_new(NULL);
    g_array_append_val(reading->samples, ms);
    g_ptr_array_add(attempt->readings, reading);
    attempt->status = STATUS_OK;
    attempt->exit_status = 0;
    g_clear_pointer(&attempt->error, g_free);
    g_free(attempt->flags);
    attempt->flags = g_strdup(FLAG_LOWER_BOUND);
}

bool attempt_was_cut_off(const Attempt *attempt)
{
    return g_strcmp0(attempt->flags, FLAG_LOWER_BOUND) == 0;
}
