#include <pthread.h>
#include <time.h>

#include "base/cancel.h"
#include "base/units.h"
#include "ui/app.h"
#include "ui/task.h"
#include "ui/terminal.h"

/* In seconds. A frame is counted in the errand's CPU time, so that a busy machine does not change
 * what counts as slow. The other limit is for work that waits on a disk or a lock. */
static const double frame_cpu = 0.025, frame_wall = 0.3, nap = 0.002;

struct BackgroundTask {
    BackgroundTask **place;
    TaskWork *work;
    TaskEnd *end;
    void *data;
    Cancel *cancel, *done;
    double started;
    pthread_t thread;
    bool threaded; /* false if no thread could be had */
};

static GList *errands;

static void *serve(void *data)
{
    BackgroundTask *task = data;
    cancel_heed(task->cancel);
    task->work(task->data);
    cancel_heed(NULL);
    cancel_fire(task->done);
    terminal_wake();
    return NULL;
}

void task_start(BackgroundTask **place, TaskWork *work, TaskEnd *end, void *data)
{
    BackgroundTask *task = *place = g_new(BackgroundTask, 1);
    *task = (BackgroundTask){
        place, work, end, data, cancel_new(), cancel_new(), .started = clock_now()};
    errands = g_list_append(errands, task);
    task->threaded = pthread_create(&task->thread, NULL, serve, task) == 0;
    if (!task->threaded)
        serve(task);
}

static void finish(App *app, BackgroundTask *task)
{
    if (task->threaded)
        pthread_join(task->thread, NULL);
    errands = g_list_remove(errands, task);
    if (*task->place == task)
        *task->place = NULL;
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
        cancel_sleep(task->done, nap);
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
    for (const GList *link = errands; link; link = link->next) {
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
    for (const GList *link = errands; link; link = link->next)
        task_cancel(link->data);
    while (errands)
        finish(app, errands->data);
}

typedef struct {
    TaskWork *work;
    TaskEnd *end;
    void *data;
    char *label;
    BackgroundTask *task;
    bool cancelled;
} NamedTask;

static GSList *chores; /* the newest first */

bool named_task_can_start(App *app, TaskWork *work)
{
    for (const GSList *link = chores; link; link = link->next) {
        const NamedTask *chore = link->data;
        if (chore->work == work) {
            app_show_message(app, "%s is not done yet",
                             chore->cancelled ? "Cancelling" : chore->label);
            return false;
        }
    }
    return true;
}

static void do_chore(void *data)
{
    const NamedTask *chore = data;
    chore->work(chore->data);
}

static void end_chore(App *app, void *data, bool cut_short G_GNUC_UNUSED)
{
    g_autofree NamedTask *chore = data;
    chores = g_slist_remove(chores, chore);
    chore->end(app, chore->data, chore->cancelled);
    g_free(chore->label);
}

void named_task_start(App *app, const char *label, TaskWork *work, TaskEnd *end, void *data)
{
    NamedTask *chore = g_new(NamedTask, 1);
    *chore = (NamedTask){work, end, data, .label = g_strdup(label)};
    chores = g_slist_prepend(chores, chore);
    task_start(&chore->task, do_chore, end_chore, chore);
    task_await(app, chore->task);
}

static NamedTask *newest(void)
{
    const GSList *link = chores;
    while (link && ((NamedTask *)link->data)->cancelled)
        link = link->next;
    return link ? link->data : NULL;
}

const char *named_task_label(void)
{
    const NamedTask *chore = newest();
    return chore ? chore->label : NULL;
}

void named_task_cancel(void)
{
    NamedTask *chore = newest();
    if (!chore)
        return;
    chore->cancelled = true;
    task_cancel(chore->task);
}
