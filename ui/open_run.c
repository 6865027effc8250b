#include "ui/open_run.h"

#include "import/import.h"

enum { BATCH_ROWS = 10000 };

static OpenRun *wrap_table(Table *table)
{
    OpenRun *open_run = g_rc_box_new0(OpenRun);
    open_run->table = table;
    open_run->retired = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_free);
    return open_run;
}

OpenRun *open_run_new(History *history, int64_t run, GError **error)
{
    TableLoader *loader = table_loader_new(history, run, error);
    if (!loader)
        return NULL;
    g_autoptr(OpenRun) open_run = wrap_table(table_loader_table(loader));
    open_run->loader = loader;
    return open_run_read(open_run, error) ? g_steal_pointer(&open_run) : NULL;
}

OpenRun *open_run_new_file(const char *path, int64_t id, GError **error)
{
    Table *table = import_file(path, NULL, error);
    if (!table)
        return NULL;
    table->run->id = id;
    OpenRun *open_run = wrap_table(table);
    open_run->path = path;
    return open_run;
}

static void clear(void *data)
{
    OpenRun *open_run = data;
    g_clear_pointer(&open_run->ranking, ranking_free);
    g_free(open_run->ranked_by);
    g_ptr_array_unref(open_run->retired);
    if (open_run->loader)
        table_loader_free(open_run->loader);
    else
        table_free(open_run->table);
}

OpenRun *open_run_ref(OpenRun *open_run)
{
    return g_rc_box_acquire(open_run);
}

void open_run_unref(void *open_run)
{
    g_rc_box_release_full(open_run, clear);
}

OpenRun *open_run_hold(OpenRun *open_run)
{
    open_run->holds++;
    return open_run_ref(open_run);
}

void open_run_release(void *open_run)
{
    OpenRun *held = open_run;
    g_assert(held->holds > 0);
    held->holds--;
    if (held->holds == 0)
        g_ptr_array_set_size(held->retired, 0);
    open_run_unref(held);
}

bool open_run_read(OpenRun *open_run, GError **error)
{
    g_assert(open_run->holds == 0);
    bool more = false;
    bool read =
        !open_run->loader || table_loader_update(open_run->loader, BATCH_ROWS, &more, error);
    open_run->loading = read && more;
    open_run->needs_read = false;
    return read;
}

/* Returns a key that covers every ranking option that the user can change in the UI. */
static char *options_key(const RankOptions *options)
{
    g_autofree char *problem = options->problem ? g_strjoinv(",", options->problem) : NULL;
    return g_strdup_printf("%s %s", problem ? problem : "*",
                           options->metric ? options->metric : "");
}

const Ranking *open_run_ranking(const OpenRun *open_run, const RankOptions *options)
{
    g_autofree char *wanted = options_key(options);
    bool current = open_run->ranked_revision == open_run->table->revision;
    return current && g_strcmp0(wanted, open_run->ranked_by) == 0 ? open_run->ranking : NULL;
}

void open_run_set_ranking(OpenRun *open_run, Ranking *ranking, const RankOptions *options)
{
    if (open_run->ranking && open_run->holds)
        g_ptr_array_add(open_run->retired, g_steal_pointer(&open_run->ranking));
    g_clear_pointer(&open_run->ranking, ranking_free);
    open_run->ranking = ranking;
    open_run->ranked_revision = open_run->table->revision;
    g_free(open_run->ranked_by);
    open_run->ranked_by = options_key(options);
}
