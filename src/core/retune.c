#include "core/retune.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/select.h"
#include "base/error.h"
#include "core/measure_again.h"
#include "core/refit.h"
#include "core/remeasure.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "db/writer.h"
#include "engine/engine.h"
#include "engine/resume.h"
#include "runner/runner.h"

/* A run that retune has made names its base in this fact. */
#define FACT_RETUNE_OF "retune of"

static bool has_all_winners(const Ranked *ranked)
{
    for (size_t problem = 0; problem < ranked->ranking->problem_count; problem++) {
        if (ranked->ranking->best[problem] == NO_ROW && ranked->table->run->failed)
            return false;
    }
    return ranked->table->run->state == RUN_DONE;
}

/* A broken edit must not cost the configs, so a retune that lost a problem gives way to its base.
 */
static Ranked *load_base(History *history, Query query, GError **error)
{
    g_autoptr(Ranked) ranked = query_select(history, &query, error);
    while (ranked && !has_all_winners(ranked)) {
        const Run *run = ranked->table->run;
        const char *fact = run_fact(run, FACT_RETUNE_OF);
        query.id = fact ? g_ascii_strtoll(fact, NULL, 10) : 0;
        g_autoptr(Ranked) earlier =
            query.id > 0 && query.id < run->id ? query_select(history, &query, NULL) : NULL;
        if (!earlier || !g_str_equal(earlier->table->run->name, run->name))
            break;
        notes_add(query.notes,
                  "run %" PRId64 " lacks a winner, so the configs are those of run %" PRId64,
                  run->id, query.id);
        ranked_free(ranked);
        ranked = g_steal_pointer(&earlier);
    }
    return g_steal_pointer(&ranked);
}

static bool check_base(const Run *run, GError **error)
{
    if (!run->id)
        return fail_input(error, "a file of results has no spec to measure from");
    if (run_is_for_comparing(run))
        return fail_input(error, "run %" PRId64 " was made only to be compared", run->id);
    return !run_state_is_live(run->state) ||
           fail_input(error, "run %" PRId64 " is still going: wait for it, or stop it", run->id);
}

/* Each point of a plain benchmark is a problem of its own. */
static bool pick(Ranked *base, int top, GError **error)
{
    if (!base->ranking->split->plain)
        select_top(base->ranking, base->rows, top);
    guint kept = 0;
    for (guint i = 0; i < base->rows->len; i++) {
        guint32 row = select_at(base->rows, i);
        if (table_row(base->table, row)->status == STATUS_OK)
            g_array_index(base->rows, guint32, kept++) = row;
    }
    g_array_set_size(base->rows, kept);
    return kept || fail_input(error, "run %" PRId64 " has no such result with a time to improve on",
                              base->table->run->id);
}

static bool recall(Retune *self, History *history, GError **error)
{
    const Run *run = self->base->table->run;
    g_autoptr(GPtrArray) files = NULL;
    self->config = run_recall(history, run, &files, error);
    g_autoptr(Spec) spec =
        self->config ? spec_load_for_run(self->config, self->request.history, files, error) : NULL;
    if (!spec)
        return false;
    if (spec->file && g_str_has_suffix(spec->file, ".triton.py"))
        return fail_input(error,
                          "run %" PRId64 " replays the kernel that a Triton script had then; to "
                          "measure today's, run `kbench triton` again, and then `kbench diff`",
                          run->id);
    run_config_reset(self->config, AFFECTS_STAGES | AFFECTS_REUSE | AFFECTS_PUBLISHING);
    run_config_place_here(self->config, self->config);
    if (!run_fact(run, FACT_RETUNE_OF))
        run_config_nest_output(self->config, "retune");
    g_autoptr(Mesh) mesh = mesh_new(spec, &(MeshOptions){0}, error);
    if (!mesh)
        return false;
    int count;
    const Param *params = mesh_params(mesh, &count);
    self->params = g_array_append_vals(g_array_new(false, false, sizeof(Param)), params, count);
    return true;
}

Retune *retune_new(const RetuneRequest *request, GError **error)
{
    g_autoptr(Retune) self = g_new0(Retune, 1);
    self->request = *request;
    if (!self->request.top)
        self->request.top = RETUNE_DEFAULT_TOP;
    g_autoptr(History) history = history_open(request->history, HISTORY_READ, error);
    self->base = history ? load_base(history, request->query, error) : NULL;
    bool is_ready = self->base && check_base(self->base->table->run, error) &&
                    recall(self, history, error) && pick(self->base, self->request.top, error);
    return is_ready ? g_steal_pointer(&self) : NULL;
}

