#include "core/import_history.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "core/run_options.h"
#include "db/inputs.h"
#include "db/merge.h"
#include "spec/spec.h"

static void incoming_clear(void *data)
{
    IncomingRun *incoming = data;
    run_free(incoming->run);
    g_free(incoming->sweep_key);
}

/* A run with no spec files was itself imported, so it is whole whatever its options say. */
static bool list_incoming(History *source, GArray *runs_to_join, GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_runs(source, error);
    while (runs && runs->len) {
        IncomingRun incoming = {
            source, g_ptr_array_steal_index(runs, 0), NULL, {0, 1, LAYOUT_SHARED}};
        g_autoptr(GPtrArray) files = history_get_spec_files(source, incoming.run->id, error);
        g_autoptr(RunConfig) config = run_config_of(incoming.run, NULL);
        if (files && files->len && config && config->parts > 1 && !incoming.run->rerun_of) {
            incoming.sweep_key = run_config_partition_key(incoming.run, config, files);
            bool blocks = config->spec.shapes && !run_fact(incoming.run, FACT_SEARCH);
            incoming.part = (MergePart){config->part, config->parts,
                                        blocks ? LAYOUT_BLOCKS : LAYOUT_INTERLEAVED};
        }
        g_array_append_val(runs_to_join, incoming);
        if (!files)
            return false;
    }
    return runs != NULL;
}

static GArray *incoming_list_new(void)
{
    GArray *runs_to_join = g_array_new(false, false, sizeof(IncomingRun));
    g_array_set_clear_func(runs_to_join, incoming_clear);
    return runs_to_join;
}

/* A joined run keeps the facts of its first part, so warn where a later part's facts differ. */
static void note_differences(const Run *run, const Run *part, MergePart which, const Notes *notes)
{
    static const char *const names[] = {FACT_COMMIT, FACT_COMPILER,  FACT_DEVICE,
                                        FACT_DRIVER, SOFTWARE_FACTS, NULL};
    for (const char *const *name = names; *name; name++) {
        const char *ours = run_fact(run, *name), *theirs = run_fact(part, *name);
        if (ours && theirs && !g_str_equal(ours, theirs))
            notes_add(notes,
                      "warning: the %s of part %d:%d is %s, but that of run %" PRId64 " is %s",
                      *name, which.number, which.count, theirs, run->id, ours);
    }
    for (InputKind kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        g_autofree char *inputs = inputs_list_differences(part, run, kind);
        if (inputs)
            notes_add(notes, "warning: %s differs between part %d:%d and run %" PRId64 ": %s",
                      input_kind_name(kind), which.number, which.count, run->id, inputs);
    }
}

static char *portable_flags(const Run *run)
{
    GString *flags = g_string_new(run_fact(run, FACT_FLAGS));
    if (run->dir)
        g_string_replace(flags, run->dir, ".", 0);
    return g_string_free(flags, false);
}

/* A kernel's flags name its device, and another device or compiler only warns. */
static bool check_same_program(const Run *run, const Run *part, GError **error)
{
    for (InputKind kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        g_autofree char *names =
            input_kind_is_under_test(kind) ? inputs_list_differences(part, run, kind) : NULL;
        if (names)
            return fail_input(error, "it measured another version of %s", names);
    }
    g_autofree char *ours = portable_flags(run);
    g_autofree char *theirs = portable_flags(part);
    bool names_device = g_strcmp0(run_fact(run, FACT_MEASURE), "kernel") == 0 &&
                        g_strcmp0(run_fact(run, FACT_DEVICE), run_fact(part, FACT_DEVICE)) != 0;
    const char *our_options = strchr(ours, ' '), *their_options = strchr(theirs, ' ');
    return names_device || g_strcmp0(our_options, their_options) == 0 ||
           fail_input(error, "it was built with `%s`, not `%s`", theirs, ours);
}

