/* Nothing may be added to an execution that is timed, and no point is executed just to be observed.
 * So the libraries that a program starts with come from the loader, and all else is seen from
 * outside, by watching the project's folders.
 *
 * A watch cannot tell the benchmark from an editor. So after the first execution, a file counts
 * only if the point or a known source has its name.
 *
 * Executions run in the user's own folders until a script is written. The execution that was under
 * way is then repeated, and from there on they all run in a SourceTree. A program may still reach
 * the real script by a path that could not be redirected. The watch shows that too, and it is an
 * error. */
#include "plan/tracker.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/loader.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "plan/interpreter.h"
#include "plan/project.h"

enum { MOST_DATA_FILES = 1000, MOST_ESCAPES = 3 };

struct Tracker {
    const Plan *plan;
    RunInputs *inputs;
    pthread_mutex_t lock;
    Watch *watch; /* NULL if there is none */
    GError *watch_error;
    Project *project; /* NULL until it is started */
    bool is_repeat;   /* of an old run */
    GPtrArray *unset; /* the variables that the old run did not have */

    GHashTable *listed;  /* the set of the binaries, and of their needs, that the loader has had */
    GHashTable *outputs; /* the set of the files that executions write */
    GHashTable *unrelated; /* the set of the files that no source names */
    int data_files;
    int executions, builds; /* under way */
    bool has_built;         /* since the watch was last read */
    bool has_executed;

    GPtrArray *trees;       /* the last is in use */
    GHashTable *redirected; /* the set of the written scripts that executions find in the tree */
    int escapes;            /* executions in a row that read a real script instead */
};

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Tracker *tracker_new(const Plan *plan)
{
    Tracker *tracker = g_new0(Tracker, 1);
    tracker->plan = plan;
    tracker->inputs = plan->inputs;
    pthread_mutex_init(&tracker->lock, NULL);
    tracker->unset = words_new();
    tracker->listed = set_new();
    tracker->outputs = set_new();
    tracker->unrelated = set_new();
    tracker->redirected = set_new();
    tracker->trees = g_ptr_array_new_with_free_func((GDestroyNotify)source_tree_free);
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    project_free(tracker->project);
    watch_free(tracker->watch);
    g_clear_error(&tracker->watch_error);
    g_ptr_array_unref(tracker->unset);
    g_hash_table_unref(tracker->listed);
    g_hash_table_unref(tracker->outputs);
    g_hash_table_unref(tracker->unrelated);
    g_hash_table_unref(tracker->redirected);
    g_ptr_array_unref(tracker->trees);
    pthread_mutex_destroy(&tracker->lock);
    g_free(tracker);
}

static const char *execution_folder(const Plan *plan)
{
    return plan->spec->run.words ? plan->spec->dir : plan->spec->work_dir;
}

/* A watch does not see a test of whether a file exists, so such tests are found in the text. */
static void add_tested_files(Tracker *tracker, const char *text, size_t size)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:(?:\\[|\\btest)\\s+(?:!\\s+)?-[efrsx]\\s+[\"']?|"
                    "\\b(?:exists|isfile|access)\\([\"']|"
                    "\\bPath\\([\"'](?=[^\"']+[\"']\\)\\.(?:exists|is_file)))([\\w.+@/-]+)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *path = g_canonicalize_filename(name, execution_folder(tracker->plan));
        if (!file_is_within(path, "/proc") && !file_is_within(path, "/sys") &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !g_hash_table_contains(tracker->outputs, path) &&
            !project_is_kbench_file(tracker->project, path) &&
            project_kind_of(tracker->project, path) == INPUT_DATA)
            run_inputs_add(tracker->inputs, path, INPUT_DATA);
    }
}

static void watch_paths_in(Tracker *tracker, const char *path)
{
    GBytes *content = run_inputs_content(tracker->inputs, path);
    g_autofree char *folder = g_path_get_dirname(path);
    size_t size = 0;
    const char *text = content ? g_bytes_get_data(content, &size) : NULL;
    if (!size)
        return;
    project_watch_paths_in(tracker->project, text, size, folder);
    add_tested_files(tracker, text, size);
}

