/* This stage works from the history alone, so it makes no difference how the results came about,
 * and an interrupted stage needs no state of its own. It repeats one step until there is nothing to
 * do: it ranks the stored results, and gives the trials of the winners that lack the full check. If
 * there are none, it gives those of the finals that are needed. A winner that turns out wrong loses
 * its rank, and a final may crown another, so the next step checks whichever is first then. */
#include "engine/winners.h"

#include "analysis/front.h"
#include "analysis/select.h"
#include "db/results.h"
#include "engine/finals.h"
#include "engine/idle_params.h"
#include "report/results.h"

typedef struct {
    TrialSource source;
    Policy policy;
    WinnersRequest request;
    TableLoader *loader;
    StoredTrials *stored;
    Finals *finals;    /* NULL until the first is planned */
    GQueue ungiven;    /* of Trial: those of this step */
    bool is_checking;  /* This step is one of checks, and not of finals. */
    GHashTable *asked; /* the set of rows, each plus one, that have been picked for a check */
} Winners;

static Winners *winners_of(Policy *policy)
{
    return (Winners *)(void *)((char *)policy - offsetof(Winners, policy));
}

static void note_row(Winners *self, const Table *table, size_t row, const char *what)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *label = point_label(point, self->request.plan->spec->stem);
    g_autofree char *note = g_strdup_printf("warning: %s %s", label, what);
    journal_add_note(self->policy.pipeline->journal, note);
}

static bool plan_check(Winners *self, const Table *table, guint32 row, GError **error)
{
    if (row == NO_ROW || !row_lacks_full_check(table_row(table, row)) ||
        !g_hash_table_add(self->asked, GUINT_TO_POINTER(row + 1)))
        return true;
    g_autoptr(GError) failure = NULL;
    Trial *trial = stored_trials_make(self->stored, row, &failure);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (trial)
        g_queue_push_tail(&self->ungiven, trial);
    else
        note_row(self, table, row, "cannot get the full check: its build is no longer kept");
    return true;
}

/* A choice that the results do not allow picks nothing. Whoever shows it reports why. */
static bool plan_checks_of_choice(Winners *self, const Table *table, GError **error)
{
    const Choice *choice = self->request.choice;
    g_autoptr(Ranking) ranking = choice ? ranking_new(table, &choice->rank, NULL) : NULL;
    g_autoptr(GArray) rows = ranking ? select_rows(ranking, choice->filters, NULL) : NULL;
    g_autoptr(Cover) cover = rows ? cover_new(ranking, rows, choice->goal) : NULL;
    for (guint i = 0; cover && i < cover->problems->len; i++) {
        if (!plan_check(self, table, cover_problem(cover, i)->row, error))
            return false;
    }
    for (guint i = 0; choice && choice->rows && i < choice->rows->len; i++) {
        if (!plan_check(self, table, select_at(choice->rows, i), error))
            return false;
    }
    return true;
}

static bool plan_checks_of_challenge(Winners *self, const Ranking *ranking, GError **error)
{
    for (guint32 row = 0; row < ranking->size; row++) {
        g_autoptr(Point) point = resume_point_of_row(self->request.plan, ranking->table, row);
        if (!g_hash_table_contains(self->request.challengers, &(uint64_t){point_key(point)}))
            continue;
        if (!plan_check(self, ranking->table, row, error) ||
            !plan_check(self, ranking->table, ranking->best[ranking->problem[row]], error))
            return false;
    }
    return true;
}

static bool plan_checks_of_fronts(Winners *self, const Ranking *ranking, GError **error)
{
    if (run_objectives(ranking->table->run).count < 2)
        return true;
    g_autoptr(GArray) rows = select_rows(ranking, NULL, NULL);
    g_autoptr(GArray) front = rows ? front_select(ranking, rows, NULL) : NULL;
    for (guint i = 0; front && i < front->len; i++) {
        if (!plan_check(self, ranking->table, select_at(front, i), error))
            return false;
    }
    return true;
}

/* Where nothing is tuned, each result is the only one of its problem. */
static bool plan_checks(Winners *self, const Ranking *ranking, GError **error)
{
    if (self->request.challengers)
        return plan_checks_of_challenge(self, ranking, error);
    for (guint32 row = 0; row < ranking->size; row++) {
        bool is_first = ranking->split->plain || ranking->rank[row] == 1;
        if (is_first && !plan_check(self, ranking->table, row, error))
            return false;
    }
    return plan_checks_of_fronts(self, ranking, error) &&
           plan_checks_of_choice(self, ranking->table, error);
}

static bool plan_finals(Winners *self, const Ranking *ranking, GError **error)
{
    if (!self->finals)
        self->finals = finals_new(self->policy.pipeline, self->stored, self->request.after_race,
                                  self->request.challengers);
    return finals_plan(self->finals, ranking, &self->ungiven, error);
}

