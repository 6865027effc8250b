/* A condition is a letter for its kind, a state without blanks, and a path with C's escapes. It
 * holds if writing it again, from the files as they are now, gives the same line. */
#include "build/manifest.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/words.h"
#include "build/depends.h"

enum {
    ABSENT = 'a',
    PLACE = 'p',
    STAMP = 's',
    CONTENT = 'c',
    EXECUTABLE = 'x',
    NAMES = 'n',
    WORK_DIR = 'w',
    MACHINE = 'm'
};

/* In a condition on a folder's names, this stands for every kind of file. */
#define ALL_KINDS "*"

static char *format_condition(char kind, const char *state, const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    return g_strdup_printf("%c %s %s", kind, state, escaped);
}

static char *format_hashed(char kind, const char *prefix, const char *state, const char *path)
{
    g_autofree char *hash = g_strdup_printf("%s%016" PRIx64, prefix, hash_text(state));
    return format_condition(kind, hash, path);
}

char *manifest_absent(const char *path)
{
    return format_condition(ABSENT, "-", path);
}

char *manifest_place(const char *path, const char *real)
{
    return format_hashed(PLACE, "", real, path);
}

/* A package's files get a new change time in every container. Others might be replaced by a copy
 * that keeps the size and the date, which only the change time shows. */
char *manifest_stamp(const char *path, const struct stat *info)
{
    bool is_packaged = g_str_has_prefix(path, "/lib") || file_is_within(path, "/bin") ||
                       (file_is_within(path, "/usr") && !file_is_within(path, "/usr/local")) ||
                       file_is_within(path, "/etc");
    struct timespec changed = is_packaged ? (struct timespec){0} : info->st_ctim;
    g_autofree char *stamp = g_strdup_printf("%lld,%lld.%ld,%lld.%ld", (long long)info->st_size,
                                             (long long)info->st_mtim.tv_sec, info->st_mtim.tv_nsec,
                                             (long long)changed.tv_sec, changed.tv_nsec);
    return format_condition(STAMP, stamp, path);
}

char *manifest_content(const char *path, const char *digest)
{
    return format_condition(CONTENT, digest, path);
}

char *manifest_executable(const char *path, const struct stat *info)
{
    return format_condition(EXECUTABLE, info->st_mode & S_IXUSR ? "yes" : "no", path);
}

/* make lists the folder of every target, so a listing does not show that a build cares for each
 * name. These are the kinds of files that people keep beside their sources. */
static const char *const note_kinds[] = {".md",    ".rst",  ".pdf", ".bak",    ".orig", "~",
                                         "README", "NOTES", "TODO", "LICENSE", NULL};
static const char *const data_kinds[] = {".txt",  ".html", ".png",   ".jpg",  ".svg",   ".log",
                                         ".out",  ".csv",  ".tsv",   ".json", ".jsonl", ".pkl",
                                         ".yaml", ".yml",  ".ipynb", NULL};

static const char *find_ending(const char *name, const char *const *endings)
{
    while (*endings && !g_str_has_suffix(name, *endings))
        endings++;
    return *endings;
}

static const char *kind_of_bystander(const char *name)
{
    if (*name == '.')
        return "hidden";
    if (g_str_equal(name, "CMakeLists.txt"))
        return NULL;
    const char *kind = find_ending(name, note_kinds);
    return kind ? kind : find_ending(name, data_kinds);
}

static char *format_names(const char *path, const char *const *names, const char *kinds)
{
    g_auto(GStrv) counted = g_strsplit(kinds, ",", -1);
    g_autoptr(GString) state = g_string_new(NULL);
    bool counts_all = g_str_equal(kinds, ALL_KINDS);
    for (; *names; names++) {
        const char *kind = kind_of_bystander(*names);
        if (depends_is_ignored(*names))
            continue;
        if (counts_all || (kind ? g_strv_contains((const char **)counted, kind)
                                : !depends_is_own_folder(path, *names)))
            g_string_append_printf(state, "%s/", *names);
    }
    g_autofree char *prefix = g_strconcat(kinds, ":", NULL);
    return format_hashed(NAMES, prefix, state->str, path);
}

static void add_kinds(GPtrArray *kinds, const char *const *names)
{
    for (; *names; names++) {
        const char *kind = kind_of_bystander(*names);
        if (kind && !g_strv_contains(words_lend(kinds), kind))
            words_add(kinds, kind);
    }
}

static bool is_read_whole(const char *folder, const char *const *names, const char *const *read)
{
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL);
        if (!g_strv_contains(read, *names) && **names != '.' && !find_ending(*names, note_kinds) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return true;
}

char *manifest_names(const char *path, const char *const *names, const char *const *read,
                     const char *const *wildcards)
{
    /* If nothing in the folder was read, then the build was there for the names alone. */
    if (!*read)
        return format_names(path, names, ALL_KINDS);
    g_autoptr(GPtrArray) kinds = words_new();
    if (is_read_whole(path, names, read))
        words_add_all(kinds, data_kinds);
    add_kinds(kinds, read);
    add_kinds(kinds, wildcards);
    g_autofree char *joined = g_strjoinv(",", (char **)words_lend(kinds));
    return format_names(path, names, joined);
}