static void start_watch(Tracker *tracker, const char *const *files)
{
    const Plan *plan = tracker->plan;
    const Spec *spec = plan->spec;
    if (tracker->project)
        return;
    tracker->watch = watch_new(&tracker->watch_error);
    tracker->project = project_new(spec, plan->cache, tracker->watch);
    project_watch(tracker->project, files);
    for (guint i = 0; i < spec->files->len; i++) {
        const char *text = ((const SpecFile *)spec->files->pdata[i])->text;
        project_watch_paths_in(tracker->project, text, strlen(text), spec->dir);
        if (!tracker->is_repeat)
            add_tested_files(tracker, text, strlen(text));
    }
}

/* The spec says that such a file matters, so it is under test wherever it lies. */
static InputKind kind_of_named(const Tracker *tracker, const char *path)
{
    const Plan *plan = tracker->plan;
    if (loader_is_binary(path))
        return project_kind_of(tracker->project, path);
    bool is_executed = placeholders_uses((const char **)plan->spec->run.words, "file");
    if (plan->compile && !is_executed && project_kind_of(tracker->project, path) == INPUT_SOURCE)
        return INPUT_SOURCE;
    return INPUT_SCRIPT;
}

const char *tracker_start(Tracker *tracker)
{
    const Plan *plan = tracker->plan;
    bool executes_here = !plan_runs_nothing_here(plan);
    g_auto(GStrv) variables = environment_hashes();
    for (char **entry = variables; *entry && executes_here; entry++) {
        char *equals = strrchr(*entry, '=');
        *equals = '\0';
        run_inputs_put(tracker->inputs, (Input){*entry, equals + 1, INPUT_VARIABLE}, NULL);
    }
    start_watch(tracker, (const char **)plan->sources);
    for (char **path = plan->sources; *path; path++) {
        run_inputs_add(tracker->inputs, *path, kind_of_named(tracker, *path));
        watch_paths_in(tracker, *path);
    }
    return tracker->watch_error ? tracker->watch_error->message : NULL;
}

void tracker_start_again(Tracker *tracker)
{
    tracker->is_repeat = true;
    g_autoptr(GHashTable) inputs = run_inputs_list(tracker->inputs);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name && inputs_have_variables(inputs); name++) {
        if (environment_counts(*name) && !g_hash_table_contains(inputs, *name))
            words_add(tracker->unset, *name);
    }
    g_autoptr(GPtrArray) sorted = inputs_sorted(inputs);
    g_autoptr(GPtrArray) scripts = words_new();
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        if (input->kind == INPUT_SCRIPT)
            words_add(scripts, input->name);
    }
    start_watch(tracker, words_lend(scripts));
}

void tracker_add_environment(const Tracker *tracker, const SourceTree *tree, GPtrArray *env)
{
    for (guint i = 0; i < tracker->unset->len; i++)
        words_add(env, tracker->unset->pdata[i]);
    g_auto(GStrv) names = tree ? g_listenv() : NULL;
    for (char **name = names; name && *name; name++) {
        bool is_unset = g_ptr_array_find_with_equal_func(tracker->unset, *name, g_str_equal, NULL);
        if (is_unset || !environment_counts(*name) || g_str_equal(*name, "HOME"))
            continue;
        g_autofree char *value = source_tree_redirect(tree, g_getenv(*name));
        if (!g_str_equal(value, g_getenv(*name)))
            words_add_printf(env, "%s=%s", *name, value);
    }
}

static bool add_library(Tracker *tracker, const char *path, GError **error)
{
    if (project_is_kbench_file(tracker->project, path))
        return true;
    InputKind kind = project_kind_of(tracker->project, path);
    if (!tracker->is_repeat) {
        run_inputs_add(tracker->inputs, path, kind);
        return true;
    }
    g_autoptr(GHashTable) inputs = run_inputs_list(tracker->inputs);
    return g_hash_table_contains(inputs, path) || !inputs_have_variables(inputs) ||
           fail_input(error, "%s would be loaded, and was not when the run was made", path);
}

/* The loader is asked once for all the builds that need the same. */
static bool add_libraries(Tracker *tracker, const char *binary, const char *const *env,
                          GError **error)
{
    g_autofree char *settings = g_strjoinv("\n", (char **)env);
    if (!g_hash_table_add(tracker->listed, g_strconcat(binary, "\n", settings, NULL)))
        return true;
    g_autofree char *needs = loader_describe_needs(binary);
    if (!needs)
        return true;
    bool looks_beside = strstr(needs, "ORIGIN") && !file_is_within(binary, tracker->plan->cache);
    if (!looks_beside && !g_hash_table_add(tracker->listed, g_strconcat(needs, settings, NULL)))
        return true;
    g_auto(GStrv) libraries = loader_list_libraries(binary, env, execution_folder(tracker->plan));
    for (char **library = libraries; *library; library++) {
        if (!add_library(tracker, *library, error))
            return false;
    }
    return true;
}

