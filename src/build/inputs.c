/* How each file counts.
 *
 * A file of the user's that the build read is a source, and counts by its content. So does one that
 * it only looked at, since make decides by looking. An installed file counts by its size and date,
 * because compilers are too large to read on every run. A path that led nowhere must stay so, as a
 * new header there would hide another. What the build wrote is its own work and does not count,
 * unless it began from what was there. */
#include "build/inputs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "build/installed.h"

enum {
    LARGEST_UNREAD_TO_HASH = 1 << 20,
    LARGEST_SCRIPT = 1 << 20,
    USE_CONTENT = USE_READ | USE_EXECUTE
};

BuildInputs *build_inputs_new(void)
{
    BuildInputs *inputs = g_new0(BuildInputs, 1);
    inputs->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    inputs->conditions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    inputs->listings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    return inputs;
}

void build_inputs_free(BuildInputs *inputs)
{
    if (!inputs)
        return;
    g_hash_table_unref(inputs->sources);
    g_hash_table_unref(inputs->conditions);
    g_hash_table_unref(inputs->listings);
    g_free(inputs);
}

struct WrittenFiles {
    pthread_mutex_t lock;
    GHashTable *paths; /* to the number of the build that wrote it, or SEVERAL_WRITERS */
    int build_count;
    bool are_shared;
};

enum { SEVERAL_WRITERS = -1 };

WrittenFiles *written_files_new(void)
{
    WrittenFiles *written = g_new0(WrittenFiles, 1);
    pthread_mutex_init(&written->lock, NULL);
    written->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return written;
}

void written_files_free(WrittenFiles *written)
{
    if (!written)
        return;
    g_hash_table_unref(written->paths);
    pthread_mutex_destroy(&written->lock);
    g_free(written);
}

int written_files_number_build(WrittenFiles *written)
{
    pthread_mutex_lock(&written->lock);
    int build = ++written->build_count;
    pthread_mutex_unlock(&written->lock);
    return build;
}

static bool has_other_writer(WrittenFiles *written, const char *real, int build)
{
    int writer = GPOINTER_TO_INT(g_hash_table_lookup(written->paths, real));
    return writer && writer != build;
}

void written_files_add(WrittenFiles *written, const char *real, int build)
{
    pthread_mutex_lock(&written->lock);
    int writer = has_other_writer(written, real, build) ? SEVERAL_WRITERS : build;
    g_hash_table_insert(written->paths, g_strdup(real), GINT_TO_POINTER(writer));
    pthread_mutex_unlock(&written->lock);
}

bool written_files_find_shared(WrittenFiles *written, const Observation *seen, int build)
{
    bool is_found = false;
    pthread_mutex_lock(&written->lock);
    for (guint i = 0; i < seen->accesses->len && !is_found; i++) {
        const Access *access = seen->accesses->pdata[i];
        is_found = (access->uses & USE_CONTENT || access->is_read_back) &&
                   has_other_writer(written, access->real, build);
    }
    written->are_shared |= is_found;
    pthread_mutex_unlock(&written->lock);
    return is_found;
}

bool written_files_are_shared(WrittenFiles *written)
{
    pthread_mutex_lock(&written->lock);
    bool are_shared = written->are_shared;
    pthread_mutex_unlock(&written->lock);
    return are_shared;
}

bool written_files_hold(WrittenFiles *written, const char *real)
{
    pthread_mutex_lock(&written->lock);
    bool holds = g_hash_table_contains(written->paths, real);
    pthread_mutex_unlock(&written->lock);
    return holds;
}

void build_inputs_add_condition(BuildInputs *inputs, char *condition)
{
    g_hash_table_add(inputs->conditions, condition);
}

void build_inputs_add_listing(BuildInputs *inputs, const char *path, GStrv names)
{
    g_hash_table_insert(inputs->listings, g_strdup(path), g_strdupv(names));
}

void build_inputs_add_file(BuildInputs *inputs, Digests *digests, const char *path,
                           const char *from, const struct stat *info, bool is_read)
{
    if (!is_read && info->st_size > LARGEST_UNREAD_TO_HASH) {
        build_inputs_add_condition(inputs, manifest_stamp(path, info));
        return;
    }
    const char *digest = digests_of(digests, from);
    bool is_saved = !file_is_unsaved(from, info);
    if (is_read) {
        g_hash_table_insert(inputs->sources, g_strdup(path), (char *)digest);
        inputs->is_torn |= is_saved;
    } else {
        build_inputs_add_condition(inputs, is_saved ? manifest_stamp(path, info)
                                                    : manifest_content(path, digest));
    }
}

/* A compiler's cache changes with every build, and holds nothing that the sources do not decide. If
 * one is missing from this list, that only costs builds. */
