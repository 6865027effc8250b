#include "ui/orders.h"

#include <inttypes.h>

#include "ui/chore.h"

typedef struct {
    int64_t run;
    Request request;
    char *tag; /* in place of a request; or NULL */
    bool quits;
    const char *path;
    GError *error;
} Order;

/* The app's history is open only for reading, so that looking at one never makes or changes it. */
static void write_order(void *data)
{
    Order *order = data;
    g_autoptr(History) history = history_open(order->path, HISTORY_WRITE, &order->error);
    if (history && order->tag)
        history_tag_run(history, order->run, order->tag, &order->error);
    else if (history)
        history_request(history, order->run, order->request, &order->error);
}

static void end_order(App *app, void *data, bool cancelled)
{
    g_autofree Order *order = data;
    g_autofree char *tag = order->tag;
    g_autoptr(GError) error = order->error;
    if (error && cancelled)
        app_say(app, "Cancelled: run %" PRId64 " is as it was", order->run);
    else if (error)
        app_complain(app, error);
    else if (tag)
        app_say(app, "Run %" PRId64 " is tagged %s", order->run, tag);
    app->done |= order->quits && !error;
}

static void give(App *app, const char *verb, Order order)
{
    order.path = history_path(app->history);
    g_autofree char *label = g_strdup_printf("%s run %" PRId64, verb, order.run);
    chore_start(app, label, write_order, end_order, g_memdup2(&order, sizeof order));
}

void order_request(App *app, int64_t run, Request request)
{
    static const char *const verbs[] = {
        [REQUEST_RUN] = "Waking", [REQUEST_PAUSE] = "Pausing", [REQUEST_STOP] = "Stopping"};
    give(app, verbs[request], (Order){run, .request = request});
}

void order_stop_and_quit(App *app, int64_t run)
{
    give(app, "Stopping", (Order){run, REQUEST_STOP, .quits = true});
}

void order_tag(App *app, int64_t run, const char *tag)
{
    g_autoptr(GError) error = NULL;
    if (history_check_tag(tag, &error))
        give(app, "Tagging", (Order){run, .tag = g_strdup(tag)});
    else
        app_complain(app, error);
}
