/* Each edit gets two rounds. The preview builds and judges only the first winner, so that a verdict
 * comes at once. The second round is the whole retune.
 *
 * The caller's thread does the rounds. A second thread looks for saves, and cancels the round that
 * one supersedes. It also reads the pairs from the history while they are measured. One mutex
 * covers all that they share, and is released only while a round builds or measures. */
#include "core/retune_watch.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "analysis/select.h"
#include "base/text.h"
#include "core/manage_runs.h"
#include "core/source_watch.h"

typedef struct {
    const Retune *retune;
    const RetuneWatcher *watcher;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    History *history;
    SourceWatch *sources;
    uint64_t *keys;     /* of the picks' points, as the latest round has made them */
    GHashTable *by_key; /* from one of those to its RetuneRow */
    RetuneStatus status;
    bool is_due, is_stopped;
    Cancel *cancel;      /* of the round under way; or NULL */
    const Point *gained; /* that round's */
    int64_t paired[2];   /* the runs that are being measured in pairs; or zeros */
} Watching;

RetuneStatus *retune_status_copy(const RetuneStatus *status)
{
    RetuneStatus *copy = g_memdup2(status, sizeof *status);
    copy->rows = g_array_copy(status->rows);
    copy->summary = g_strdup(status->summary);
    copy->failure = g_strdup(status->failure);
    return copy;
}

static void status_clear(RetuneStatus *status)
{
    g_array_unref(status->rows);
    g_free(status->summary);
    g_free(status->failure);
}

void retune_status_free(RetuneStatus *status)
{
    status_clear(status);
    g_free(status);
}

static void publish(const Watching *self)
{
    if (self->watcher->on_status)
        self->watcher->on_status(self->watcher->context, &self->status);
}

static void enter_stage(Watching *self, RetuneStage stage)
{
    self->status.stage = stage;
    publish(self);
}

/* The rows. */

static uint64_t key_of(const Table *table, size_t row)
{
    g_autoptr(Point) point = table_point(table, row);
    return point_key(point);
}

static RetuneRow *find_row(const Watching *self, const Table *table, size_t row)
{
    return g_hash_table_lookup(self->by_key, &(uint64_t){key_of(table, row)});
}

static double metric_of(const Table *table, size_t row, const char *name)
{
    int metric = table_find_metric(table, name);
    return metric < 0 ? NAN : table_metric_value(table, row, metric);
}

static void take_resources(RetuneRow *shown, int side, const Table *table, size_t row)
{
    shown->registers[side] = metric_of(table, row, "registers");
    shown->spills[side] = metric_of(table, row, "spills (B)");
}

static void add_rows(Watching *self)
{
    const Ranked *base = self->retune->base;
    guint count = base->rows->len;
    self->keys = g_new(uint64_t, count);
    self->by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    self->status.rows = g_array_set_size(g_array_new(false, true, sizeof(RetuneRow)), count);
    for (guint i = 0; i < count; i++) {
        guint32 row = select_at(base->rows, i);
        RetuneRow *shown = &g_array_index(self->status.rows, RetuneRow, i);
        *shown = (RetuneRow){
            .values = {objective_value(base->table, row, base->ranking->metric), NAN},
            .registers[1] = NAN,
            .spills[1] = NAN,
        };
        take_resources(shown, 0, base->table, row);
    }
}

static void take_picks(Watching *self, const RetuneRound *round)
{
    self->gained = round->gained;
    self->status.refitted = round->refitted ? text_intern(round->refitted) : NULL;
    g_hash_table_remove_all(self->by_key);
    for (guint i = 0; i < round->picks->len; i++) {
        RetunePick pick = g_array_index(round->picks, RetunePick, i);
        RetuneRow *shown = &g_array_index(self->status.rows, RetuneRow, i);
        shown->fate = pick.fate;
        self->keys[i] = pick.key;
        if (pick.fate == PICK_MEASURED)
            g_hash_table_insert(self->by_key, &self->keys[i], shown);
    }
}

static void keep_ratio(RetuneRow *shown)
{
    if (isnan(shown->pair.ratio))
        return;
    bool is_new = shown->ratio_edit != shown->edit;
    if (is_new && shown->ratio_count == RETUNE_KEPT_RATIOS)
        memmove(shown->ratios, shown->ratios + 1, sizeof shown->ratios - sizeof(double));
    else if (is_new)
        shown->ratio_count++;
    shown->ratio_edit = shown->edit;
    shown->ratios[shown->ratio_count - 1] = shown->pair.ratio;
}

