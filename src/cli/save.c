#include "cli/save.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "export/export.h"
#include "report/results.h"

bool save_find_spec(History *history, const Run *run, const char *format, Spec **spec,
                    GError **error)
{
    if (!format || g_ascii_strcasecmp(format, "tuning-yaml") != 0 || run->id <= 0 || !run->dir)
        return true;
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(Options) own = session_recall(history, run, &(Options){0}, &files, NULL);
    if (own && session_enter(run, NULL))
        *spec = spec_load_for_command(own, history_path(history), files, NULL);
    return chdir(here) == 0 || fail_work(error, "%s: %s", here, g_strerror(errno));
}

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

static bool print_sheet(FILE *out, const char *name, const Ranking *ranking, const GArray *rows,
                        GError **error)
{
    if (g_str_equal(name, "t4")) {
        export_t4(out, ranking, rows);
        return true;
    }
    Format format;
    if (!format_parse(name, &format, error))
        return false;
    if (format_is_json(format))
        return export_json(out, format, ranking, rows, NULL, NULL, error);
    if (format_is_for_people(format))
        results_print(out, format, ranking, rows);
    else
        export_csv(out, ranking, rows);
    return true;
}

bool save_results(const char *path, ConfigExportRequest request, char **note, GError **error)
{
    g_autoptr(GArray) ordered = in_rank_order(request.ranking, request.rows);
    g_autoptr(Output) output = output_new(path, error);
    if (!output)
        return false;
    if (!request.template && !export_config_has_format(request.format))
        return print_sheet(output->stream, request.format, request.ranking, ordered, error) &&
               output_commit(output, error);
    request.rows = ordered;
    g_autofree char *text = export_config(&request, note, error);
    if (text)
        fputs(text, output->stream);
    return text && output_commit(output, error);
}