/* Returns those of the point's variables that can change what is loaded. */
static GPtrArray *loader_environment(const Tracker *tracker, const Point *point)
{
    GPtrArray *env = words_new();
    tracker_add_environment(tracker, NULL, env);
    g_autoptr(GPtrArray) all = interpreter_environment(tracker->plan, point);
    for (guint i = 0; i < all->len; i++) {
        if (g_str_has_prefix(all->pdata[i], "LD_") || g_str_has_prefix(all->pdata[i], "PATH="))
            words_add(env, all->pdata[i]);
    }
    return env;
}

static bool add_point(Tracker *tracker, const Point *point, const char *binary, GError **error)
{
    g_autoptr(GPtrArray) env = loader_environment(tracker, point);
    if (binary && !add_libraries(tracker, binary, words_lend(env), error))
        return false;
    g_autofree char *settings = g_strjoinv("\n", (char **)words_lend(env));
    if (!g_hash_table_add(tracker->listed, g_strconcat("programs\n", settings, NULL)))
        return true;
    g_auto(GStrv) programs = interpreter_list_programs(tracker->plan, words_lend(env));
    for (char **program = programs; *program; program++) {
        if (!tracker->is_repeat)
            run_inputs_add(tracker->inputs, *program, project_kind_of(tracker->project, *program));
        if (!add_libraries(tracker, *program, words_lend(env), error))
            return false;
    }
    return true;
}

bool tracker_add_point(Tracker *tracker, const Point *point, const char *binary, GError **error)
{
    pthread_mutex_lock(&tracker->lock);
    bool ok = !tracker->project || add_point(tracker, point, binary, error);
    pthread_mutex_unlock(&tracker->lock);
    return ok;
}

static void count_build(Tracker *tracker, int change)
{
    pthread_mutex_lock(&tracker->lock);
    tracker->builds += change;
    tracker->has_built = true;
    pthread_mutex_unlock(&tracker->lock);
}

void tracker_begin_build(Tracker *tracker)
{
    count_build(tracker, 1);
}

void tracker_end_build(Tracker *tracker)
{
    count_build(tracker, -1);
}

static const SourceTree *newest_tree(const Tracker *tracker)
{
    return tracker->trees->len ? tracker->trees->pdata[tracker->trees->len - 1] : NULL;
}

/* Returns a count of the writes that an execution in `tree` could have noticed. */
static guint count_writes(const GArray *written, const SourceTree *tree)
{
    guint count = 0;
    for (guint i = 0; written && i < written->len; i++) {
        const WrittenInput *found = &g_array_index(written, WrittenInput, i);
        if (!source_tree_has(tree, found->input.name))
            count += 1 + found->writes;
    }
    return count;
}

static bool add_tree(Tracker *tracker, GError **error)
{
    const Spec *spec = tracker->plan->spec;
    SourceTree *tree =
        source_tree_new(tracker->inputs, (const char *[]){spec->dir, spec->work_dir, NULL}, error);
    if (tree)
        g_ptr_array_add(tracker->trees, tree);
    return tree != NULL;
}

static bool stand_in_for(Tracker *tracker, const Input *input, GError **error)
{
    if (input->kind != INPUT_SCRIPT || !run_inputs_content(tracker->inputs, input->name))
        return run_inputs_digest_now(tracker->plan->digests, input->name, input->kind) ==
                   input->digest ||
               run_inputs_fail_changed(input->name, error);
    if (!source_tree_has(newest_tree(tracker), input->name) && !add_tree(tracker, error))
        return false;
    g_autofree char *copy = source_tree_path(newest_tree(tracker), input->name);
    g_autofree char *folder = g_path_get_dirname(copy);
    if (tracker->watch)
        watch_add(tracker->watch, folder);
    return true;
}

