#include "core/try.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/words.h"
#include "core/detach.h"
#include "core/query.h"
#include "core/run.h"
#include "core/steer.h"
#include "db/steering.h"
#include "mesh/vary.h"
#include "report/cells.h"

enum { POLL_US = 20000, MOST_TRIES = 10000 };

/* A try, as this process knows it. */
typedef struct {
    Point *point;
    guint32 base, winner; /* rows; the winner is that of its problem beforehand, or NO_ROW */
    char *label;          /* its changes */
} Candidate;

struct Tries {
    History *history;
    int64_t run;
    const Notes *notes;
    RunSpace *space;
    Ranked *ranked;     /* as it was before the tries, and after tries_await as it is then */
    GPtrArray *stored;  /* of StoredTry */
    GArray *candidates; /* of Candidate, one for each of those */
    GHashTable *keys;   /* the set of their points' keys */
    GArray *outcomes;
};

static void candidate_clear(void *data)
{
    Candidate *candidate = data;
    point_free(candidate->point);
    g_free(candidate->label);
}

static void outcome_clear(void *data)
{
    g_free(((TryOutcome *)data)->text);
}

void tries_free(Tries *self)
{
    g_array_unref(self->outcomes);
    g_hash_table_unref(self->keys);
    g_array_unref(self->candidates);
    g_ptr_array_unref(self->stored);
    g_clear_pointer(&self->ranked, ranked_free);
    g_clear_pointer(&self->space, run_space_free);
    g_clear_pointer(&self->history, history_free);
    g_free(self);
}

/* Choosing the points. */

/* Returns the point that was executed, which lacks an input_id that the benchmark added. */
static Point *executed_point(const Tries *self, guint32 row)
{
    Point *point = table_point(self->ranked->table, row);
    g_autoptr(GArray) own = mesh_sorted_values(self->space->mesh, PARAM_INPUT_ID);
    if (!own->len && point_get(point, PARAM_INPUT_ID).type != VALUE_MISSING)
        point->count--;
    return point;
}

/* Appends " at M=256", where the run has several problems. */
static void append_problem(GString *out, const Ranking *ranking, guint32 row)
{
    const Table *table = ranking->table;
    const char *before = " at ";
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (column->values->len <= 2 || !split_is_problem(ranking->split, column->param.name) ||
            !table_cell(table, row, i))
            continue;
        g_string_append_printf(out, "%s%s=", before, column->param.name);
        value_append(out, table_value(table, row, i));
        before = " ";
    }
}

/* Returns false if the point is no use, and says why. */
static bool add_try(Tries *self, guint32 base, const char *const *changes, GError **error)
{
    const Ranking *ranking = self->ranked->ranking;
    g_autofree char *joined = g_strjoinv(" ", (char **)changes);
    g_autoptr(GString) label = g_string_new(joined);
    append_problem(label, ranking, base);
    g_autoptr(Point) from = executed_point(self, base);
    g_autoptr(Point) point = mesh_vary(self->space->mesh, from, changes, error);
    if (!point)
        return fail_within(error, "%s", label->str);
    guint32 winner = ranking->best[ranking->problem[base]];
    g_autoptr(Point) best = winner == NO_ROW ? NULL : executed_point(self, winner);
    uint64_t key = point_key(point);
    if (best && key == point_key(best))
        return fail_input(error, "%s: that is the winner already", label->str);
    if (!g_hash_table_add(self->keys, g_memdup2(&key, sizeof key)))
        return true;
    StoredTry stored = {.base = base, .changes = g_strdupv((char **)changes)};
    g_ptr_array_add(self->stored, g_memdup2(&stored, sizeof stored));
    Candidate candidate = {g_steal_pointer(&point), base, winner, g_strdup(label->str)};
    g_array_append_val(self->candidates, candidate);
    return true;
}

/* A neighbour that breaks a rule is simply not there. */
static void add_neighbours(Tries *self, guint32 base)
{
    g_autoptr(Point) point = executed_point(self, base);
    for (const Binding *at = point->bindings; at < point->bindings + point->count; at++) {
        if (split_is_problem(self->ranked->ranking->split, at->param.name))
            continue;
        g_autoptr(GArray) near =
            mesh_neighbour_values(self->space->mesh, at->param.name, at->value);
        for (guint i = 0; i < near->len; i++) {
            g_autofree char *value = value_to_string(g_array_index(near, Value, i));
            g_autofree char *change = g_strconcat(at->param.name, "=", value, NULL);
            add_try(self, base, (const char *[]){change, NULL}, NULL);
        }
    }
}

