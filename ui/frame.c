#include "ui/frame.h"

#include <signal.h>

#include "base/error.h"
#include "base/units.h"
#include "ui/controls.h"
#include "ui/menu.h"
#include "ui/status.h"
#include "ui/suggest.h"
#include "ui/tabs.h"
#include "ui/targets.h"

/* In seconds: how often the history is looked at, and the least time between frames of slow work.
 */
static const double live_tick = 0.1, idle_tick = 0.5, frame_time = 0.05;

static void draw(App *app)
{
    Rect area = draw_begin();
    targets_clear();
    tabs_draw(app, rect_take_top(&area, 1));
    Rect footer = rect_take_bottom(&area, controls_footer_height(app, area));
    status_draw(app, &area);
    if (app->page)
        page_draw(app->page, area);
    else if (loader_is_ready(app))
        app->view->draw(app, area);
    else if (!loader_is_awaited(app))
        draw_empty(area, "This view was cancelled",
                   "Press enter to try again, or / to filter first.");
    else
        draw_empty(area, "Working it out…", "A filter makes it quicker.");
    if (app_is_asking(app) && !menu_is_open(app))
        targets_clear();
    controls_draw_footer(app, footer);
    draw_end();
}

/* Returns the signal that ended it, or 0. */
static int answer_events(App *app)
{
    bool dirty = true;
    double next_frame = 0;
    while (!app->done) {
        bool changed = errands_collect(app);
        bool reading = app_follow(app);
        changed |= loader_step(app);
        bool worked = app->view->work && app->view->work(app);
        bool busy = worked || reading;
        dirty |= worked;
        if (changed || (dirty && (!busy || clock_now() >= next_frame))) {
            draw(app);
            dirty = false;
            next_frame = clock_now() + frame_time;
        }

        if (app->done)
            break;

        double tick = watch_is_live(app->run) || app->outdated ? live_tick : idle_tick;
        Event event = terminal_wait(busy || (app->stale && !loader_is_awaited(app)) ? 0 : tick);
        if (event.kind == EVENT_END)
            return event.signal;
        if (event.kind == EVENT_KEY)
            controls_press(app, event.key);
        if (event.kind == EVENT_CLICK || event.kind == EVENT_WHEEL)
            controls_use_mouse(app, &event);
        /* What a key or a click does depends on the layout, so each gets a frame before the next.
         */
        if (event.kind != EVENT_NONE) {
            dirty = true;
            next_frame = 0;
        }
    }
    return 0;
}

int frame_run(App *app)
{
    int signal = answer_events(app);
    errands_close(app);
    loader_close();
    tabs_close();
    targets_clear();
    suggest_close();
    return signal ? EXIT_INTERRUPTED - SIGINT + signal : EXIT_DONE;
}
