#include "ui/bisect_task.h"

#include <pthread.h>

#include "core/trend.h"
#include "ui/terminal.h"

typedef struct {
    TrendBisection plan;
    char *key; /* of its entry */
    char *history, *metric;
    double threshold;
    Bisection *found;
    GError *error;
} BisectTask;

/* The task's thread writes here too. */
static struct {
    pthread_mutex_t lock;
    GHashTable *texts; /* by the key of an entry */
} self = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *key_of(const TrendEntry *entry)
{
    return point_label(entry->point, entry->run->run->uuid);
}

static void keep_text(void *data, const char *text)
{
    const BisectTask *task = data;
    pthread_mutex_lock(&self.lock);
    g_hash_table_insert(self.texts, g_strdup(task->key), g_strdup(text));
    pthread_mutex_unlock(&self.lock);
    terminal_wake();
}

char *bisect_task_describe(const TrendEntry *entry)
{
    g_autofree char *key = key_of(entry);
    pthread_mutex_lock(&self.lock);
    char *text = self.texts ? g_strdup(g_hash_table_lookup(self.texts, key)) : NULL;
    pthread_mutex_unlock(&self.lock);
    return text;
}

static void bisect(void *data)
{
    BisectTask *task = data;
    RevisionsRequest revisions = {.history = task->history,
                                  .config = task->plan.config,
                                  .metric = task->metric,
                                  .threshold = task->threshold,
                                  .listener = &(Listener){0},
                                  .notes = &(Notes){keep_text, task},
                                  .cancel = task_own_cancel()};
    BisectRequest request = {revisions, task->plan.good, task->plan.bad, task->plan.finds_faster};
    task->found = bisect_find(&request, &task->error);
}

static void task_free(BisectTask *task)
{
    trend_bisection_clear(&task->plan);
    bisection_free(task->found);
    g_clear_error(&task->error);
    g_free(task->key);
    g_free(task->history);
    g_free(task->metric);
    g_free(task);
}

static void end_bisect(App *app, void *data, bool cancelled)
{
    BisectTask *task = data;
    if (task->found) {
        g_auto(GStrv) lines = bisect_describe(task->found);
        g_autofree char *text = g_strjoinv("\n", lines);
        keep_text(task, text);
        app_show_message(app, "%s", *lines);
    } else if (task->error && !cancelled) {
        keep_text(task, task->error->message);
        app_show_error(app, task->error);
    } else {
        keep_text(task, NULL);
        app_show_message(app, "Cancelled the bisection");
    }
    task_free(task);
}

void bisect_task_start(App *app, const Trend *trend, const TrendSeries *series, guint index)
{
    if (!named_task_can_start(app, bisect))
        return;
    BisectTask *task = g_new(BisectTask, 1);
    *task = (BisectTask){.key = key_of(trend_entry(series, index)),
                         .history = g_strdup(history_path(app->history)),
                         .metric = g_strdup(app->metric),
                         .threshold = app->options->threshold};
    if (!trend_plan_bisection(trend, series, index, &task->plan, &task->error)) {
        app_show_error(app, task->error);
        task_free(task);
        return;
    }
    if (!self.texts)
        self.texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *label = g_strdup_printf("Bisecting %s..%s", task->plan.good, task->plan.bad);
    named_task_start(app, label, bisect, end_bisect, task);
}

void bisect_task_close(void)
{
    g_clear_pointer(&self.texts, g_hash_table_unref);
}
