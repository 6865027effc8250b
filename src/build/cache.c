#include "build/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "build/depends.h"
#include "build/lang/kernel.h"

/* The build turns include/kbench.h into this string. */
extern const char kbench_header[];

char *cache_default_path(const char *given)
{
    if (given)
        return g_canonicalize_filename(given, NULL);
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "kbench", NULL);
    return g_canonicalize_filename(path, NULL);
}

char *cache_include_path(const char *cache)
{
    return g_build_filename(cache, "include", NULL);
}

static bool write_unless_there(const char *folder, const char *name, const char *text,
                               GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *old = file_read(path, G_MAXINT, NULL, NULL);
    return (old && g_str_equal(old, text)) ||
           (folder_make(folder, error) && file_write(path, text, strlen(text), error));
}

static bool write_worker_scripts(const char *include, GError **error)
{
    for (const Backend *const *backend = backends; *backend; backend++) {
        const WorkerScript *script = (*backend)->script;
        if (!script)
            continue;
        g_autofree char *folder = g_build_filename(include, script->folder, NULL);
        for (const char *const *file = script->files; *file; file += 2) {
            if (!write_unless_there(folder, file[0], file[1], error))
                return false;
        }
    }
    return true;
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A cache that is being made, or was deleted during a run, has only some of its parts. */
static bool is_part_of_cache(const char *cache, const char *name)
{
    g_autofree char *path = g_build_filename(cache, name, NULL);
    if (g_str_has_prefix(name, OWN_FOLDER_MARK) || g_str_equal(name, "lost+found"))
        return true;
    if (g_str_equal(name, "include"))
        return holds(cache, OWN_FOLDER_MARK);
    if (g_str_equal(name, "generation")) {
        g_autofree char *generation = cache_generation(cache);
        return generation && g_uuid_string_is_valid(generation);
    }
    static const char *const folders[] = {"builds", CACHE_PORTABLE_INDEX, "sources", NULL};
    g_auto(GStrv) keys = folder_list(path);
    for (char **key = keys; *key; key++) {
        if (strspn(*key, "0123456789abcdef") < 16)
            return false;
    }
    return g_strv_contains(folders, name) && g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Fails if `cache` holds anything, and is not a cache. */
static bool cache_check(const char *cache, GError **error)
{
    if (holds(cache, OWN_FOLDER_MARK) && holds(cache, "include/kbench.h"))
        return true;
    g_auto(GStrv) names = folder_list(cache);
    for (char **name = names; *name; name++) {
        if (!is_part_of_cache(cache, *name))
            return fail_input(
                error,
                "%s is not a build cache of kbench, so it is left alone (it holds %s; "
                "give --cache-dir a new or empty folder)",
                cache, *name);
    }
    return true;
}

bool cache_prepare(const char *cache, GError **error)
{
    g_autofree char *include = cache_include_path(cache);
    return cache_check(cache, error) && write_unless_there(cache, OWN_FOLDER_MARK, "", error) &&
           write_unless_there(include, "kbench.h", kbench_header, error) &&
           write_worker_scripts(include, error) &&
           write_unless_there(include, KERNEL_ENTRY_FILE ".c", kernel_entry_source, error) &&
           write_unless_there(include, KERNEL_ENTRY_FILE ".cpp", kernel_entry_source, error);
}

static char *read_small_file(const char *cache, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(cache, folder, name, NULL);
    return file_read(path, 4096, NULL, NULL);
}

char *cache_generation(const char *cache)
{
    return read_small_file(cache, "", "generation");
}

bool cache_clear(const char *cache, GError **error)
{
    if (!cache_prepare(cache, error))
        return false;
    g_autofree char *index = g_build_filename(cache, CACHE_PORTABLE_INDEX, NULL);
    g_autofree char *generation = g_uuid_string_random();
    file_remove_tree(index);
    return write_unless_there(cache, "generation", generation, error);
}

Lock *cache_lock_key(const char *cache, const char *key, GError **error)
{
    g_autofree char *folder = g_build_filename(cache, "builds", key, NULL);
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    return folder_make(folder, error) ? lock_new(path, error) : NULL;
}

char *cache_make_folder(const char *cache, const char *key, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    id[8] = '\0';
    g_autofree char *folder = g_build_filename(cache, "builds", key, id, NULL);
    return folder_make(folder, error) ? g_steal_pointer(&folder) : NULL;
}

/* A key file holds UTF-8 alone, and a path may be any bytes. */
static void set_bytes(GKeyFile *record, const char *name, const char *bytes)
{
    g_autofree char *escaped = bytes ? g_strescape(bytes, NULL) : NULL;
    if (escaped)
        g_key_file_set_string(record, "build", name, escaped);
}

static char *get_bytes(GKeyFile *record, const char *name)
{
    g_autofree char *escaped = g_key_file_get_string(record, "build", name, NULL);
    return escaped ? g_strcompress(escaped) : NULL;
}

static void set_inputs(GKeyFile *record, const Build *build, const CacheInputs *inputs)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (char **path = build->inputs; *path; path++)
        g_string_append_printf(lines, "%s %s\n",
                               (char *)g_hash_table_lookup(inputs->sources, *path), *path);
    set_bytes(record, "inputs", lines->str);
    set_bytes(record, "run", inputs->run);
    set_bytes(record, "base", inputs->base);
    set_bytes(record, "host", g_get_host_name());
    g_key_file_set_boolean(record, "build", "complete", inputs->complete);
}

static char *manifest_path(const char *folder)
{
    return g_build_filename(folder, "manifest", NULL);
}

static bool write_manifest(GKeyFile *record, const char *folder, const CacheInputs *inputs,
                           GError **error)
{
    g_autofree char *path = manifest_path(folder);
    g_autofree char *text = g_strjoinv("\n", (char **)inputs->conditions);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    set_bytes(record, "manifest", digest);
    return file_write(path, text, strlen(text), error);
}

/* While this is unchanged, the binary need not be read to know that it is whole. */
static char *stamp_binary(const char *path, struct stat *info)
{
    return stat(path, info) == 0 ? manifest_stamp("", info) : NULL;
}

bool cache_store(const char *folder, const Build *build, const CacheInputs *inputs,
                 Digests *digests, GError **error)
{
    g_autoptr(GKeyFile) record = g_key_file_new();
    set_bytes(record, "status", status_name(build->status));
    set_bytes(record, "command", build->command);
    set_bytes(record, "error", build->error);
    set_bytes(record, "log", build->log);
    g_key_file_set_double(record, "build", "wall_ms", build->wall_ms);
    if (build->path) {
        set_bytes(record, "binary", build->path + strlen(folder) + 1);
        set_bytes(record, "digest", digests_of(digests, build->path));
        g_autofree char *stamp = stamp_binary(build->path, &(struct stat){0});
        set_bytes(record, "stamp", stamp);
    }
    set_inputs(record, build, inputs);
    if (!write_manifest(record, folder, inputs, error))
        return false;
    size_t size;
    g_autofree char *text = g_key_file_to_data(record, &size, NULL);
    g_autofree char *path = g_build_filename(folder, "record", NULL);
    return file_write(path, text, size, error);
}

const char *cache_view_digest(const CacheView *view, const char *path)
{
    const char *digest = run_inputs_digest(view->sources, path);
    return digest ? digest : digests_of(view->digests, path);
}

/* `base` is the source's folder as it is now, or NULL if the sources cannot have moved. Given one,
 * the build is wanted for its sources alone, whatever compilers are installed. */
static bool inputs_are_unchanged(GKeyFile *record, const char *folder, const char *base,
                                 const CacheView *view)
{
    g_autofree char *text = get_bytes(record, "inputs");
    g_autofree char *old_base = get_bytes(record, "base");
    g_autofree char *host = get_bytes(record, "host");
    bool is_local =
        !base || (g_strcmp0(host, g_get_host_name()) == 0 && g_strcmp0(base, old_base) == 0);
    size_t length = old_base ? strlen(old_base) : 0;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line && strchr(*line, ' '); line++) {
        const char *path = strchr(*line, ' ') + 1;
        bool moved = !is_local && length && g_str_has_prefix(path, old_base) && path[length] == '/';
        g_autofree char *here = moved ? g_strconcat(base, path + length, NULL) : NULL;
        if ((is_local || moved) &&
            !g_str_has_prefix(*line, cache_view_digest(view, moved ? here : path)))
            return false;
    }
    g_autofree char *manifest = get_bytes(record, "manifest");
    g_autofree char *path = manifest_path(folder);
    return text && (!manifest || !is_local || manifest_holds(view->checker, path, manifest, base));
}

