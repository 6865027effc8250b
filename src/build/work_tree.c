/* How a build is kept from leftovers.
 *
 * A tree is cleaned of all that the last build made, and make is told to remake every target, so
 * that nothing which the user once built in the spec's folder counts as up to date.
 *
 * The exception is a folder that CMake built in, which stays for the next config (build/cmake.h).
 * Such an incremental build is thrown away if it shows any sign that CMake could have missed a
 * change, and all later builds are then clean ones. While incremental builds pay, a run has only
 * one tree, since each further one would cost a full build.
 *
 * A tree lies in the cache like an unfinished build, under a key that is only a number. Its owner
 * holds that key's lock, so cache_gc removes only the trees of runs that were killed. */
#include "build/work_tree.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"
#include "build/cache.h"
#include "build/cmake.h"
#include "build/kept_output.h"
#include "build/make.h"
#include "build/project_files.h"

struct WorkTrees {
    const Spec *spec;
    const char *cache;
    Digests *digests;
    pthread_mutex_t lock;  /* guards all below */
    ProjectFiles *project; /* it does not change once it is made */
    GQueue idle;
    int count;
    bool wants_one_tree, must_be_clean;
    GPtrArray *leftovers; /* paths that builds have shown to be left from earlier ones */
};

typedef struct {
    char *from; /* the file in the spec's folder, or the run's copy of it */
    struct stat original, copy;
} Copy;

struct WorkTree {
    WorkTrees *trees;
    const ProjectFiles *project;
    Lock *lock;
    char *folder, *path;
    GHashTable *copies;    /* from a path of the project to its Copy */
    GHashTable *leftovers; /* a set; the paths of trees->leftovers when it was taken */

    bool is_incremental;
    GPtrArray *restored;       /* the files that the last build changed */
    GHashTable *circumstances; /* the set of those that CMake had in the last clean build */
    bool has_new_circumstances;
    double clean_ms;

    /* These are empty unless the next build may be incremental. */
    GHashTable *cmake_folders; /* a set */
    BuildInputs *inputs;       /* of all builds since the last clean one */
};

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void copy_free(void *data)
{
    Copy *copy = data;
    g_free(copy->from);
    g_free(copy);
}

static void work_tree_free(void *data)
{
    WorkTree *tree = data;
    if (tree->folder)
        file_remove_tree(tree->folder);
    lock_free(tree->lock);
    g_free(tree->folder);
    g_free(tree->path);
    g_hash_table_unref(tree->copies);
    g_hash_table_unref(tree->leftovers);
    g_ptr_array_unref(tree->restored);
    g_hash_table_unref(tree->circumstances);
    g_hash_table_unref(tree->cmake_folders);
    build_inputs_free(tree->inputs);
    g_free(tree);
}

WorkTrees *work_trees_new(const Spec *spec, const char *cache, Digests *digests)
{
    WorkTrees *trees = g_new0(WorkTrees, 1);
    trees->spec = spec;
    trees->cache = cache;
    trees->digests = digests;
    trees->leftovers = words_new();
    pthread_mutex_init(&trees->lock, NULL);
    return trees;
}

void work_trees_free(WorkTrees *trees)
{
    if (!trees)
        return;
    g_queue_clear_full(&trees->idle, work_tree_free);
    project_files_free(trees->project);
    g_ptr_array_unref(trees->leftovers);
    pthread_mutex_destroy(&trees->lock);
    g_free(trees);
}

static WorkTree *work_tree_new(WorkTrees *trees)
{
    WorkTree *tree = g_new0(WorkTree, 1);
    tree->trees = trees;
    tree->project = trees->project;
    tree->copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free);
    tree->leftovers = new_set();
    tree->restored = words_new();
    tree->circumstances = new_set();
    tree->cmake_folders = new_set();
    return tree;
}

/* The path is as long as that of a kept output's folder, which build/kept_output.h needs. */
static bool claim_folder(WorkTree *tree, GError **error)
{
    for (int number = 0; !tree->lock; number++) {
        g_autofree char *key = g_strdup_printf("%032d", number);
        g_autoptr(Lock) lock = cache_lock_key(tree->trees->cache, key, error);
        if (!lock)
            return false;
        if (!lock_try(lock, LOCK_EXCLUSIVE))
            continue;
        g_autofree char *folder = cache_make_folder(tree->trees->cache, key, error);
        if (!folder)
            return false;
        tree->lock = g_steal_pointer(&lock);
        tree->folder = file_real_path(folder);
        tree->path = g_build_filename(tree->folder, "tree", NULL);
    }
    return true;
}