static bool check_part(History *history, const IncomingRun *incoming, const Notes *notes,
                       GError **error)
{
    int64_t id = history_find_joined(history, incoming);
    if (!id || !incoming->sweep_key)
        return true;
    g_autoptr(Run) run = history_get_run_with_inputs(history, id, error);
    g_autoptr(Run) part =
        run ? history_get_run_with_inputs(incoming->source, incoming->run->id, error) : NULL;
    if (!part)
        return false;
    if (!check_same_program(run, part, error))
        return fail_within(error, "%s: part %d:%d cannot join run %" PRId64,
                           history_path(incoming->source), incoming->part.number,
                           incoming->part.count, id);
    note_differences(run, part, incoming->part, notes);
    return true;
}

static int64_t join(History *history, const IncomingRun *incoming, const ImportRequest *request,
                    GError **error)
{
    static const char *const outcomes[] = {[JOIN_NEW_RUN] = "is imported",
                                           [JOIN_NEW_PART] = "is merged in",
                                           [JOIN_KNOWN] = "was already imported"};
    if (!check_part(history, incoming, request->notes, error))
        return 0;
    JoinOutcome joined;
    int64_t id = history_join(history, incoming, &joined, error);
    if (!id)
        return 0;
    g_autofree char *path = text_printable(history_path(incoming->source), false);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "run %" PRId64 ": run %" PRId64 " of %s", id, incoming->run->id, path);
    if (incoming->sweep_key)
        g_string_append_printf(line, ", part %d:%d,", incoming->part.number, incoming->part.count);
    notes_add(request->outcomes, "%s %s", line->str, outcomes[joined]);
    return id;
}

/* This machine may have run a part itself. If it did so twice, the later run is joined. */
static bool join_own_parts(History *history, const ImportRequest *request, GError **error)
{
    g_autoptr(History) own = history_open(history_path(history), HISTORY_READ, error);
    g_autoptr(GArray) runs_to_join = incoming_list_new();
    if (!own || !list_incoming(own, runs_to_join, error))
        return false;
    for (guint i = runs_to_join->len; i-- > 0;) {
        const IncomingRun *incoming = &g_array_index(runs_to_join, IncomingRun, i);
        if (!history_lacks_partition(history, incoming))
            continue;
        g_autoptr(GError) refusal = NULL;
        if (!check_part(history, incoming, NULL, &refusal))
            notes_add(request->notes, "warning: %s", refusal->message);
        else if (!join(history, incoming, request, error))
            return false;
    }
    return true;
}

struct HistoryImport {
    const ImportRequest *request;
    GPtrArray *sources; /* History */
    GArray *runs_to_join;
};

HistoryImport *import_history_new(const ImportRequest *request)
{
    HistoryImport *histories = g_new(HistoryImport, 1);
    histories->request = request;
    histories->sources = g_ptr_array_new_with_free_func((GDestroyNotify)history_free);
    histories->runs_to_join = incoming_list_new();
    return histories;
}

void import_history_free(HistoryImport *histories)
{
    g_array_unref(histories->runs_to_join);
    g_ptr_array_unref(histories->sources);
    g_free(histories);
}

bool import_history_add(HistoryImport *histories, const char *path, GError **error)
{
    History *source = history_open(path, HISTORY_FOREIGN, error);
    if (!source)
        return false;
    g_ptr_array_add(histories->sources, source);
    guint before = histories->runs_to_join->len;
    if (!list_incoming(source, histories->runs_to_join, error))
        return false;
    if (histories->runs_to_join->len == before)
        notes_add(histories->request->notes, "%s holds no run", path);
    return true;
}

static bool tag_single_run(History *history, int64_t run, GStrv tags, GError **error)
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

bool import_history_store(const HistoryImport *histories, History *history, GError **error)
{
    const GArray *runs_to_join = histories->runs_to_join;
    if (!histories->sources->len)
        return true;
    int64_t only = 0; /* the run that they all went to, or -1 if there are several */
    for (guint i = 0; i < runs_to_join->len; i++) {
        int64_t id =
            join(history, &g_array_index(runs_to_join, IncomingRun, i), histories->request, error);
        if (!id)
            return false;
        only = !only || only == id ? id : -1;
    }
    return join_own_parts(history, histories->request, error) &&
           tag_single_run(history, only, histories->request->tags, error);
}
