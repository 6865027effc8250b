/* A benchmark that reports several inputs has a problem for each, but one execution serves them
 * all. So what is scheduled is a Contest: the trials of one problem of the mesh, with a Final
 * (racing/final.h) for each input. A trial is executed in a round if any of those wants it.
 *
 * All finals together get half the time that the run has spent measuring, or a few seconds. The
 * contests begin one after another, the closest first, and each gets its share of what is left. A
 * contest revises its results only when it ends, so one that is interrupted is held again. */
#include "engine/finals.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/stats.h"
#include "racing/final.h"

static const double share_of_measuring = 0.5, least_seconds = 4;
/* A config contends if it is among the best few, or no more than this many times slower than the
 * best. One execution on a busy machine is off by about that much, even in its fastest sample. */
static const double widest_gap = 2;
enum { LEAST_CONTENDERS = 3 };
/* A final is worth holding if two configs get two rounds. A wider one is held only if each entrant
 * gets this many executions on average. */
enum { LEAST_EXECUTIONS = 4, EXECUTIONS_AN_ENTRANT = 2 };
/* A user waits for a challenge, so it is short, but it has time for this many rounds. */
enum { CHALLENGE_ROUNDS = 4 };

/* One input of a contest. */
typedef struct {
    const char *id;                       /* interned; NULL unless the benchmark reports several */
    Trial *entrants[FINAL_MOST_ENTRANTS]; /* the best first */
    ExecutionCost first[FINAL_MOST_ENTRANTS], last[FINAL_MOST_ENTRANTS];
    int count;
    Final *final;
} ContestInput;

typedef struct {
    uint64_t problem;      /* This comes first, because it is the key. */
    GArray *inputs;        /* of ContestInput */
    GPtrArray *trials;     /* the entrants of all inputs, and any earlier finalists */
    double closest_gap;    /* the least slowdown of a runner-up */
    double execution_s;    /* the time of one execution */
    double allowed, spent; /* seconds */
    int rounds;            /* that have begun */
    int under_way;         /* jobs */
    bool lost_device;
    /* A challenge names no finalists where there are none, or they would rank above whatever a
     * search that is still going finds later. */
    bool names_finalists;
    /* A config is ahead of the earlier finalists, which lose that stage even if there is no time
     * for this contest. */
    bool is_overtaken;
} Contest;

struct Finals {
    Pipeline *pipeline;
    StoredTrials *stored;
    bool after_race;
    GHashTable *challengers;
    double seconds;       /* for all finals together */
    double seconds_left;  /* that no contest has been given */
    double weight_left;   /* the sum of `execution_s` over the waiting contests */
    GHashTable *contests; /* a set of Contest */
    GQueue waiting;       /* of Contest */
    GPtrArray *running;   /* of Contest */
    GHashTable *tried;    /* the stored_trials_key of each point that has contended or asked to */
    uint64_t random;
};

static void contest_free(void *data)
{
    Contest *contest = data;
    for (guint i = 0; i < contest->inputs->len; i++)
        final_free(g_array_index(contest->inputs, ContestInput, i).final);
    g_array_unref(contest->inputs);
    g_ptr_array_unref(contest->trials);
    g_free(contest);
}

