/* Each commit is written into a scratch folder, and is run from the place there that answers to the
 * user's own folder. It is measured by its own spec, since flags and commands are part of a change.
 *
 * A commit borrows from the working tree only what cannot be the change itself: a spec that it
 * lacks, and the sources, scripts and data that the working tree's run read and git does not track.
 * Ignored code is probably generated from today's sources, and so is any library, so neither is
 * borrowed. A spec can also reach back into the working tree, by an absolute path, a link or a
 * variable. That would compare the tree with itself, so each commit's inputs are checked for it. */
#include "core/revisions.h"

#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "core/measure_again.h"
#include "core/run_options.h"
#include "core/spec_load.h"
#include "results/inputs.h"

struct Revisions {
    RevisionsRequest request;
    RunConfig *config;
    char *root;
    History *history;
    GHashTable *tracked; /* the working tree's files, as paths from the root */
    GPtrArray *borrowed; /* paths from the root, which a commit gets if it lacks them */
    GHashTable *noted;   /* the paths that the user has been told of */
    bool is_narrowed, searches;
};

void revision_free(Revision *revision)
{
    if (!revision)
        return;
    scratch_free(revision->scratch);
    run_config_free(revision->config);
    g_free(revision);
}

/* Returns the path from the root, or NULL if it lies outside. A link at its end is not followed. */
static char *path_in_tree(const Revisions *self, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, self->config->dir);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    g_autofree char *real_folder = file_real_path(folder);
    g_autofree char *real = g_build_filename(real_folder, name, NULL);
    if (!file_is_within(real, self->root))
        return NULL;
    const char *rest = real + strlen(self->root);
    return g_strdup(rest + (*rest == '/'));
}

/* The spec's repository counts, unless the user is in one that has it as a submodule. */
static char *find_root(const Spec *spec, GError **error)
{
    const char *const *top = GIT_ARGS("rev-parse", "--show-toplevel");
    g_autoptr(GError) failure = NULL;
    g_auto(GStrv) here = git_lines(spec->work_dir, top, &failure);
    g_autofree char *own = git_ask(spec->dir, top);
    g_autofree char *outer =
        git_ask(spec->dir, GIT_ARGS("rev-parse", "--show-superproject-working-tree"));
    if (here && *here && (!own || (outer && file_is_within(outer, *here))))
        return g_strdup(*here);
    if (!own)
        fail_input(error, "%s is in no git working tree (%s)", spec->dir,
                   failure ? failure->message : "its repository is bare");
    return g_steal_pointer(&own);
}

static bool list_tracked(Revisions *self, GError **error)
{
    g_auto(GStrv) paths =
        git_lines(self->root, GIT_ARGS("ls-files", "-z", "--recurse-submodules"), error);
    for (char **path = paths; path && *path; path++)
        g_hash_table_add(self->tracked, g_strdup(*path));
    return paths != NULL;
}

Revisions *revisions_new(const RevisionsRequest *request, GError **error)
{
    g_autoptr(Revisions) self = g_new(Revisions, 1);
    *self = (Revisions){
        .request = *request,
        .config = run_config_copy(request->config),
        .tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .borrowed = words_new(),
        .noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_autoptr(Spec) spec = spec_load_for_run(self->config, request->history, NULL, error);
    self->root = spec ? find_root(spec, error) : NULL;
    if (!self->root || !list_tracked(self, error))
        return NULL;
    for (guint i = 0; i < spec->files->len; i++) {
        char *path = path_in_tree(self, ((const SpecFile *)spec->files->pdata[i])->path);
        if (path)
            g_ptr_array_add(self->borrowed, path);
    }
    self->history = history_open(request->history, HISTORY_READ, error);
    return self->history ? g_steal_pointer(&self) : NULL;
}

void revisions_free(Revisions *self)
{
    if (!self)
        return;
    g_clear_pointer(&self->history, history_free);
    g_hash_table_unref(self->noted);
    g_ptr_array_unref(self->borrowed);
    g_hash_table_unref(self->tracked);
    g_free(self->root);
    run_config_free(self->config);
    g_free(self);
}

const char *revisions_root(const Revisions *self)
{
    return self->root;
}

void revisions_narrow_config(RunConfig *config, const GPtrArray *points)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < points->len; i++) {
        const Point *whole = points->pdata[i];
        Point *point = point_new(whole->count);
        point->count = 0;
        for (int at = 0; at < whole->count; at++) {
            if (!(whole->bindings[at].param.flags & PARAM_DERIVED))
                point->bindings[point->count++] = whole->bindings[at];
        }
        g_ptr_array_add(chosen, point);
    }
    run_config_reset(config, AFFECTS_SELECTION);
    config->filters = measure_again_filters(chosen);
    config->search.strategy = g_strdup("grid");
}

