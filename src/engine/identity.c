#include "engine/identity.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "db/runs.h"
#include "engine/run_metadata.h"
#include "plan/interpreter.h"
#include "plan/project.h"
#include "plan/tracker.h"

void identity_begin(const Plan *plan, Run *run, const Notes *notes)
{
    const char *cause = tracker_start(plan->tracker);
    run_set_fact(run, FACT_UNWATCHED, cause);
    if (cause)
        notes_add(notes,
                  "warning: the files that executions read cannot be seen (%s), so this run will "
                  "not be reused or measured again",
                  cause);
    if (!plan_runs_nothing_here(plan) && !plan->config->build_only)
        interpreter_add_versions(plan, run);
}

bool identity_store(const Plan *plan, const Run *run, Writer *writer, GError **error)
{
    Input input;
    for (GBytes *content; run_inputs_take_new(plan->inputs, &input, &content);) {
        bool is_settled = input.kind == INPUT_VARIABLE
                              ? g_hash_table_size(run->inputs) > 0
                              : g_hash_table_contains(run->inputs, input.name);
        if (!is_settled && !writer_add_input(writer, &input, content, error))
            return false;
    }
    return true;
}

static bool has_changed(const Plan *plan, const char *path, const Input *input)
{
    return run_inputs_digest_now(plan->digests, path, input->kind) != input->digest;
}

bool identity_check_files(const Plan *plan, GHashTable *inputs, GError **error)
{
    g_autoptr(GPtrArray) sorted = inputs_sorted(inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        if (input_kind_is_under_test(input->kind) && has_changed(plan, input->name, input))
            return run_inputs_fail_changed(input->name, error);
    }
    return true;
}

/* Libraries read these without any source of the user's naming them. */
static bool steers_libraries(const char *name)
{
    return g_regex_match_simple("^(OMP|GOMP|KMP|MKL|OPENBLAS|BLIS|CUDA|CUBLAS|CUDNN|NCCL|HIP|HSA|"
                                "POCL|XLA|JAX|TRITON|TORCH|PYTORCH|MALLOC)_|THREADS|"
                                "^(LD_PRELOAD|GLIBC_TUNABLES)$",
                                name, G_REGEX_RAW, 0);
}

/* Nothing can be read from such a path, so it only says where to write, as for a log. */
static bool holds_unused_path(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value == '/' && !strpbrk(value, ": ") &&
           !g_file_test(value, G_FILE_TEST_EXISTS);
}

/* A new login may bring any variable, and must not cost the run. So only one that is known to be
 * read refuses. What the PATH leads to is checked by itself. */
static bool check_variables(const Plan *plan, const Run *stored, const Run *now, GError **error)
{
    if (!inputs_have_variables(stored->inputs) || !inputs_have_variables(now->inputs))
        return true;
    for (int side = 0; side < 2; side++) {
        g_autoptr(GPtrArray) sorted = inputs_sorted((side ? now : stored)->inputs);
        for (guint i = 0; i < sorted->len; i++) {
            const Input *input = sorted->pdata[i];
            const Input *other = g_hash_table_lookup((side ? stored : now)->inputs, input->name);
            if (input->kind != INPUT_VARIABLE || (other && other->digest == input->digest) ||
                g_str_equal(input->name, "PATH") || holds_unused_path(input->name))
                continue;
            if (steers_libraries(input->name) || plan_mentions(plan, input->name))
                return fail_input(error, "the variable %s %s", input->name,
                                  other  ? "has another value"
                                  : side ? "was not set then"
                                         : "is no longer set");
        }
    }
    return true;
}

/* A library that the loader now finds in another folder is another library. */
static bool check_libraries(const Run *stored, const Run *now, GError **error)
{
    g_autofree char *names = inputs_list_differences(now, stored, INPUT_LIBRARY);
    return !names || fail_input(error, "it did not load %s then", names);
}