static bool is_in_compilers_cache(const char *path)
{
    static const char *const parts[] = {
        "/ccache/",   "/.ccache/",     "/ccache-tmp/",   "/__pycache__/",      "/.mojo_cache/",
        "/go-build/", "/.cache/pocl/", "/.cache/comgr/", "/.nv/ComputeCache/", "/.triton/"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(path, parts[i]))
            return true;
    }
    static const char *const variables[] = {"CCACHE_DIR", "TRITON_CACHE_DIR"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *folder = g_getenv(variables[i]);
        if (folder && *folder && file_is_within(path, folder))
            return true;
    }
    return false;
}

bool build_inputs_is_scratch(const BuildSite *site, const char *real)
{
    if (file_is_within(real, site->cache))
        return file_is_within(real + strlen(site->cache), "/builds");
    return is_in_compilers_cache(real) &&
           (!is_in_compilers_cache(site->project) || !file_is_within(real, site->project));
}

static void add_source(BuildInputs *inputs, const Access *access, const char *name,
                       const BuildSite *site)
{
    bool is_read = access->uses & USE_CONTENT;
    if (!access->substitute && access->uses & (USE_LOOK | USE_EXECUTE))
        build_inputs_add_condition(inputs, manifest_executable(name, &access->before));
    if (access->substitute) {
        g_hash_table_insert(inputs->sources, g_strdup(name),
                            (char *)digests_of(site->digests, access->substitute));
        inputs->is_torn |= access->is_read_itself;
    } else {
        build_inputs_add_file(inputs, site->digests, name, name, &access->before, is_read);
    }
}

static void add_content(BuildInputs *inputs, const char *path, const BuildSite *site)
{
    build_inputs_add_condition(inputs, manifest_content(path, digests_of(site->digests, path)));
}

/* A build may edit a source in place, or make a default for a file that it did not find. It would
 * do the same again as long as the file stays as it was left. */
static void add_written(BuildInputs *inputs, const Access *access, const BuildSite *site)
{
    bool began_from_it =
        access->before.st_mode ? access->uses & USE_CONTENT : access->uses && access->is_read_back;
    if (began_from_it && g_file_test(access->real, G_FILE_TEST_IS_REGULAR))
        add_content(inputs, access->real, site);
}

/* The spec's folder is part of a key, but the folder that kbench was started in is not. */
static void add_relative(BuildInputs *inputs, const Access *access, const BuildSite *site)
{
    if (!file_is_within(access->path, site->work_dir) || g_str_equal(access->path, site->work_dir))
        return;
    const char *relative = access->path + strlen(site->work_dir);
    build_inputs_add_condition(inputs, access->before.st_mode
                                           ? manifest_work_dir(site->work_dir)
                                           : manifest_absent(relative + (*relative == '/')));
}

/* Tells whether the path lies in a folder that the build made and has removed or renamed. */
static bool is_temporary(GHashTable *gone, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end && end != above; end = strrchr(above, '/')) {
        *end = '\0';
        if (g_hash_table_contains(gone, above))
            return true;
    }
    return false;
}

static void add_found(BuildInputs *inputs, const Access *access, const BuildSite *site,
                      const Installed *installed)
{
    /* The build may have reached the file through a link of its own making. */
    bool is_spelled_well = g_str_equal(access->path, access->real) || access->substitute ||
                           (!build_inputs_is_scratch(site, access->path) &&
                            g_file_test(access->path, G_FILE_TEST_EXISTS));
    const char *path = is_spelled_well ? access->path : access->real;
    const char *name = is_spelled_well ? access->name : access->real;
    if (!S_ISREG(access->before.st_mode) && !access->substitute) {
        build_inputs_add_condition(inputs, manifest_place(path, access->real));
        if (access->uses & USE_LIST)
            build_inputs_add_listing(inputs, name, access->names);
    } else if (file_is_within(access->real, site->cache) ||
               written_files_hold(site->written, access->real)) {
        add_content(inputs, path, site);
    } else if (!access->substitute && installed_holds(installed, access->real)) {
        build_inputs_add_condition(inputs, manifest_stamp(path, &access->before));
    } else {
        add_source(inputs, access, name, site);
        if (path != name)
            build_inputs_add_condition(inputs, manifest_place(path, access->real));
    }
}

static void add_access(BuildInputs *inputs, const Access *access, const BuildSite *site,
                       const Installed *installed)
{
    bool is_hidden = access->substitute && !*access->substitute;
    if (access->is_written) {
        add_written(inputs, access, site);
        return;
    }
    if (access->is_relative && !build_inputs_is_scratch(site, site->work_dir))
        add_relative(inputs, access, site);
    if (is_hidden || (!access->before.st_mode && !access->substitute))
        build_inputs_add_condition(inputs, manifest_absent(access->path));
    else
        add_found(inputs, access, site, installed);
}

