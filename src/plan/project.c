#include "plan/project.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/loader.h"
#include "base/protect.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"
#include "build/depends.h"
#include "build/installed.h"

/* These bound what a run in a large repository spends before it begins. */
enum { MOST_FOLDERS = 1000, MOST_FIRST_CONTENTS = 200, LARGEST_FIRST_CONTENT = 256 << 10 };

struct Project {
    const Spec *spec;
    const char *cache;
    Watch *watch;
    Installed *installed;
    GQueue unwalked; /* folders, the shallowest first */
    GHashTable *walked;
    GHashTable *links;          /* from a file or a folder to the words of the links to it */
    GHashTable *searched;       /* the set of the folders, not walked, whose links are known */
    GHashTable *first_contents; /* from a path to GBytes */
};

Project *project_new(const Spec *spec, const char *cache, Watch *watch)
{
    Project *project = g_new0(Project, 1);
    project->spec = spec;
    project->cache = cache;
    project->watch = watch;
    project->installed = installed_new(spec->dir, NULL);
    project->walked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    project->links =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    project->searched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    project->first_contents =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return project;
}

void project_free(Project *project)
{
    if (!project)
        return;
    installed_free(project->installed);
    g_hash_table_unref(project->walked);
    g_hash_table_unref(project->links);
    g_hash_table_unref(project->searched);
    g_hash_table_unref(project->first_contents);
    g_free(project);
}

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *extension = strrchr(path, '.');
    return extension && g_strv_contains(extensions, extension);
}

static bool has_script_name(const char *path)
{
    static const char *const extensions[] = {".sh", ".bash", ".py",  ".pl", ".pm",  ".rb",
                                             ".js", ".jl",   ".lua", ".R",  ".awk", NULL};
    return has_extension(path, extensions);
}

static bool is_for_compiler(const char *path)
{
    static const char *const extensions[] = {
        ".c",  ".h",   ".cc",   ".cpp",   ".cxx", ".C",    ".hpp",  ".hh", ".inc", ".cu", ".cuh",
        ".cl", ".hip", ".mojo", ".metal", ".ptx", ".glsl", ".wgsl", ".rs", ".o",   ".a",  NULL};
    return has_extension(path, extensions);
}

bool project_is_script(const char *path)
{
    return has_script_name(path) ||
           (g_file_test(path, G_FILE_TEST_IS_REGULAR) && depends_is_program(path));
}

static bool is_installed(const Project *project, const char *path)
{
    g_autofree char *real = file_real_path(path);
    return installed_holds(project->installed, real);
}

InputKind project_kind_of(const Project *project, const char *path)
{
    if (is_installed(project, path))
        return INPUT_SYSTEM;
    if (is_for_compiler(path))
        return INPUT_SOURCE;
    if (project_is_script(path))
        return INPUT_SCRIPT;
    return loader_is_binary(path) ? INPUT_LIBRARY : INPUT_DATA;
}

bool project_is_kbench_file(const Project *project, const char *path)
{
    const Spec *spec = project->spec;
    for (guint i = 0; i < spec->files->len; i++) {
        const SpecFile *file = spec->files->pdata[i];
        g_autofree char *absolute = g_canonicalize_filename(file->path, spec->work_dir);
        if (g_str_equal(absolute, path))
            return true;
    }
    return file_is_within(path, project->cache) || protect_is_history(path);
}

char *project_source_of(const char *path)
{
    const char *cache = g_str_has_suffix(path, ".pyc") ? g_strrstr(path, "/__pycache__/") : NULL;
    if (!cache)
        return g_strdup(path);
    const char *name = cache + strlen("/__pycache__/");
    return g_strdup_printf("%.*s/%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."),
                           name);
}

/* Python tells that a module has changed only by its size and the second of its date. So it would
 * run the old code of one that was saved twice in a second. */
static void remove_if_stale(const char *compiled)
{
    g_autofree char *source = project_source_of(compiled);
    struct stat made, saved;
    if (!g_str_equal(source, compiled) && stat(compiled, &made) == 0 && stat(source, &saved) == 0 &&
        made.st_mtim.tv_sec == saved.st_mtim.tv_sec &&
        made.st_mtim.tv_nsec <= saved.st_mtim.tv_nsec)
        unlink(compiled);
}