/* Commas part several values, unless the parameter has values with commas in them. */
static GStrv split_values(const Tries *self, const char *name, const char *text)
{
    g_autoptr(GArray) known = mesh_sorted_values(self->space->mesh, name);
    int most = 0;
    for (guint i = 0; i < known->len; i++) {
        Value value = g_array_index(known, Value, i);
        if (value.type == VALUE_TEXT && strchr(value.text, ','))
            most = 1;
    }
    return g_strsplit(text, ",", most);
}

/* Returns each combination of the values that `changes` give, as a GStrv of NAME=VALUE. */
static GPtrArray *combine(const Tries *self, const char *const *changes, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(all, g_new0(char *, 1));
    for (; *changes; changes++) {
        g_auto(GStrv) sides = g_strsplit(*changes + (**changes == '$'), "=", 2);
        if (g_strv_length(sides) < 2 || !*sides[0] || !*sides[1] || strpbrk(sides[0], "<>! ")) {
            fail_input(error, "'%s' is not NAME=VALUE (a filter goes after --filter)", *changes);
            return NULL;
        }
        if (split_is_problem(self->ranked->ranking->split, sides[0])) {
            fail_input(error, "%s is part of the problem; to choose a problem, give --filter %s",
                       sides[0], *changes);
            return NULL;
        }
        g_auto(GStrv) values = split_values(self, sides[0], sides[1]);
        if ((size_t)all->len * g_strv_length(values) > MOST_TRIES) {
            fail_input(error, "at most %d configs can be tried at once", MOST_TRIES);
            return NULL;
        }
        g_autoptr(GPtrArray) before = g_steal_pointer(&all);
        all = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        for (guint i = 0; i < before->len; i++) {
            for (char **value = values; *value; value++) {
                GPtrArray *words = words_new();
                words_add_all(words, before->pdata[i]);
                words_add_printf(words, "%s=%s", sides[0], *value);
                g_ptr_array_add(all, words_finish(words));
            }
        }
    }
    return g_steal_pointer(&all);
}

/* A change may suit only some problems. It is an error only if nothing at all is left to try. */
static bool choose_points(Tries *self, const TryRequest *request, GError **error)
{
    g_assert(self->ranked);
    const GArray *rows = self->ranked->rows;
    const guint32 *problem = self->ranked->ranking->problem;
    g_autoptr(GPtrArray) sets = request->around ? NULL : combine(self, request->changes, error);
    if (!request->around && !sets)
        return false;
    g_autoptr(GPtrArray) refusals = words_new();
    for (guint i = 0; i < rows->len; i++) {
        guint32 base = select_at(rows, i);
        if (i && problem[base] == problem[select_at(rows, i - 1)])
            continue;
        if (request->around)
            add_neighbours(self, base);
        for (guint set = 0; sets && set < sets->len; set++) {
            g_autoptr(GError) refusal = NULL;
            if (!add_try(self, base, sets->pdata[set], &refusal))
                words_add(refusals, refusal->message);
        }
    }
    if (!self->stored->len)
        return fail_input(error, "%s",
                          refusals->len ? (char *)refusals->pdata[0]
                                        : "the spec and its rules leave no neighbour to try");
    for (guint i = 0; i < refusals->len; i++)
        notes_add(self->notes, "not tried: %s", (char *)refusals->pdata[i]);
    return true;
}

static bool load_run(Tries *self, const TryRequest *request, GError **error)
{
    g_autoptr(Run) run = history_get_run(self->history, self->run, error);
    if (!run || !(self->space = run_space_load(self->history, run, error)))
        return false;
    if (run_fact(run, FACT_SLURM))
        return fail_input(error, "run %" PRId64 " is with Slurm, so nothing can join it from here",
                          run->id);
    if (self->space->config->build_only)
        return fail_input(error, "run %" PRId64 " only builds, so it has no winner", run->id);
    if (run->split->plain)
        return fail_input(error, "run %" PRId64 " tunes nothing, so it has no winner", run->id);
    if (!run->results)
        return fail_input(error, "run %" PRId64 " has no result to change yet", run->id);
    Query query = {.id = self->run, .filters = request->filters};
    self->ranked = query_select(self->history, &query, error);
    return self->ranked &&
           (self->ranked->rows->len || fail_input(error, "no result matches the filter"));
}