void build_inputs_add_observed(BuildInputs *inputs, const Observation *seen, const BuildSite *site)
{
    g_autoptr(Installed) installed = installed_new(site->project, seen);
    g_autoptr(GHashTable) gone = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < seen->accesses->len; i++) {
        const Access *access = seen->accesses->pdata[i];
        if (access->is_written && !access->before.st_mode &&
            !g_file_test(access->real, G_FILE_TEST_EXISTS))
            g_hash_table_add(gone, access->real);
    }
    for (guint i = 0; i < seen->accesses->len; i++) {
        const Access *access = seen->accesses->pdata[i];
        bool is_device =
            file_is_within(access->real, "/dev") && !file_is_within(access->real, "/dev/shm");
        /* A compiler asks the GPU what it is for -arch=native. */
        if (is_device && access->before.st_mode &&
            (strstr(access->real, "/nvidia") || strstr(access->real, "/kfd")))
            build_inputs_add_condition(inputs, manifest_machine());
        if (!is_device && !build_inputs_is_scratch(site, access->real) &&
            (access->uses || access->is_written) && !is_temporary(gone, access->real))
            add_access(inputs, access, site, installed);
    }
    if (seen->gap)
        inputs->gap = seen->gap;
}

void build_inputs_add_all(BuildInputs *inputs, const BuildInputs *more)
{
    GHashTableIter next;
    void *key, *value;
    for (g_hash_table_iter_init(&next, more->sources);
         g_hash_table_iter_next(&next, &key, &value);) {
        const char *known = g_hash_table_lookup(inputs->sources, key);
        inputs->is_torn |= known && known != value;
        g_hash_table_insert(inputs->sources, g_strdup(key), value);
    }
    for (g_hash_table_iter_init(&next, more->conditions);
         g_hash_table_iter_next(&next, &key, NULL);)
        build_inputs_add_condition(inputs, g_strdup(key));
    for (g_hash_table_iter_init(&next, more->listings);
         g_hash_table_iter_next(&next, &key, &value);)
        build_inputs_add_listing(inputs, key, value);
    if (more->gap)
        inputs->gap = more->gap;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_keys(GHashTable *table)
{
    g_autofree void **keys = g_hash_table_get_keys_as_array(table, NULL);
    GPtrArray *words = words_new();
    words_add_all(words, (const char **)keys);
    return words;
}

static GStrv finish_sorted(GPtrArray *words)
{
    g_ptr_array_sort(words, compare_words);
    return words_finish(words);
}

GStrv build_inputs_list_sources(const BuildInputs *inputs)
{
    return finish_sorted(list_keys(inputs->sources));
}

/* A wildcard that matches nothing leaves no trace but the listing of its folder. So its ending is
 * taken from the text, where it follows a star or stands in quotes. A false find costs only builds.
 */
static void add_wildcards(GPtrArray *wildcards, const GRegex *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern, text ? text : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(wildcards, g_match_info_fetch(match, 0));
}

static GStrv list_wildcards(const BuildInputs *inputs, const char *command)
{
    GPtrArray *wildcards = words_new();
    g_autoptr(GRegex) pattern = g_regex_new("(\\*[\\w-]*|[\"'])\\.\\w+", G_REGEX_RAW, 0, NULL);
    add_wildcards(wildcards, pattern, command);
    g_auto(GStrv) sources = build_inputs_list_sources(inputs);
    for (char **path = sources; *path; path++) {
        g_autofree char *text = file_read(*path, LARGEST_SCRIPT, NULL, NULL);
        add_wildcards(wildcards, pattern, text);
    }
    return words_finish(wildcards);
}

/* nvcc lists the temporary folder to remove its own files, and that folder is never the same. */
static bool is_temporary_folder(const char *path)
{
    g_autofree char *real = file_real_path(path);
    g_autofree char *temporary = file_real_path(g_get_tmp_dir());
    return g_str_equal(real, temporary);
}

GStrv build_inputs_list_conditions(const BuildInputs *inputs, const char *command)
{
    g_auto(GStrv) wildcards =
        g_hash_table_size(inputs->listings) ? list_wildcards(inputs, command) : NULL;
    GPtrArray *conditions = list_keys(inputs->conditions);
    GHashTableIter next;
    g_hash_table_iter_init(&next, inputs->listings);
    for (void *folder, *names; g_hash_table_iter_next(&next, &folder, &names);) {
        g_autoptr(GPtrArray) read = words_new();
        for (char **name = names; *name; name++) {
            g_autofree char *path = g_build_filename(folder, *name, NULL);
            if (g_hash_table_contains(inputs->sources, path))
                words_add(read, *name);
        }
        if (read->len || !is_temporary_folder(folder))
            g_ptr_array_add(conditions, manifest_names(folder, names, words_lend(read),
                                                       (const char **)wildcards));
    }
    return finish_sorted(conditions);
}