static bool begin(Tracker *tracker, Execution *execution, GError **error)
{
    g_autoptr(GArray) written = run_inputs_find_written(tracker->inputs);
    for (guint i = 0; written && i < written->len; i++) {
        if (!stand_in_for(tracker, &g_array_index(written, WrittenInput, i).input, error))
            return false;
    }
    const SourceTree *tree = newest_tree(tracker);
    *execution = (Execution){tree, count_writes(written, tree), clock_calendar()};
    if (tree)
        source_tree_refresh(tree);
    if (tracker->watch && !tracker->executions) {
        watch_take(tracker->watch, NULL, NULL);
        tracker->has_built = tracker->builds > 0;
    }
    tracker->executions++;
    return true;
}

bool tracker_begin(Tracker *tracker, Execution *execution, GError **error)
{
    pthread_mutex_lock(&tracker->lock);
    bool ok = begin(tracker, execution, error);
    pthread_mutex_unlock(&tracker->lock);
    return ok;
}

/* What the watch saw of one execution. */
typedef struct {
    Tracker *tracker;
    const Execution *execution;
    GPtrArray *read; /* the real files that it read */
} Seen;

static void take_use(void *context, const char *path, unsigned uses)
{
    Seen *seen = context;
    Tracker *tracker = seen->tracker;
    g_autofree char *source = project_source_of(path);
    const char *original = source_tree_original(seen->execution->tree, source);
    if (original) {
        g_hash_table_add(tracker->redirected, g_strdup(original));
        return;
    }
    bool is_written = uses & WATCH_WRITTEN && g_str_equal(source, path);
    /* A script that is read and then written has most likely been saved. */
    if (is_written && !(uses & WATCH_READ && project_is_script(path)) &&
        !run_inputs_has(tracker->inputs, path, INPUT_FORMAT1)) {
        g_hash_table_add(tracker->outputs, g_strdup(path));
    } else if (uses & WATCH_READ) {
        words_add(seen->read, source);
        if (!g_hash_table_contains(tracker->outputs, source) &&
            !project_is_kbench_file(tracker->project, source))
            project_add_links_to(tracker->project, source, seen->read);
    }
}

/* Returns the word by which a source would name the file. */
static char *name_in_sources(const char *path, InputKind kind)
{
    g_autofree char *folder = g_path_get_dirname(path);
    char *name = g_path_get_basename(g_str_has_suffix(path, "/__init__.py") ? folder : path);
    if (kind != INPUT_DATA && name[0] != '.')
        name[strcspn(name, ".")] = '\0';
    return name;
}

/* A short value appears by chance in the names of strangers' files. So in a shared folder it must
 * be a whole part of the name, and only data is found in that way. */
static bool is_named_by_value(const Tracker *tracker, const char *path, InputKind kind,
                              const Point *point)
{
    const char *name = strrchr(path, '/') + 1;
    bool is_shared = project_is_shared(tracker->project, path);
    g_auto(GStrv) parts = g_strsplit_set(name, "._-", -1);
    for (int i = 0; i < point->count; i++) {
        g_autofree char *value = value_to_string(point->bindings[i].value);
        bool is_part = kind == INPUT_DATA && g_strv_contains((const char **)parts, value);
        if (*value && (is_shared ? is_part : strstr(name, value) != NULL))
            return true;
    }
    return false;
}

static bool is_related(Tracker *tracker, const char *path, InputKind kind, const Point *point)
{
    if (is_named_by_value(tracker, path, kind, point))
        return true;
    if (g_hash_table_contains(tracker->unrelated, path))
        return false;
    g_autofree char *word = name_in_sources(path, kind);
    if (plan_mentions(tracker->plan, word))
        return true;
    g_hash_table_add(tracker->unrelated, g_strdup(path));
    return false;
}

static bool was_written_since(const char *path, double time)
{
    struct stat info;
    return stat(path, &info) != 0 ||
           (double)info.st_ctim.tv_sec + (double)info.st_ctim.tv_nsec * 1e-9 >= time;
}

/* Returns whether the execution is known to have read the version that is recorded. That is the one
 * from when the run began, unless a build may have made the script since. */
static bool add_script(Tracker *tracker, const char *path, double began)
{
    GBytes *first = project_first_content(tracker->project, path);
    if (first && !tracker->plan->compile) {
        g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, first);
        run_inputs_put(tracker->inputs, (Input){path, digest, INPUT_SCRIPT}, first);
    }
    run_inputs_add(tracker->inputs, path, INPUT_SCRIPT);
    watch_paths_in(tracker, path);
    g_hash_table_remove_all(tracker->unrelated);
    return !was_written_since(path, began) &&
           run_inputs_digest(tracker->inputs, path) ==
               run_inputs_digest_now(tracker->plan->digests, path, INPUT_SCRIPT);
}