void revisions_narrow(Revisions *self, const Table *table, const GArray *rows)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(points, table_point(table, select_at(rows, i)));
    if (self->request.best || !points->len)
        return;
    revisions_narrow_config(self->config, points);
    self->is_narrowed = true;
}

static Revision *revision_new(const Revisions *self, const char *name, GError **error)
{
    g_autofree char *unique = g_strdup_printf("%08x-%.12s", g_str_hash(self->root), name);
    Scratch *scratch = scratch_new(unique, error);
    return scratch ? g_memdup2(&(Revision){.scratch = scratch}, sizeof(Revision)) : NULL;
}

/* Returns the id of the new run, or 0. */
static int64_t make_run(const Revisions *self, const RunConfig *config, GError **error)
{
    PrepareRequest request = {.history = self->request.history,
                              .config = config,
                              .tunes = self->request.best,
                              .listener = self->request.listener,
                              .cancel = self->request.cancel};
    return remeasure_prepare(&request, error);
}

/* Returns the run's results. What its benchmark writes stays out of the user's folder. */
static Ranked *prepare(const Revisions *self, Revision *revision, GError **error)
{
    g_free(revision->config->output_dir);
    revision->config->output_dir = g_build_filename(revision->scratch->path, "output", NULL);
    revision->run = make_run(self, revision->config, error);
    return revision->run ? query_load(self->history, &(Query){.id = revision->run}, error) : NULL;
}

static bool is_ignored(const Revisions *self, const char *path)
{
    g_autofree char *listed = git_ask(self->root, GIT_ARGS("ls-files", "--others", "--ignored",
                                                           "--exclude-standard", "--", path));
    return listed != NULL;
}

static void find_untracked_inputs(Revisions *self, const Run *run)
{
    g_autofree char *spec = path_in_tree(self, *self->config->spec.paths);
    g_autofree char *ignored_home =
        spec && is_ignored(self, spec) && strchr(spec, '/') ? g_path_get_dirname(spec) : NULL;
    g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        bool is_code = input_kind_is_kept(input->kind);
        g_autofree char *path =
            is_code || input->kind == INPUT_DATA ? path_in_tree(self, input->name) : NULL;
        if (!path || g_hash_table_contains(self->tracked, path))
            continue;
        if (!is_code || (ignored_home && file_is_within(path, ignored_home)) ||
            !is_ignored(self, path))
            words_add(self->borrowed, path);
    }
}

/* An installed copy of the code would be compared with itself. */
static void note_if_nothing_is_tested(const Revisions *self, const Run *run)
{
    g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        bool is_file = input_kind_is_under_test(input->kind) || input->kind == INPUT_DATA;
        g_autofree char *path = is_file ? path_in_tree(self, input->name) : NULL;
        if (path)
            return;
    }
    notes_add(self->request.notes,
              "warning: the benchmark reads no file of %s, so only its spec can differ",
              self->root);
}

Revision *revisions_build_working_tree(Revisions *self, GError **error)
{
    g_autoptr(Revision) revision = revision_new(self, "working", error);
    if (!revision)
        return NULL;
    revision->config = run_config_copy(self->config);
    g_autoptr(Ranked) ranked = prepare(self, revision, error);
    if (!ranked)
        return NULL;
    find_untracked_inputs(self, ranked->table->run);
    if (ranked->table->run->ok)
        note_if_nothing_is_tested(self, ranked->table->run);
    /* Two searches would try different configs, and leave little to compare. */
    self->searches = run_fact(ranked->table->run, FACT_SEARCH) != NULL;
    if (self->searches) {
        g_autoptr(GArray) rows = select_in_mesh_order(ranked->table);
        revisions_narrow(self, ranked->table, rows);
    }
    return g_steal_pointer(&revision);
}

/* Returns the path at which the commit, written in `tree`, has a file that has been renamed.
 * Returns NULL if the commit has the file at `path`, or not at all. */
