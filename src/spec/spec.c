#include "spec/spec.h"

#include <stdarg.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "spec/baseline.h"
#include "spec/custom.h"
#include "spec/kernel.h"
#include "spec/keys.h"
#include "spec/shapes.h"
#include "spec/source.h"
#include "spec/tuning.h"

SpecFile *spec_file_new(const char *path, const char *text)
{
    SpecFile *file = g_new(SpecFile, 1);
    *file = (SpecFile){g_strdup(path), g_strdup(text)};
    return file;
}

void spec_file_free(SpecFile *file)
{
    if (!file)
        return;
    g_free(file->path);
    g_free(file->text);
    g_free(file);
}

static const SpecFile *find_file(const GPtrArray *files, const char *path)
{
    for (unsigned i = 0; files && i < files->len; i++) {
        const SpecFile *file = files->pdata[i];
        if (g_str_equal(file->path, path))
            return file;
    }
    return NULL;
}

/* In our own folder the path stays as it was typed, so that an error names it that way. */
static char *read_file(const Spec *spec, const char *path, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = file_path_from(spec->work_dir, path);
    return file_read_text(g_str_equal(here, spec->work_dir) ? path : absolute, NODE_MAX_BYTES,
                          error);
}

/* Reads a file once, and adds it to the spec's `files`, which own it. */
static const SpecFile *open_file(Spec *spec, const SpecRequest *request, const char *path,
                                 GError **error)
{
    const SpecFile *opened = find_file(spec->files, path);
    if (opened)
        return opened;
    const SpecFile *kept = find_file(request->kept_files, path);
    g_autofree char *text = kept ? g_strdup(kept->text) : read_file(spec, path, error);
    if (!text)
        return NULL;
    SpecFile *file = spec_file_new(path, text);
    g_ptr_array_add(spec->files, file);
    return file;
}

/* A file that a run has kept was accepted when the run began, and must go on giving its points. */
static NodeTree *read_tree(const SpecRequest *request, const SpecFile *file, GError **error)
{
    g_autoptr(NodeTree) tree = node_tree_new(file->text, file->path, error);
    bool is_kept = find_file(request->kept_files, file->path) != NULL;
    if (!tree || (!is_kept && !node_tree_check_keys(tree, file->path, error)))
        return NULL;
    return g_steal_pointer(&tree);
}

static bool read_specs(Spec *spec, const SpecRequest *request, GError **error)
{
    g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func((GDestroyNotify)node_tree_free);
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    for (char **path = request->paths; *path; path++) {
        const SpecFile *file = open_file(spec, request, *path, error);
        NodeTree *tree = file ? read_tree(request, file, error) : NULL;
        if (!tree)
            return false;
        g_ptr_array_add(trees, tree);
        SpecReader reader = {spec, space_add_subspace(spec->space->subspaces), *path, NULL};
        if (!keys_read(reader, tree->root, roots, error))
            return false;
        g_ptr_array_add(roots, (void *)tree->root);
    }
    return true;
}

static const char *stem_of_source(const char *file)
{
    g_autofree char *filled = source_fill_variables(file, NULL);
    return source_stem(filled ? filled : file);
}

/* `*stem` is left as it is unless the file names a source. */
static bool read_shape_file(Spec *spec, const SpecRequest *request, const SpecFile *file,
                            const char **stem, GError **error)
{
    Subspace *subspace = space_add_subspace(spec->space->shapes);
    if (shapes_are_table(file))
        return shapes_read_table(spec, subspace, file, error);
    g_autoptr(NodeTree) tree = read_tree(request, file, error);
    const Node *source = tree ? node_get(tree->root, "file") : NULL;
    if (source && source->text && *source->text && !node_is_null(source))
        *stem = stem_of_source(source->text);
    return tree &&
           keys_read((SpecReader){spec, subspace, file->path, NULL}, tree->root, NULL, error) &&
           (find_file(request->kept_files, file->path) ||
            shapes_check_names(spec, subspace, file->path, error));
}

static bool read_shapes(Spec *spec, const SpecRequest *request, GError **error)
{
    for (char **path = request->shapes; path && *path; path++) {
        const SpecFile *file = open_file(spec, request, *path, error);
        const char *stem = source_stem(*path);
        if (!file || !read_shape_file(spec, request, file, &stem, error))
            return false;
        const GPtrArray *shapes = spec->space->shapes;
        shapes_warn_if_foreign(spec, shapes->pdata[shapes->len - 1], file->path);
        if (!spec->shape_stem)
            spec->shape_stem = stem;
    }
    return true;
}

static bool read_overrides(Space *space, GStrv texts, bool replaces, GError **error)
{
    for (; texts && *texts; texts++) {
        if (!space_add_override(space, *texts, replaces, error))
            return fail_within(error, "%s %s", replaces ? "--set" : "--param", *texts);
    }
    return true;
}

/* A run's candidates join the spec's files, so that a resumed run has the same ones. */
static const SpecFile *open_pool(Spec *spec, const SpecRequest *request, const Subspace *subspace,
                                 GError **error)
{
    if (subspace->pool.path)
        return open_file(spec, request, subspace->pool.path, error);
    g_autofree char *name =
        g_strdup_printf("the top %d of run %s", subspace->pool.top, subspace->pool.run);
    if (!find_file(spec->files, name) && !find_file(request->kept_files, name)) {
        const PoolHost *host = request->pool_host;
        g_autofree char *text = host->read_run(host, subspace->pool.run, subspace->pool.top, error);
        if (!text)
            return NULL;
        g_ptr_array_add(spec->files, spec_file_new(name, text));
    }
    return open_file(spec, request, name, error);
}