static char *path_in(const WorkTree *tree, const char *path)
{
    return g_strconcat(tree->path, path, NULL);
}

static bool is_as_copied(const WorkTree *tree, const char *path)
{
    const Copy *copy = g_hash_table_lookup(tree->copies, path);
    g_autofree char *full = path_in(tree, path);
    return copy && file_is_unsaved(full, &copy->copy) && !g_file_test(full, G_FILE_TEST_IS_SYMLINK);
}

static bool is_real_folder(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool leads_to_cmake_folder(const WorkTree *tree, const char *path)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, tree->cmake_folders);
    for (void *folder; g_hash_table_iter_next(&next, &folder, NULL);) {
        if (file_is_within(folder, path))
            return true;
    }
    return false;
}

/* Removes what the last build made, except in CMake's folders. */
static void remove_products(const WorkTree *tree, const char *folder)
{
    g_autofree char *absolute = path_in(tree, folder);
    g_auto(GStrv) names = folder_list(absolute);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, "/", *name, NULL);
        g_autofree char *full = path_in(tree, path);
        bool is_given = !path_set_covers(tree->leftovers, path);
        if (path_set_covers(tree->cmake_folders, path) ||
            (is_given && g_hash_table_contains(tree->project->files, path)))
            continue;
        if (is_real_folder(full) &&
            ((is_given && g_hash_table_contains(tree->project->folders, path)) ||
             leads_to_cmake_folder(tree, path)))
            remove_products(tree, path);
        else
            file_remove_tree(full);
    }
}

static bool copy_file(WorkTree *tree, const char *path, RunInputs *sources, GError **error)
{
    g_autofree char *original = g_strconcat(tree->project->dir, path, NULL);
    g_autofree char *kept = run_inputs_copy_if_changed(sources, original);
    g_autofree char *to = path_in(tree, path);
    const char *from = kept ? kept : original;
    const Copy *old = g_hash_table_lookup(tree->copies, path);
    if (is_as_copied(tree, path) && g_str_equal(old->from, from) &&
        file_is_unsaved(from, &old->original))
        return true;
    if (old && !is_as_copied(tree, path))
        words_add(tree->restored, path);
    g_hash_table_remove(tree->copies, path);
    file_remove_tree(to);
    Copy copy = {0};
    if (stat(from, &copy.original) != 0 || access(from, R_OK) != 0)
        return true;
    if (!file_copy(from, to, error))
        return false;
    /* The run's copy has no mode of its own, and the file may be a script. */
    if (kept)
        chmod(to, 0755);
    /* A script that goes by dates must find an object older than its sources. */
    if (g_regex_match_simple("\\.(o|obj|a|so)$", path, G_REGEX_RAW, 0))
        utimensat(AT_FDCWD, to, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0);
    stat(to, &copy.copy);
    copy.from = g_strdup(from);
    g_hash_table_insert(tree->copies, g_strdup(path), g_memdup2(&copy, sizeof copy));
    return true;
}

static bool prepare_cmake_folders(const WorkTree *tree, GError **error)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, tree->cmake_folders);
    for (void *folder; g_hash_table_iter_next(&next, &folder, NULL);) {
        g_autofree char *cache = g_strconcat(tree->path, folder, "/" CMAKE_CACHE, NULL);
        if (!cmake_forget_settings(cache, error))
            return false;
    }
    g_autofree char *output = path_in(tree, tree->project->output);
    unlink(output);
    return true;
}

static bool prepare(WorkTree *tree, RunInputs *sources, GError **error)
{
    if (!claim_folder(tree, error) || !folder_make(tree->path, error))
        return false;
    tree->is_incremental = g_hash_table_size(tree->cmake_folders) > 0;
    tree->has_new_circumstances = false;
    g_ptr_array_set_size(tree->restored, 0);
    if (!tree->is_incremental) {
        g_hash_table_remove_all(tree->circumstances);
        g_clear_pointer(&tree->inputs, build_inputs_free);
    }
    remove_products(tree, "");
    if (!prepare_cmake_folders(tree, error))
        return false;
    /* Unless this build comes to its end, the next one is clean. */
    g_hash_table_remove_all(tree->cmake_folders);
    for (guint i = 0; i < tree->project->paths->len; i++) {
        const char *path = tree->project->paths->pdata[i];
        g_autofree char *full = path_in(tree, path);
        if (path_set_covers(tree->leftovers, path))
            g_hash_table_remove(tree->copies, path);
        else if (g_hash_table_contains(tree->project->files, path)
                     ? !copy_file(tree, path, sources, error)
                     : !folder_make(full, error))
            return false;
    }
    return true;
}

