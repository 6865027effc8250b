#include "ui/watch.h"

#include "formats/import.h"

enum { SLICE_ROWS = 10000 };

Watch *watch_new(History *history, int64_t run, GError **error)
{
    Follower *follower = follower_new(history, run, error);
    if (!follower)
        return NULL;
    g_autoptr(Watch) watch = g_new0(Watch, 1);
    watch->follower = follower;
    watch->table = follower_table(follower);
    return watch_read(watch, error) ? g_steal_pointer(&watch) : NULL;
}

Watch *watch_new_file(const char *path, int64_t id, GError **error)
{
    Table *table = import_file(path, NULL, error);
    if (!table)
        return NULL;
    table->run->id = id;
    Watch *watch = g_new0(Watch, 1);
    watch->path = path;
    watch->table = table;
    return watch;
}

void watch_free(Watch *watch)
{
    g_clear_pointer(&watch->ranking, ranking_free);
    if (watch->follower)
        follower_free(watch->follower);
    else
        table_free(watch->table);
    g_free(watch);
}

bool watch_read(Watch *watch, GError **error)
{
    bool more = false;
    bool read = !watch->follower || follower_update(watch->follower, SLICE_ROWS, &more, error);
    watch->loading = read && more;
    return read;
}

bool watch_rank(Watch *watch, const RankOptions *options, bool options_changed, GError **error)
{
    if (watch->ranking && watch->ranked_revision == watch->table->revision && !options_changed)
        return true;
    g_clear_pointer(&watch->ranking, ranking_free);
    watch->ranked_revision = watch->table->revision;
    /* Until its first result, a run has no names for the options to refer to. */
    bool has_names = table_size(watch->table) > 0;
    if (has_names)
        watch->ranking = ranking_new(watch->table, options, error);
    if (watch->ranking)
        return true;
    watch->ranking = ranking_new(watch->table, &(RankOptions){0}, NULL);
    return !has_names;
}
