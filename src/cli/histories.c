#include "cli/histories.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/query.h"
#include "db/join.h"
#include "spec/spec.h"

bool histories_is_one(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    bool whole = fread(head, sizeof head, 1, file) == 1;
    fclose(file);
    return whole && memcmp(head, magic, sizeof magic) == 0;
}

static void digest_words(GChecksum *sum, char *const *words)
{
    for (; words && *words; words++)
        g_checksum_update(sum, (const guchar *)*words, (gssize)strlen(*words) + 1);
    g_checksum_update(sum, (const guchar *)"", 1);
}

/* All that decides the mesh and the binaries, and no path: those differ between machines. */
static char *make_sweep_key(const RunOptions *asked, const GPtrArray *files)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->len; i++)
        digest_words(sum, (char *[]){((SpecFile *)files->pdata[i])->text, NULL});
    digest_words(sum, asked->spec.params);
    digest_words(sum, asked->spec.sets);
    digest_words(sum, asked->filters);
    digest_words(sum, asked->flags.words);
    digest_words(sum, (char *[]){asked->flags.optimization, NULL});
    return g_strdup_printf("%s/%d", g_checksum_get_string(sum), asked->parts);
}

static void arrival_clear(void *data)
{
    Arrival *arrival = data;
    run_free(arrival->run);
    g_free(arrival->sweep_key);
}

/* A run with no spec files was itself imported, so it is whole whatever its arguments say. */
static bool list_arrivals(History *source, GArray *arrivals, GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_runs(source, error);
    while (runs && runs->len) {
        Arrival arrival = {source, g_ptr_array_steal_index(runs, 0), NULL, {0, 1, false}};
        g_autoptr(GPtrArray) files = history_get_spec_files(source, arrival.run->id, error);
        g_autoptr(Options) asked =
            options_parse((const char **)arrival.run->args, FOR_RUN | FOR_RESUME, NULL);
        if (files && files->len && asked && asked->run.parts > 1 && !arrival.run->rerun_of) {
            arrival.sweep_key = make_sweep_key(&asked->run, files);
            arrival.part = (MergePart){asked->run.part, asked->run.parts, true};
        }
        g_array_append_val(arrivals, arrival);
        if (!files)
            return false;
    }
    return runs != NULL;
}

static GArray *arrivals_new(void)
{
    GArray *arrivals = g_array_new(false, false, sizeof(Arrival));
    g_array_set_clear_func(arrivals, arrival_clear);
    return arrivals;
}

/* A joined run has the facts of its first part. */
static void note_differences(History *history, int64_t id, const Arrival *arrival)
{
    static const char *const names[] = {FACT_COMMIT, FACT_COMPILER, FACT_DEVICE, FACT_DRIVER, NULL};
    g_autoptr(Run) run = history_get_run(history, id, NULL);
    for (const char *const *name = names; run && *name; name++) {
        const char *ours = run_fact(run, *name), *theirs = run_fact(arrival->run, *name);
        if (ours && theirs && !g_str_equal(ours, theirs))
            command_note("warning: the %s of part %d:%d is %s, but that of run %" PRId64 " is %s",
                         *name, arrival->part.number, arrival->part.count, theirs, id, ours);
    }
}

static int64_t join(History *history, const Arrival *arrival, GError **error)
{
    static const char *const outcomes[] = {[JOIN_NEW_RUN] = "is imported",
                                           [JOIN_NEW_PART] = "is merged in",
                                           [JOIN_KNOWN] = "was already imported"};
    Joined joined;
    int64_t id = history_join(history, arrival, &joined, error);
    if (!id)
        return 0;
    g_autofree char *path = text_printable(history_path(arrival->source), false);
    printf("run %" PRId64 ": run %" PRId64 " of %s", id, arrival->run->id, path);
    if (arrival->sweep_key)
        printf(", part %d:%d,", arrival->part.number, arrival->part.count);
    printf(" %s\n", outcomes[joined]);
    if (joined == JOIN_NEW_PART)
        note_differences(history, id, arrival);
    return id;
}

/* This machine may have run a part itself. Its latest is the one that belongs. */
static bool join_own_parts(History *history, GError **error)
{
    g_autoptr(History) own = history_open(history_path(history), HISTORY_READ, error);
    g_autoptr(GArray) arrivals = arrivals_new();
    if (!own || !list_arrivals(own, arrivals, error))
        return false;
    for (guint i = arrivals->len; i-- > 0;) {
        const Arrival *arrival = &g_array_index(arrivals, Arrival, i);
        if (history_awaits(history, arrival) && !join(history, arrival, error))
            return false;
    }
    return true;
}

static bool open_all(const Options *options, GPtrArray *sources, GArray *arrivals, GError **error)
{
    if (options->run.problem || options->run.tune)
        return fail_input(error,
                          "a history's runs keep their split; show takes --problem and --tune");
    for (GStrv path = options->operands; *path; path++) {
        if (!histories_is_one(*path))
            return fail_input(error, "%s is not a history: import it apart from those", *path);
        History *source = history_open(*path, HISTORY_READ, error);
        if (!source)
            return false;
        g_ptr_array_add(sources, source);
        if (!list_arrivals(source, arrivals, error))
            return false;
    }
    return true;
}

static bool tag_the_one(History *history, int64_t run, GStrv tags, GError **error)
{
    if (tags && run <= 0)
        return fail_input(error, "--tag names one run, and these histories did not give one; "
                                 "they are imported, so use kbench tag");
    for (; tags && *tags; tags++) {
        if (!history_tag_run(history, run, *tags, error))
            return false;
    }
    return true;
}

bool histories_import(const Options *options, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)history_free);
    g_autoptr(GArray) arrivals = arrivals_new();
    if (!open_all(options, sources, arrivals, error))
        return false;
    g_autoptr(History) history = query_open_history(options, HISTORY_WRITE, error);
    int64_t only = 0; /* -1 once there are several */
    for (guint i = 0; history && i < arrivals->len; i++) {
        int64_t id = join(history, &g_array_index(arrivals, Arrival, i), error);
        if (!id)
            return false;
        only = !only || only == id ? id : -1;
    }
    return history && join_own_parts(history, error) &&
           tag_the_one(history, only, options->run.tags, error);
}
