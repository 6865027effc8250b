/* Each task has a thread and two flags. The main thread fires `cancel` to ask the work to stop; the
 * thread heeds that flag, so long loops in the library see it through cancel_asked. The thread
 * fires `done` when the work returns, and wakes the event loop. The main thread then joins it and
 * calls the task's `end`, which is the only place where its results reach the App.
 *
 * Only the main thread touches the lists in this file, so they need no lock. A named task wraps an
 * ordinary one, and adds a label. */
#include "ui/task.h"

#include <pthread.h>
#include <time.h>

#include "base/units.h"
#include "ui/app.h"
#include "ui/terminal.h"

/* A task is slow once it has used `frame_cpu` seconds of CPU time, so a busy machine does not
 * change what counts as slow. `frame_wall` bounds the wait for work that blocks on a disk or a
 * lock. */
static const double frame_cpu = 0.025, frame_wall = 0.3, poll_interval = 0.002;

struct BackgroundTask {
    BackgroundTask **handle;
    TaskWork *work;
    TaskEnd *end;
    void *data;
    Cancel *cancel, *done;
    double started;
    pthread_t thread;
    bool threaded; /* false if no thread could start, so the work ran on the main one */
};

static GList *tasks;
static _Thread_local Cancel *own_cancel;

Cancel *task_own_cancel(void)
{
    return own_cancel;
}

static void *run_task(void *data)
{
    BackgroundTask *task = data;
    own_cancel = task->cancel;
    cancel_heed(task->cancel);
    task->work(task->data);
    cancel_heed(NULL);
    cancel_fire(task->done);
    terminal_wake();
    return NULL;
}

void task_start(BackgroundTask **handle, TaskWork *work, TaskEnd *end, void *data)
{
    BackgroundTask *task = g_new(BackgroundTask, 1);
    *handle = task;
    *task = (BackgroundTask){
        handle, work, end, data, cancel_new(), cancel_new(), .started = clock_now()};
    tasks = g_list_append(tasks, task);
    task->threaded = pthread_create(&task->thread, NULL, run_task, task) == 0;
    if (!task->threaded)
        run_task(task);
}

static void finish(App *app, BackgroundTask *task)
{
    if (task->threaded)
        pthread_join(task->thread, NULL);
    tasks = g_list_remove(tasks, task);
    if (*task->handle == task)
        *task->handle = NULL;
    task->end(app, task->data, cancel_fired(task->cancel));
    cancel_free(task->cancel);
    cancel_free(task->done);
    g_free(task);
}

static bool is_slow(const BackgroundTask *task)
{
    clockid_t clock;
    struct timespec used = {0};
    if (pthread_getcpuclockid(task->thread, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9 > frame_cpu ||
           clock_now() - task->started > frame_wall;
}

void task_await(App *app, BackgroundTask *task)
{
    while (!cancel_fired(task->done) && !is_slow(task))
        cancel_sleep(task->done, poll_interval);
    if (cancel_fired(task->done))
        finish(app, task);
}

void task_cancel(BackgroundTask *task)
{
    if (task)
        cancel_fire(task->cancel);
}

static BackgroundTask *find_done(void)
{
    for (const GList *link = tasks; link; link = link->next) {
        if (cancel_fired(((BackgroundTask *)link->data)->done))
            return link->data;
    }
    return NULL;
}

bool task_collect_all(App *app)
{
    bool any = false;
    for (BackgroundTask *task; (task = find_done()); any = true)
        finish(app, task);
    return any;
}

void task_close_all(App *app)
{
    for (const GList *link = tasks; link; link = link->next)
        task_cancel(link->data);
    while (tasks)
        finish(app, tasks->data);
}

typedef struct {
    TaskWork *work;
    TaskEnd *end;
    void *data;
    char *label;
    BackgroundTask *task;
    bool cancelled;
} NamedTask;

static GSList *named_tasks; /* NamedTask, newest first */

bool named_task_can_start(App *app, TaskWork *work)
{
    for (const GSList *link = named_tasks; link; link = link->next) {
        const NamedTask *named = link->data;
        if (named->work == work) {
            app_show_message(app, "%s is not done yet",
                             named->cancelled ? "Cancelling" : named->label);
            return false;
        }
    }
    return true;
}

static void run_named(void *data)
{
    const NamedTask *named = data;
    named->work(named->data);
}

static void end_named(App *app, void *data, bool interrupted G_GNUC_UNUSED)
{
    g_autofree NamedTask *named = data;
    named_tasks = g_slist_remove(named_tasks, named);
    named->end(app, named->data, named->cancelled);
    g_free(named->label);
}

void named_task_start(App *app, const char *label, TaskWork *work, TaskEnd *end, void *data)
{
    NamedTask *named = g_new(NamedTask, 1);
    *named = (NamedTask){work, end, data, .label = g_strdup(label)};
    named_tasks = g_slist_prepend(named_tasks, named);
    task_start(&named->task, run_named, end_named, named);
    task_await(app, named->task);
}

static NamedTask *newest_named(void)
{
    const GSList *link = named_tasks;
    while (link && ((NamedTask *)link->data)->cancelled)
        link = link->next;
    return link ? link->data : NULL;
}

const char *named_task_label(void)
{
    const NamedTask *named = newest_named();
    return named ? named->label : NULL;
}

void named_task_cancel(void)
{
    NamedTask *named = newest_named();
    if (!named)
        return;
    named->cancelled = true;
    task_cancel(named->task);
}
