#include "ui/open_spec.h"

#include "base/words.h"
#include "core/spec_load.h"
#include "plan/devices.h"
#include "runner/runner.h"

bool open_spec_is_named_like_spec(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".yaml") || g_str_has_suffix(lower, ".yml");
}

static void forget(OpenSpec *open_spec)
{
    g_clear_pointer(&open_spec->plan, plan_free);
    g_clear_pointer(&open_spec->spec, spec_free);
    g_clear_pointer(&open_spec->error, g_free);
}

OpenSpec *open_spec_new_unread(GStrv paths, GStrv params, const Options *options)
{
    OpenSpec *open_spec = g_new0(OpenSpec, 1);
    open_spec->options = options;
    open_spec->paths = g_strdupv(paths);
    open_spec->params = params ? g_strdupv(params) : g_new0(char *, 1);
    return open_spec;
}

OpenSpec *open_spec_new(GStrv paths, const Options *options, GError **error)
{
    g_autoptr(OpenSpec) open_spec = open_spec_new_unread(paths, options->run.spec.params, options);
    if (!open_spec_read(open_spec, error))
        return NULL;
    g_autoptr(Mesh) mesh = open_spec_mesh(open_spec, options->run.filters, error);
    return mesh ? g_steal_pointer(&open_spec) : NULL;
}

void open_spec_free(OpenSpec *open_spec)
{
    forget(open_spec);
    g_strfreev(open_spec->paths);
    g_strfreev(open_spec->params);
    g_free(open_spec);
}

bool open_spec_read(OpenSpec *open_spec, GError **error)
{
    forget(open_spec);
    open_spec->run = open_spec->options->run;
    open_spec->run.filters = NULL;
    open_spec->run.spec.paths = open_spec->paths;
    open_spec->run.spec.params = open_spec->params;

    g_autoptr(GError) failure = NULL;
    open_spec->spec = spec_load_for_run(&open_spec->run, open_spec->options->db, NULL, &failure);
    if (open_spec->spec)
        limits_find(open_spec->spec, &open_spec->run, open_spec->limits, open_spec->spec->warnings);
    g_autoptr(Mesh) mesh = open_spec->spec ? open_spec_mesh(open_spec, NULL, &failure) : NULL;
    g_autoptr(Split) split = mesh ? open_spec_split(open_spec, mesh, &failure) : NULL;
    if (split)
        open_spec->plan = runner_make_plan(open_spec->spec, &open_spec->run, &failure);
    open_spec->error = failure ? g_strdup(failure->message) : NULL;
    if (split)
        return true;
    g_clear_pointer(&mesh, mesh_free);
    g_clear_pointer(&open_spec->spec, spec_free);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

Mesh *open_spec_mesh(const OpenSpec *open_spec, GStrv terms, GError **error)
{
    MeshOptions options = {terms, open_spec->run.part, open_spec->run.parts, open_spec->limits};
    return mesh_new(open_spec->spec, &options, error);
}

Split *open_spec_split(const OpenSpec *open_spec, const Mesh *mesh, GError **error)
{
    return mesh_split(mesh, (const char *const *)open_spec->run.problem,
                      (const char *const *)open_spec->run.tune, error);
}

RunConfig *open_spec_config(const OpenSpec *open_spec, GStrv terms)
{
    RunConfig *config = run_config_copy(&open_spec->run);
    config->filters = g_strdupv(terms);
    config->report.metric = g_strdup(open_spec->options->metric);
    return config;
}

void open_spec_add_words(const OpenSpec *open_spec, GStrv terms, GPtrArray *words)
{
    g_autoptr(RunConfig) config = open_spec_config(open_spec, terms);
    g_autoptr(GPtrArray) options = words_new();
    run_config_add_options(options, config);
    words_add_all(words, (const char **)open_spec->paths);
    words_add_all(words, words_lend(options));
    if (open_spec->options->db)
        words_add(words, "--db", open_spec->options->db);
}