static GStrv get_inputs(GKeyFile *record)
{
    g_autofree char *text = get_bytes(record, "inputs");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    GPtrArray *paths = words_new();
    for (char **line = lines; *line && strchr(*line, ' '); line++)
        words_add(paths, strchr(*line, ' ') + 1);
    return words_finish(paths);
}

static bool binary_is_whole(GKeyFile *record, const char *path, Digests *digests)
{
    struct stat info;
    g_autofree char *digest = get_bytes(record, "digest");
    g_autofree char *stored = get_bytes(record, "stamp");
    g_autofree char *stamp = stamp_binary(path, &info);
    if (!digest || !stamp || g_strcmp0(stored, stamp) != 0)
        return g_strcmp0(digest, digests_of(digests, path)) == 0;
    digests_assume(digests, path, &info, digest);
    return true;
}

/* Returns NULL if the record or the binary is damaged, as it may be after a power cut. */
static Build *read_build(GKeyFile *record, const char *folder, Digests *digests)
{
    g_autoptr(Build) build = build_new();
    g_autofree char *status = get_bytes(record, "status");
    g_autofree char *binary = get_bytes(record, "binary");
    if (!status || !status_parse(status, &build->status))
        return NULL;
    build->path = binary ? g_build_filename(folder, binary, NULL) : NULL;
    if (build->status == STATUS_BUILT &&
        (!binary || !binary_is_whole(record, build->path, digests)))
        return NULL;
    build->command = get_bytes(record, "command");
    build->error = get_bytes(record, "error");
    build->log = get_bytes(record, "log");
    build->inputs = get_inputs(record);
    build->wall_ms = g_key_file_get_double(record, "build", "wall_ms", NULL);
    build->cached = true;
    build->folder = g_strdup(folder);
    return g_steal_pointer(&build);
}

