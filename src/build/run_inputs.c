#include "build/run_inputs.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"

enum { MOST_KEPT_BYTES = 128 << 20 };

typedef struct {
    Input input;
    GBytes *content; /* or NULL */
    uint64_t stamp;  /* of the file when it was last looked at */
    guint writes;    /* that have been noticed */
    char *copy;      /* its path, once one has been made */
    bool lacks_copy; /* One was needed, and could not be written. */
} Entry;

struct RunInputs {
    Digests *digests;
    pthread_mutex_t lock;
    GHashTable *entries; /* from a name to its Entry */
    GPtrArray *executed; /* the entries that executions read */
    GQueue untaken;      /* the entries that run_inputs_take_new has yet to give */
    size_t kept_bytes;
    guint version;
    char *folder; /* holds the copies; NULL until there is one */
};

static void entry_free(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->content, g_bytes_unref);
    g_free(entry->copy);
    g_free(entry);
}

RunInputs *run_inputs_new(Digests *digests)
{
    RunInputs *inputs = g_new0(RunInputs, 1);
    inputs->digests = digests;
    pthread_mutex_init(&inputs->lock, NULL);
    inputs->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    inputs->executed = g_ptr_array_new();
    return inputs;
}

void run_inputs_free(RunInputs *inputs)
{
    if (inputs->folder)
        file_remove_tree(inputs->folder);
    g_free(inputs->folder);
    g_queue_clear(&inputs->untaken);
    g_ptr_array_unref(inputs->executed);
    g_hash_table_unref(inputs->entries);
    pthread_mutex_destroy(&inputs->lock);
    g_free(inputs);
}

/* A vendor's library or a data set may have gigabytes. A library's start holds its build id. */
static const char *digest_of_start(const char *path, int64_t size, int64_t date)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return DIGEST_ABSENT;
    unsigned char start[65536];
    size_t got = fread(start, 1, sizeof start, file);
    fclose(file);
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, start, got);
    g_autofree char *digest = g_strdup_printf("%.32s-%" PRId64 "-%" PRId64, sum, size, date);
    return text_intern(digest);
}

const char *run_inputs_digest_now(Digests *digests, const char *path, InputKind kind)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return text_intern(DIGEST_ABSENT);
    if (kind == INPUT_SYSTEM)
        return text_intern(digest_of_start(path, info.st_size, 0));
    if (kind == INPUT_DATA && info.st_size > LARGEST_KEPT_INPUT)
        return text_intern(digest_of_start(path, info.st_size, info.st_mtime));
    return text_intern(digests_of(digests, path));
}

static uint64_t stamp_of(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return 0;
    return hash_mix(hash_mix(info.st_ino, info.st_size),
                    hash_mix(info.st_ctim.tv_sec, info.st_ctim.tv_nsec));
}

static bool is_executed(InputKind kind)
{
    return kind == INPUT_SCRIPT || kind == INPUT_LIBRARY;
}

static void announce(RunInputs *inputs, Entry *entry, bool was_executed)
{
    if (is_executed(entry->input.kind) && !was_executed)
        g_ptr_array_add(inputs->executed, entry);
    g_queue_push_tail(&inputs->untaken, entry);
    inputs->version++;
}

/* It takes `content`. */
static void insert(RunInputs *inputs, Input input, GBytes *content, uint64_t stamp, bool is_written)
{
    Entry *entry = g_new(Entry, 1);
    input.name = text_intern(input.name);
    input.digest = text_intern(input.digest);
    *entry = (Entry){input, content, stamp, .writes = is_written};
    inputs->kept_bytes += content ? g_bytes_get_size(content) : 0;
    g_hash_table_insert(inputs->entries, (char *)input.name, entry);
    announce(inputs, entry, false);
    if (content && input.kind == INPUT_SCRIPT) {
        g_autofree char *text =
            g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
        secrets_add_from_script(text ? text : "");
    }
}