static bool apply_pool(Spec *spec, const SpecRequest *request, Subspace *subspace, GError **error)
{
    if (!subspace->pool.where)
        return true;
    if (!request->pool_host)
        return fail_input(error, "%s: this command takes no pool", subspace->pool.where);
    const SpecFile *table = open_pool(spec, request, subspace, error);
    return (table && pool_apply(spec, subspace, table, request->pool_host, error)) ||
           fail_within(error, "%s", subspace->pool.where);
}

/* Pools are applied between reading the overrides and applying them. A pool needs their names, and
 * its candidates are overridden too. */
static bool apply_overrides(Spec *spec, const SpecRequest *request, GError **error)
{
    Space *space = spec->space;
    if (!read_overrides(space, request->sets, true, error) ||
        !read_overrides(space, request->params, false, error))
        return false;
    for (unsigned i = 0; i < space->subspaces->len; i++) {
        Subspace *subspace = space->subspaces->pdata[i];
        g_autoptr(GPtrArray) constants = g_ptr_array_new();
        g_ptr_array_add(constants, subspace->constants);
        if (!apply_pool(spec, request, subspace, error) ||
            !space_override(space, subspace->groups, true, error) ||
            !space_override(space, constants, false, error))
            return false;
    }
    return true;
}

static bool check_build(const Spec *spec, GError **error)
{
    if (!spec->build.words)
        return !spec->output ||
               fail_input(error, "%s: it names what a build makes, but there is no build key",
                          spec->output_where);
    for (char **word = spec->build.words; *word; word++) {
        if (strstr(*word, "{out}"))
            return true;
    }
    return spec->output || fail_input(error,
                                      "%s: nothing says where the program goes (write it to "
                                      "{out}, or name the file that it makes with output)",
                                      spec->build.where);
}

static const char *choose_stem(const Spec *spec, const char *path)
{
    if (!spec->file)
        return spec->name ? text_intern(spec->name) : source_stem(path);
    return stem_of_source(spec->file);
}

static void env_entry_free(void *data)
{
    EnvEntry *entry = data;
    g_free(entry->name);
    g_free(entry->value);
    g_free(entry->where);
    g_free(entry);
}

Spec *spec_load(const SpecRequest *request, GError **error)
{
    if (!request->paths || !*request->paths) {
        fail_input(error, "no spec is given (name a YAML file)");
        return NULL;
    }
    g_autoptr(Spec) spec = g_new0(Spec, 1);
    spec->work_dir = request->dir ? g_strdup(request->dir) : g_get_current_dir();
    spec->dir = source_folder_of(*request->paths, spec->work_dir);
    spec->env = g_ptr_array_new_with_free_func(env_entry_free);
    spec->files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    spec->warnings = g_ptr_array_new_with_free_func(g_free);
    spec->space = space_new();
    spec->tuning = g_new0(Tuning, 1);
    if (!read_specs(spec, request, error) || !read_shapes(spec, request, error) ||
        !apply_overrides(spec, request, error))
        return NULL;
    spec->stem = choose_stem(spec, *request->paths);
    if (!custom_add_points(spec, error) || !sweep_collapse(spec, error) ||
        !check_build(spec, error) || !names_check(spec, error) ||
        !baseline_check_metrics(spec, error) || (spec->kernel && !kernel_check_file(spec, error)))
        return NULL;
    if (!spec->name)
        spec->name = g_strdup(spec->stem);
    return g_steal_pointer(&spec);
}

static void command_line_clear(CommandLine *command)
{
    g_strfreev(command->words);
    g_free(command->where);
}

void spec_free(Spec *spec)
{
    if (!spec)
        return;
    g_free(spec->name);
    g_free(spec->dir);
    g_free(spec->work_dir);
    g_free(spec->file);
    g_free(spec->file_where);
    g_strfreev(spec->problem);
    g_strfreev(spec->tune);
    g_free(spec->split_where);
    command_line_clear(&spec->build);
    command_line_clear(&spec->run);
    g_free(spec->output);
    g_free(spec->output_where);
    g_ptr_array_unref(spec->env);
    g_strfreev(spec->artifacts.words);
    g_free(spec->artifacts.where);
    g_strfreev(spec->depends);
    g_free(spec->depends_where);
    g_clear_pointer(&spec->measure.regex, g_regex_unref);
    g_free(spec->measure.where);
    g_strfreev(spec->measure.stats.words);
    g_free(spec->measure.stats.where);
    g_free(spec->measure.profile);
    formula_clear(&spec->flops);
    formula_clear(&spec->bytes);
    g_clear_pointer(&spec->metrics, g_array_unref);
    tuning_free(spec->tuning);
    g_clear_pointer(&spec->kernel, kernel_free);
    formula_clear(&spec->devices);
    g_ptr_array_unref(spec->files);
    g_ptr_array_unref(spec->warnings);
    space_free(spec->space);
    g_free(spec);
}

void spec_warn(Spec *spec, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(spec->warnings, g_strdup_vprintf(format, args));
    va_end(args);
}

char *spec_find_source(const Spec *spec, GError **error)
{
    if (!spec->file) {
        const SpecFile *first = spec->files->pdata[0];
        fail_input(error, "%s:1: file: it is missing (name the source, or give a run command)",
                   first->path);
        return NULL;
    }
    char *path = source_find(spec->file, spec->work_dir, spec->dir, error);
    if (!path)
        fail_within(error, "%s", spec->file_where);
    return path;
}