char *manifest_work_dir(const char *path)
{
    return format_condition(WORK_DIR, "-", path);
}

char *manifest_machine(void)
{
    g_autoptr(GString) state = g_string_new(g_get_host_name());
    const char *const masks[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                 "ROCR_VISIBLE_DEVICES"};
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++)
        g_string_append_printf(state, " %s", g_getenv(masks[i]) ? g_getenv(masks[i]) : "all");
    return format_hashed(MACHINE, "", state->str, "");
}

typedef enum { UNTESTED, HOLDS, FAILS } Outcome;

struct ManifestChecker {
    char *work_dir;
    Digests *digests;
    pthread_mutex_t lock;
    GHashTable *outcomes; /* from a condition, or a manifest's digest, to its Outcome */
};

ManifestChecker *manifest_checker_new(const char *work_dir, Digests *digests)
{
    ManifestChecker *checker = g_new0(ManifestChecker, 1);
    checker->work_dir = file_real_path(work_dir);
    checker->digests = digests;
    pthread_mutex_init(&checker->lock, NULL);
    checker->outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return checker;
}

void manifest_checker_free(ManifestChecker *checker)
{
    if (!checker)
        return;
    g_hash_table_unref(checker->outcomes);
    pthread_mutex_destroy(&checker->lock);
    g_free(checker->work_dir);
    g_free(checker);
}

static Outcome recall(ManifestChecker *checker, const char *what)
{
    pthread_mutex_lock(&checker->lock);
    Outcome outcome = GPOINTER_TO_INT(g_hash_table_lookup(checker->outcomes, what));
    pthread_mutex_unlock(&checker->lock);
    return outcome;
}

static bool remember(ManifestChecker *checker, const char *what, bool holds)
{
    pthread_mutex_lock(&checker->lock);
    g_hash_table_insert(checker->outcomes, g_strdup(what), GINT_TO_POINTER(holds ? HOLDS : FAILS));
    pthread_mutex_unlock(&checker->lock);
    return holds;
}

/* Returns NULL if no condition of that kind holds for the path now. */
static char *write_again(const ManifestChecker *checker, char kind, const char *state,
                         const char *path)
{
    if (kind == WORK_DIR)
        return manifest_work_dir(checker->work_dir);
    if (kind == MACHINE)
        return manifest_machine();
    g_autofree char *absolute = file_path_from(checker->work_dir, path);
    struct stat info;
    if (stat(absolute, &info) != 0)
        return manifest_absent(path);
    if (kind == STAMP)
        return manifest_stamp(path, &info);
    if (kind == EXECUTABLE)
        return manifest_executable(path, &info);
    if (kind == CONTENT)
        return manifest_content(path, digests_of(checker->digests, path));
    if (kind == PLACE) {
        g_autofree char *real = file_real_path(path);
        return manifest_place(path, real);
    }
    if (kind == NAMES) {
        g_autofree char *kinds = g_strndup(state, strcspn(state, ":"));
        g_auto(GStrv) names = folder_list(path);
        return format_names(path, (const char **)names, kinds);
    }
    return NULL;
}

static bool condition_holds(ManifestChecker *checker, const char *condition)
{
    Outcome known = recall(checker, condition);
    if (known != UNTESTED)
        return known == HOLDS;
    g_auto(GStrv) parts = g_strsplit(condition, " ", 3);
    g_assert(g_strv_length(parts) == 3);
    g_autofree char *path = g_strcompress(parts[2]);
    g_autofree char *now = write_again(checker, *condition, parts[1], path);
    return remember(checker, condition, g_strcmp0(now, condition) == 0);
}

static bool is_about(const char *condition, const char *folder)
{
    g_autofree char *path = g_strcompress(strchr(condition + 2, ' ') + 1);
    return file_is_within(path, folder) && *condition != STAMP && *condition != WORK_DIR;
}

bool manifest_holds(ManifestChecker *checker, const char *path, const char *digest,
                    const char *folder)
{
    g_autofree char *question = g_strconcat(digest, folder, NULL);
    Outcome known = recall(checker, question);
    if (known != UNTESTED)
        return known == HOLDS;
    size_t size;
    g_autofree char *text = file_read(path, G_MAXINT, &size, NULL);
    g_autofree char *found =
        text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)size) : NULL;
    if (g_strcmp0(found, digest) != 0)
        return false;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if ((!folder || is_about(line, folder)) && !condition_holds(checker, line))
            return remember(checker, question, false);
    }
    return remember(checker, question, true);
}

void manifest_assume(ManifestChecker *checker, const char *const *conditions)
{
    for (; *conditions; conditions++) {
        if (recall(checker, *conditions) != HOLDS)
            remember(checker, *conditions, true);
    }
}

bool manifest_relies_on_absence(ManifestChecker *checker, const char *path)
{
    g_autofree char *condition = manifest_absent(path);
    return recall(checker, condition) == HOLDS;
}
