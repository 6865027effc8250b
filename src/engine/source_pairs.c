/* Every row of the comparison gets a trial that starts with the row's stored result, so the new
 * runs are whole however little is measured again. The two trials of a pair share a position.
 *
 * A comparison pairs results, but what is executed is a point, and a benchmark with several inputs
 * has several results for one point. So the rows that come from the same two points share their
 * trials. A point that meets several others, as when its inputs have different winners, has a trial
 * for each. Every trial is made and checked before anything is measured. */
#include "engine/source_pairs.h"

#include <inttypes.h>

#include "analysis/gate.h"
#include "base/error.h"
#include "base/hash.h"
#include "db/attempts.h"
#include "engine/interleave.h"
#include "engine/resume.h"

typedef struct {
    PairedRun run;
    const Table *table;
    GHashTable *occurrences; /* from a point's key to the number of trials that have it */
    int64_t trials;
} Side;

typedef struct {
    TrialSource source;
    Side sides[MAX_RUNS];
    GQueue trials;     /* those that it has not given yet */
    GPtrArray *builds; /* which the trials borrow */
    int64_t positions;
} PairsSource;

/* Two points that are to be measured, and their trials. */
typedef struct {
    int64_t stored_positions[MAX_RUNS];
    Trial *trials[MAX_RUNS];
    GPtrArray *inputs;
} Match;

static bool check_build(const Side *side, const Trial *trial, GError **error)
{
    const Plan *plan = side->run.plan;
    const char *path = trial->build ? trial->build->path : NULL;
    if (!plan->compile || (path && g_file_test(path, G_FILE_TEST_EXISTS)))
        return true;
    g_autofree char *label = point_label(trial->point, plan->spec->stem);
    return fail_input(error,
                      "run %" PRId64 " cannot be measured again: the build of %s is no longer in "
                      "the cache (`kbench gc` removes old builds)",
                      side->table->run->id, label);
}

static guint32 row_in(const Pair *pair, int run)
{
    return run ? pair->new_row : pair->base_row;
}

/* Returns the id of the row's input, or NULL if the benchmark has only one. */
static char *input_of(const Side *side, size_t row)
{
    Value input = table_value_named(side->table, row, PARAM_INPUT_ID);
    bool is_parameter = point_get(side->run.plan->names, PARAM_INPUT_ID).type != VALUE_MISSING;
    return input.type == VALUE_MISSING || is_parameter ? NULL : value_to_string(input);
}

static void add_stored_reading(Trial *trial, const Table *table, size_t row, const char *input)
{
    const Row *stored = table_row(table, row);
    if (stored->status != STATUS_OK)
        return;
    Reading *reading = reading_new(input);
    g_array_append_vals(reading->samples, table_samples(table, row), stored->sample_count);
    if (!stored->sample_count)
        g_array_append_val(reading->samples, stored->time_ms);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        if (!isnan(value))
            metrics_set(reading->metrics, table_metric(table, i)->name, value);
    }
    g_ptr_array_add(trial->readings, reading);
}

/* The trial has the row's status and build, but no reading yet. */
static Trial *add_trial(PairsSource *self, History *history, int run, size_t row,
                        const Point *point, GError **error)
{
    Side *side = &self->sides[run];
    g_autoptr(ResultLogs) logs = history_get_logs(history, side->table->run->id, row, error);
    if (!logs)
        return NULL;
    PointRef ref = {point_key(point), 0};
    ref.occurrence = GPOINTER_TO_INT(g_hash_table_lookup(side->occurrences, &ref.key));
    g_hash_table_insert(side->occurrences, g_memdup2(&ref.key, sizeof ref.key),
                        GINT_TO_POINTER(ref.occurrence + 1));

    const Plan *plan = side->run.plan;
    const Row *stored = table_row(side->table, row);
    Trial *trial = trial_new(plan, point, ref, self->positions);
    trial->run = run;
    trial->dir = plan_point_dir(plan, side->run.output_dir, point, stored->position);
    trial->build = logs->build;
    trial->device = stored->device;
    trial->verified = stored->verified;
    trial->flags = g_strdup(FLAG_REUSED);
    trial_fail(trial, stored->status, stored->error);
    if (logs->build)
        g_ptr_array_add(self->builds, g_steal_pointer(&logs->build));
    g_queue_push_tail(&self->trials, trial);
    side->trials++;
    return trial;
}

/* These trials are never executed, so their points keep the row's input. */
static bool copy_rows(PairsSource *self, History *history, const Pair *pair, GError **error)
{
    for (int run = 0; run < MAX_RUNS; run++) {
        const Table *table = self->sides[run].table;
        guint32 row = row_in(pair, run);
        if (row == NO_ROW)
            continue;
        g_autoptr(Point) point = table_point(table, row);
        Trial *trial = add_trial(self, history, run, row, point, error);
        if (!trial)
            return false;
        add_stored_reading(trial, table, row, NULL);
    }
    self->positions++;
    return true;
}

