#include "core/export.h"

#include "analysis/select.h"
#include "base/file.h"
#include "core/run.h"
#include "core/spec_load.h"

static GArray *in_rank_order(const Ranking *ranking, const GArray *rows)
{
    g_autofree bool *chosen = g_new0(bool, ranking->size + 1);
    for (guint i = 0; i < rows->len; i++)
        chosen[select_at(rows, i)] = true;
    GArray *ordered = g_array_sized_new(false, false, sizeof(guint32), rows->len);
    for (size_t i = 0; i < ranking->size; i++) {
        if (chosen[ranking->order[i]])
            g_array_append_val(ordered, ranking->order[i]);
    }
    return ordered;
}

bool export_save(const char *path, const OutputRequest *request, GError **error)
{
    g_autoptr(GArray) rows = in_rank_order(request->ranking, request->rows);
    OutputRequest ordered = *request;
    ordered.rows = rows;
    ordered.configs.path = path;
    g_autoptr(Output) output = output_new(path, error);
    return output && request->format->write(output->stream, &ordered, error) &&
           output_commit(output, error);
}

bool export_append(const char *place, const OutputFormat *format, const Table *table,
                   const GArray *rows, const Notes *notes, GError **error)
{
    g_assert(format->append);
    g_autofree char *path = format->append(place, table, rows, error);
    if (path)
        notes_add(notes, "appended to %s", path);
    return path != NULL;
}

Spec *export_load_spec(History *history, const Run *run)
{
    if (run->id <= 0 || !run->dir)
        return NULL;
    /* Nothing is measured, so the run's folder need not be on this machine. */
    g_autoptr(GPtrArray) files = history_get_spec_files(history, run->id, NULL);
    g_autoptr(RunConfig) config = files && files->len ? run_config_of(run, NULL) : NULL;
    return config ? spec_load_for_run(config, history_path(history), files, NULL) : NULL;
}