static void warn_of_differences(const Run *stored, const Run *now, const Notes *notes)
{
    static const char *const facts[] = {FACT_HOST, FACT_DRIVER, SOFTWARE_FACTS, NULL};
    for (const char *const *name = facts; *name; name++) {
        const char *before = run_fact(stored, *name), *after = run_fact(now, *name);
        if (before && after && !g_str_equal(before, after))
            notes_add(notes, "warning: run %" PRId64 " began with the %s %s, and goes on with %s",
                      stored->id, *name, before, after);
    }
    for (InputKind kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        g_autofree char *names = inputs_list_differences(stored, now, kind);
        if (names)
            notes_add(notes, "warning: %s differs from when run %" PRId64 " began: %s",
                      input_kind_name(kind), stored->id, names);
    }
}

static void add_files(const Plan *plan, const Run *earlier, const char *dir)
{
    g_autoptr(GPtrArray) sorted = inputs_sorted(earlier->inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        g_autofree char *moved = inputs_move_path(input->name, earlier->dir, dir);
        bool is_moved = input->kind != INPUT_SYSTEM && g_file_test(moved, G_FILE_TEST_EXISTS);
        if (input->kind != INPUT_VARIABLE)
            run_inputs_add(plan->inputs, is_moved ? moved : input->name, input->kind);
    }
}

bool identity_resume(const Plan *plan, History *history, const Run *stored, Run *now,
                     const Notes *notes, GError **error)
{
    if (!identity_check_files(plan, stored->inputs, error) ||
        !run_metadata_check_same(stored, now, error))
        return false;
    identity_begin(plan, now, notes);
    add_files(plan, stored, stored->dir);
    /* The loader is asked about an old build, since no new one has been made yet. */
    g_auto(GStrv) binaries = history_get_binaries(history, stored->id, NULL);
    if (!plan_runs_nothing_here(plan))
        tracker_add_point(plan->tracker, plan->names, binaries ? *binaries : NULL, NULL);
    g_hash_table_unref(now->inputs);
    now->inputs = run_inputs_list(plan->inputs);
    g_free(now->dir);
    now->dir = g_strdup(stored->dir);
    if (!check_variables(plan, stored, now, error) || !check_libraries(stored, now, error))
        return false;
    warn_of_differences(stored, now, notes);
    return true;
}

static bool has_same_facts(const Plan *plan, const Run *earlier, const Run *now)
{
    static const char *const always[] = {FACT_DRIVER, SOFTWARE_FACTS, NULL};
    for (const char *const *name = always; *name; name++) {
        const char *before = run_fact(earlier, *name);
        if (before && g_strcmp0(before, run_fact(now, *name)) != 0)
            return false;
    }
    /* Such a build may make libraries too, so an equal binary is not enough. */
    return !run_fact(earlier, FACT_UNWATCHED) &&
           (!plan->spec->output || run_metadata_check_same(earlier, now, NULL));
}

static bool has_same_spec_folder(const Plan *plan, History *history, const Run *earlier,
                                 const char *dir)
{
    g_autoptr(GPtrArray) files = history_get_spec_files(history, earlier->id, NULL);
    if (!files || !files->len || !earlier->dir)
        return true;
    g_autofree char *path =
        g_canonicalize_filename(((SpecFile *)files->pdata[0])->path, earlier->dir);
    g_autofree char *moved = inputs_move_path(path, earlier->dir, dir);
    g_autofree char *folder = g_path_get_dirname(moved);
    g_autofree char *then = file_real_path(folder);
    g_autofree char *today = file_real_path(plan->spec->dir);
    return g_str_equal(then, today);
}

/* The run may have been made in another checkout, so a file is first looked for in this one. */
static bool has_same_files(const Plan *plan, const Run *earlier, const char *dir)
{
    g_autoptr(GPtrArray) sorted = inputs_sorted(earlier->inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        if (input->kind == INPUT_VARIABLE)
            continue;
        g_autofree char *moved = inputs_move_path(input->name, earlier->dir, dir);
        bool is_moved = file_is_within(input->name, earlier->dir ? earlier->dir : "/") ||
                        (input->kind != INPUT_SYSTEM && g_file_test(moved, G_FILE_TEST_EXISTS));
        const char *path = is_moved ? moved : input->name;
        const char *ours =
            input->kind == INPUT_FORMAT1 ? NULL : run_inputs_digest(plan->inputs, path);
        if (ours ? ours != input->digest : has_changed(plan, path, input))
            return false;
    }
    return true;
}

/* A watch does not show the files that an execution looked for in vain. So a script that the plan
 * names, and that has appeared beside the spec since, is taken for one of those. */