/* Returns false if the file is new to the run, and was written during the execution. */
static bool add_read(Tracker *tracker, const char *path, const Execution *execution,
                     const Point *point)
{
    if (run_inputs_has(tracker->inputs, path, INPUT_SCRIPT) ||
        g_hash_table_contains(tracker->outputs, path) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        project_is_kbench_file(tracker->project, path))
        return true;
    InputKind kind = project_kind_of(tracker->project, path);
    if (kind == INPUT_SYSTEM ||
        ((kind == INPUT_SOURCE || kind == INPUT_DATA) && tracker->has_built))
        return true;
    if (kind == INPUT_DATA && (run_inputs_has(tracker->inputs, path, INPUT_DATA) ||
                               tracker->data_files >= MOST_DATA_FILES))
        return true;
    if ((tracker->has_executed || project_is_shared(tracker->project, path)) &&
        !is_related(tracker, path, kind, point))
        return true;
    if (kind == INPUT_SCRIPT || kind == INPUT_SOURCE)
        return add_script(tracker, path, execution->began);
    run_inputs_add(tracker->inputs, path, kind);
    tracker->data_files += kind == INPUT_DATA;
    if (kind == INPUT_DATA)
        return true;
    g_autoptr(GPtrArray) env = loader_environment(tracker, point);
    add_libraries(tracker, path, words_lend(env), NULL);
    return !was_written_since(path, execution->began);
}

/* A script that names another may come later in the list, so those are tried again. */
static bool add_all_read(Tracker *tracker, const GPtrArray *read, const Execution *execution,
                         const Point *point)
{
    bool is_valid = true;
    guint version;
    do {
        version = run_inputs_version(tracker->inputs);
        for (guint i = 0; i < read->len; i++)
            is_valid &= add_read(tracker, read->pdata[i], execution, point);
    } while (version != run_inputs_version(tracker->inputs));
    return is_valid;
}

/* Returns a script that was read in its real place although the tree has it, or NULL. An editor
 * reads it there too, so one execution that has done without it settles the matter. */
static const char *find_escape(Tracker *tracker, const GArray *written, GPtrArray *read,
                               const SourceTree *tree)
{
    for (guint i = 0; written && i < written->len; i++) {
        const Input *input = &g_array_index(written, WrittenInput, i).input;
        if (!source_tree_has(tree, input->name) ||
            g_hash_table_contains(tracker->redirected, input->name))
            continue;
        if (!g_ptr_array_find_with_equal_func(read, input->name, g_str_equal, NULL))
            g_hash_table_add(tracker->redirected, g_strdup(input->name));
        else if (run_inputs_digest_now(tracker->plan->digests, input->name, input->kind) !=
                 input->digest)
            return input->name;
    }
    return NULL;
}

static bool end(Tracker *tracker, const Execution *execution, const Point *point, GError **error)
{
    g_autoptr(GPtrArray) read = words_new();
    if (tracker->watch)
        watch_take(tracker->watch, take_use, &(Seen){tracker, execution, read});
    tracker->executions--;
    for (guint i = 0; i < tracker->trees->len && !tracker->executions; i++)
        source_tree_return_outputs(tracker->trees->pdata[i]);
    g_autoptr(GArray) written = run_inputs_find_written(tracker->inputs);
    bool is_valid = count_writes(written, execution->tree) == execution->writes;
    if (tracker->project && !tracker->is_repeat)
        is_valid &= add_all_read(tracker, read, execution, point);
    tracker->has_executed = true;
    const char *escaped = find_escape(tracker, written, read, execution->tree);
    tracker->escapes = escaped ? tracker->escapes + 1 : 0;
    if (tracker->escapes >= MOST_ESCAPES)
        return fail_work(error,
                         "%s has changed since the run began, and the benchmark does not find the "
                         "run's copy, because it has the file's absolute path",
                         escaped);
    return is_valid && !escaped;
}

bool tracker_end(Tracker *tracker, const Execution *execution, const Point *point, GError **error)
{
    pthread_mutex_lock(&tracker->lock);
    bool is_valid = end(tracker, execution, point, error);
    pthread_mutex_unlock(&tracker->lock);
    return is_valid;
}