Finals *finals_new(Pipeline *pipeline, StoredTrials *stored, bool after_race,
                   GHashTable *challengers)
{
    double measuring = pipeline->journal->runs[0].progress.spent[SPENT_MEASURING];
    double seconds = fmax(challengers ? 0 : share_of_measuring * measuring, least_seconds);
    Finals *self = g_new(Finals, 1);
    *self = (Finals){
        .pipeline = pipeline,
        .stored = stored,
        .after_race = after_race,
        .challengers = challengers,
        .seconds = seconds,
        .seconds_left = seconds,
        .contests = g_hash_table_new_full(g_int64_hash, g_int64_equal, contest_free, NULL),
        .running = g_ptr_array_new(),
        .tried = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return self;
}

void finals_free(Finals *self)
{
    g_hash_table_unref(self->tried);
    g_ptr_array_unref(self->running);
    g_queue_clear(&self->waiting);
    g_hash_table_unref(self->contests);
    g_free(self);
}

/* Planning. */

/* The ranked rows of one problem, in rank order. */
typedef struct {
    const Ranking *ranking;
    const guint32 *rows;
    guint count, finalists; /* The finalists come first. */
    uint64_t problem;       /* the key of its Contest */
} Field;

static const Row *field_row(const Field *field, guint index)
{
    return table_row(field->ranking->table, field->rows[index]);
}

/* Returns a number that is lower for a better row. */
static double field_value(const Field *field, guint index)
{
    const Ranking *ranking = field->ranking;
    double value = objective_value(ranking->table, field->rows[index], ranking->metric);
    return ranking->objective.maximise ? -value : value;
}

static bool is_reused(const Field *field, guint index)
{
    return row_has_flag(field_row(field, index), FLAG_REUSED);
}

static void note_tried(Finals *self, guint32 row)
{
    uint64_t key = stored_trials_key(self->stored, row);
    g_hash_table_add(self->tried, g_memdup2(&key, sizeof key));
}

static bool was_tried(const Finals *self, const Field *field, guint index)
{
    uint64_t key = stored_trials_key(self->stored, field->rows[index]);
    return g_hash_table_contains(self->tried, &key);
}

/* Whether the row was measured after the finalists were, or without being set against them. */
static bool is_newcomer(const Finals *self, const Field *field, guint index)
{
    if (is_reused(field, index) || was_tried(self, field, index))
        return false;
    const Pipeline *pipeline = self->pipeline;
    g_autoptr(Point) point =
        resume_point_of_row(pipeline->plan, field->ranking->table, field->rows[index]);
    return is_reused(field, 0) ||
           !resume_outcome(pipeline->resume, (PointRef){point_key(point), 0});
}

static uint64_t field_key(const Finals *self, const Field *field, guint index)
{
    g_autoptr(Point) point =
        resume_point_of_row(self->pipeline->plan, field->ranking->table, field->rows[index]);
    return point_key(point);
}

static bool is_challenger(const Finals *self, const Field *field, guint index)
{
    return g_hash_table_contains(self->challengers, &(uint64_t){field_key(self, field, index)});
}

static bool has_new_challenger(Finals *self, const Field *field)
{
    bool found = false;
    for (guint i = 0; i < field->count; i++) {
        if (is_challenger(self, field, i) && !was_tried(self, field, i)) {
            note_tried(self, field->rows[i]);
            found = true;
        }
    }
    return found;
}

/* Whether the row had its last result before the run was resumed. */
static bool is_settled(const Finals *self, const Field *field, guint index)
{
    const Outcome *outcome =
        resume_outcome(self->pipeline->resume, (PointRef){field_key(self, field, index), 0});
    return outcome ? !outcome->racing : row_has_flag(field_row(field, index), FLAG_TRIED);
}

/* A race knows neither the finalists from before its budget was raised, nor what a user tried. */
static bool has_unmet_rivals(Finals *self, const Field *field)
{
    bool has_settled_finalist = false;
    for (guint i = 0; i < field->finalists; i++)
        has_settled_finalist |= is_settled(self, field, i);
    double slowest = field_value(field, field->finalists - 1);
    for (guint i = 0; i < field->count && field_value(field, i) <= slowest; i++) {
        bool is_rival = is_settled(self, field, i)
                            ? i >= field->finalists && row_has_flag(field_row(field, i), FLAG_TRIED)
                            : has_settled_finalist;
        if (is_rival && !was_tried(self, field, i)) {
            note_tried(self, field->rows[i]);
            return true;
        }
    }
    return false;
}

static bool needs_final(Finals *self, const Field *field)
{
    if (field->count < 2)
        return false;
    if (self->challengers)
        return has_new_challenger(self, field);
    if (!field->finalists) {
        bool is_all_reused = true;
        for (guint i = 0; i < field->count && is_all_reused; i++)
            is_all_reused = is_reused(field, i);
        /* A final may have had no time, or all its finalists may have failed since. */
        return !is_all_reused && !(was_tried(self, field, 0) && was_tried(self, field, 1));
    }
    /* A final that has been held does not give way to a much shorter one. */
    if (self->seconds_left < self->seconds / 2)
        return false;
    if (has_unmet_rivals(self, field))
        return true;
    if (self->after_race)
        return false;
    double slowest = field_value(field, field->finalists - 1);
    guint end = MIN(field->count, FINAL_MOST_ENTRANTS);
    for (guint i = field->finalists; i < end && field_value(field, i) < slowest; i++) {
        if (is_newcomer(self, field, i)) {
            note_tried(self, field->rows[i]);
            return true;
        }
    }
    return false;
}

/* In a challenge, the newcomers that have beaten the finalists come first and count among them. */
static guint count_finalists(const Finals *self, const Field *field)
{
    guint count = 0;
    while (self->challengers && count < field->count &&
           field_row(field, count)->stage != STAGE_FINALIST)
        count++;
    if (count == field->count)
        return 0;
    while (count < field->count && field_row(field, count)->stage == STAGE_FINALIST)
        count++;
    return count;
}

static GArray *list_fields(const Finals *self, const Ranking *ranking)
{
    const Plan *plan = self->pipeline->plan;
    GArray *fields = g_array_new(false, false, sizeof(Field));
    for (size_t start = 0; start < ranking->size; start++) {
        if (ranking->rank[ranking->order[start]] != 1)
            continue;
        Field field = {ranking, ranking->order + start, .count = 1};
        while (start + field.count < ranking->size && ranking->rank[field.rows[field.count]] > 1)
            field.count++;
        field.finalists = count_finalists(self, &field);
        g_autoptr(Point) point = resume_point_of_row(plan, ranking->table, field.rows[0]);
        field.problem = split_problem_key(plan->split, point);
        g_array_append_val(fields, field);
    }
    return fields;
}

typedef struct {
    Finals *finals;
    GHashTable *trials; /* from a stored_trials_key to its Trial, or to NULL if it has none */
    GQueue *given;
    GError *error;
} Planner;

static Trial *find_trial(Planner *planner, Contest *contest, guint32 row)
{
    uint64_t key = stored_trials_key(planner->finals->stored, row);
    if (planner->error || g_hash_table_contains(planner->trials, &key))
        return g_hash_table_lookup(planner->trials, &key);
    Trial *trial = stored_trials_make(planner->finals->stored, row, &planner->error);
    g_hash_table_insert(planner->trials, g_memdup2(&key, sizeof key), trial);
    note_tried(planner->finals, row);
    if (trial) {
        g_ptr_array_add(contest->trials, trial);
        g_queue_push_tail(planner->given, trial);
    }
    return trial;
}

typedef struct {
    guint32 row;
    guint place;  /* in the ranking */
    double value; /* as field_value gives it */
    double hope;  /* what that would be if all its samples were like its fastest */
} Candidate;

static int compare_values(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order = (a->value > b->value) - (a->value < b->value);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static int compare_hopes(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order = (a->hope > b->hope) - (a->hope < b->hope);
    return order ? order : compare_values(left, right);
}

static double fastest_share(const double *samples, size_t count)
{
    return stats_percentile(samples, count, 0) / stats_median(samples, count);
}

/* The best two come first, and the others follow by their hopes. */
static Candidate *list_candidates(const Field *field, bool is_timed)
{
    const Table *table = field->ranking->table;
    Candidate *candidates = g_new(Candidate, field->count);
    for (guint i = 0; i < field->count; i++) {
        guint32 row = field->rows[i];
        double value = field_value(field, i), share = 1;
        if (is_timed)
            share = fastest_share(table_samples(table, row), table_row(table, row)->sample_count);
        candidates[i] = (Candidate){row, i, value, value > 0 ? value * share : value / share};
    }
    qsort(candidates, field->count, sizeof *candidates, compare_values);
    if (field->count > 2)
        qsort(candidates + 2, field->count - 2, sizeof *candidates, compare_hopes);
    return candidates;
}

/* Returns how many times worse the value is than the best. The two have the same sign, or else the
 * result is not positive. */
static double ratio_of(double value, double best)
{
    return best > 0 ? value / best : best / value;
}

/* A stored input_id may be spelled otherwise than the benchmark spells it, as 1.50 is. */
static bool is_same_input(const char *a, const char *b)
{
    return a && b ? value_equal(value_from_cell(a), value_from_cell(b)) : a == b;
}

static ExecutionCost cost_of(const Trial *trial, const GPtrArray *readings, const char *input_id)
{
    const Spec *spec = trial->plan->spec;
    g_autoptr(GArray) costs = trial_costs_by_input(trial, readings);
    ExecutionCost cost = {NAN, NAN};
    for (guint i = 0; i < costs->len; i++) {
        const InputCost *input = &g_array_index(costs, InputCost, i);
        if (is_same_input(input->input_id, input_id))
            cost.median = input->cost;
    }
    for (guint i = 0; objective_follows_from_time(spec) && i < readings->len; i++) {
        const Reading *reading = readings->pdata[i];
        const GArray *samples = reading->samples;
        if (is_same_input(reading->input_id, input_id))
            cost.least = cost.median * fastest_share((const double *)samples->data, samples->len);
    }
    return cost;
}

static void add_entrant(Planner *planner, Contest *contest, ContestInput *input, guint32 row)
{
    Trial *trial = input->count < FINAL_MOST_ENTRANTS ? find_trial(planner, contest, row) : NULL;
    if (!trial)
        return;
    input->entrants[input->count] = trial;
    input->first[input->count] = cost_of(trial, trial->readings, input->id);
    input->count++;
}

/* The winner comes first, then the challengers, and then the other finalists. */
static void add_challenge(Planner *planner, Contest *contest, ContestInput *input,
                          const Field *field)
{
    const Finals *finals = planner->finals;
    guint winner = 0;
    while (winner + 1 < field->count && is_challenger(finals, field, winner))
        winner++;
    add_entrant(planner, contest, input, field->rows[winner]);
    for (guint i = 0; i < field->count; i++) {
        if (i != winner && is_challenger(finals, field, i))
            add_entrant(planner, contest, input, field->rows[i]);
    }
    for (guint i = 0; i < field->finalists; i++) {
        if (i != winner && !is_challenger(finals, field, i))
            add_entrant(planner, contest, input, field->rows[i]);
    }
}

static void add_contenders(Planner *planner, Contest *contest, ContestInput *input,
                           const Field *field)
{
    const Plan *plan = planner->finals->pipeline->plan;
    g_autofree Candidate *candidates =
        list_candidates(field, objective_follows_from_time(plan->spec));
    if (field->count > 1)
        contest->closest_gap =
            fmin(contest->closest_gap, ratio_of(candidates[1].value, candidates[0].value));
    for (guint i = 0; i < MIN(field->count, FINAL_MOST_ENTRANTS); i++) {
        if (i >= LEAST_CONTENDERS && ratio_of(candidates[i].hope, candidates[0].hope) > widest_gap)
            break;
        add_entrant(planner, contest, input, candidates[i].row);
    }
}

static void add_input(Planner *planner, Contest *contest, const Field *field)
{
    const Plan *plan = planner->finals->pipeline->plan;
    g_autofree char *id = resume_input_of_row(plan, field->ranking->table, field->rows[0]);
    ContestInput input = {.id = g_intern_string(id)};
    if (planner->finals->challengers)
        add_challenge(planner, contest, &input, field);
    else
        add_contenders(planner, contest, &input, field);
    contest->names_finalists |= !planner->finals->challengers || field->finalists;
    contest->is_overtaken |= !planner->finals->challengers && field->finalists &&
                             field->finalists < field->count &&
                             field_value(field, field->finalists) < field_value(field, 0);
    /* A finalist that does not contend must lose that stage, or it would still rank first. */
    for (guint i = 0; i < field->finalists; i++)
        find_trial(planner, contest, field->rows[i]);
    g_array_append_val(contest->inputs, input);
}

static void add_contest(Finals *self, uint64_t problem)
{
    Contest *contest = g_new(Contest, 1);
    *contest = (Contest){.problem = problem,
                         .inputs = g_array_new(false, false, sizeof(ContestInput)),
                         .trials = g_ptr_array_new(),
                         .closest_gap = INFINITY};
    g_hash_table_add(self->contests, contest);
    g_queue_push_tail(&self->waiting, contest);
}

static int compare_gaps(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const Contest *a = left, *b = right;
    return (a->closest_gap > b->closest_gap) - (a->closest_gap < b->closest_gap);
}

static void weigh_contests(Finals *self)
{
    g_queue_sort(&self->waiting, compare_gaps, NULL);
    self->weight_left = 0;
    for (GList *link = self->waiting.head; link; link = link->next) {
        Contest *contest = link->data;
        for (guint i = 0; i < contest->trials->len; i++) {
            const Trial *trial = contest->trials->pdata[i];
            contest->execution_s += trial->execution_ms / 1e3 / contest->trials->len;
        }
        self->weight_left += contest->execution_s;
    }
}

bool finals_plan(Finals *self, const Ranking *ranking, GQueue *trials, GError **error)
{
    g_assert(g_hash_table_size(self->contests) == 0);
    if (ranking_lacks_objective(ranking))
        return true;
    g_autoptr(GArray) fields = list_fields(self, ranking);
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        if (!g_hash_table_contains(self->contests, &field->problem) && needs_final(self, field))
            add_contest(self, field->problem);
    }
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Planner planner = {.finals = self, .trials = made, .given = trials};
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        Contest *contest = g_hash_table_lookup(self->contests, &field->problem);
        if (contest)
            add_input(&planner, contest, field);
    }
    weigh_contests(self);
    if (planner.error)
        g_propagate_error(error, planner.error);
    return !planner.error;
}

