#include "ui/watch_task.h"

#include <pthread.h>

#include "core/source_diff.h"
#include "ui/terminal.h"
#include "ui/views/watch.h"

typedef struct {
    RetuneRequest request;
    Listener listener;
    GStrv terms, problem;
    Retune *retune;
    int64_t diffed; /* the run that `news.diff` leads to */
    GError *error;

    pthread_mutex_t lock; /* of the next three, which the task's threads write */
    WatchReport news;
    bool has_news;
    char *note; /* the engine's last */

    WatchReport shown;
} WatchTask;

static struct {
    BackgroundTask *handle;
    WatchTask *task; /* NULL once it has been asked to stop */
} self;

static void report_clear(WatchReport *report)
{
    g_clear_pointer(&report->status, retune_status_free);
    g_free(report->diff);
    g_free(report->caveat);
}

static void on_note(void *context, const Event *event)
{
    WatchTask *task = context;
    pthread_mutex_lock(&task->lock);
    g_free(task->note);
    task->note = g_strdup(event->note);
    pthread_mutex_unlock(&task->lock);
}

static char *diff_to(const WatchTask *task, int64_t run)
{
    g_autoptr(History) history = history_open(task->request.history, HISTORY_READ, NULL);
    Query base = {.id = task->retune->base->table->run->id};
    return history ? source_diff(history, &base, &(Query){.id = run}, NULL) : NULL;
}

static void on_status(void *context, const RetuneStatus *status)
{
    WatchTask *task = context;
    char *diff = status->latest != task->diffed ? diff_to(task, status->latest) : NULL;
    task->diffed = status->latest;
    pthread_mutex_lock(&task->lock);
    if (diff) {
        g_free(task->news.diff);
        task->news.diff = diff;
    }
    g_clear_pointer(&task->news.status, retune_status_free);
    task->news.status = retune_status_copy(status);
    task->has_news = true;
    pthread_mutex_unlock(&task->lock);
    terminal_wake();
}

static void on_verdict(void *context, const Comparison *comparison,
                       G_GNUC_UNUSED const Ranked *today)
{
    WatchTask *task = context;
    pthread_mutex_lock(&task->lock);
    g_free(task->news.caveat);
    task->news.caveat = comparison->ratios && !comparison->in_pairs ? g_strdup(task->note) : NULL;
    pthread_mutex_unlock(&task->lock);
}

static void watch(void *data)
{
    WatchTask *task = data;
    task->retune = retune_new(&task->request, &task->error);
    RetuneWatcher watcher = {false, task_own_cancel(), on_status, on_verdict, task};
    /* The watch ends its own work, and must still be able to write to the history afterwards. */
    cancel_heed(NULL);
    if (task->retune)
        retune_watch(task->retune, &watcher, &task->error);
}

static void end_watch(App *app, void *data, bool cancelled)
{
    g_autofree WatchTask *task = data;
    if (self.task == task) {
        self.task = NULL;
        watch_view_leave(app);
    }
    if (task->error && !cancelled)
        app_show_error(app, task->error);
    report_clear(&task->shown);
    report_clear(&task->news);
    retune_free(task->retune);
    g_clear_error(&task->error);
    g_strfreev(task->terms);
    g_strfreev(task->problem);
    g_free(task->note);
}

void watch_task_start(App *app)
{
    const Options *options = app->options;
    WatchTask *task = g_new(WatchTask, 1);
    *task = (WatchTask){
        .listener = {on_note, task, .wants[EVENT_NOTE] = true},
        .terms = g_strdupv(app->terms),
        .problem = g_strdupv(app->problem ? app->problem : options->run.problem),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    task->request = (RetuneRequest){
        .history = history_path(app->history),
        .query = {.id = open_run_record(app->run)->id,
                  .rank = {task->problem, app->problem ? NULL : options->run.tune, app->metric},
                  .filters = (const char **)task->terms},
        .top = options->top,
        .threshold = options->threshold,
        .listener = &task->listener,
    };
    self.task = task;
    task_start(&self.handle, watch, end_watch, task);
}

void watch_task_stop(void)
{
    self.task = NULL;
    task_cancel(self.handle);
}

bool watch_task_is_running(void)
{
    return self.task != NULL;
}

bool watch_task_update(void)
{
    WatchTask *task = self.task;
    if (!task)
        return false;
    pthread_mutex_lock(&task->lock);
    bool has_news = task->has_news;
    if (has_news) {
        report_clear(&task->shown);
        task->shown = (WatchReport){task->retune, g_steal_pointer(&task->news.status),
                                    g_strdup(task->news.diff), g_strdup(task->news.caveat)};
    }
    task->has_news = false;
    pthread_mutex_unlock(&task->lock);
    return has_news;
}

const WatchReport *watch_task_report(void)
{
    return self.task && self.task->shown.status ? &self.task->shown : NULL;
}