/* A script is known to matter only once it has been read, and by then it may have been saved. */
static void keep_first_content(Project *project, const char *path)
{
    if (g_hash_table_size(project->first_contents) >= MOST_FIRST_CONTENTS ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    size_t size;
    char *bytes = file_read(path, LARGEST_FIRST_CONTENT, &size, NULL);
    if (bytes)
        g_hash_table_insert(project->first_contents, g_strdup(path), g_bytes_new_take(bytes, size));
}

GBytes *project_first_content(const Project *project, const char *path)
{
    return g_hash_table_lookup(project->first_contents, path);
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, F_OK) == 0;
}

static bool is_users_folder(const Project *project, const char *folder)
{
    static const char *const special[] = {"/proc", "/sys", "/dev", "/run"};
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++) {
        if (file_is_within(folder, special[i]) && !file_is_within(project->spec->dir, special[i]))
            return false;
    }
    return !is_installed(project, folder) && !file_is_within(folder, project->cache) &&
           !holds(folder, "pyvenv.cfg") && !holds(folder, "conda-meta");
}

/* These hold much that has nothing to do with the spec, so what is below them is left out. */
static bool is_crowded(const char *folder)
{
    struct stat info;
    return file_is_within(g_get_home_dir(), folder) ||
           (stat(folder, &info) == 0 && info.st_mode & S_ISVTX);
}

/* A read through a link is reported in the folder of the file itself. A link to a folder above it
 * leads to all that the project has, and so says nothing. */
static void follow_link(Project *project, const char *link)
{
    if (!g_file_test(link, G_FILE_TEST_IS_SYMLINK) || !g_file_test(link, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *real = file_real_path(link);
    if (file_is_within(link, real))
        return;
    g_autofree char *folder = g_path_get_dirname(real);
    if (g_file_test(real, G_FILE_TEST_IS_REGULAR) && is_users_folder(project, folder))
        watch_add(project->watch, folder);
    GPtrArray *links = g_hash_table_lookup(project->links, real);
    if (!links)
        g_hash_table_insert(project->links, g_strdup(real), links = words_new());
    words_add(links, link);
}

void project_add_links_to(const Project *project, const char *path, GPtrArray *paths)
{
    if (!g_hash_table_size(project->links))
        return;
    g_autofree char *real = file_real_path(path);
    g_autofree char *start = g_strdup(real);
    for (char *slash; (slash = strrchr(start, '/')); *slash = '\0') {
        const GPtrArray *links = g_hash_table_lookup(project->links, start);
        for (guint i = 0; links && i < links->len; i++)
            words_add_printf(paths, "%s%s", (const char *)links->pdata[i], real + strlen(start));
    }
}

static void walk_folder(Project *project, const char *folder)
{
    watch_add(project->watch, folder);
    bool goes_deeper = !is_crowded(folder);
    g_auto(GStrv) names = folder_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        follow_link(project, path);
        if (g_str_has_suffix(path, ".pyc"))
            remove_if_stale(path);
        else if (has_script_name(path))
            keep_first_content(project, path);
        else if (**name != '.' && !is_for_compiler(path) &&
                 (goes_deeper || g_str_equal(*name, "__pycache__")) &&
                 g_file_test(path, G_FILE_TEST_IS_DIR) && !holds(path, OWN_FOLDER_MARK))
            g_queue_push_tail(&project->unwalked, g_steal_pointer(&path));
    }
}

static void walk(Project *project)
{
    while (project->unwalked.length) {
        g_autofree char *folder = g_queue_pop_head(&project->unwalked);
        if (project->watch && g_hash_table_size(project->walked) < MOST_FOLDERS &&
            g_hash_table_add(project->walked, file_real_path(folder)) &&
            is_users_folder(project, folder))
            walk_folder(project, folder);
    }
}

static void add_folder(Project *project, const char *folder)
{
    g_queue_push_tail(&project->unwalked, g_canonicalize_filename(folder, project->spec->work_dir));
}

/* The folder of a file that matters is watched even if the project is too large to watch whole. */
static void watch_only(Project *project, const char *folder)
{
    if (!project->watch || !is_users_folder(project, folder) || !watch_add(project->watch, folder))
        return;
    g_autofree char *compiled = g_build_filename(folder, "__pycache__", NULL);
    if (holds(folder, "__pycache__"))
        walk_folder(project, compiled);
}

/* A library is often a link to one of its versions, and its folder may be one too. */
static void follow_links_in(Project *project, const char *folder)
{
    if (!project->watch || !is_users_folder(project, folder) || is_crowded(folder) ||
        g_hash_table_contains(project->walked, folder) ||
        !g_hash_table_add(project->searched, g_strdup(folder)))
        return;
    follow_link(project, folder);
    g_auto(GStrv) names = folder_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        follow_link(project, path);
    }
}

