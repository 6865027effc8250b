#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "core/import_history.h"
#include "core/query.h"
#include "db/import.h"

static void import_clear(void *data)
{
    Import *import = data;
    table_free(import->table);
    g_free(import->digest);
}

static bool check_request(const Options *options, GError **error)
{
    if (!*options->operands)
        return fail_input(error, "import needs a file of results: kbench import FILE...");
    guint count = g_strv_length(options->operands), histories = 0;
    for (GStrv path = options->operands; *path; path++)
        histories += history_is_file(*path);
    if (histories && (options->run.problem || options->run.tune))
        return fail_input(error,
                          "a history's runs keep their split; show takes --problem and --tune");
    for (GStrv tag = options->run.tags; tag && *tag; tag++) {
        if (count > 1 && histories < count)
            return fail_input(error, "--tag names one run, so import one file with it");
        if (!history_check_tag(*tag, error))
            return false;
    }
    return true;
}

static bool read_file(Import *import, const char *path, const Options *options, GError **error)
{
    import->table = query_read_file(path, &import->digest, &command_notes, error);
    if (!import->table)
        return false;
    RankOptions asked = options_for_ranking(options);
    Split *split = ranking_choose_split(import->table, &asked, error);
    if (!split)
        return fail_within(error, "%s", path);
    Run *run = import->table->run;
    split_free(run->split);
    run->split = split;
    g_free(run->dir);
    run->dir = g_get_current_dir();
    g_strfreev(run->tags);
    run->tags = options->run.tags ? g_strdupv(options->run.tags) : g_new0(char *, 1);
    return true;
}

static void report(const Import *import, const char *path, const Options *options)
{
    const Run *run = import->table->run;
    g_autofree char *shown = text_printable(path, false);
    if (!import->known) {
        printf("run %" PRId64 ": %s, %" PRId64 " result%s (%" PRId64 " ok, %" PRId64 " failed)\n",
               run->id, shown, run->results, run->results == 1 ? "" : "s", run->ok, run->failed);
        return;
    }
    printf("run %" PRId64 ": %s was already imported\n", run->id, shown);
    if (options->run.problem || options->run.tune)
        command_note("that run keeps its split; show and diff also take --problem and --tune");
}

static int run_import(const Options *options, GError **error)
{
    if (!check_request(options, error))
        return EXIT_INPUT;
    g_autoptr(HistoryImport) histories = import_history_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new(); /* of the other files */
    g_autoptr(GArray) list = g_array_new(false, true, sizeof(Import));
    g_array_set_clear_func(list, import_clear);
    for (GStrv path = options->operands; *path; path++) {
        if (!history_is_file(*path))
            g_ptr_array_add(paths, *path);
        else if (!import_history_add(histories, *path, error))
            return EXIT_INPUT;
    }
    Import *imports = (Import *)g_array_set_size(list, paths->len)->data;
    for (guint i = 0; i < list->len; i++) {
        if (!read_file(&imports[i], paths->pdata[i], options, error))
            return EXIT_INPUT;
    }
    g_autoptr(History) history = query_open_history(options, HISTORY_WRITE, error);
    if (!history || (list->len && !history_import(history, imports, list->len, error)))
        return EXIT_WORK;
    for (guint i = 0; i < list->len; i++)
        report(&imports[i], paths->pdata[i], options);
    return import_history_import(histories, history, options->run.tags, error) ? EXIT_DONE
                                                                               : EXIT_WORK;
}

const Command command_import = {"import", "FILE...", "record results made elsewhere, a run a file",
                                FOR_IMPORT, run_import};
