#include "core/source_place.h"

#include <stdlib.h>
#include <string.h>

#include "core/run.h"
#include "core/spec_load.h"
#include "db/attempts.h"
#include "results/inputs.h"

/* A build may have read a copy of the file, so the run's own file of that name comes first. */
static const char *find_file(const char *name, const Run *run)
{
    g_autofree char *path = g_canonicalize_filename(name, run ? run->dir : NULL);
    if (run && !g_hash_table_contains(run->inputs, path)) {
        g_autofree char *base = g_path_get_basename(name);
        g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
        for (guint i = 0; i < inputs->len; i++) {
            const Input *input = inputs->pdata[i];
            if (input_kind_is_kept(input->kind) && g_str_equal(strrchr(input->name, '/') + 1, base))
                return input->name;
        }
    }
    bool is_users = !g_str_has_prefix(path, "/usr/") && !strstr(path, "-packages/");
    return is_users && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_intern(path) : NULL;
}

static SourcePlace find_place(const char *pattern, bool takes_last, const char *log, const Run *run)
{
    SourcePlace place = {0};
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, log, 0, &match);
    for (; g_match_info_matches(match) && (takes_last || !place.path);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
        const char *path = find_file(name, run);
        if (path)
            place = (SourcePlace){path, (int)strtol(line, NULL, 10)};
    }
    return place;
}

SourcePlace source_place_in_log(const char *log, const Run *run)
{
    static const struct {
        const char *pattern;
        bool takes_last;
    } forms[] = {
        {"^([^:\\n]+):(\\d{1,9}):(?:\\d+:)? (?:fatal )?error", false},   /* GCC, Clang and Mojo */
        {"^([^(\\n]+)\\((\\d{1,9})\\): (?:catastrophic )?error", false}, /* nvcc and NVRTC */
        {"^error: ([^:\\n]+):(\\d{1,9}):", false},                       /* PoCL */
        {"File \"([^\"\\n]+)\", line (\\d{1,9})", true},                 /* a traceback */
        {"^([^:\\n]+):(\\d{1,9}):", false},                              /* a spec, or a script */
    };
    SourcePlace place = {0};
    for (size_t i = 0; log && !place.path && i < G_N_ELEMENTS(forms); i++)
        place = find_place(forms[i].pattern, forms[i].takes_last, log, run);
    return place;
}

char *source_place_read_log(History *history, const Table *table, size_t row)
{
    if (!status_is_failure(table_row(table, row)->status))
        return NULL;
    g_autoptr(ResultLogs) logs = history_get_logs(history, table->run->id, row, NULL);
    const char *log = NULL;
    if (logs && logs->build && logs->build->status != STATUS_BUILT)
        log = logs->build->log;
    else if (logs && logs->attempts->len)
        log = ((const Attempt *)logs->attempts->pdata[logs->attempts->len - 1])->err;
    return g_strdup(log && *log ? log : table_row(table, row)->error);
}

SourcePlace source_place_of_kernel(History *history, const Run *run, GError **error)
{
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(RunConfig) config = run_recall(history, run, &files, error);
    if (!config)
        return (SourcePlace){0};
    g_autoptr(Spec) spec = spec_load_for_run(config, history_path(history), files, NULL);
    g_autofree char *source = spec && spec->file ? spec_find_source(spec, NULL) : NULL;
    if (source)
        return (SourcePlace){.path = text_intern(source)};
    g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (input_kind_is_kept(input->kind))
            return (SourcePlace){.path = input->name};
    }
    g_autofree char *path = g_canonicalize_filename(*config->spec.paths, config->dir);
    return (SourcePlace){.path = text_intern(path)};
}
