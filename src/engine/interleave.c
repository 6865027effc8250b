/* The work goes in rounds. A round measures one pair of executions for each point whose verdict is
 * open and, while the overall verdict is open, for the points that are least certain. A coin says
 * which half of a pair goes first, and no other kbench gets the device between the two.
 *
 * A result gets one sample from each execution, so that its samples pair up with those of the other
 * run. A pair that lacks a half is dropped.
 *
 * A process fixes its layout in memory by chance, which would pass for a change if it lasted. A
 * program has a new one with each execution. A kernel's workers are replaced between rounds, as
 * often as the cost of that allows, and until no one layout has half the pairs of a change. */
#include "engine/interleave.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"
#include "engine/pipeline.h"
#include "runner/runner.h"

/* A point that is still open after this many pairs has two levels, and no median to find. */
enum { MOST_PAIRS = 1000 };
/* If both runs fail now and then, so many failures are all the new run's once in 128 times. */
enum { FAILURES_TO_BREAK = 7 };
/* A kernel is launched for about this long in each execution. Short turns are seldom interrupted.
 */
static const double turn_ms = 1;
/* A program that takes this long gets no warm-up. */
static const double long_program_ms = 1000;
/* Workers last this many times as long as they took to start and warm up. */
static const double worker_lifetime = 3;
/* A layout is taken to change a kernel's time by less than this, as a logarithm. */
static const double largest_layout_effect = G_LN2;
/* The results in the history are this far behind, at most. */
static const double record_seconds = 0.25;
/* Once the gate has failed, the other points get this long, and this share of the time so far. */
static const double grace_seconds = 0.5, grace_share = 0.25;

typedef struct {
    Trial *trial;
    Status stored_status;
    char *stored_error;
    guint kept;      /* how many of the trial's readings count */
    GPtrArray *turn; /* of Reading, by input: its half of the pair under way; or NULL */
} Member;

/* What the pairs show of one input. */
typedef struct {
    GArray *changes; /* of double */
    PairedPoint point;
} Series;

typedef struct {
    Member members[MAX_RUNS];
    GPtrArray *inputs;
    Series *series; /* by input */
    int pairs;
    int new_failures;                    /* of the new run alone, although it has worked before */
    double time_ms;                      /* the longer of the stored times, or 0 */
    int warm_layout;                     /* the layout in which it was last warmed up */
    int layout_pairs, most_layout_pairs; /* its pairs in that layout, and the most in any */
    bool has_ended;                      /* It cannot be measured any further. */
    double recorded;                     /* when, on clock_now's clock */
} PointPair;

/* Each pair has these turns, of which the warm-ups are mostly left out. */
enum { FIRST_SAMPLE_TURN = 2, TURNS = 4 };

typedef struct {
    Policy policy;
    PairingLimits limits;
    double threshold;
    size_t points;
    GPtrArray *pairs;     /* of PointPair */
    GHashTable *by_trial; /* to its PointPair */
    Interval settled_sum;
    size_t settled;

    bool is_closed, is_busy, is_done;
    GQueue round;       /* of PointPair: those that have yet to be measured in this round */
    PointPair *current; /* or NULL */
    int turn, first;    /* `first` is the run that leads this pair */
    int lock_group;
    double turn_started;

    int layout;
    double layout_started, warm_up_seconds;
    double failed_at; /* the elapsed time at which the gate first failed; NAN before that */
} Interleave;

static void point_pair_free(void *data)
{
    PointPair *pair = data;
    for (Member *member = pair->members; member < pair->members + MAX_RUNS; member++) {
        g_free(member->stored_error);
        g_clear_pointer(&member->turn, g_ptr_array_unref);
    }
    for (guint i = 0; i < pair->inputs->len; i++)
        g_array_unref(pair->series[i].changes);
    g_free(pair->series);
    g_ptr_array_unref(pair->inputs);
    g_free(pair);
}

static double median_of(const GArray *samples)
{
    return stats_median((const double *)samples->data, samples->len);
}