void retune_free(Retune *self)
{
    if (!self)
        return;
    g_clear_pointer(&self->params, g_array_unref);
    run_config_free(self->config);
    ranked_free(self->base);
    g_free(self);
}

/* Measuring. */

static guint count_picks(const Retune *self, const RetuneRound *round)
{
    return round->is_preview ? 1 : self->base->rows->len;
}

void retune_round_clear(RetuneRound *round)
{
    g_clear_pointer(&round->picks, g_array_unref);
    point_free(round->gained);
    g_free(round->refitted);
}

/* A pick need not be in today's mesh, since it may have been tried by hand. The rules still hold.
 * `origins` leads from the key of each new point to that of the old one that it was made from. */
static RetunePick add_point(const Retune *self, const Refit *refit, const Plan *plan, guint32 row,
                            GHashTable *origins, GPtrArray *points, GError **refusal)
{
    g_autoptr(Point) result = table_point(self->base->table, row);
    g_autoptr(Point) old = resume_point_of_row(plan, self->base->table, row);
    g_autoptr(Point) point = refit_point(refit, old, refusal);
    if (!point) {
        g_autofree char *label = point_label(old, plan->spec->stem);
        fail_within(refusal, "%s is left out", label);
        return (RetunePick){.fate = PICK_RULED_OUT};
    }
    uint64_t key = point_key(point), old_key = point_key(old);
    const uint64_t *origin = g_hash_table_lookup(origins, &key);
    if (origin && *origin != old_key)
        return (RetunePick){.fate = PICK_MERGED};
    if (!origin) {
        g_hash_table_insert(origins, g_memdup2(&key, sizeof key), g_memdup2(&old_key, sizeof key));
        g_ptr_array_add(points, g_steal_pointer(&point));
    }
    /* Keys are sums, so this adds that of any input_id which the benchmark gave. */
    return (RetunePick){PICK_MEASURED, key + point_key(result) - old_key};
}

static GPtrArray *list_points(const Retune *self, RetuneRound *round, const Plan *plan,
                              GError **error)
{
    g_auto(Refit) refit = {0};
    if (!refit_start(&refit, self->params, self->base->table->run, plan, error))
        return NULL;
    Notes notes = run_notes(self->request.listener);
    round->gained = refit.gained ? point_copy(refit.gained) : NULL;
    round->refitted = g_strdup(refit.remark);
    if (refit.remark && !round->is_preview)
        notes_add(&notes, "%s", refit.remark);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(GHashTable) origins =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    round->picks = g_array_new(false, false, sizeof(RetunePick));
    for (guint i = 0; i < count_picks(self, round); i++) {
        g_autoptr(GError) refusal = NULL;
        RetunePick pick = add_point(self, &refit, plan, select_at(self->base->rows, i), origins,
                                    points, &refusal);
        g_array_append_val(round->picks, pick);
        if (refusal && !round->is_preview)
            notes_add(&notes, "%s", refusal->message);
    }
    if (points->len)
        return g_steal_pointer(&points);
    fail_input(error, "today's rules allow none of these configs: tune the spec in a new run");
    return NULL;
}

static bool name_base(const Retune *self, History *history, int64_t run, GError **error)
{
    g_autofree char *base = g_strdup_printf("%" PRId64, self->base->table->run->id);
    g_autoptr(Writer) writer = writer_attach(history, run, error);
    return writer && writer_set_fact(writer, FACT_RETUNE_OF, base, error) &&
           writer_commit(writer, error);
}

