/* One thread owns the terminal and the App, and it blocks only in terminal_wait. Each pass of its
 * loop collects the background tasks that have finished, reads one batch of new results, refreshes
 * the view if that is due, gives the view a few milliseconds for its own slow work, draws, and
 * handles at most one event.
 *
 * The loop does not sleep while work remains, and then it limits the rate of frames. Otherwise it
 * sleeps until there is input, a task wakes it, or it is time to poll the history. Every frame is
 * drawn from scratch, and registers the areas that the mouse can click. */
#include "ui/event_loop.h"

#include <signal.h>

#include "base/error.h"
#include "base/units.h"
#include "ui/changed_sources.h"
#include "ui/dialogs/palette.h"
#include "ui/filter_input.h"
#include "ui/input.h"
#include "ui/mouse.h"
#include "ui/triton_script.h"
#include "ui/views/watch.h"
#include "ui/widgets/bars.h"
#include "ui/widgets/menu.h"

/* The history is polled every `live_tick` seconds during a run, and every `idle_tick` otherwise.
 * During slow work, frames are at least `frame_time` seconds apart. */
static const double live_tick = 0.1, idle_tick = 0.5, frame_time = 0.05;

static void draw(App *app)
{
    Rect area = draw_begin();
    mouse_clear_targets();
    tabs_draw(app, rect_take_top(&area, 1));
    Rect footer = rect_take_bottom(&area, 1);
    status_draw(app, &area);
    if (app->pager)
        pager_draw(app->pager, area);
    else if (view_refresh_is_ready(app))
        app->view->draw(app, area);
    else if (!view_refresh_is_awaited(app))
        draw_empty(area, "This view was cancelled",
                   "Press enter to try again, or / to filter first.");
    else
        draw_empty(area, "Working it out…", "A filter makes it quicker.");
    if (app_is_asking(app) && !menu_is_open(app))
        mouse_clear_targets();
    palette_draw(app, area);
    input_draw_footer(app, footer);
    draw_end();
}

/* Returns the signal that ended the loop, or 0 if the user quit. */
static int run_loop(App *app)
{
    bool dirty = true;
    double next_frame = 0;
    while (!app->done) {
        bool changed = task_collect_all(app);
        changed |= triton_script_poll(app);
        bool reading = app_follow(app);
        changed |= changed_sources_poll(app);
        changed |= view_refresh_step(app);
        bool worked = app->view->work && app->view->work(app);
        bool busy = worked || reading;
        dirty |= worked;
        if (changed || (dirty && (!busy || clock_now() >= next_frame))) {
            draw(app);
            dirty = false;
            next_frame = clock_now() + frame_time;
        }

        if (!dirty && palette_act_if_due(app)) {
            dirty = true;
            continue;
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
        /* The effect of a key or a click depends on the layout, so a frame is drawn after each. */
        if (event.kind != EVENT_NONE) {
            dirty = true;
            next_frame = 0;
        }
    }
    return 0;
}

int event_loop_run(App *app)
{
    int signal = run_loop(app);
    task_close_all(app);
    view_refresh_close();
    tabs_close();
    watch_view.close();
    changed_sources_close();
    mouse_clear_targets();
    filter_input_close();
    palette_close();
    return signal ? EXIT_INTERRUPTED - SIGINT + signal : EXIT_DONE;
}
