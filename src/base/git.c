#include "base/git.h"

#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

enum { MOST_OUTPUT = 1 << 30, SHA1_DIGITS = 40 };

static GStrv split_output(const GString *out, char terminator)
{
    GPtrArray *lines = words_new();
    for (const char *line = out->str, *end = line + out->len; line < end;) {
        const char *stop = memchr(line, terminator, end - line);
        stop = stop ? stop : end;
        g_ptr_array_add(lines, g_strndup(line, stop - line));
        line = stop + 1;
    }
    return words_finish(lines);
}

/* A hook's variables would lead git to the user's own index, wherever it is started. `index` may be
 * NULL. */
static GStrv run_git(const char *dir, const char *index, const char *const *args,
                     const Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "-uGIT_COMMON_DIR",
              "-uGIT_OBJECT_DIRECTORY");
    if (index)
        words_add_printf(argv, "GIT_INDEX_FILE=%s", index);
    words_add(argv, "git", "--no-optional-locks", "--literal-pathspecs");
    words_add_all(argv, args);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = words_lend(argv),
                                                       .dir = dir,
                                                       .cancel = cancel,
                                                       .keeps_secrets = true,
                                                       .whole_out = out,
                                                       .whole_out_limit = MOST_OUTPUT});
    if (child_succeeded(child))
        return split_output(out, g_strv_contains(args, "-z") ? '\0' : '\n');
    g_autofree char *why = child_explain(child);
    fail_work(error, "git: %s", why);
    return NULL;
}

GStrv git_lines(const char *dir, const char *const *args, GError **error)
{
    return run_git(dir, NULL, args, NULL, error);
}

char *git_ask(const char *dir, const char *const *args)
{
    g_auto(GStrv) lines = git_lines(dir, args, NULL);
    return lines && *lines && **lines ? g_strdup(*lines) : NULL;
}

Commit *commit_copy(const Commit *commit)
{
    Commit copy = {g_strdup(commit->hash),
                   g_strdup(commit->short_hash),
                   g_strdup(commit->author),
                   g_strdup(commit->subject),
                   commit->date,
                   g_strdupv(commit->parents)};
    return g_memdup2(&copy, sizeof copy);
}

void commit_free(Commit *commit)
{
    if (!commit)
        return;
    g_free(commit->hash);
    g_free(commit->short_hash);
    g_free(commit->author);
    g_free(commit->subject);
    g_strfreev(commit->parents);
    g_free(commit);
}

GPtrArray *git_log(const char *root, const char *const *args, GError **error)
{
    enum { HASH, SHORT_HASH, DATE, PARENTS, AUTHOR, SUBJECT, FIELDS };
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "log", "-z", "--no-show-signature", "--format=%H%n%h%n%ct%n%P%n%an%n%s");
    words_add_all(words, args);
    words_add(words, "--");
    g_auto(GStrv) records = git_lines(root, words_lend(words), error);
    if (!records)
        return NULL;
    GPtrArray *commits = g_ptr_array_new_with_free_func((GDestroyNotify)commit_free);
    for (char **record = records; *record; record++) {
        g_auto(GStrv) fields = g_strsplit(*record, "\n", FIELDS);
        if (g_strv_length(fields) < FIELDS)
            continue;
        Commit commit = {.hash = g_strdup(fields[HASH]),
                         .short_hash = g_strdup(fields[SHORT_HASH]),
                         .author = g_strdup(fields[AUTHOR]),
                         .subject = g_strdup(fields[SUBJECT]),
                         .date = g_ascii_strtod(fields[DATE], NULL),
                         .parents = g_strsplit(fields[PARENTS], " ", -1)};
        g_ptr_array_add(commits, g_memdup2(&commit, sizeof commit));
    }
    return commits;
}

static char *resolve(const char *root, const char *revision)
{
    g_autofree char *object =
        *revision == '-' ? NULL : git_ask(root, GIT_ARGS("rev-parse", "-q", "--verify", revision));
    g_autofree char *peeled = object ? g_strconcat(object, "^{commit}", NULL) : NULL;
    return peeled && *peeled != '^' ? git_ask(root, GIT_ARGS("rev-parse", "-q", "--verify", peeled))
                                    : NULL;
}