static void note_idle_params(Winners *self, const Ranking *ranking)
{
    Journal *journal = self->policy.pipeline->journal;
    g_autofree char *names = idle_params_find(self->request.plan, self->request.history, ranking);
    if (*names || run_fact(ranking->table->run, FACT_IDLE))
        journal_set_fact(journal, FACT_IDLE, names);
    g_autofree char *note = results_describe_idle(names);
    if (note)
        journal_add_note(journal, note);
}

static bool plan_step(Winners *self, GError **error)
{
    Pipeline *pipeline = self->policy.pipeline;
    journal_commit(pipeline->journal);
    for (bool more = true; more;) {
        if (!table_loader_update(self->loader, SIZE_MAX, &more, error))
            return false;
    }
    const Table *table = table_loader_table(self->loader);
    bool for_final = self->request.holds_finals && !self->request.challengers;
    g_autoptr(Ranking) ranking =
        for_final ? ranking_new_for_final(table, error) : ranking_new(table, NULL, error);
    if (!ranking || (self->request.plan->spec->kernel && !plan_checks(self, ranking, error)))
        return false;
    self->is_checking = self->ungiven.length > 0;
    if (!self->is_checking && self->request.holds_finals && !plan_finals(self, ranking, error))
        return false;
    if (!self->ungiven.length && self->request.seeks_idle_params)
        note_idle_params(self, ranking);
    if (!self->ungiven.length && for_final && run_fact(table->run, FACT_NEWCOMERS))
        journal_remove_fact(pipeline->journal, FACT_NEWCOMERS);
    return true;
}

static SourceStep next(TrialSource *source, G_GNUC_UNUSED double elapsed, GError **error)
{
    Winners *self = (Winners *)source;
    if (!self->ungiven.length && g_hash_table_size(self->policy.pipeline->trials))
        return (SourceStep){.kind = SOURCE_WAIT};
    if (!self->ungiven.length && !plan_step(self, error))
        return (SourceStep){.kind = SOURCE_FAILED};
    Trial *trial = g_queue_pop_head(&self->ungiven);
    return (SourceStep){.kind = trial ? SOURCE_TRIAL : SOURCE_END, .trial = trial};
}

static void winners_free(TrialSource *source)
{
    Winners *self = (Winners *)source;
    g_queue_clear_full(&self->ungiven, (GDestroyNotify)trial_free);
    g_clear_pointer(&self->finals, finals_free);
    g_hash_table_unref(self->asked);
    stored_trials_free(self->stored);
    table_loader_free(self->loader);
    g_free(self);
}

static void enter(Policy *policy, Trial *trial)
{
    if (winners_of(policy)->is_checking)
        pipeline_queue_job(policy->pipeline,
                           (Job){.trial = trial, .phase = PHASE_CHECK, .full_check = true});
}

static void inspect(Policy *policy, Trial *trial, const Attempt *attempt)
{
    Winners *self = winners_of(policy);
    if (!self->is_checking)
        finals_inspect(self->finals, trial, attempt);
}

static void observe(Policy *policy, Trial *trial)
{
    Winners *self = winners_of(policy);
    if (self->is_checking)
        pipeline_finish(policy->pipeline, trial);
    else
        finals_observe(self->finals, trial);
}

static void retry(Policy *policy, Trial *trial)
{
    Winners *self = winners_of(policy);
    if (self->is_checking)
        enter(policy, trial);
    else
        finals_retry(self->finals, trial);
}

static void proceed(Policy *policy)
{
    Winners *self = winners_of(policy);
    if (self->finals && !self->ungiven.length && !policy->pipeline->error)
        finals_proceed(self->finals);
}

static void keep_policy(G_GNUC_UNUSED Policy *policy)
{
}

TrialSource *winners_new(const WinnersRequest *request, Policy **policy, GError **error)
{
    static const SourceOps source_ops = {
        .next = next, .free = winners_free, .activity = SPENT_ENUMERATING};
    static const PolicyOps policy_ops = {.enter = enter,
                                         .observe = observe,
                                         .free = keep_policy,
                                         .inspect = inspect,
                                         .retry = retry,
                                         .proceed = proceed};
    TableLoader *loader = table_loader_new(request->history, request->run, error);
    if (!loader)
        return NULL;
    Winners *self = g_new(Winners, 1);
    *self = (Winners){
        .source.ops = &source_ops,
        .policy.ops = &policy_ops,
        .request = *request,
        .loader = loader,
        .stored = stored_trials_new(request->plan, request->output_dir, request->history,
                                    table_loader_table(loader)),
        .asked = g_hash_table_new(NULL, NULL),
    };
    *policy = &self->policy;
    return &self->source;
}