static bool start_match(PairsSource *self, History *history, const Pair *pair, Match *match,
                        GError **error)
{
    for (int run = 0; run < MAX_RUNS; run++) {
        const Side *side = &self->sides[run];
        guint32 row = row_in(pair, run);
        g_autoptr(Point) point = resume_point_of_row(side->run.plan, side->table, row);
        match->trials[run] = add_trial(self, history, run, row, point, error);
        if (!match->trials[run] || !check_build(side, match->trials[run], error))
            return false;
    }
    self->positions++;
    return true;
}

static guint hash_match(const void *data)
{
    const Match *match = data;
    return (guint)hash_mix(match->stored_positions[0], match->stored_positions[1]);
}

static gboolean is_same_match(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    return a->stored_positions[0] == b->stored_positions[0] &&
           a->stored_positions[1] == b->stored_positions[1];
}

static void match_free(void *data)
{
    Match *match = data;
    g_clear_pointer(&match->inputs, g_ptr_array_unref);
    g_free(match);
}

/* `known` is the set of `matches`. */
static bool match_rows(PairsSource *self, History *history, const Pair *pair, GPtrArray *matches,
                       GHashTable *known, GError **error)
{
    Match sought = {0};
    for (int run = 0; run < MAX_RUNS; run++)
        sought.stored_positions[run] =
            table_row(self->sides[run].table, row_in(pair, run))->position;
    Match *match = g_hash_table_lookup(known, &sought);
    if (!match) {
        match = g_memdup2(&sought, sizeof sought);
        match->inputs = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(matches, match);
        g_hash_table_add(known, match);
        if (!start_match(self, history, pair, match, error))
            return false;
    }
    char *input = input_of(&self->sides[0], pair->base_row);
    g_ptr_array_add(match->inputs, input);
    for (int run = 0; run < MAX_RUNS; run++)
        add_stored_reading(match->trials[run], self->sides[run].table, row_in(pair, run), input);
    return true;
}

/* A point that did not build, was skipped or was wrong stays so. So does one input that failed. */
static bool can_execute(const Side *side, guint32 row)
{
    if (row == NO_ROW)
        return false;
    Status status = table_row(side->table, row)->status;
    g_autofree char *input = input_of(side, row);
    return status == STATUS_OK ||
           (!input && (status == STATUS_RUN_FAILED || status == STATUS_NO_RESULT));
}

static bool add_pairs(PairsSource *self, History *history, const Comparison *comparison,
                      bool only_doubtful, Policy *interleave, GError **error)
{
    if (!comparison->pairs->len)
        return fail_input(error, "no result matches, so there is nothing to measure");
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(match_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_match, is_same_match);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        /* A copy of a row has its samples of time, but not those of a metric. */
        bool is_settled =
            only_doubtful && comparison_follows_time(comparison) && gate_is_clear(comparison, pair);
        bool is_measured = !is_settled && !pair->is_infeasible &&
                           !(only_doubtful && isnan(pair->ratio)) &&
                           can_execute(&self->sides[0], pair->base_row) &&
                           can_execute(&self->sides[1], pair->new_row);
        if (is_settled)
            interleave_add_settled(interleave,
                                   (Interval){log(pair->ratio), log(pair->low), log(pair->high)});
        if (is_measured ? !match_rows(self, history, pair, matches, known, error)
                        : !copy_rows(self, history, pair, error))
            return false;
    }
    for (guint i = 0; i < matches->len; i++) {
        Match *match = matches->pdata[i];
        interleave_add_trials(interleave, match->trials, g_steal_pointer(&match->inputs));
    }
    return true;
}

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed,
                       G_GNUC_UNUSED GError **error)
{
    Trial *trial = g_queue_pop_head(&((PairsSource *)source)->trials);
    return (SourceStep){.kind = trial ? SOURCE_TRIAL : SOURCE_END, .trial = trial};
}

static void pairs_free(TrialSource *source)
{
    PairsSource *self = (PairsSource *)source;
    for (Side *side = self->sides; side < self->sides + MAX_RUNS; side++)
        g_hash_table_unref(side->occurrences);
    g_queue_clear_full(&self->trials, (GDestroyNotify)trial_free);
    g_ptr_array_unref(self->builds);
    g_free(self);
}

TrialSource *source_pairs_new(History *history, const Comparison *comparison,
                              const PairedRun runs[MAX_RUNS], bool only_doubtful,
                              Policy *interleave, GError **error)
{
    static const SourceOps ops = {.next = next, .free = pairs_free, .activity = SPENT_ENUMERATING};
    PairsSource *self = g_new0(PairsSource, 1);
    self->source.ops = &ops;
    self->builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_free);
    for (int run = 0; run < MAX_RUNS; run++) {
        self->sides[run] = (Side){
            .run = runs[run],
            .table = run ? comparison->other->table : comparison->base->table,
            .occurrences = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        };
    }
    g_autoptr(TrialSource) source = &self->source;
    if (!add_pairs(self, history, comparison, only_doubtful, interleave, error))
        return NULL;
    return g_steal_pointer(&source);
}

int64_t source_pairs_count(const TrialSource *source, int run)
{
    return ((const PairsSource *)source)->sides[run].trials;
}