Ranked *retune_measure(const Retune *self, RetuneRound *round, GError **error)
{
    const char *path = self->request.history;
    g_autoptr(RunConfig) config = run_config_copy(self->config);
    if (round->is_preview) {
        config->repeat = 1;
        config->race = false;
    }
    g_autoptr(Spec) spec = spec_load_for_run(config, path, NULL, error);
    g_autoptr(Plan) plan = spec ? runner_make_plan(spec, config, error) : NULL;
    if (!plan)
        return NULL;
    g_autoptr(GPtrArray) points = list_points(self, round, plan, error);
    g_autoptr(History) history = points ? history_open(path, HISTORY_WRITE, error) : NULL;
    if (!history)
        return NULL;
    EngineRequest request = {
        .plan = plan,
        .history = history,
        .listener = self->request.listener,
        .cancel = round->cancel,
        .points = points,
        .for_comparing = round->is_preview,
    };
    bool is_done = remeasure_execute(request, &round->run, error) == RUN_DONE;
    if (!round->run || !name_base(self, history, round->run, is_done ? error : NULL) || !is_done)
        return NULL;
    return query_load(history, &(Query){.id = round->run, .rank = self->request.query.rank}, error);
}

/* Judging. */

/* The base may have taken hours to search, which says nothing of how long its winners need. */
static double time_budget(const Retune *self, const RetuneRound *round, const Run *today)
{
    static const double preview_seconds = 1.2, least_seconds = 60, run_lengths = 4;
    if (round->is_preview)
        return preview_seconds;
    double asked = self->request.limits.time_budget;
    return asked > 0 ? asked : fmax(least_seconds, run_lengths * today->progress.elapsed);
}

ComparedRuns *retune_judge(const Retune *self, const RetuneRound *round, const Ranked *today,
                           GError **error)
{
    g_autoptr(History) history = history_open(self->request.history, HISTORY_READ, error);
    if (!history)
        return NULL;
    g_autoptr(GPtrArray) picks = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < round->picks->len; i++) {
        if (g_array_index(round->picks, RetunePick, i).fate != PICK_MERGED)
            g_ptr_array_add(picks, table_point(self->base->table, select_at(self->base->rows, i)));
    }
    g_auto(GStrv) filters = measure_again_filters(picks);
    RankOptions rank = self->request.query.rank;
    RemeasureRequest request = {
        .history = history,
        .base = {.id = self->base->table->run->id, .rank = rank},
        .other = {.id = round->run, .rank = rank},
        .options = {.filters = filters,
                    .threshold = self->request.threshold,
                    .gained = round->gained},
        .limits = self->request.limits,
        .listener = self->request.listener,
        .cancel = round->cancel,
        .on_start = round->on_pairs,
        .context = round->context,
    };
    request.limits.time_budget = time_budget(self, round, today->table->run);
    if (today->table->run->ok)
        return compare_in_pairs_if_possible(&request, error);
    return compare_runs(history, &(CompareRequest){request.base, request.other, request.options},
                        error);
}

/* Returns the key of a result's point, without the parameters that the other run lacks. */
static uint64_t shared_key(const Point *point, const Table *other)
{
    uint64_t key = 0;
    for (const Binding *at = point->bindings; at < point->bindings + point->count; at++) {
        if (!(at->param.flags & PARAM_DERIVED) && table_find_param(other, at->param.name) >= 0)
            key += binding_key(at->param.name, at->value);
    }
    return key;
}

void retune_note_winners(const Retune *self, const Ranked *today)
{
    Notes notes = run_notes(self->request.listener);
    const Ranking *old = self->base->ranking, *ranking = today->ranking;
    g_autoptr(GHashTable) winners =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < self->base->rows->len; i++) {
        guint32 row = select_at(self->base->rows, i);
        g_autoptr(Point) point = old->rank[row] == 1 ? table_point(old->table, row) : NULL;
        if (point)
            g_hash_table_add(
                winners, g_memdup2(&(uint64_t){shared_key(point, today->table)}, sizeof(uint64_t)));
    }
    for (size_t row = 0; !ranking->split->plain && row < ranking->size; row++) {
        g_autoptr(Point) point = table_point(today->table, row);
        guint32 best = ranking->best[ranking->problem[row]];
        bool has_lost = ranking->tied[row] == TIED_NO || !ranking->rank[row];
        if (best == NO_ROW || best == row || !has_lost ||
            !g_hash_table_contains(winners, &(uint64_t){shared_key(point, old->table)}))
            continue;
        g_autoptr(Point) winner = table_point(today->table, best);
        g_autofree char *was = point_describe(point), *is = point_describe(winner);
        notes_add(&notes, "%s now wins, in place of %s", is, was);
    }
    notes_add(&notes, "run %" PRId64 " has today's results for the best configs of run %" PRId64,
              today->table->run->id, old->table->run->id);
}
