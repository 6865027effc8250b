#include "core/import.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "core/import_history.h"
#include "core/query.h"
#include "db/import.h"

static void import_clear(void *data)
{
    Import *import = data;
    table_free(import->table);
    g_free(import->digest);
}

static bool check_request(const ImportRequest *request, GError **error)
{
    guint count = g_strv_length(request->paths), histories = 0;
    for (GStrv path = request->paths; *path; path++)
        histories += history_is_file(*path);
    if (histories && (request->split.problem || request->split.tune))
        return fail_input(error,
                          "a history's runs keep their split; show takes --problem and --tune");
    for (GStrv tag = request->tags; tag && *tag; tag++) {
        if (count > 1 && histories < count)
            return fail_input(error, "--tag names one run, so import one file with it");
        if (!history_check_tag(*tag, error))
            return false;
    }
    return true;
}

static bool read_file(Import *import, const char *path, const ImportRequest *request,
                      GError **error)
{
    import->table = query_read_file(path, &import->digest, request->notes, error);
    if (!import->table)
        return false;
    Split *split = ranking_choose_split(import->table, &request->split, error);
    if (!split)
        return fail_within(error, "%s", path);
    Run *run = import->table->run;
    split_free(run->split);
    run->split = split;
    g_free(run->dir);
    run->dir = g_get_current_dir();
    g_strfreev(run->tags);
    run->tags = request->tags ? g_strdupv(request->tags) : g_new0(char *, 1);
    return true;
}

static void note_outcome(const Import *import, const char *path, const ImportRequest *request)
{
    const Run *run = import->table->run;
    g_autofree char *shown = text_printable(path, false);
    if (!import->known) {
        notes_add(request->outcomes,
                  "run %" PRId64 ": %s, %" PRId64 " result%s (%" PRId64 " ok, %" PRId64 " failed)",
                  run->id, shown, run->results, run->results == 1 ? "" : "s", run->ok, run->failed);
        return;
    }
    notes_add(request->outcomes, "run %" PRId64 ": %s was already imported", run->id, shown);
    if (request->split.problem || request->split.tune)
        notes_add(request->notes,
                  "that run keeps its split; show and diff also take --problem and --tune");
}

bool import_paths(const ImportRequest *request, GError **error)
{
    if (!check_request(request, error))
        return false;
    g_autoptr(HistoryImport) histories = import_history_new(request);
    g_autoptr(GPtrArray) paths = g_ptr_array_new(); /* the files that are not histories */
    g_autoptr(GArray) list = g_array_new(false, true, sizeof(Import));
    g_array_set_clear_func(list, import_clear);
    for (GStrv path = request->paths; *path; path++) {
        if (!history_is_file(*path))
            g_ptr_array_add(paths, *path);
        else if (!import_history_add(histories, *path, error))
            return false;
    }
    Import *imports = (Import *)g_array_set_size(list, paths->len)->data;
    for (guint i = 0; i < list->len; i++) {
        if (!read_file(&imports[i], paths->pdata[i], request, error))
            return false;
    }
    g_autoptr(History) history = history_open(request->history, HISTORY_WRITE, error);
    if (!history || (list->len && !history_import(history, imports, list->len, error)))
        return false;
    for (guint i = 0; i < list->len; i++)
        note_outcome(&imports[i], paths->pdata[i], request);
    return import_history_store(histories, history, error);
}