static bool has_new_script(const Plan *plan, const Run *earlier, const char *dir)
{
    g_auto(GStrv) names = folder_list(plan->spec->dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(plan->spec->dir, *name, NULL);
        g_autofree char *then = inputs_move_path(path, dir, earlier->dir);
        struct stat info;
        if (g_hash_table_contains(earlier->inputs, then) || stat(path, &info) != 0 ||
            (double)info.st_ctim.tv_sec + (double)info.st_ctim.tv_nsec * 1e-9 < earlier->started ||
            !project_is_script(path))
            continue;
        if (g_str_has_suffix(*name, ".py"))
            *strrchr(*name, '.') = '\0';
        if (plan_mentions(plan, *name))
            return true;
    }
    return false;
}

/* Data may have been looked for in vain too, or be found through a wildcard. What was written
 * during a run may be its output, so only the time between the two runs counts. */
typedef struct {
    const Plan *plan;
    const Run *earlier, *now;
    const char *dir;
    GHashTable *kinds; /* the set of what pattern_of gives for the data that was read */
} NewData;

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

static char *pattern_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strconcat(folder, "/*", extension_of(path), NULL);
}

static bool is_new_data(const NewData *search, const char *folder, const char *name)
{
    const Plan *plan = search->plan;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *then = inputs_move_path(path, search->dir, search->earlier->dir);
    struct stat info;
    if (g_hash_table_contains(search->earlier->inputs, then) || stat(path, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return false;
    double changed = (double)info.st_ctim.tv_sec + (double)info.st_ctim.tv_nsec * 1e-9;
    if (changed < MAX(search->earlier->started, search->earlier->ended) ||
        changed > search->now->started)
        return false;
    if (plan_mentions(plan, name))
        return true;
    g_autofree char *pattern = pattern_of(path);
    return *name != '.' && g_hash_table_contains(search->kinds, pattern) &&
           (!g_str_equal(folder, plan->spec->dir) || plan_mentions(plan, strrchr(pattern, '*')));
}

static bool folder_has_new_data(const NewData *search, const char *folder, bool goes_deeper)
{
    g_auto(GStrv) names = folder_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (is_new_data(search, folder, *name))
            return true;
        if (goes_deeper && g_file_test(path, G_FILE_TEST_IS_DIR) &&
            plan_mentions(search->plan, *name) && folder_has_new_data(search, path, false))
            return true;
    }
    return false;
}

static bool has_new_data(const Plan *plan, const Run *earlier, const Run *now, const char *dir)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(folders, g_strdup(plan->spec->dir));
    g_autoptr(GPtrArray) inputs = inputs_sorted(earlier->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (input->kind != INPUT_DATA)
            continue;
        g_autofree char *path = inputs_move_path(input->name, earlier->dir, dir);
        g_hash_table_add(kinds, pattern_of(path));
        g_hash_table_add(folders, g_path_get_dirname(path));
    }
    const NewData search = {plan, earlier, now, dir, kinds};
    GHashTableIter next;
    g_hash_table_iter_init(&next, folders);
    for (void *folder; g_hash_table_iter_next(&next, &folder, NULL);) {
        if (folder_has_new_data(&search, folder, g_str_equal(folder, plan->spec->dir)))
            return true;
    }
    return false;
}

bool identity_matches(const Plan *plan, History *history, const Run *earlier, const Run *now)
{
    g_autofree char *dir = file_real_path(plan->spec->work_dir);
    g_autoptr(GHashTable) inputs = run_inputs_list(plan->inputs);
    const Run today = {.dir = dir, .inputs = inputs};
    for (InputKind kind = INPUT_SYSTEM; kind <= INPUT_VARIABLE; kind++) {
        g_autofree char *names = inputs_list_differences(&today, earlier, kind);
        if (names)
            return false;
    }
    return has_same_facts(plan, earlier, now) && has_same_files(plan, earlier, dir) &&
           has_same_spec_folder(plan, history, earlier, dir) &&
           !has_new_script(plan, earlier, dir) && !has_new_data(plan, earlier, now, dir);
}

void identity_adopt(const Plan *plan, const Run *earlier)
{
    g_autofree char *dir = file_real_path(plan->spec->work_dir);
    add_files(plan, earlier, dir);
}
