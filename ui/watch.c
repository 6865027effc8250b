#include "ui/watch.h"

#include "import/import.h"

enum { SLICE_ROWS = 10000 };

static Watch *watch_table(Table *table)
{
    Watch *watch = g_rc_box_new0(Watch);
    watch->table = table;
    watch->retired = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_free);
    return watch;
}

Watch *watch_new(History *history, int64_t run, GError **error)
{
    Follower *follower = follower_new(history, run, error);
    if (!follower)
        return NULL;
    g_autoptr(Watch) watch = watch_table(follower_table(follower));
    watch->follower = follower;
    return watch_read(watch, error) ? g_steal_pointer(&watch) : NULL;
}

Watch *watch_new_file(const char *path, int64_t id, GError **error)
{
    Table *table = import_file(path, NULL, error);
    if (!table)
        return NULL;
    table->run->id = id;
    Watch *watch = watch_table(table);
    watch->path = path;
    return watch;
}

static void clear(void *data)
{
    Watch *watch = data;
    g_clear_pointer(&watch->ranking, ranking_free);
    g_free(watch->ranked_by);
    g_ptr_array_unref(watch->retired);
    if (watch->follower)
        follower_free(watch->follower);
    else
        table_free(watch->table);
}

Watch *watch_ref(Watch *watch)
{
    return g_rc_box_acquire(watch);
}

void watch_unref(void *watch)
{
    g_rc_box_release_full(watch, clear);
}

Watch *watch_hold(Watch *watch)
{
    watch->holds++;
    return watch_ref(watch);
}

void watch_release(void *watch)
{
    Watch *held = watch;
    if (--held->holds == 0)
        g_ptr_array_set_size(held->retired, 0);
    watch_unref(held);
}

bool watch_read(Watch *watch, GError **error)
{
    bool more = false;
    bool read = !watch->follower || follower_update(watch->follower, SLICE_ROWS, &more, error);
    watch->loading = read && more;
    watch->behind = false;
    return read;
}

/* Of all that the user can change here. */
static char *describe(const RankOptions *options)
{
    g_autofree char *problem = options->problem ? g_strjoinv(",", options->problem) : NULL;
    return g_strdup_printf("%s %s", problem ? problem : "*",
                           options->metric ? options->metric : "");
}

const Ranking *watch_ranking(const Watch *watch, const RankOptions *options)
{
    g_autofree char *wanted = describe(options);
    bool current = watch->ranked_revision == watch->table->revision;
    return current && g_strcmp0(wanted, watch->ranked_by) == 0 ? watch->ranking : NULL;
}

void watch_set_ranking(Watch *watch, Ranking *ranking, const RankOptions *options)
{
    if (watch->ranking && watch->holds)
        g_ptr_array_add(watch->retired, g_steal_pointer(&watch->ranking));
    g_clear_pointer(&watch->ranking, ranking_free);
    watch->ranking = ranking;
    watch->ranked_revision = watch->table->revision;
    g_free(watch->ranked_by);
    watch->ranked_by = describe(options);
}