/* Holding. */

static ContestInput *input_at(const Contest *contest, guint index)
{
    return &g_array_index(contest->inputs, ContestInput, index);
}

/* Whether `test` is true of the trial in the final of any input. */
static bool on_any_input(const Contest *contest, const Trial *trial,
                         bool (*test)(const Final *, int))
{
    for (guint i = 0; i < contest->inputs->len; i++) {
        const ContestInput *input = input_at(contest, i);
        for (int entrant = 0; input->final && entrant < input->count; entrant++) {
            if (input->entrants[entrant] == trial && test(input->final, entrant))
                return true;
        }
    }
    return false;
}

static void settle_stages(Contest *contest)
{
    bool is_busy = false;
    for (guint i = 0; i < contest->inputs->len; i++)
        is_busy |= final_is_busy(input_at(contest, i)->final);
    for (guint i = 0; i < contest->trials->len; i++) {
        Trial *trial = contest->trials->pdata[i];
        bool took_part = trial->readings_phase == PHASE_FINAL;
        if (took_part)
            trial->is_disturbed = is_busy;
        if (contest->names_finalists && on_any_input(contest, trial, final_is_finalist))
            trial->stage = STAGE_FINALIST;
        else if (took_part || trial->stage == STAGE_FINALIST)
            trial->stage = STAGE_MEASURED;
    }
}

