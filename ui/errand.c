#include "ui/errand.h"

#include <pthread.h>
#include <time.h>

#include "base/cancel.h"
#include "base/units.h"
#include "ui/terminal.h"

/* In seconds. A frame is counted in the errand's CPU time, so that a busy machine does not change
 * what counts as slow. The other limit is for work that waits on a disk or a lock. */
static const double frame_cpu = 0.025, frame_wall = 0.3, nap = 0.002;

struct Errand {
    Errand **place;
    ErrandWork *work;
    ErrandEnd *end;
    void *data;
    Cancel *cancel, *done;
    double started;
    pthread_t thread;
    bool threaded; /* false if no thread could be had */
};

static GList *errands;

static void *serve(void *data)
{
    Errand *errand = data;
    cancel_heed(errand->cancel);
    errand->work(errand->data);
    cancel_heed(NULL);
    cancel_fire(errand->done);
    terminal_wake();
    return NULL;
}

void errand_start(Errand **place, ErrandWork *work, ErrandEnd *end, void *data)
{
    Errand *errand = *place = g_new(Errand, 1);
    *errand = (Errand){place, work, end, data, cancel_new(), cancel_new(), .started = clock_now()};
    errands = g_list_append(errands, errand);
    errand->threaded = pthread_create(&errand->thread, NULL, serve, errand) == 0;
    if (!errand->threaded)
        serve(errand);
}

static void finish(App *app, Errand *errand)
{
    if (errand->threaded)
        pthread_join(errand->thread, NULL);
    errands = g_list_remove(errands, errand);
    if (*errand->place == errand)
        *errand->place = NULL;
    errand->end(app, errand->data, cancel_fired(errand->cancel));
    cancel_free(errand->cancel);
    cancel_free(errand->done);
    g_free(errand);
}

static bool is_slow(const Errand *errand)
{
    clockid_t clock;
    struct timespec used = {0};
    if (pthread_getcpuclockid(errand->thread, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9 > frame_cpu ||
           clock_now() - errand->started > frame_wall;
}

void errand_await(App *app, Errand *errand)
{
    while (!cancel_fired(errand->done) && !is_slow(errand))
        cancel_sleep(errand->done, nap);
    if (cancel_fired(errand->done))
        finish(app, errand);
}

void errand_cancel(Errand *errand)
{
    if (errand)
        cancel_fire(errand->cancel);
}

static Errand *find_done(void)
{
    for (const GList *link = errands; link; link = link->next) {
        if (cancel_fired(((Errand *)link->data)->done))
            return link->data;
    }
    return NULL;
}

bool errands_collect(App *app)
{
    bool any = false;
    for (Errand *errand; (errand = find_done()); any = true)
        finish(app, errand);
    return any;
}

void errands_close(App *app)
{
    for (const GList *link = errands; link; link = link->next)
        errand_cancel(link->data);
    while (errands)
        finish(app, errands->data);
}