Tries *tries_submit(const char *path, const TryRequest *request, GError **error)
{
    g_autoptr(Tries) self = g_new(Tries, 1);
    *self = (Tries){
        .history = history_open(path, HISTORY_WRITE, error),
        .run = request->run,
        .notes = request->notes,
        .stored = stored_tries_new(),
        .candidates = g_array_new(false, false, sizeof(Candidate)),
        .keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .outcomes = g_array_new(false, false, sizeof(TryOutcome)),
    };
    g_array_set_clear_func(self->candidates, candidate_clear);
    g_array_set_clear_func(self->outcomes, outcome_clear);
    bool ok = self->history && load_run(self, request, error) &&
              choose_points(self, request, error) &&
              history_add_tries(self->history, self->run, self->stored, error);
    return ok ? g_steal_pointer(&self) : NULL;
}

/* Reporting. */

static void append_cost(GString *out, const Ranking *ranking, guint32 row)
{
    if (ranking->metric == OBJECTIVE_TIME) {
        format_time(out, table_row(ranking->table, row)->time_ms);
        return;
    }
    g_string_append_printf(out, "%s ", ranking_objective(ranking));
    format_number(out, objective_value(ranking->table, row, ranking->metric));
}

static void append_standing(GString *out, const Ranking *ranking, guint32 row, guint32 old_winner)
{
    bool is_timed = ranking->metric == OBJECTIVE_TIME;
    bool wins = ranking->rank[row] == 1;
    append_cost(out, ranking, row);
    g_string_append_printf(out, wins ? ", the new winner" : ", rank %u", ranking->rank[row]);
    guint32 loser = wins ? old_winner : row;
    double ratio = loser == NO_ROW ? NAN : ranking_slowdown(ranking, loser);
    if (!isfinite(ratio))
        return;
    const char *other = wins ? "the old one" : "the winner";
    if (ranking->tied[loser] == TIED_YES || ratio <= 1)
        g_string_append_printf(out, ", tied with %s", other);
    else
        g_string_append_printf(out, ", %.2f× %s than %s%s", ratio,
                               is_timed ? (wins ? "faster" : "slower")
                                        : (wins ? "better" : "worse"),
                               other, ranking->tied[loser] == TIED_UNSURE ? ", within noise" : "");
}

static void add_outcome(Tries *self, const Candidate *candidate, guint32 row)
{
    const Ranking *ranking = self->ranked->ranking;
    GString *text = g_string_new(candidate->label);
    g_string_append(text, ": ");
    const Row *result = row == NO_ROW ? NULL : table_row(ranking->table, row);
    if (!result)
        g_string_append(text, "not measured: it was stopped, or breaks a rule on the run's device");
    else if (ranking->rank[row])
        append_standing(text, ranking, row, candidate->winner);
    else
        g_string_append_printf(text, "%s%s%s", status_name(result->status),
                               result->error ? ": " : "", result->error ? result->error : "");
    TryOutcome outcome = {row, candidate->base, g_string_free(text, false)};
    g_array_append_val(self->outcomes, outcome);
}

static bool collect_outcomes(Tries *self, GError **error)
{
    ranked_free(self->ranked);
    self->ranked = query_load(self->history, &(Query){.id = self->run}, error);
    if (!self->ranked)
        return false;
    const Ranking *ranking = self->ranked->ranking;
    g_autoptr(GHashTable) unseen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree bool *has_try = g_new0(bool, ranking->problem_count);
    g_autofree bool *is_shown = g_new0(bool, ranking->size);
    for (guint i = 0; i < self->candidates->len; i++) {
        Candidate *candidate = &g_array_index(self->candidates, Candidate, i);
        uint64_t key = point_key(candidate->point);
        g_hash_table_insert(unseen, g_memdup2(&key, sizeof key), candidate);
        has_try[ranking->problem[candidate->base]] = true;
        if (candidate->winner != NO_ROW)
            is_shown[candidate->winner] = true;
    }
    self->ranked->rows = g_array_new(false, false, sizeof(guint32));
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i];
        g_autoptr(Point) point = executed_point(self, row);
        uint64_t key = point_key(point);
        const Candidate *candidate = g_hash_table_lookup(unseen, &key);
        if (candidate)
            add_outcome(self, candidate, row);
        g_hash_table_remove(unseen, &key);
        if (is_shown[row] || g_hash_table_contains(self->keys, &key) ||
            (ranking->rank[row] == 1 && has_try[ranking->problem[row]]))
            g_array_append_val(self->ranked->rows, row);
    }
    GHashTableIter left;
    g_hash_table_iter_init(&left, unseen);
    for (void *candidate; g_hash_table_iter_next(&left, NULL, &candidate);)
        add_outcome(self, candidate, NO_ROW);
    return true;
}