static void take_pair(Watching *self, const Comparison *comparison, const Pair *pair, bool is_final)
{
    const Table *base = comparison->base->table, *other = comparison->other->table;
    RetuneRow *shown = find_row(self, other, pair->new_row);
    const Row *today = table_row(other, pair->new_row);
    if (!shown || (!is_final && !pair->pairs))
        return;
    /* The preview's verdict stands until the whole round has one. */
    bool is_open = !is_final && (pair->verdict == VERDICT_UNSURE || isnan(pair->low));
    if (is_open && shown->edit == self->status.edits && !shown->is_settling)
        return;
    shown->edit = self->status.edits;
    shown->status = today->status;
    shown->error = today->error;
    shown->pair = *pair;
    shown->is_settling = is_open;
    shown->values[0] = comparison_value(comparison, base, pair->base_row, comparison->base_column);
    shown->values[1] = comparison_value(comparison, other, pair->new_row, comparison->other_column);
    take_resources(shown, 1, other, pair->new_row);
    keep_ratio(shown);
}

static void take_comparison(Watching *self, const Comparison *comparison, bool is_final)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (pair->base_row != NO_ROW && pair->new_row != NO_ROW)
            take_pair(self, comparison, pair, is_final);
    }
}

static bool has_built_nothing(const Table *table)
{
    for (size_t row = 0; row < table_size(table); row++) {
        if (table_row(table, row)->status != STATUS_BUILD_FAILED)
            return false;
    }
    return true;
}

/* The error may be in a file that no run has read yet. */
static void take_error(Watching *self, const char *log, const Run *run)
{
    self->status.place = source_place_in_log(log, run);
    if (self->status.place.path)
        source_watch_add(self->sources, self->status.place.path);
}

static void set_failure(Watching *self, const char *text)
{
    g_free(self->status.failure);
    self->status.failure = g_strdup(text);
}

/* Failures show at once. If nothing builds, the rows keep the figures that they have. */
static void take_results(Watching *self, const Table *table)
{
    source_watch_add_run(self->sources, self->history, table->run);
    bool is_broken = has_built_nothing(table), has_log = false;
    set_failure(self, NULL);
    for (guint32 row = 0; row < table_size(table); row++) {
        const Row *result = table_row(table, row);
        g_autofree char *log = has_log ? NULL : source_place_read_log(self->history, table, row);
        if (log) {
            has_log = true;
            take_error(self, log, table->run);
            set_failure(self, is_broken ? log : NULL);
        }
        RetuneRow *shown = is_broken ? NULL : find_row(self, table, row);
        if (!shown)
            continue;
        shown->run = table->run->id;
        shown->row = row;
        if (result->status == STATUS_OK) {
            /* An earlier failure is over, though there are no figures yet. */
            shown->edit = shown->status == STATUS_OK ? shown->edit : 0;
            continue;
        }
        shown->edit = self->status.edits;
        shown->status = result->status;
        shown->error = result->error;
        shown->is_settling = false;
    }
    if (!is_broken)
        self->status.latest = table->run->id;
}

/* The second thread. */

static void follow_pairs(Watching *self)
{
    if (!self->paired[1] || self->is_due || !history_changed(self->history))
        return;
    const RetuneRequest *asked = &self->retune->request;
    CompareRequest request = {.base = {.id = self->paired[0], .rank = asked->query.rank},
                              .other = {.id = self->paired[1], .rank = asked->query.rank},
                              .options = {.threshold = asked->threshold, .gained = self->gained}};
    g_autoptr(ComparedRuns) compared = compare_runs(self->history, &request, NULL);
    if (!compared)
        return;
    take_comparison(self, compared->comparison, false);
    publish(self);
}

static void interrupt(Watching *self)
{
    if (self->cancel)
        cancel_fire(self->cancel);
    pthread_cond_signal(&self->wake);
}