Commit *git_find_commit(const char *root, const char *revision, GError **error)
{
    g_autofree char *hash = resolve(root, revision);
    g_autoptr(GPtrArray) found = hash ? git_log(root, GIT_ARGS("-1", hash), NULL) : NULL;
    if (found && found->len)
        return g_ptr_array_steal_index(found, 0);
    g_autofree char *shallow = git_ask(root, GIT_ARGS("rev-parse", "--is-shallow-repository"));
    fail_input(error, "%s names no commit in %s%s", revision, root,
               g_strcmp0(shallow, "true") == 0 ? ", which is a shallow clone: fetch it first" : "");
    return NULL;
}

/* `args` list changes as a status and a path, or two paths for a rename or a copy. */
static void follow_renames(const char *root, const char *const *args, const char *path,
                           GPtrArray *paths)
{
    g_auto(GStrv) fields = git_lines(root, args, NULL);
    guint count = fields ? g_strv_length(fields) : 0;
    for (guint i = 0; i + 2 < count; i += *fields[i] == 'R' || *fields[i] == 'C' ? 3 : 2) {
        if (*fields[i] == 'R' && g_str_equal(fields[i + 2], path)) {
            path = fields[i + 1];
            words_add(paths, path);
        }
    }
}

/* Many small edits can hide a rename from a direct comparison, but not from the log. */
GStrv git_other_paths(const char *root, const char *hash, const char *path)
{
    GPtrArray *paths = words_new();
    follow_renames(root, GIT_ARGS("diff-index", "-z", "-M", "--name-status", "HEAD", "--"), path,
                   paths);
    const char *at_head = paths->len ? paths->pdata[0] : path;
    follow_renames(root,
                   GIT_ARGS("log", "-z", "--no-show-signature", "--follow",
                            "--format=", "--name-status", "--", at_head),
                   at_head, paths);
    follow_renames(root, GIT_ARGS("diff-index", "-z", "-M", "--name-status", hash, "--"), path,
                   paths);
    return words_finish(paths);
}

/* Returns the absolute path of one of a repository's own files, such as `objects`. */
static char *own_path(const char *git_dir, const char *name)
{
    g_autofree char *path =
        git_ask(git_dir, GIT_ARGS("--git-dir=.", "--work-tree=.", "rev-parse", "--git-path", name));
    return file_path_from(git_dir, path ? path : name);
}

static bool write_lines(const char *to, const char *name, const char *const *lines, GError **error)
{
    g_autofree char *path = g_build_filename(to, ".git", name, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *lines; lines++)
        g_string_append_printf(text, "%s\n", *lines);
    return file_write(path, text->str, text->len, error);
}

/* Runs git on the repository `git_dir`, but with the files and the index of the folder `to`. */
static GStrv run_git_for(const char *git_dir, const char *to, const char *const *args,
                         const Cancel *cancel, GError **error)
{
    g_autofree char *index = g_build_filename(to, ".git", "index", NULL);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "--git-dir", git_dir, "--work-tree", to, "-c", "core.sparseCheckout=false",
              "-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c",
              "core.fsmonitor=", "-c", "core.hooksPath=/dev/null");
    words_add_all(words, args);
    return run_git(to, index, words_lend(words), cancel, error);
}

static bool make_repository(const char *git_dir, const char *hash, const char *to, GError **error)
{
    const char *format = strlen(hash) == SHA1_DIGITS ? NULL : "--object-format=sha256";
    g_auto(GStrv) said = git_lines(
        to, GIT_ARGS("-c", "init.defaultRefFormat=files", "init", "-q", "--template=", format),
        error);
    const char *const *list_tags =
        GIT_ARGS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags");
    g_auto(GStrv) tags = said ? run_git_for(git_dir, to, list_tags, NULL, error) : NULL;
    g_autofree char *objects = own_path(git_dir, "objects");
    g_autofree char *shallow = own_path(git_dir, "shallow");
    g_autofree char *shallow_copy = g_build_filename(to, ".git", "shallow", NULL);
    return tags && write_lines(to, "objects/info/alternates", GIT_ARGS(objects), error) &&
           write_lines(to, "HEAD", GIT_ARGS(hash), error) &&
           write_lines(to, "packed-refs", (const char **)tags, error) &&
           (!g_file_test(shallow, G_FILE_TEST_EXISTS) || file_copy(shallow, shallow_copy, error));
}