static void end_contest(Finals *self, Contest *contest)
{
    bool was_held = contest->rounds > 0;
    if (was_held)
        settle_stages(contest);
    for (guint i = 0; i < contest->trials->len; i++) {
        Trial *trial = contest->trials->pdata[i];
        bool is_demoted = !was_held && contest->is_overtaken && trial->stage == STAGE_FINALIST;
        if (is_demoted)
            trial->stage = STAGE_MEASURED;
        if (was_held || is_demoted)
            pipeline_finish(self->pipeline, trial);
        else
            pipeline_drop(self->pipeline, trial);
    }
    self->seconds_left += contest->allowed - contest->spent;
    g_ptr_array_remove(self->running, contest);
    g_hash_table_remove(self->contests, contest);
}

/* A program lets its device idle at every start, so only a kernel's device is warmed up. */
static void queue_job(Finals *self, Trial *trial)
{
    bool is_kernel = trial->plan->spec->kernel != NULL;
    pipeline_queue_job(
        self->pipeline,
        (Job){.trial = trial, .phase = PHASE_FINAL, .samples = 1, .in_race = is_kernel});
}

/* The order is shuffled, so that no config always follows the same other. */
static void begin_round(Finals *self, Contest *contest)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    double seconds = 0;
    for (guint i = 0; i < contest->trials->len; i++) {
        Trial *trial = contest->trials->pdata[i];
        if (trial->status == STATUS_OK && on_any_input(contest, trial, final_wants)) {
            g_ptr_array_add(wanted, trial);
            seconds += trial->execution_ms / 1e3;
        }
    }
    if (!wanted->len || contest->spent + seconds > contest->allowed) {
        end_contest(self, contest);
        return;
    }
    contest->rounds++;
    contest->under_way = (int)wanted->len;
    while (wanted->len) {
        self->random = hash_scramble(self->random + 1);
        queue_job(self, g_ptr_array_steal_index_fast(wanted, self->random % wanted->len));
    }
}