static bool names_cmake(char **words)
{
    for (; *words; words++) {
        if (strstr(*words, "cmake"))
            return true;
    }
    return false;
}

static WorkTree *try_to_take(WorkTrees *trees)
{
    pthread_mutex_lock(&trees->lock);
    if (!trees->project) {
        trees->project = project_files_new(trees->spec->dir, trees->spec->output);
        trees->wants_one_tree = trees->project->has_cmake || names_cmake(trees->spec->build.words);
    }
    WorkTree *tree = g_queue_pop_head(&trees->idle);
    if (!tree && (!trees->count || !trees->wants_one_tree)) {
        tree = work_tree_new(trees);
        trees->count++;
    }
    for (guint i = 0; tree && i < trees->leftovers->len; i++)
        g_hash_table_add(tree->leftovers, g_strdup(trees->leftovers->pdata[i]));
    if (tree && trees->must_be_clean)
        g_hash_table_remove_all(tree->cmake_folders);
    pthread_mutex_unlock(&trees->lock);
    return tree;
}

WorkTree *work_tree_take(WorkTrees *trees, RunInputs *sources, const Cancel *cancel, GError **error)
{
    g_autoptr(WorkTree) tree = NULL;
    while (!(tree = try_to_take(trees))) {
        if (!cancel_sleep(cancel, 0.01))
            return NULL;
    }
    return prepare(tree, sources, error) ? g_steal_pointer(&tree) : NULL;
}

void work_tree_give_back(WorkTree *tree)
{
    WorkTrees *trees = tree->trees;
    pthread_mutex_lock(&trees->lock);
    g_queue_push_head(&trees->idle, tree);
    pthread_mutex_unlock(&trees->lock);
}

const char *work_tree_path(const WorkTree *tree)
{
    return tree->path;
}

void work_tree_add_variables(const WorkTree *tree, GPtrArray *env)
{
    if (!tree->is_incremental && !tree->project->has_automake)
        make_add_remake_variable(env);
}

void work_tree_note_read(WorkTree *tree, const char *path, pid_t thread)
{
    char *circumstances = cmake_circumstances(path, thread);
    if (circumstances && g_hash_table_add(tree->circumstances, circumstances))
        tree->has_new_circumstances = true;
}

/* Returns NULL if the access was outside the tree. */
static const char *path_of(const WorkTree *tree, const Access *access)
{
    return file_is_within(access->real, tree->path) ? access->real + strlen(tree->path) : NULL;
}

static void add_access(const WorkTree *tree, const Access *access, const char *path,
                       BuildInputs *inputs)
{
    const ProjectFiles *project = tree->project;
    g_autofree char *original = g_strconcat(project->dir, path, NULL);
    const Copy *copy = g_hash_table_lookup(tree->copies, path);
    GStrv names = g_hash_table_lookup(project->folders, path);
    bool is_read = access->uses & (USE_READ | USE_EXECUTE);
    if (copy && (is_read || !access->is_written)) {
        build_inputs_add_file(inputs, tree->trees->digests, original, copy->from, &copy->original,
                              is_read);
    } else if (names) {
        g_autofree char *real = file_real_path(original);
        build_inputs_add_condition(inputs, manifest_place(original, real));
        if (access->uses & USE_LIST)
            build_inputs_add_listing(inputs, original, names);
    } else if (!copy && !access->before.st_mode && !path_set_covers(project->withheld, path) &&
               !path_set_covers(tree->leftovers, path)) {
        build_inputs_add_condition(inputs, manifest_absent(original));
    }
}