/* A repository whose commits are to be written. Its working tree need not exist. */
typedef struct {
    const char *git_dir, *root;
} Repository;

/* A submodule that has since been moved or removed is still kept under its name. */
static char *find_kept_submodule(Repository outer, const char *outer_to, const char *path)
{
    const char *const *list_paths =
        GIT_ARGS("config", "-z", "--file=.gitmodules", "--get-regexp", "^submodule\\..*\\.path$");
    g_auto(GStrv) entries = git_lines(outer_to, list_paths, NULL);
    g_autofree char *ending = g_strconcat(".path\n", path, NULL);
    for (char **entry = entries; entry && *entry; entry++) {
        if (!g_str_has_suffix(*entry, ending))
            continue;
        (*entry)[strlen(*entry) - strlen(ending)] = '\0';
        g_autofree char *name = g_strconcat("modules/", strchr(*entry, '.') + 1, NULL);
        g_autofree char *kept = own_path(outer.git_dir, name);
        return g_file_test(kept, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&kept) : NULL;
    }
    return NULL;
}

static bool write_commit(Repository from, const char *hash, const char *to, const Cancel *cancel,
                         GError **error);

/* One that the user never fetched stays empty, as it is in the working tree. */
static bool write_submodule(Repository outer, const char *outer_to, const char *path,
                            const char *hash, const Cancel *cancel, GError **error)
{
    g_autofree char *root = g_build_filename(outer.root, path, NULL);
    g_autofree char *mark = g_build_filename(root, ".git", NULL);
    g_autofree char *git_dir = g_file_test(mark, G_FILE_TEST_EXISTS)
                                   ? git_ask(root, GIT_ARGS("rev-parse", "--absolute-git-dir"))
                                   : find_kept_submodule(outer, outer_to, path);
    g_autofree char *to = g_build_filename(outer_to, path, NULL);
    return !git_dir || write_commit((Repository){git_dir, root}, hash, to, cancel, error) ||
           fail_within(error,
                       "the submodule %s cannot be had at %.10s (`git fetch` in it may help)", path,
                       hash);
}

static bool write_commit(Repository from, const char *hash, const char *to, const Cancel *cancel,
                         GError **error)
{
    if (!folder_make(to, error) || !make_repository(from.git_dir, hash, to, error))
        return false;
    const char *const *read_tree =
        GIT_ARGS("read-tree", "-u", "--reset", "--no-recurse-submodules", hash);
    g_auto(GStrv) said = run_git_for(from.git_dir, to, read_tree, cancel, error);
    g_auto(GStrv) entries = said ? git_lines(to, GIT_ARGS("ls-files", "-z", "-s"), error) : NULL;
    /* An entry is "MODE HASH STAGE\tPATH", and a submodule has this mode. */
    static const char mode[] = "160000 ";
    for (char **entry = entries; entry && *entry; entry++) {
        if (!g_str_has_prefix(*entry, mode))
            continue;
        g_autofree char *inner = g_strndup(*entry + strlen(mode), strlen(hash));
        if (!write_submodule(from, to, strchr(*entry, '\t') + 1, inner, cancel, error))
            return false;
    }
    return entries != NULL;
}

bool git_write_commit(const char *root, const char *hash, const char *to, const Cancel *cancel,
                      GError **error)
{
    g_auto(GStrv) git_dir = git_lines(root, GIT_ARGS("rev-parse", "--absolute-git-dir"), error);
    return git_dir && write_commit((Repository){*git_dir, root}, hash, to, cancel, error);
}