/* Each input gets as many entrants as there is time for. */
static void begin_finals(Contest *contest)
{
    double executions = contest->allowed / contest->execution_s;
    int places = (int)fmax(fmin(executions / EXECUTIONS_AN_ENTRANT, FINAL_MOST_ENTRANTS), 2);
    for (guint i = 0; i < contest->inputs->len; i++) {
        ContestInput *input = input_at(contest, i);
        input->count = MIN(input->count, places);
        final_free(input->final);
        input->final = final_new(input->first, input->count);
    }
}

static void begin_contest(Finals *self, Contest *contest)
{
    double share = contest->execution_s / fmax(self->weight_left, contest->execution_s);
    double least = LEAST_EXECUTIONS * contest->execution_s;
    self->weight_left -= contest->execution_s;
    if (self->challengers) {
        least = CHALLENGE_ROUNDS * contest->trials->len * contest->execution_s;
        self->seconds_left = fmax(self->seconds_left, least);
    }
    if (least > 0 && least <= self->seconds_left) {
        contest->allowed = fmax(share * self->seconds_left, least);
        self->seconds_left -= contest->allowed;
        begin_finals(contest);
    }
    g_ptr_array_add(self->running, contest);
    begin_round(self, contest);
}

static void judge_round(Contest *contest)
{
    for (guint i = 0; i < contest->inputs->len; i++) {
        ContestInput *input = input_at(contest, i);
        for (int entrant = 0; entrant < input->count; entrant++) {
            bool has_failed = input->entrants[entrant]->status != STATUS_OK;
            if (final_wants(input->final, entrant))
                final_observe(input->final, entrant,
                              has_failed ? (ExecutionCost){NAN, NAN} : input->last[entrant]);
        }
        final_end_round(input->final, contest->spent / contest->allowed);
    }
}