/* The digest is taken of the very bytes that are kept, so a save cannot come between the two. */
static void insert_file(RunInputs *inputs, const char *path, InputKind kind)
{
    uint64_t stamp = stamp_of(path);
    bool keeps = input_kind_is_kept(kind) && inputs->kept_bytes < MOST_KEPT_BYTES &&
                 g_file_test(path, G_FILE_TEST_IS_REGULAR);
    size_t size;
    char *bytes = keeps ? file_read(path, LARGEST_KEPT_INPUT, &size, NULL) : NULL;
    GBytes *content = bytes ? g_bytes_new_take(bytes, size) : NULL;
    g_autofree char *sum =
        content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content) : NULL;
    const char *digest = sum ? sum : run_inputs_digest_now(inputs->digests, path, kind);
    insert(inputs, (Input){path, digest, kind}, content, stamp, false);
}

/* Data and installed files have digests of their own kinds, so they cannot simply be renamed. */
static bool add(RunInputs *inputs, const char *path, InputKind kind)
{
    Entry *entry = g_hash_table_lookup(inputs->entries, path);
    if (!entry) {
        insert_file(inputs, path, kind);
        return true;
    }
    InputKind before = entry->input.kind;
    if (kind <= before || kind == INPUT_SYSTEM || before == INPUT_SYSTEM)
        return false;
    if (before == INPUT_DATA || before == INPUT_FORMAT1) {
        g_queue_remove_all(&inputs->untaken, entry);
        g_hash_table_remove(inputs->entries, path);
        insert_file(inputs, path, kind);
        return true;
    }
    entry->input.kind = kind;
    announce(inputs, entry, is_executed(before));
    return true;
}

bool run_inputs_add(RunInputs *inputs, const char *path, InputKind kind)
{
    pthread_mutex_lock(&inputs->lock);
    bool is_new = add(inputs, path, kind);
    pthread_mutex_unlock(&inputs->lock);
    return is_new;
}

bool run_inputs_fail_changed(const char *path, GError **error)
{
    return fail_work(error,
                     "%s has changed since the run began, and results of the two versions must not "
                     "be mixed",
                     path);
}

static bool has_changed(const RunInputs *inputs, const Input *input)
{
    return run_inputs_digest_now(inputs->digests, input->name, input->kind) != input->digest;
}

bool run_inputs_record(RunInputs *inputs, const char *const *paths, GError **error)
{
    bool ok = true;
    pthread_mutex_lock(&inputs->lock);
    for (; ok && paths && *paths; paths++) {
        add(inputs, *paths, INPUT_SOURCE);
        const Entry *entry = g_hash_table_lookup(inputs->entries, *paths);
        bool has_copy = entry->content && !entry->lacks_copy;
        if (!has_copy && entry->input.kind != INPUT_SYSTEM && has_changed(inputs, &entry->input))
            ok = run_inputs_fail_changed(*paths, error);
    }
    pthread_mutex_unlock(&inputs->lock);
    return ok;
}

void run_inputs_put(RunInputs *inputs, Input input, GBytes *content)
{
    pthread_mutex_lock(&inputs->lock);
    if (!g_hash_table_contains(inputs->entries, input.name)) {
        input.digest = text_intern(input.digest);
        uint64_t stamp = is_executed(input.kind) ? stamp_of(input.name) : 0;
        insert(inputs, input, content ? g_bytes_ref(content) : NULL, stamp,
               is_executed(input.kind) && has_changed(inputs, &input));
    }
    pthread_mutex_unlock(&inputs->lock);
}

/* Returns an Entry of zeros if there is none. */
static Entry find_entry(RunInputs *inputs, const char *path)
{
    pthread_mutex_lock(&inputs->lock);
    const Entry *found = g_hash_table_lookup(inputs->entries, path);
    Entry entry = found ? *found : (Entry){0};
    pthread_mutex_unlock(&inputs->lock);
    return entry;
}

const char *run_inputs_digest(RunInputs *inputs, const char *path)
{
    return find_entry(inputs, path).input.digest;
}

bool run_inputs_has(RunInputs *inputs, const char *path, InputKind least)
{
    Input input = find_entry(inputs, path).input;
    return input.name && input.kind >= least;
}

GBytes *run_inputs_content(RunInputs *inputs, const char *path)
{
    return find_entry(inputs, path).content;
}

static void put_in_list(G_GNUC_UNUSED void *name, void *entry, void *list)
{
    inputs_put(list, ((const Entry *)entry)->input);
}

