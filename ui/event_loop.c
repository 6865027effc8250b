#include "ui/event_loop.h"

#include <signal.h>

#include "base/error.h"
#include "base/units.h"
#include "ui/filter_input.h"
#include "ui/input.h"
#include "ui/mouse.h"
#include "ui/widgets/bars.h"
#include "ui/widgets/menu.h"

/* In seconds: how often the history is looked at, and the least time between frames of slow work.
 */
static const double live_tick = 0.1, idle_tick = 0.5, frame_time = 0.05;

static void draw(App *app)
{
    Rect area = draw_begin();
    mouse_clear_targets();
    tabs_draw(app, rect_take_top(&area, 1));
    Rect footer = rect_take_bottom(&area, input_footer_height(app, area));
    status_draw(app, &area);
    if (app->page)
        pager_draw(app->page, area);
    else if (view_refresh_is_ready(app))
        app->view->draw(app, area);
    else if (!view_refresh_is_awaited(app))
        draw_empty(area, "This view was cancelled",
                   "Press enter to try again, or / to filter first.");
    else
        draw_empty(area, "Working it out…", "A filter makes it quicker.");
    if (app_is_asking(app) && !menu_is_open(app))
        mouse_clear_targets();
    input_draw_footer(app, footer);
    draw_end();
}

/* Returns the signal that ended it, or 0. */
static int answer_events(App *app)
{
    bool dirty = true;
    double next_frame = 0;
    while (!app->done) {
        bool changed = task_collect_all(app);
        bool reading = app_follow(app);
        changed |= view_refresh_step(app);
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

        double tick = open_run_is_live(app->run) || app->outdated ? live_tick : idle_tick;
        InputEvent event =
            terminal_wait(busy || (app->stale && !view_refresh_is_awaited(app)) ? 0 : tick);
        if (event.kind == EVENT_END)
            return event.signal;
        if (event.kind == EVENT_KEY)
            input_press(app, event.key);
        if (event.kind == EVENT_CLICK || event.kind == EVENT_WHEEL)
            input_use_mouse(app, &event);
        /* What a key or a click does depends on the layout, so each gets a frame before the next.
         */
        if (event.kind != EVENT_NONE) {
            dirty = true;
            next_frame = 0;
        }
    }
    return 0;
}

int event_loop_run(App *app)
{
    int signal = answer_events(app);
    task_close_all(app);
    view_refresh_close();
    tabs_close();
    mouse_clear_targets();
    filter_input_close();
    return signal ? EXIT_INTERRUPTED - SIGINT + signal : EXIT_DONE;
}