static char *record_path(const char *folder)
{
    return g_build_filename(folder, "record", NULL);
}

static GKeyFile *load_record(const char *folder)
{
    g_autoptr(GKeyFile) record = g_key_file_new();
    g_autofree char *path = record_path(folder);
    return g_key_file_load_from_file(record, path, G_KEY_FILE_NONE, NULL) ? g_steal_pointer(&record)
                                                                          : NULL;
}

/* A record's modification time tells cache_gc when the build was last used. */
static Build *mark_used(Build *build)
{
    g_autofree char *path = build ? record_path(build->folder) : NULL;
    if (path)
        utimensat(AT_FDCWD, path, NULL, 0);
    return build;
}

static Build *try_folder(const char *folder, const CacheQuery *query, const CacheView *view)
{
    g_autoptr(GKeyFile) record = load_record(folder);
    if (!record)
        return NULL;
    g_autofree char *run = get_bytes(record, "run");
    bool complete = g_key_file_get_boolean(record, "build", "complete", NULL);
    bool own = g_strcmp0(run, query->run) == 0;
    if (!(complete || own || query->trust_incomplete) ||
        !inputs_are_unchanged(record, folder, NULL, view))
        return NULL;
    g_autoptr(Build) build = read_build(record, folder, view->digests);
    if (!build || (build->status != STATUS_BUILT && (!complete || query->skip_failures)))
        return NULL;
    return mark_used(g_steal_pointer(&build));
}

Build *cache_find(const char *cache, const char *key, const CacheQuery *query,
                  const CacheView *view)
{
    g_autofree char *parent = g_build_filename(cache, "builds", key, NULL);
    g_auto(GStrv) ids = folder_list(parent);
    Build *build = NULL;
    for (char **id = ids; *id && !build; id++) {
        g_autofree char *folder = g_build_filename(parent, *id, NULL);
        build = try_folder(folder, query, view);
    }
    return build;
}

bool cache_index_portable(const char *cache, const char *key, const Build *build, GError **error)
{
    g_autofree char *index = g_build_filename(cache, CACHE_PORTABLE_INDEX, NULL);
    return write_unless_there(index, key, build->folder + strlen(cache) + 1, error);
}

Build *cache_find_portable(const char *cache, const char *key, const char *base,
                           const CacheView *view)
{
    g_autofree char *relative = read_small_file(cache, CACHE_PORTABLE_INDEX, key);
    g_autofree char *folder = relative ? g_build_filename(cache, relative, NULL) : NULL;
    g_autoptr(GKeyFile) record = folder ? load_record(folder) : NULL;
    if (!record || !inputs_are_unchanged(record, folder, base, view))
        return NULL;
    return mark_used(read_build(record, folder, view->digests));
}