void interleave_add_trials(Policy *policy, Trial *const trials[MAX_RUNS], GPtrArray *inputs)
{
    Interleave *self = (Interleave *)policy;
    PointPair *pair = g_new(PointPair, 1);
    *pair = (PointPair){.inputs = inputs, .series = g_new0(Series, inputs->len)};
    for (guint i = 0; i < inputs->len; i++)
        pair->series[i].changes = g_array_new(false, false, sizeof(double));
    for (int run = 0; run < MAX_RUNS; run++) {
        Trial *trial = trials[run];
        pair->members[run] =
            (Member){trial, trial->status, g_strdup(trial->error), .kept = trial->readings->len};
        const Reading *stored = trial->readings->len ? trial->readings->pdata[0] : NULL;
        pair->time_ms = fmax(pair->time_ms, stored ? median_of(stored->samples) : 0);
        g_hash_table_insert(self->by_trial, trial, pair);
    }
    g_ptr_array_add(self->pairs, pair);
}

void interleave_add_settled(Policy *policy, Interval change)
{
    Interleave *self = (Interleave *)policy;
    self->settled_sum.estimate += change.estimate;
    self->settled_sum.low += change.low;
    self->settled_sum.high += change.high;
    self->settled++;
}

/* What is still in doubt. */

static bool has_verdict(const Interleave *self, const PointPair *pair, Verdict verdict)
{
    for (guint i = 0; pair->pairs && i < pair->inputs->len; i++) {
        if (evidence_judge_point(pair->series[i].point.evidence, self->threshold) == verdict)
            return true;
    }
    return false;
}

static double widest_interval(const PointPair *pair)
{
    double widest = 0;
    for (guint i = 0; i < pair->inputs->len; i++) {
        Interval likely = pair->series[i].point.evidence.likely;
        widest = fmax(widest, likely.high - likely.low);
    }
    return widest;
}

static Evidence overall_evidence(const Interleave *self)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(PairedPoint));
    for (guint i = 0; i < self->pairs->len; i++) {
        const PointPair *pair = self->pairs->pdata[i];
        for (guint input = 0; pair->pairs && input < pair->inputs->len; input++)
            g_array_append_val(points, pair->series[input].point);
    }
    if (!points->len)
        return (Evidence){0};
    double count = (double)MAX(self->settled, 1);
    Interval settled = {self->settled_sum.estimate / count, self->settled_sum.low / count,
                        self->settled_sum.high / count};
    return evidence_mix(
        evidence_of_points((PairedPoint *)points->data, points->len, self->threshold),
        (Evidence){settled, settled}, points->len / (double)(points->len + self->settled));
}

static double elapsed(const Interleave *self)
{
    return self->policy.pipeline->journal->runs[0].progress.elapsed;
}

/* The gate needs only one failure, but people want to know what else is slower. */
static bool has_failed_long_enough(Interleave *self, Verdict overall)
{
    bool fails = overall == VERDICT_SLOWER;
    for (guint i = 0; !fails && i < self->pairs->len; i++) {
        const PointPair *pair = self->pairs->pdata[i];
        bool broke = status_is_failure(pair->members[1].trial->status) && pair->has_ended;
        fails = broke || has_verdict(self, pair, VERDICT_SLOWER);
    }
    if (fails && isnan(self->failed_at))
        self->failed_at = elapsed(self);
    return fails && elapsed(self) >= self->failed_at * (1 + grace_share) + grace_seconds;
}

static bool may_go_on(const Interleave *self, const PointPair *pair)
{
    return !pair->has_ended &&
           pair->pairs < (self->limits.repeat ? self->limits.repeat : MOST_PAIRS);
}

/* Returns the width from which a point's interval is among those that keep the overall one wide. */
static double wide_interval(const Interleave *self)
{
    double sum = 0, widest = 0, count = 0;
    for (guint i = 0; i < self->pairs->len; i++) {
        const PointPair *pair = self->pairs->pdata[i];
        if (may_go_on(self, pair)) {
            sum += widest_interval(pair);
            widest = fmax(widest, widest_interval(pair));
            count++;
        }
    }
    return sum > 0 ? fmin(sum / count, widest) : INFINITY;
}

/* A gate has no more use for a point that seems the same, and could only prove to be faster. */
static bool is_in_doubt(const Interleave *self, const PointPair *pair)
{
    for (guint i = 0; i < pair->inputs->len; i++) {
        Evidence evidence = pair->series[i].point.evidence;
        if (self->limits.for_gate && isfinite(evidence.likely.low))
            evidence.likely.low = fmax(evidence.likely.low, fmin(evidence.likely.estimate, 0));
        bool is_open =
            evidence_judge_point(pair->series[i].point.evidence, self->threshold) == VERDICT_UNSURE;
        if (is_open && evidence_judge_point(evidence, self->threshold) != VERDICT_SAME)
            return true;
    }
    return false;
}