/* Finalists are only compared on one device, so a final that loses its device begins again. */
static void restart(Contest *contest)
{
    contest->lost_device = false;
    contest->spent = 0;
    for (guint i = 0; i < contest->trials->len; i++)
        ((Trial *)contest->trials->pdata[i])->readings_phase = PHASE_SAMPLE;
    begin_finals(contest);
}

void finals_inspect(Finals *self, Trial *trial, const Attempt *attempt)
{
    Contest *contest = g_hash_table_lookup(self->contests, &trial->problem);
    contest->spent += attempt->wall_ms / 1e3;
    for (guint i = 0; i < contest->inputs->len; i++) {
        ContestInput *input = input_at(contest, i);
        for (int entrant = 0; entrant < input->count; entrant++) {
            if (input->entrants[entrant] == trial)
                input->last[entrant] = cost_of(trial, attempt->readings, input->id);
        }
    }
}

void finals_observe(Finals *self, Trial *trial)
{
    Contest *contest = g_hash_table_lookup(self->contests, &trial->problem);
    g_assert(contest->under_way > 0);
    contest->under_way--;
    if (contest->under_way)
        return;
    if (contest->lost_device)
        restart(contest);
    else
        judge_round(contest);
    begin_round(self, contest);
}

void finals_retry(Finals *self, Trial *trial)
{
    Contest *contest = g_hash_table_lookup(self->contests, &trial->problem);
    contest->lost_device = true;
    finals_observe(self, trial);
}

void finals_proceed(Finals *self)
{
    while (self->waiting.length && (int)self->running->len < self->pipeline->slots)
        begin_contest(self, g_queue_pop_head(&self->waiting));
}