static char *find_renamed(const Revisions *self, const Commit *commit, const char *tree,
                          const char *path)
{
    g_autofree char *own = g_build_filename(tree, path, NULL);
    if (!g_hash_table_contains(self->tracked, path) || g_file_test(own, G_FILE_TEST_EXISTS))
        return NULL;
    g_auto(GStrv) others = git_other_paths(self->root, commit->hash, path);
    for (char **other = others; *other; other++) {
        g_autofree char *file = g_build_filename(tree, *other, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            return g_strdup(*other);
    }
    return NULL;
}

static bool borrow_files(Revisions *self, const Commit *commit, const char *tree, GError **error)
{
    enum { MOST_NAMED = 6 };
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < self->borrowed->len; i++) {
        const char *path = self->borrowed->pdata[i];
        g_autofree char *from = g_build_filename(self->root, path, NULL);
        g_autofree char *to = g_build_filename(tree, path, NULL);
        g_autofree char *folder = g_path_get_dirname(to);
        g_autofree char *renamed = find_renamed(self, commit, tree, path);
        if (renamed && g_hash_table_add(self->noted, g_strdup(renamed)))
            notes_add(self->request.notes, "%s has %s as %s", commit->short_hash, path, renamed);
        if (renamed || g_file_test(to, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK) ||
            !g_file_test(from, G_FILE_TEST_IS_REGULAR))
            continue;
        if (!folder_make(folder, error) || !file_copy(from, to, error))
            return false;
        if (g_hash_table_add(self->noted, g_strdup(path)) && count++ < MOST_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", path);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    if (count)
        notes_add(self->request.notes, "%s lacks %s, and gets the working tree's",
                  commit->short_hash, names->str);
    return true;
}

/* A name stays as the user typed it if it leads to the right file from the new folder. */
static void move_paths(const Revisions *self, const Commit *commit, GStrv paths, const char *tree,
                       const char *dir)
{
    for (char **path = paths; path && *path; path++) {
        g_autofree char *within = path_in_tree(self, *path);
        g_autofree char *renamed = within ? find_renamed(self, commit, tree, within) : NULL;
        g_autofree char *moved = within ? g_build_filename(tree, renamed ? renamed : within, NULL)
                                        : g_canonicalize_filename(*path, self->config->dir);
        g_autofree char *as_typed = g_canonicalize_filename(*path, dir);
        if (!g_str_equal(moved, as_typed)) {
            g_free(*path);
            *path = g_steal_pointer(&moved);
        }
    }
}

static RunConfig *config_for_tree(const Revisions *self, const Commit *commit, const char *tree,
                                  GError **error)
{
    g_autoptr(RunConfig) config = run_config_copy(self->config);
    g_autofree char *here = file_real_path(config->dir);
    if (file_is_within(here, self->root)) {
        g_free(config->dir);
        config->dir = g_build_filename(tree, here + strlen(self->root), NULL);
    }
    move_paths(self, commit, config->spec.paths, tree, config->dir);
    move_paths(self, commit, config->spec.shapes, tree, config->dir);
    return folder_make(config->dir, error) ? g_steal_pointer(&config) : NULL;
}

static bool has_same_content(const char *path, const char *other)
{
    g_autoptr(GMappedFile) a = g_mapped_file_new(path, false, NULL);
    g_autoptr(GMappedFile) b = g_mapped_file_new(other, false, NULL);
    if (!a || !b)
        return false;
    g_autoptr(GBytes) first = g_mapped_file_get_bytes(a);
    g_autoptr(GBytes) second = g_mapped_file_get_bytes(b);
    return g_bytes_equal(first, second);
}

static bool check_inputs(Revisions *self, const Run *run, const char *tree, GError **error)
{
    g_autoptr(GPtrArray) inputs = inputs_sorted(run->inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (!input_kind_is_under_test(input->kind) && input->kind != INPUT_DATA)
            continue;
        g_autofree char *real =
            file_is_within(input->name, tree) ? file_real_path(input->name) : g_strdup(input->name);
        g_autofree char *path = file_is_within(real, tree) ? NULL : path_in_tree(self, real);
        g_autofree char *own = path ? g_build_filename(tree, path, NULL) : NULL;
        if (!own || has_same_content(real, own))
            continue;
        if (g_hash_table_contains(self->tracked, path) || input->kind == INPUT_LIBRARY)
            return fail_input(error,
                              "it used %s of the working tree, and not its own: the spec must "
                              "build it, and reach it by a relative path",
                              path);
    }
    return true;
}

static bool check_works(const Table *table, GError **error)
{
    if (table->run->ok)
        return true;
    if (!table_size(table))
        return fail_input(error, "it has no such point");
    const Row *first = table_row(table, 0);
    return fail_input(error, "no point works (%s%s%s)", status_name(first->status),
                      first->error ? ": " : "", first->error ? first->error : "");
}

/* Messages name files as the repository does, since the scratch folder is about to go. */
static void pass_error(GError **error, const GError *failure, const Commit *commit,
                       const char *tree)
{
    g_autofree char *prefix = g_strconcat(tree, "/", NULL);
    g_autoptr(GString) message = g_string_new(failure->message);
    g_string_replace(message, prefix, "", 0);
    g_set_error(error, KBENCH_ERROR, error_exit_status(failure), "at %s: %s", commit->short_hash,
                message->str);
}

Revision *revisions_build(Revisions *self, const Commit *commit, bool *is_broken, GError **error)
{
    g_autoptr(Revision) revision = revision_new(self, commit->hash, error);
    if (!revision)
        return NULL;
    g_autofree char *tree = g_build_filename(revision->scratch->path, "tree", NULL);
    g_autoptr(GError) failure = NULL;
    bool is_written =
        git_write_commit(self->root, commit->hash, tree, self->request.cancel, &failure) &&
        borrow_files(self, commit, tree, &failure);
    revision->config = is_written ? config_for_tree(self, commit, tree, &failure) : NULL;
    g_autoptr(Ranked) ranked = revision->config ? prepare(self, revision, &failure) : NULL;
    bool works = ranked && check_works(ranked->table, &failure);
    if (works && check_inputs(self, ranked->table->run, tree, &failure))
        return g_steal_pointer(&revision);
    if (!failure || cancel_fired(self->request.cancel))
        return NULL;
    if (is_broken)
        *is_broken = !works && error_exit_status(failure) == EXIT_INPUT;
    pass_error(error, failure, commit, tree);
    return NULL;
}

static void add_winners(GPtrArray *points, const Ranking *ranking)
{
    for (size_t i = 0; i < ranking->problem_count; i++) {
        if (ranking->best[i] != NO_ROW)
            g_ptr_array_add(points, table_point(ranking->table, ranking->best[i]));
    }
}

static bool has_params_of(const Table *table, const Table *other)
{
    for (int i = 0; i < (int)other->params->len; i++) {
        Param param = table_param(other, i)->param;
        if (!(param.flags & PARAM_DERIVED) && table_find_param(table, param.name) < 0)
            return false;
    }
    return true;
}

/* Two searches of the same code end on different winners, and the luck of one is no change. So each
 * side gets a new run, in which it chooses among the winners of both. */
static bool share_winners(const Revisions *self, const Revision *base, const Revision *other,
                          RemeasureRequest *request, GError **error)
{
    g_autoptr(Ranked) a = query_load(self->history, &request->base, error);
    g_autoptr(Ranked) b = a ? query_load(self->history, &request->other, error) : NULL;
    if (!b)
        return false;
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    add_winners(points, a->ranking);
    add_winners(points, b->ranking);
    if (!points->len || !has_params_of(a->table, b->table) || !has_params_of(b->table, a->table))
        return true;
    g_autoptr(RunConfig) base_config = run_config_copy(base->config);
    g_autoptr(RunConfig) other_config = run_config_copy(other->config);
    revisions_narrow_config(base_config, points);
    revisions_narrow_config(other_config, points);
    request->base.id = make_run(self, base_config, error);
    request->other.id = request->base.id ? make_run(self, other_config, error) : 0;
    return request->other.id != 0;
}

ComparedRuns *revisions_compare(Revisions *self, const Revision *base, const Revision *other,
                                double threshold, GError **error)
{
    RankOptions rank = {self->config->problem, self->config->tune, self->request.metric};
    RemeasureRequest request = {
        .history = self->history,
        .base = {.id = base->run, .rank = rank},
        .other = {.id = other->run, .rank = rank},
        .options = {self->is_narrowed ? self->config->filters : NULL, self->request.best,
                    .threshold = threshold},
        .limits = self->request.limits,
        .listener = self->request.listener,
        .cancel = self->request.cancel,
    };
    if (self->request.best && self->searches && !share_winners(self, base, other, &request, error))
        return NULL;
    return compare_in_pairs(&request, error);
}

ComparedRuns *revisions_compare_against(const RevisionsRequest *request, const char *revision,
                                        GError **error)
{
    g_autoptr(Revisions) self = revisions_new(request, error);
    g_autoptr(Commit) commit = self ? git_find_commit(self->root, revision, error) : NULL;
    if (!commit)
        return NULL;
    notes_add(request->notes, "building the working tree");
    g_autoptr(Revision) other = revisions_build_working_tree(self, error);
    if (!other)
        return NULL;
    notes_add(request->notes, "building %s %s", commit->short_hash, commit->subject);
    g_autoptr(Revision) base = revisions_build(self, commit, NULL, error);
    return base ? revisions_compare(self, base, other, request->threshold, error) : NULL;
}