/* Waiting. */

/* Tries are done in the order of their ids, so the last one speaks for all. */
static bool is_waiting(const Tries *self, const GPtrArray *waiting)
{
    const StoredTry *last = self->stored->pdata[self->stored->len - 1];
    for (guint i = 0; i < waiting->len; i++) {
        if (((const StoredTry *)waiting->pdata[i])->id == last->id)
            return true;
    }
    return false;
}

/* It is set once an engine in this process has taken the run. */
static bool has_started;

static void note_start(G_GNUC_UNUSED int64_t run)
{
    has_started = true;
}

/* Returns whether an engine took the run. It may still have ended with an `error`. */
static bool start_engine(Tries *self, const Listener *listener, GError **error)
{
    const char *path = history_path(self->history);
    RunConfig *config = self->space->config;
    if (!listener) {
        DetachRequest request = {
            .history = path, .config = config, .resume = self->run, .only_tries = true};
        DetachedEngine engine;
        return detach_start(&engine, &request, error) && detach_await(&engine, error);
    }
    RunRequest request = {.config = config,
                          .history = path,
                          .resume = self->run,
                          .only_tries = true,
                          .spec_files = self->space->spec_files,
                          .listener = listener,
                          .on_start = note_start};
    has_started = false;
    run_execute(&request, error);
    return has_started;
}

static bool fail_unfinished(const Run *run, GError **error)
{
    if (run->error)
        return fail_work(error, "%s", run->error);
    g_set_error(error, KBENCH_ERROR, EXIT_INTERRUPTED,
                "run %" PRId64 " stopped before the try was over; finish it with `kbench resume "
                "%" PRId64 "`",
                run->id, run->id);
    return false;
}

/* A run may end just before it sees the tries, and another try may start an engine just before
 * this one does. So a failure to start counts only if the run still has no engine afterwards. */
bool tries_await(Tries *self, const Listener *listener, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    for (bool had_engine = false; !cancel_asked();) {
        g_autoptr(Run) run = history_get_run(self->history, self->run, error);
        g_autoptr(GPtrArray) waiting =
            run ? history_get_tries(self->history, self->run, error) : NULL;
        if (!waiting)
            return false;
        if (!is_waiting(self, waiting))
            return collect_outcomes(self, error);
        if (run_state_is_live(run->state)) {
            g_clear_error(&refusal);
            had_engine = true;
            g_usleep(POLL_US);
        } else if (refusal) {
            if (!had_engine)
                history_remove_tries(self->history, self->stored, NULL);
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        } else if (had_engine && run->state != RUN_DONE) {
            return fail_unfinished(run, error);
        } else {
            had_engine = start_engine(self, listener, &refusal);
        }
    }
    return fail_work(error, "the try goes on, and its result will join run %" PRId64, self->run);
}

const GArray *tries_outcomes(const Tries *self)
{
    return self->outcomes;
}

const Ranking *tries_ranking(const Tries *self)
{
    return self->ranked->ranking;
}

const GArray *tries_rows(const Tries *self)
{
    return self->ranked->rows;
}

History *tries_history(const Tries *self)
{
    return self->history;
}

GStrv try_request_words(const TryRequest *request)
{
    GPtrArray *words = words_new();
    words_add(words, "kbench", "try");
    words_add_printf(words, "%" PRId64, request->run);
    words_add(words, request->around ? "--around" : NULL);
    words_add_all(words, request->changes);
    for (const char *const *term = request->filters; term && *term; term++)
        words_add(words, "--filter", *term);
    return words_finish(words);
}