GHashTable *run_inputs_list(RunInputs *inputs)
{
    GHashTable *list = inputs_new();
    pthread_mutex_lock(&inputs->lock);
    g_hash_table_foreach(inputs->entries, put_in_list, list);
    pthread_mutex_unlock(&inputs->lock);
    return list;
}

guint run_inputs_version(RunInputs *inputs)
{
    pthread_mutex_lock(&inputs->lock);
    guint version = inputs->version;
    pthread_mutex_unlock(&inputs->lock);
    return version;
}

static gboolean mentions(G_GNUC_UNUSED void *name, void *value, void *word)
{
    GBytes *content = ((const Entry *)value)->content;
    size_t size = 0;
    const char *text = content ? g_bytes_get_data(content, &size) : NULL;
    return text && text_mentions(text, size, word);
}

bool run_inputs_mention(RunInputs *inputs, const char *word)
{
    pthread_mutex_lock(&inputs->lock);
    bool found = g_hash_table_find(inputs->entries, mentions, (void *)word) != NULL;
    pthread_mutex_unlock(&inputs->lock);
    return found;
}

bool run_inputs_take_new(RunInputs *inputs, Input *input, GBytes **content)
{
    pthread_mutex_lock(&inputs->lock);
    const Entry *entry = g_queue_pop_head(&inputs->untaken);
    if (entry) {
        *input = entry->input;
        *content = entry->content;
    }
    pthread_mutex_unlock(&inputs->lock);
    return entry != NULL;
}

/* The copies may hold secrets, so they are not in the cache. */
static char *make_folder(RunInputs *inputs, GError **error)
{
    if (!inputs->folder)
        inputs->folder = g_dir_make_tmp("kbench-sources-XXXXXX", NULL);
    g_autofree char *folder =
        inputs->folder ? g_build_filename(inputs->folder, "XXXXXX", NULL) : NULL;
    if (folder && g_mkdtemp(folder))
        return g_steal_pointer(&folder);
    fail_work(error, "cannot copy the run's sources to %s: %s", g_get_tmp_dir(), g_strerror(errno));
    return NULL;
}

char *run_inputs_make_folder(RunInputs *inputs, GError **error)
{
    pthread_mutex_lock(&inputs->lock);
    char *folder = make_folder(inputs, error);
    pthread_mutex_unlock(&inputs->lock);
    return folder;
}

static void write_copy(RunInputs *inputs, Entry *entry)
{
    g_autofree char *folder = make_folder(inputs, NULL);
    g_autofree char *copy =
        folder ? g_build_filename(folder, strrchr(entry->input.name, '/'), NULL) : NULL;
    size_t size;
    const char *bytes = g_bytes_get_data(entry->content, &size);
    if (copy && file_write(copy, bytes ? bytes : "", size, NULL) && chmod(copy, 0700) == 0)
        entry->copy = g_steal_pointer(&copy);
    else
        entry->lacks_copy = true;
}

char *run_inputs_copy_if_changed(RunInputs *inputs, const char *path)
{
    pthread_mutex_lock(&inputs->lock);
    Entry *entry = g_hash_table_lookup(inputs->entries, path);
    bool needs_copy = entry && entry->content && has_changed(inputs, &entry->input);
    if (needs_copy && !entry->copy)
        write_copy(inputs, entry);
    char *copy = needs_copy ? g_strdup(entry->copy) : NULL;
    pthread_mutex_unlock(&inputs->lock);
    return copy;
}

GArray *run_inputs_find_written(RunInputs *inputs)
{
    GArray *written = NULL;
    pthread_mutex_lock(&inputs->lock);
    for (guint i = 0; i < inputs->executed->len; i++) {
        Entry *entry = inputs->executed->pdata[i];
        uint64_t stamp = stamp_of(entry->input.name);
        entry->writes += stamp != entry->stamp;
        entry->stamp = stamp;
        if (!entry->writes)
            continue;
        if (!written)
            written = g_array_new(false, false, sizeof(WrittenInput));
        g_array_append_vals(written, &(WrittenInput){entry->input, entry->writes}, 1);
    }
    pthread_mutex_unlock(&inputs->lock);
    return written;
}
