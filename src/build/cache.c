#include "build/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/json_read.h"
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
        if (script && !write_unless_there(include, script->file, script->text, error))
            return false;
    }
    return true;
}

bool cache_prepare(const char *cache, GError **error)
{
    g_autofree char *include = cache_include_path(cache);
    return write_unless_there(cache, OWN_FOLDER_MARK, "", error) &&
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

/* Paths, commands and logs may hold any bytes. */
static void put_bytes(GString *record, const char *key, const char *bytes)
{
    if (!bytes)
        return;
    json_append_key(record, key);
    json_append_bytes(record, bytes);
}

/* `inputs` holds the paths, and `digests` their digests in the same order. */
static void put_inputs(GString *record, const GPtrArray *paths, Digests *digests)
{
    g_autoptr(GPtrArray) hashes = words_new();
    json_append_key(record, "inputs");
    g_string_append_c(record, '[');
    for (guint i = 0; i < paths->len; i++) {
        if (i)
            g_string_append(record, ", ");
        json_append_bytes(record, paths->pdata[i]);
        words_add(hashes, digests_of(digests, paths->pdata[i]));
    }
    g_string_append_c(record, ']');
    json_append_key(record, "digests");
    json_append_texts(record, words_lend(hashes));
}

static char *record_path(const char *folder)
{
    return g_build_filename(folder, "record", NULL);
}

bool cache_store(const char *folder, const Build *build, const CacheInputs *inputs,
                 Digests *digests, GError **error)
{
    g_autoptr(GString) record = g_string_new("{");
    json_put_text(record, "status", status_name(build->status));
    put_bytes(record, "command", build->command);
    put_bytes(record, "error", build->error);
    put_bytes(record, "log", build->log);
    json_put_value(record, "wall_ms", value_float(build->wall_ms));
    if (build->path) {
        put_bytes(record, "binary", build->path + strlen(folder) + 1);
        json_put_text(record, "digest", digests_of(digests, build->path));
    }
    put_inputs(record, inputs->paths, digests);
    json_put_value(record, "complete", value_bool(inputs->complete));
    put_bytes(record, "run", inputs->run);
    put_bytes(record, "base", inputs->base);
    put_bytes(record, "host", g_get_host_name());
    g_string_append_c(record, '}');
    g_autofree char *path = record_path(folder);
    return file_write(path, record->str, record->len, error);
}

/* `base` is the source's folder as it is now, or NULL if the sources cannot have moved. */
static bool inputs_are_unchanged(json_object *record, const char *base, Digests *digests)
{
    json_object *paths = json_get_typed(record, "inputs", json_type_array);
    json_object *hashes = json_get(record, "digests");
    const char *old_base = json_get_text(record, "base"), *host = json_get_text(record, "host");
    bool is_local =
        !base || (g_strcmp0(host, g_get_host_name()) == 0 && g_strcmp0(base, old_base) == 0);
    size_t length = old_base ? strlen(old_base) : 0;
    for (size_t i = 0; i < json_length(paths); i++) {
        const char *path = json_as_text(json_at(paths, i));
        if (!path)
            return false;
        bool moved = !is_local && length && g_str_has_prefix(path, old_base) && path[length] == '/';
        if (!is_local && !moved)
            continue;
        g_autofree char *here = moved ? g_strconcat(base, path + length, NULL) : NULL;
        const char *now = digests_of(digests, moved ? here : path);
        if (g_strcmp0(json_as_text(json_at(hashes, i)), now) != 0)
            return false;
    }
    return paths != NULL;
}

static GStrv get_inputs(json_object *record)
{
    json_object *inputs = json_get(record, "inputs");
    GPtrArray *paths = words_new();
    for (size_t i = 0; i < json_length(inputs); i++)
        words_add(paths, json_as_text(json_at(inputs, i)));
    return words_finish(paths);
}

/* Returns NULL if the record or the binary is damaged, as it may be after a power cut. */
static Build *read_build(json_object *record, const char *folder, Digests *digests)
{
    g_autoptr(Build) build = build_new();
    const char *status = json_get_text(record, "status");
    const char *binary = json_get_text(record, "binary");
    const char *digest = json_get_text(record, "digest");
    if (!status || !status_parse(status, &build->status))
        return NULL;
    build->path = binary ? g_build_filename(folder, binary, NULL) : NULL;
    if (build->status == STATUS_BUILT &&
        (!binary || g_strcmp0(digest, digests_of(digests, build->path)) != 0))
        return NULL;
    build->command = g_strdup(json_get_text(record, "command"));
    build->error = g_strdup(json_get_text(record, "error"));
    build->log = g_strdup(json_get_text(record, "log"));
    build->inputs = get_inputs(record);
    build->wall_ms = json_get_number(record, "wall_ms");
    build->cached = true;
    build->folder = g_strdup(folder);
    return g_steal_pointer(&build);
}

static json_object *load_record(const char *folder)
{
    g_autofree char *path = record_path(folder);
    size_t size;
    g_autofree char *text = file_read(path, G_MAXINT, &size, NULL);
    return text ? json_parse(text, size) : NULL;
}

/* A record's modification time tells cache_gc when the build was last used. */
static Build *mark_used(Build *build)
{
    g_autofree char *path = build ? record_path(build->folder) : NULL;
    if (path)
        utimensat(AT_FDCWD, path, NULL, 0);
    return build;
}

static Build *try_folder(const char *folder, const CacheQuery *query, Digests *digests)
{
    g_autoptr(json_object) record = load_record(folder);
    if (!record)
        return NULL;
    const char *run = json_get_text(record, "run");
    bool complete = json_get_bool(record, "complete");
    bool own = g_strcmp0(run, query->run) == 0;
    if (!(complete || own || query->trust_incomplete) ||
        !inputs_are_unchanged(record, NULL, digests))
        return NULL;
    g_autoptr(Build) build = read_build(record, folder, digests);
    /* A failure may be due to a missing file, which no list of inputs would show. */
    if (!build || (build->status != STATUS_BUILT && (!complete || query->skip_failures)))
        return NULL;
    return mark_used(g_steal_pointer(&build));
}

Build *cache_find(const char *cache, const char *key, const CacheQuery *query, Digests *digests)
{
    g_autofree char *parent = g_build_filename(cache, "builds", key, NULL);
    g_auto(GStrv) ids = folder_list(parent);
    Build *build = NULL;
    for (char **id = ids; *id && !build; id++) {
        g_autofree char *folder = g_build_filename(parent, *id, NULL);
        build = try_folder(folder, query, digests);
    }
    return build;
}

bool cache_index_portable(const char *cache, const char *key, const Build *build, GError **error)
{
    g_autofree char *index = g_build_filename(cache, CACHE_PORTABLE_INDEX, NULL);
    return write_unless_there(index, key, build->folder + strlen(cache) + 1, error);
}

Build *cache_find_portable(const char *cache, const char *key, const char *base, Digests *digests)
{
    g_autofree char *relative = read_small_file(cache, CACHE_PORTABLE_INDEX, key);
    g_autofree char *folder = relative ? g_build_filename(cache, relative, NULL) : NULL;
    g_autoptr(json_object) record = folder ? load_record(folder) : NULL;
    if (!record || !inputs_are_unchanged(record, base, digests))
        return NULL;
    return mark_used(read_build(record, folder, digests));
}