static void add_repository(Project *project)
{
    g_autofree char *folder = g_strdup(project->spec->dir);
    while (*folder && !holds(folder, ".git"))
        *strrchr(folder, '/') = '\0';
    if (*folder)
        add_folder(project, folder);
}

static GStrv split_search_path(const char *variable)
{
    return g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", -1);
}

bool project_is_shared(const Project *project, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (is_crowded(parent))
        return !g_str_equal(parent, project->spec->dir);
    g_auto(GStrv) folders = split_search_path("PATH");
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, project->spec->work_dir);
        if (g_str_equal(absolute, parent))
            return !file_is_within(path, project->spec->dir);
    }
    return false;
}

void project_watch(Project *project, const char *const *files)
{
    add_folder(project, project->spec->dir);
    add_folder(project, project->spec->work_dir);
    for (; *files; files++) {
        g_autofree char *folder = g_path_get_dirname(*files);
        watch_only(project, folder);
        add_folder(project, folder);
    }
    g_auto(GStrv) modules = split_search_path("PYTHONPATH");
    for (char **folder = modules; *folder; folder++)
        add_folder(project, *folder);
    add_repository(project);
    walk(project);

    g_autofree char *self = file_real_path(SPAWN_SELF);
    g_autofree char *ours = g_path_get_dirname(self);
    for (const char *const *name = (const char *[]){"LD_LIBRARY_PATH", "PATH", NULL}; *name;
         name++) {
        g_auto(GStrv) folders = split_search_path(*name);
        for (char **folder = folders; *folder; folder++) {
            g_autofree char *absolute = g_canonicalize_filename(*folder, project->spec->work_dir);
            if (g_str_equal(absolute, ours))
                continue;
            watch_only(project, absolute);
            if (!g_str_equal(*name, "PATH"))
                follow_links_in(project, absolute);
        }
    }
}

static void watch_path(Project *project, const char *path, const char *from)
{
    g_autofree char *absolute = g_canonicalize_filename(path, from);
    g_autofree char *above = g_path_get_dirname(absolute);
    /* Only the start of a path may be written out, as in ../lib/k_%d.so. */
    bool is_folder = g_file_test(absolute, G_FILE_TEST_IS_DIR);
    const char *folder = is_folder ? absolute : above;
    if (g_str_equal(folder, "/") || !g_file_test(folder, G_FILE_TEST_IS_DIR) ||
        holds(folder, OWN_FOLDER_MARK))
        return;
    watch_only(project, folder);
    follow_links_in(project, folder);
    if (is_folder && !file_is_within(project->spec->dir, folder))
        add_folder(project, folder);
}

/* Returns the text with the paths that variables hold, both in place of $NAME and at its end. */
static GString *expand_variables(const char *text, size_t size)
{
    GString *expanded = g_string_new_len(text, (gssize)size);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name);
        if (!value || !strchr(value, '/') || !environment_counts(*name) ||
            g_str_equal(*name, "PATH") || !text_mentions(text, size, *name))
            continue;
        g_autofree char *braced = g_strdup_printf("${%s}", *name);
        g_autofree char *bare = g_strdup_printf("$%s", *name);
        g_string_replace(expanded, braced, value, 0);
        g_string_replace(expanded, bare, value, 0);
        g_string_append_printf(expanded, "\n%s", value);
    }
    return expanded;
}

void project_watch_paths_in(Project *project, const char *text, size_t size, const char *folder)
{
    /* Such a script often computes the path of a neighbouring folder. */
    if (text_mentions(text, size, "sys.path")) {
        g_autofree char *above = g_path_get_dirname(folder);
        add_folder(project, above);
    }
    g_autoptr(GString) expanded = expand_variables(text, size);
    g_autoptr(GRegex) regex = g_regex_new(
        "(?<![\\w.+@/-])(?=[\\w.+@-]*+/[\\w.]|\\.\\.[\"'])[\\w.+@/-]++", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, expanded->str, (gssize)expanded->len, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 0);
        /* It may follow a variable, as in $(dirname $0)/../lib. */
        const char *upwards = strstr(path, "..");
        if (upwards)
            watch_path(project, upwards, folder);
        if (upwards || *path == '/')
            watch_path(project, path, project->spec->work_dir);
    }
    walk(project);
}
