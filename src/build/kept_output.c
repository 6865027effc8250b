/* What running needs cannot be known before running, so this goes by names.
 *
 * A file that the build made is kept if a kept file or the run command names it, as a program names
 * its libraries. Since a name may be computed, libraries, GPU code and small files stay too, unless
 * they are of a kind that only a build reads. A file of the project is never copied, but linked to.
 *
 * A program may hold the path of the work tree, in which the next config is about to be built. That
 * path is replaced by the kept folder's, which is as long, so nothing in the file moves. */
#include "build/kept_output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secrets.h"
#include "base/words.h"

enum { LARGEST_UNNAMED = 256 << 10 };

typedef struct {
    const KeptOutput *request;
    GPtrArray *made;   /* the paths of the build's files that are not yet kept */
    GPtrArray *wanted; /* the paths that are kept, or about to be */
    GPtrArray *texts;  /* of GBytes: the run command and the kept files */
    bool has_script;
} Keeper;

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

static void list_made(Keeper *keeper, const char *folder)
{
    static const char *const skipped[] = {"CMakeFiles", "meson-private", "meson-info", "meson-logs",
                                          NULL};
    const KeptOutput *request = keeper->request;
    g_autofree char *absolute = g_strconcat(request->from, folder, NULL);
    g_auto(GStrv) names = folder_list(absolute);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, "/", *name, NULL);
        g_autofree char *full = g_strconcat(request->from, path, NULL);
        if (g_file_test(full, G_FILE_TEST_IS_REGULAR)) {
            if (!request->is_original(request->context, path) &&
                !g_str_equal(path, request->project->output))
                words_add(keeper->made, path);
        } else if (!g_file_test(full, G_FILE_TEST_IS_SYMLINK) && !g_strv_contains(skipped, *name)) {
            list_made(keeper, path);
        }
    }
}

static bool is_named(const Keeper *keeper, const char *path)
{
    for (guint i = 0; i < keeper->texts->len; i++) {
        size_t size;
        const void *text = g_bytes_get_data(keeper->texts->pdata[i], &size);
        if (size && memmem(text, size, name_of(path), strlen(name_of(path))))
            return true;
    }
    return false;
}

static bool matches(const char *pattern, const char *path)
{
    return g_regex_match_simple(pattern, name_of(path), G_REGEX_RAW, 0);
}

static bool holds_secret(const char *path)
{
    g_autofree char *text = file_read(path, LARGEST_UNNAMED, NULL, NULL);
    g_autofree char *masked = secrets_hide(text);
    return g_strcmp0(text, masked) != 0;
}

static bool may_be_needed(const Keeper *keeper, const char *path)
{
    g_autofree char *full = g_strconcat(keeper->request->from, path, NULL);
    struct stat info;
    if (lstat(full, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    if (matches("\\.(so(\\.[0-9.]+)?|cubin|fatbin|ptx|hsaco|co|spv)$", path))
        return true;
    return info.st_size <= LARGEST_UNNAMED && !(info.st_mode & S_IXUSR) &&
           !matches("\\.(o|obj|lo|a|la|d|Po|gch|pch|mod|ii?|s|c|cc|cpp|h|hpp|log|cmake|make|ninja|"
                    "rlib|rmeta)$|"
                    "^(\\.|Makefile$|CMakeCache\\.txt$|compile_commands\\.json$|config\\.status$)",
                    path) &&
           !holds_secret(full);
}

/* Other formats may hold checksums, which a changed path would break. */
static void move_paths(const KeptOutput *request, char *bytes, size_t size)
{
    if (!g_str_has_prefix(bytes, "\177ELF") && strlen(bytes) < size)
        return;
    /* The cache may be reached by several paths, so only the part within it is replaced. */
    const char *old = g_strrstr(request->from, "/builds/"),
               *new = g_strrstr(request->to, "/builds/");
    g_assert(old && new &&strlen(old) == strlen(new));
    size_t length = strlen(old);
    for (char *at = bytes; (at = memmem(at, bytes + size - at, old, length)); at += length)
        memcpy(at, new, length);
}

static bool keep_file(Keeper *keeper, const char *path, GError **error)
{
    g_autofree char *from = g_strconcat(keeper->request->from, path, NULL);
    g_autofree char *to = g_strconcat(keeper->request->to, path, NULL);
    g_autofree char *folder = g_path_get_dirname(to);
    size_t size;
    char *bytes = file_read(from, G_MAXSSIZE, &size, error);
    if (!bytes)
        return false;
    move_paths(keeper->request, bytes, size);
    keeper->has_script |= g_str_has_prefix(bytes, "#!") || g_str_has_suffix(path, ".py");
    g_ptr_array_add(keeper->texts, g_bytes_new_take(bytes, size));
    if (!folder_make(folder, error) || !file_write(to, bytes, size, error))
        return false;
    struct stat info;
    if (stat(from, &info) == 0)
        chmod(to, info.st_mode & 0777);
    return true;
}

static void want(Keeper *keeper, bool (*is_wanted)(const Keeper *, const char *))
{
    for (guint i = keeper->made->len; i-- > 0;) {
        if (is_wanted(keeper, keeper->made->pdata[i]))
            g_ptr_array_add(keeper->wanted, g_ptr_array_steal_index(keeper->made, i));
    }
}

/* A script's imports need not spell out their files' names. A link fails where a kept file or
 * folder has the name, and below a folder that is linked as a whole. */
static void link_originals(const Keeper *keeper)
{
    const KeptOutput *request = keeper->request;
    const GPtrArray *paths = request->project->paths;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *original = g_strconcat(request->project->dir, path, NULL);
        g_autofree char *link = g_strconcat(request->to, path, NULL);
        g_autofree char *folder = g_path_get_dirname(link);
        g_autofree char *real = file_real_path(folder);
        if (g_str_equal(real, folder) && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
            (keeper->has_script || is_named(keeper, path)) && symlink(original, link) != 0)
            continue;
    }
}

bool kept_output_write(const KeptOutput *request, GError **error)
{
    g_autoptr(GPtrArray) made = words_new();
    g_autoptr(GPtrArray) wanted = words_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Keeper keeper = {request, made, wanted, texts, false};
    for (const char *const *word = request->run; word && *word; word++)
        g_ptr_array_add(texts, g_bytes_new_static(*word, strlen(*word)));
    list_made(&keeper, "");
    words_add(wanted, request->project->output);
    want(&keeper, may_be_needed);
    for (guint i = 0; i < wanted->len; i++) {
        if (!keep_file(&keeper, wanted->pdata[i], error))
            return false;
        if (i + 1 == wanted->len)
            want(&keeper, is_named);
    }
    link_originals(&keeper);
    return true;
}
