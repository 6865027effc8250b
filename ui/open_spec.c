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

static void forget(OpenSpec *source)
{
    g_clear_pointer(&source->plan, plan_free);
    g_clear_pointer(&source->spec, spec_free);
    g_clear_pointer(&source->error, g_free);
}

OpenSpec *open_spec_new(GStrv paths, const Options *options, GError **error)
{
    g_autoptr(OpenSpec) source = g_new0(OpenSpec, 1);
    source->options = options;
    source->paths = g_strdupv(paths);
    source->params =
        options->run.spec.params ? g_strdupv(options->run.spec.params) : g_new0(char *, 1);
    if (!open_spec_read(source, error))
        return NULL;
    g_autoptr(Mesh) mesh = open_spec_mesh(source, options->run.filters, error);
    return mesh ? g_steal_pointer(&source) : NULL;
}

void open_spec_free(OpenSpec *source)
{
    forget(source);
    g_strfreev(source->paths);
    g_strfreev(source->params);
    g_free(source);
}

bool open_spec_read(OpenSpec *source, GError **error)
{
    forget(source);
    source->run = source->options->run;
    source->run.filters = NULL;
    source->run.spec.paths = source->paths;
    source->run.spec.params = source->params;

    g_autoptr(GError) failure = NULL;
    source->spec = spec_load_for_run(&source->run, source->options->db, NULL, &failure);
    if (source->spec)
        limits_find(source->spec, &source->run, source->limits, source->spec->warnings);
    g_autoptr(Mesh) mesh = source->spec ? open_spec_mesh(source, NULL, &failure) : NULL;
    g_autoptr(Split) split = mesh ? open_spec_split(source, mesh, &failure) : NULL;
    if (split)
        source->plan = runner_make_plan(source->spec, &source->run, &failure);
    source->error = failure ? g_strdup(failure->message) : NULL;
    if (split)
        return true;
    g_clear_pointer(&mesh, mesh_free);
    g_clear_pointer(&source->spec, spec_free);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool open_spec_add_values(OpenSpec *source, const char *values, GError **error)
{
    guint count = g_strv_length(source->params);
    source->params = g_renew(char *, source->params, count + 2);
    source->params[count] = g_strdup(values);
    source->params[count + 1] = NULL;
    if (open_spec_read(source, error))
        return true;
    g_clear_pointer(&source->params[count], g_free);
    open_spec_read(source, NULL);
    return false;
}

Mesh *open_spec_mesh(const OpenSpec *source, GStrv terms, GError **error)
{
    MeshOptions options = {terms, source->run.part, source->run.parts, source->limits};
    return mesh_new(source->spec, &options, error);
}

Split *open_spec_split(const OpenSpec *source, const Mesh *mesh, GError **error)
{
    return mesh_split(mesh, (const char *const *)source->run.problem,
                      (const char *const *)source->run.tune, error);
}

RunConfig *open_spec_config(const OpenSpec *source, GStrv terms)
{
    RunConfig *config = run_config_copy(&source->run);
    config->filters = g_strdupv(terms);
    config->report.metric = g_strdup(source->options->metric);
    return config;
}

void open_spec_add_words(const OpenSpec *source, GStrv terms, GPtrArray *words)
{
    g_autoptr(RunConfig) config = open_spec_config(source, terms);
    g_autoptr(GPtrArray) options = words_new();
    run_config_add_options(options, config);
    words_add_all(words, (const char **)source->paths);
    words_add_all(words, words_lend(options));
    if (source->options->db)
        words_add(words, "--db", source->options->db);
}