static bool keeps_process(const PointPair *pair)
{
    return pair->members[0].trial->plan->runner->close ||
           pair->members[1].trial->plan->runner->close;
}

static bool is_change(Verdict verdict)
{
    return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* Whether the point shows a change, or adds to an overall one, that one layout could have made. */
static bool needs_more_layouts(const Interleave *self, const PointPair *pair, Verdict overall)
{
    if (!keeps_process(pair) || !may_go_on(self, pair) || 2 * pair->most_layout_pairs < pair->pairs)
        return false;
    for (guint i = 0; pair->pairs && i < pair->inputs->len; i++) {
        Evidence evidence = pair->series[i].point.evidence;
        double size = fabs(evidence.likely.estimate);
        if (size > log1p(self->threshold) && size < largest_layout_effect &&
            (is_change(overall) || is_change(evidence_judge_point(evidence, self->threshold))))
            return true;
    }
    return false;
}

/* Returns whether the round needs new workers. */
static bool plan_round(Interleave *self)
{
    Evidence whole = overall_evidence(self);
    Verdict overall = evidence_judge_overall(whole, self->threshold);
    bool is_fixed = self->limits.repeat > 0, for_gate = self->limits.for_gate;
    bool is_ending = for_gate && !is_fixed && has_failed_long_enough(self, overall);
    bool needs_workers = false;
    bool passes_gate = for_gate && whole.likely.high <= log1p(self->threshold);
    bool is_open = overall == VERDICT_UNSURE && !passes_gate;
    double wide = wide_interval(self);
    for (guint i = 0; i < self->pairs->len; i++) {
        PointPair *pair = self->pairs->pdata[i];
        bool is_wanted = is_fixed || !pair->pairs || pair->new_failures ||
                         is_in_doubt(self, pair) || (is_open && widest_interval(pair) >= wide);
        bool needs_layouts = needs_more_layouts(self, pair, overall);
        if (needs_layouts || (is_wanted && !is_ending && may_go_on(self, pair)))
            g_queue_push_tail(&self->round, pair);
        needs_workers |= needs_layouts && pair->warm_layout == self->layout &&
                         pair->layout_pairs == pair->most_layout_pairs;
    }
    return needs_workers;
}

/* Taking a pair. */

static void begin_round(Interleave *self)
{
    bool needs_workers = plan_round(self);
    if (!needs_workers &&
        clock_now() - self->layout_started < worker_lifetime * self->warm_up_seconds)
        return;
    self->layout++;
    self->layout_started = clock_now();
    self->warm_up_seconds = 0;
}

static bool needs_warm_up(const Interleave *self, const PointPair *pair)
{
    if (keeps_process(pair))
        return pair->warm_layout != self->layout;
    return !pair->pairs && pair->time_ms < long_program_ms;
}

/* Returns false if there is nothing more to measure, or no time. */
static bool begin_pair(Interleave *self)
{
    if (elapsed(self) >= self->limits.time_budget)
        return false;
    if (g_queue_is_empty(&self->round))
        begin_round(self);
    PointPair *pair = g_queue_pop_head(&self->round);
    if (!pair)
        return false;
    self->current = pair;
    self->turn = needs_warm_up(self, pair) ? 0 : FIRST_SAMPLE_TURN;
    self->first = g_random_int_range(0, MAX_RUNS);
    self->lock_group++;
    if (pair->warm_layout != self->layout)
        pair->layout_pairs = 0;
    pair->warm_layout = self->layout;
    for (int run = 0; run < MAX_RUNS; run++)
        trial_fail(pair->members[run].trial, STATUS_OK, NULL);
    return true;
}

/* Queues the next turn. Returns false if none is left. When one run fails the other still gets a
 * turn, which tells a point that broke from one that can no longer be measured here. */
static bool take_turn(Interleave *self)
{
    const PointPair *pair = self->current;
    while (self->turn < TURNS) {
        int turn = self->turn++;
        Trial *trial = pair->members[(self->first + turn) % MAX_RUNS].trial;
        if (trial->status != STATUS_OK)
            continue;
        bool is_sample = turn >= FIRST_SAMPLE_TURN;
        double launches = is_sample && pair->time_ms > 0 ? turn_ms / pair->time_ms : 1;
        self->is_busy = true;
        self->turn_started = clock_now();
        pipeline_queue_job(
            self->policy.pipeline,
            (Job){.trial = trial,
                  .phase = is_sample ? PHASE_SAMPLE : PHASE_WARM_UP,
                  .samples = (int)CLAMP(launches, 1, trial->plan->runner->usual_count),
                  .lock_group = self->turn < TURNS ? self->lock_group : 0,
                  .layout = self->layout});
        return true;
    }
    return false;
}

static bool is_same_input(const char *a, const char *b)
{
    return a && b ? value_equal(value_from_cell(a), value_from_cell(b)) : a == b;
}

static double cost_of(const Trial *trial, const Reading *reading)
{
    double time_ms = g_array_index(reading->samples, double, 0);
    g_autoptr(GArray) metrics = g_array_copy(reading->metrics);
    if (trial->build)
        g_array_append_vals(metrics, trial->build->metrics->data, trial->build->metrics->len);
    return objective_cost(trial->plan->spec, trial->point, time_ms, metrics);
}

/* Returns the last execution's reading of an input, with its median as the only sample. Returns
 * NULL if it has no cost. */
static Reading *condense(const Member *member, const char *input)
{
    const Trial *trial = member->trial;
    for (guint i = member->kept; i < trial->readings->len; i++) {
        const Reading *whole = trial->readings->pdata[i];
        if (!is_same_input(whole->input_id, input) || !whole->samples->len)
            continue;
        Reading *reading = reading_new(input);
        double median = median_of(whole->samples);
        g_array_append_val(reading->samples, median);
        g_array_append_vals(reading->metrics, whole->metrics->data, whole->metrics->len);
        if (!isnan(cost_of(trial, reading)))
            return reading;
        reading_free(reading);
    }
    return NULL;
}

static GPtrArray *condense_all(const PointPair *pair, const Member *member)
{
    g_autoptr(GPtrArray) readings = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    for (guint i = 0; i < pair->inputs->len; i++) {
        Reading *reading = condense(member, pair->inputs->pdata[i]);
        if (!reading)
            return NULL;
        g_ptr_array_add(readings, reading);
    }
    return g_steal_pointer(&readings);
}

static void observe(Policy *policy, Trial *trial)
{
    Interleave *self = (Interleave *)policy;
    Member *member = &self->current->members[trial->run];
    self->is_busy = false;
    if (trial->job_phase == PHASE_WARM_UP)
        self->warm_up_seconds += clock_now() - self->turn_started;
    else if (trial->status == STATUS_OK)
        member->turn = condense_all(self->current, member);
    g_ptr_array_set_size(trial->readings, (int)member->kept);
}

/* The first pair takes the place of the stored samples. */
static void keep_turn(Member *member, bool is_first)
{
    Trial *trial = member->trial;
    if (is_first) {
        g_ptr_array_set_size(trial->readings, 0);
        g_free(trial->flags);
        trial->flags = g_strdup(FLAG_PAIRED);
    }
    g_ptr_array_extend_and_steal(trial->readings, g_steal_pointer(&member->turn));
    member->kept = trial->readings->len;
}

static void keep_pair(const Interleave *self, PointPair *pair)
{
    Member *base = &pair->members[0], *other = &pair->members[1];
    for (guint i = 0; i < pair->inputs->len; i++) {
        Series *series = &pair->series[i];
        double change = evidence_change(cost_of(base->trial, base->turn->pdata[i]),
                                        cost_of(other->trial, other->turn->pdata[i]));
        g_array_append_val(series->changes, change);
        series->point = evidence_of_pairs((const double *)series->changes->data,
                                          series->changes->len, self->points, self->threshold);
    }
    keep_turn(base, !pair->pairs);
    keep_turn(other, !pair->pairs);
    pair->pairs++;
    pair->layout_pairs++;
    pair->most_layout_pairs = MAX(pair->most_layout_pairs, pair->layout_pairs);
}

static void restore_statuses(PointPair *pair)
{
    for (Member *member = pair->members; member < pair->members + MAX_RUNS; member++) {
        if (pair->pairs)
            trial_fail(member->trial, STATUS_OK, NULL);
        else
            trial_fail(member->trial, member->stored_status, member->stored_error);
    }
}

static void note_failure(const Interleave *self, const PointPair *pair, const char *what)
{
    const Trial *base = pair->members[0].trial, *other = pair->members[1].trial;
    const char *why = base->error ? base->error : other->error;
    g_autofree char *label = point_label(base->point, base->plan->spec->stem);
    g_autofree char *note = g_strdup_printf("%s %s: %s", label, what,
                                            why ? why : "it no longer reports what is compared");
    journal_add_note(self->policy.pipeline->journal, note);
}

/* If only the new run fails, the point broke. But if it has worked there before, then it fails by
 * chance, and the base may too, so that takes several failures. A wrong answer needs no second.
 * A fault of the base is not the new run's, and must not hide what was measured before. */
static void drop_pair(const Interleave *self, PointPair *pair)
{
    Member *base = &pair->members[0], *other = &pair->members[1];
    g_clear_pointer(&base->turn, g_ptr_array_unref);
    g_clear_pointer(&other->turn, g_ptr_array_unref);
    if (base->trial->status != STATUS_OK || other->trial->status == STATUS_OK || !base->kept) {
        note_failure(self, pair, "keeps the samples that it has");
        restore_statuses(pair);
        pair->has_ended = true;
    } else if (!other->kept || other->trial->status == STATUS_WRONG ||
               ++pair->new_failures == FAILURES_TO_BREAK) {
        pair->has_ended = true;
    } else {
        if (pair->new_failures == 1)
            note_failure(self, pair, "has failed in B, and is measured on to see if that recurs");
        restore_statuses(pair);
    }
}

static void record(const Interleave *self, PointPair *pair)
{
    for (int run = 0; run < MAX_RUNS; run++)
        pipeline_record(self->policy.pipeline, pair->members[run].trial, false);
    pair->recorded = clock_now();
}

static void end_pair(Interleave *self)
{
    PointPair *pair = g_steal_pointer(&self->current);
    if (pair->members[0].turn && pair->members[1].turn)
        keep_pair(self, pair);
    else
        drop_pair(self, pair);
    bool is_open = !pair->has_ended && has_verdict(self, pair, VERDICT_UNSURE);
    if (!is_open || clock_now() - pair->recorded >= record_seconds)
        record(self, pair);
}

static void finish(Interleave *self)
{
    self->is_done = true;
    for (guint i = 0; i < self->pairs->len; i++) {
        const PointPair *pair = self->pairs->pdata[i];
        for (int run = 0; run < MAX_RUNS; run++)
            pipeline_finish(self->policy.pipeline, pair->members[run].trial);
    }
}

static void proceed(Policy *policy)
{
    Interleave *self = (Interleave *)policy;
    while (self->is_closed && !self->is_busy && !self->is_done) {
        if (!self->current && !begin_pair(self))
            finish(self);
        else if (!take_turn(self))
            end_pair(self);
    }
}

static void enter(Policy *policy, Trial *trial)
{
    const Interleave *self = (Interleave *)policy;
    if (g_hash_table_contains(self->by_trial, trial))
        pipeline_record(policy->pipeline, trial, false);
    else
        pipeline_finish(policy->pipeline, trial);
}

static void close_all(Policy *policy)
{
    ((Interleave *)policy)->is_closed = true;
}

/* A comparison cannot be resumed, so each point is recorded with the whole pairs that it has. */
static void stop(Policy *policy)
{
    Interleave *self = (Interleave *)policy;
    if (self->current)
        restore_statuses(self->current);
    for (guint i = 0; !self->is_done && i < self->pairs->len; i++) {
        PointPair *pair = self->pairs->pdata[i];
        if (pair->pairs)
            record(self, pair);
    }
}

static void interleave_free(Policy *policy)
{
    Interleave *self = (Interleave *)policy;
    g_queue_clear(&self->round);
    g_hash_table_unref(self->by_trial);
    g_ptr_array_unref(self->pairs);
    g_free(self);
}

Policy *interleave_policy_new(PairingLimits limits, double threshold, size_t points)
{
    static const PolicyOps ops = {.enter = enter,
                                  .observe = observe,
                                  .free = interleave_free,
                                  .close_all = close_all,
                                  .proceed = proceed,
                                  .stop = stop};
    Interleave *self = g_new(Interleave, 1);
    *self = (Interleave){.policy.ops = &ops,
                         .limits = limits,
                         .threshold = threshold,
                         .points = MAX(points, 1),
                         .pairs = g_ptr_array_new_with_free_func(point_pair_free),
                         .by_trial = g_hash_table_new(NULL, NULL),
                         .failed_at = NAN};
    return &self->policy;
}