/* `ar` keeps the members of an old archive, and a plain `mkdir` fails on an old folder. */
static bool is_leftover(const WorkTree *tree, const TreeBuild *build, const Access *access,
                        const char *path)
{
    if (g_hash_table_contains(tree->copies, path))
        return access->is_written && g_str_has_suffix(path, ".a");
    if (build->is_conclusive || !(access->uses & USE_MAKE_FOLDER) || !*path ||
        !g_hash_table_contains(tree->project->folders, path) ||
        path_set_covers(tree->leftovers, path))
        return false;
    g_autofree char *name = g_regex_escape_string(strrchr(path, '/') + 1, -1);
    g_autofree char *complaint = g_strdup_printf("%s\\W*: File exists", name);
    return g_regex_match_simple(complaint, build->log, G_REGEX_RAW, 0);
}

/* CMake's tools go by dates, so they miss a change that brings an old date, as a link or `cp -p`
 * does. */
static bool has_old_date(const TreeBuild *build, const Access *access)
{
    struct stat info;
    const double clock_tick = 0.02;
    return access->is_written &&
           (access->is_read_back || g_file_test(access->path, G_FILE_TEST_IS_SYMLINK)) &&
           stat(access->path, &info) == 0 &&
           (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec * 1e-9 <
               build->started - clock_tick;
}

/* Tells whether an incremental build is sure to equal a clean one. */
static bool is_trustworthy(const WorkTree *tree, const TreeBuild *build)
{
    for (guint i = 0; i < tree->restored->len; i++) {
        if (is_as_copied(tree, tree->restored->pdata[i]))
            return false;
    }
    for (guint i = 0; i < build->seen->accesses->len; i++) {
        const Access *access = build->seen->accesses->pdata[i];
        if (path_of(tree, access) && has_old_date(build, access))
            return false;
    }
    return !tree->has_new_circumstances && !build->seen->gap;
}

static void find_cmake_folders(WorkTree *tree, const Observation *seen)
{
    for (guint i = 0; i < seen->accesses->len; i++) {
        const Access *access = seen->accesses->pdata[i];
        const char *path = path_of(tree, access);
        if (path && g_str_has_suffix(path, "/" CMAKE_CACHE) &&
            g_file_test(access->real, G_FILE_TEST_IS_REGULAR))
            g_hash_table_add(tree->cmake_folders, g_strndup(path, strrchr(path, '/') - path));
    }
}

bool work_tree_finish(WorkTree *tree, const TreeBuild *build, BuildInputs *inputs)
{
    g_autoptr(GPtrArray) leftovers = words_new();
    for (guint i = 0; i < build->seen->accesses->len; i++) {
        const Access *access = build->seen->accesses->pdata[i];
        const char *path = path_of(tree, access);
        if (path && access->uses)
            add_access(tree, access, path, inputs);
        if (path && is_leftover(tree, build, access, path))
            words_add(leftovers, path);
    }
    if (tree->inputs)
        build_inputs_add_all(inputs, tree->inputs);
    bool is_doubtful = tree->is_incremental && !is_trustworthy(tree, build);
    bool stands =
        !leftovers->len && !is_doubtful && (build->is_conclusive || !tree->is_incremental);
    if (!tree->is_incremental)
        tree->clean_ms = build->wall_ms;
    if (stands && build->is_conclusive && !inputs->gap && !inputs->is_torn) {
        find_cmake_folders(tree, build->seen);
        build_inputs_free(tree->inputs);
        tree->inputs = build_inputs_new();
        build_inputs_add_all(tree->inputs, inputs);
    }

    WorkTrees *trees = tree->trees;
    pthread_mutex_lock(&trees->lock);
    words_add_all(trees->leftovers, words_lend(leftovers));
    trees->must_be_clean |= is_doubtful;
    if (!g_hash_table_size(tree->cmake_folders) ||
        (tree->is_incremental && build->wall_ms > tree->clean_ms / 2))
        trees->wants_one_tree = false;
    pthread_mutex_unlock(&trees->lock);
    return stands;
}

static bool is_original(const void *tree, const char *path)
{
    return is_as_copied(tree, path);
}

bool work_tree_keep(const WorkTree *tree, const char *folder, GError **error)
{
    g_autofree char *real = file_real_path(folder);
    g_autofree char *to = g_build_filename(real, "tree", NULL);
    KeptOutput request = {.project = tree->project,
                          .from = tree->path,
                          .to = to,
                          .run = (const char **)tree->trees->spec->run.words,
                          .is_original = is_original,
                          .context = tree};
    return kept_output_write(&request, error);
}