static void *look_for_saves(void *data)
{
    /* Reading the pairs takes CPU time from what is measured, so it is done less often. */
    enum { POLLS_PER_READING = 3 };
    Watching *self = data;
    for (guint polls = 0; cancel_sleep(self->watcher->stop, SOURCE_WATCH_SECONDS); polls++) {
        pthread_mutex_lock(&self->lock);
        const char *saved = source_watch_take_save(self->sources);
        if (saved) {
            self->status.saved = saved;
            self->status.saved_at = (double)g_get_real_time() / G_USEC_PER_SEC;
            self->is_due = true;
            interrupt(self);
        } else if (polls % POLLS_PER_READING == 0) {
            follow_pairs(self);
        }
        pthread_mutex_unlock(&self->lock);
    }
    pthread_mutex_lock(&self->lock);
    self->is_stopped = true;
    interrupt(self);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The rounds. */

static bool is_interrupted(const Watching *self)
{
    return self->is_due || self->is_stopped;
}

static void note_pairs(void *context, const int64_t runs[2])
{
    Watching *self = context;
    pthread_mutex_lock(&self->lock);
    memcpy(self->paired, runs, sizeof self->paired);
    pthread_mutex_unlock(&self->lock);
}

/* A run that was cut short, or that built nothing, must not become `last`. */
static Ranked *measure(Watching *self, RetuneRound *round, GError **error)
{
    enter_stage(self, RETUNE_BUILDING);
    pthread_mutex_unlock(&self->lock);
    g_autoptr(Ranked) today = retune_measure(self->retune, round, error);
    pthread_mutex_lock(&self->lock);
    if (today && !self->is_due) {
        take_picks(self, round);
        take_results(self, today->table);
    }
    if (today && !has_built_nothing(today->table))
        return g_steal_pointer(&today);
    if (round->run)
        runs_delete(self->retune->request.history, &round->run, 1, NULL);
    return NULL;
}

static void judge(Watching *self, const RetuneRound *round, const Ranked *today, GError **error)
{
    enter_stage(self, RETUNE_COMPARING);
    pthread_mutex_unlock(&self->lock);
    g_autoptr(ComparedRuns) compared = retune_judge(self->retune, round, today, error);
    pthread_mutex_lock(&self->lock);
    memset(self->paired, 0, sizeof self->paired);
    if (!compared || self->is_due)
        return;
    const Comparison *comparison = compared->comparison;
    bool is_undecided = round->is_preview && comparison->counts[VERDICT_UNSURE];
    take_comparison(self, comparison, !is_undecided);
    if (!round->is_preview)
        self->status.summary = comparison_summary(comparison, "B", ", ");
    if (self->watcher->on_verdict)
        self->watcher->on_verdict(self->watcher->context, comparison,
                                  round->is_preview ? NULL : today);
}

/* An error of the preview is left for the whole round to meet, since it may be the winner's own. */
static void do_round(Watching *self, bool is_preview)
{
    g_autoptr(Cancel) cancel = cancel_new();
    g_auto(RetuneRound) round = {is_preview, cancel, note_pairs, .context = self};
    self->cancel = cancel;
    g_autoptr(GError) error = NULL;
    g_autoptr(Ranked) today = measure(self, &round, &error);
    if (today && !is_preview)
        self->status.run = round.run;
    if (today && !is_interrupted(self))
        judge(self, &round, today, &error);
    self->cancel = NULL;
    if (error && !is_preview && !is_interrupted(self)) {
        set_failure(self, error->message);
        take_error(self, error->message, self->retune->base->table->run);
    }
}

static void retune_edit(Watching *self)
{
    self->is_due = false;
    self->status.edits++;
    self->status.place = (SourcePlace){0};
    set_failure(self, NULL);
    g_clear_pointer(&self->status.summary, g_free);
    if (self->status.rows->len > 1)
        do_round(self, true);
    if (!is_interrupted(self))
        do_round(self, false);
    for (guint i = 0; i < self->status.rows->len; i++)
        g_array_index(self->status.rows, RetuneRow, i).is_settling = false;
    if (!is_interrupted(self))
        enter_stage(self, RETUNE_WAITING);
}

bool retune_watch(const Retune *retune, const RetuneWatcher *watcher, GError **error)
{
    g_autoptr(History) history = history_open(retune->request.history, HISTORY_READ, error);
    if (!history)
        return false;
    Watching self = {retune,
                     watcher,
                     PTHREAD_MUTEX_INITIALIZER,
                     PTHREAD_COND_INITIALIZER,
                     history,
                     .sources = source_watch_new()};
    add_rows(&self);
    source_watch_add_run(self.sources, history, retune->base->table->run);
    source_watch_find_change(self.sources);
    self.is_due = source_watch_take_save(self.sources) || watcher->starts_at_once;
    publish(&self);
    pthread_t thread;
    if (pthread_create(&thread, NULL, look_for_saves, &self) != 0)
        g_error("cannot start a thread");
    pthread_mutex_lock(&self.lock);
    while (!self.is_stopped) {
        if (self.is_due)
            retune_edit(&self);
        else
            pthread_cond_wait(&self.wake, &self.lock);
    }
    pthread_mutex_unlock(&self.lock);
    pthread_join(thread, NULL);
    source_watch_free(self.sources);
    status_clear(&self.status);
    g_hash_table_unref(self.by_key);
    g_free(self.keys);
    return true;
}
