#include "core/spec_load.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/select.h"
#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/protect.h"
#include "base/secrets.h"
#include "base/words.h"
#include "core/query.h"
#include "report/table_writer.h"
#include "spec/space.h"

typedef struct {
    PoolHost host; /* It comes first, so that the callbacks can cast it to the Loader. */
    const RunConfig *config;
    const char *history;
} Loader;

static bool is_config(const Ranking *ranking, int column)
{
    Param param = table_param(ranking->table, column)->param;
    return !(param.flags & PARAM_DERIVED) && !split_is_problem(ranking->split, param.name);
}

static void print_configs(FILE *out, const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_CSV);
    for (int i = 0; i < (int)table->params->len; i++) {
        Param param = table_param(table, i)->param;
        g_autofree char *name =
            g_strconcat(param.flags & PARAM_RUNTIME ? "$" : "", param.name, NULL);
        if (is_config(ranking, i))
            table_writer_add_column(writer, name);
    }
    for (unsigned row = 0; row < rows->len; row++) {
        for (int i = 0; i < (int)table->params->len; i++) {
            if (is_config(ranking, i))
                table_writer_put_value(writer, table_value(table, select_at(rows, row), i));
        }
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

static char *configs_as_csv(const Ranking *ranking, const GArray *rows, GError **error)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print_configs(out, ranking, rows);
    if (out && !fclose(out))
        return text;
    free(text);
    fail_work(error, "out of memory");
    return NULL;
}

static char *read_run(const PoolHost *host, const char *run, int top, GError **error)
{
    g_autoptr(History) history = history_open(((const Loader *)host)->history, HISTORY_READ, error);
    g_autoptr(Ranked) ranked = history ? query_load(history, &(Query){.name = run}, error) : NULL;
    g_autoptr(GArray) rows = ranked ? select_rows(ranked->ranking, NULL, error) : NULL;
    if (!rows)
        return NULL;
    select_top(ranked->ranking, rows, top);
    if (rows->len && !ranked->ranking->split->plain)
        return configs_as_csv(ranked->ranking, rows, error);
    fail_input(error, "run %s has no ranked results to take candidates from", run);
    return NULL;
}

static GStrv find_problem(const PoolHost *host, const Spec *spec, const GArray *params,
                          GError **error)
{
    const RunConfig *config = ((const Loader *)host)->config;
    bool asked = config->problem || config->tune;
    g_autoptr(Split) split =
        split_new((const void *)params->data, (int)params->len,
                  (const char *const *)(asked ? config->problem : spec->problem),
                  (const char *const *)(asked ? config->tune : spec->tune), error);
    return split ? g_strdupv(split->problem) : NULL;
}

/* A spec's `env` may give a secret its value. */
static void add_secrets(const Spec *spec)
{
    g_autoptr(Point) no_point = point_new(0);
    g_autoptr(GPtrArray) env = words_new();
    for (guint i = 0; i < spec->env->len; i++) {
        const EnvEntry *entry = spec->env->pdata[i];
        Placeholders placeholders = {.point = no_point, .env = words_lend(env)};
        if (!placeholders_check((const char *[]){entry->value, NULL}, &placeholders, NULL))
            continue;
        g_autofree char *value = placeholders_fill_text(entry->value, &placeholders);
        secrets_add(entry->name, value);
        words_add_printf(env, "%s=%s", entry->name, value);
    }
}

/* Returns the name of a secret that is still sealed, or NULL. */
static char *unseal_files(GPtrArray *files)
{
    char *name = NULL;
    for (guint i = 0; files && i < files->len; i++) {
        SpecFile *file = files->pdata[i];
        g_autofree char *sealed = file->text;
        file->text = secrets_unseal(sealed);
        name = name ? name : secrets_find_sealed(file->text);
    }
    return name;
}

/* A run's copy of its spec lacks the secrets that were written in it. Today's spec has them, unless
 * the environment does. */
static bool restore_secrets(GPtrArray *kept_files, const SpecRequest *today, GError **error)
{
    g_autofree char *unknown = unseal_files(kept_files);
    if (!unknown)
        return true;
    g_autoptr(Spec) spec = spec_load(today, NULL);
    if (spec)
        add_secrets(spec);
    g_autofree char *still_unknown = unseal_files(kept_files);
    return !still_unknown ||
           fail_input(error, "the run's spec had the secret %s, which is not kept: set it again",
                      still_unknown);
}

/* A parameter's value is a point's identity, so it cannot be hidden. Names such as TOKENIZER and
 * CACHE_KEY are left out, since their values may well be those of a parameter. */
static bool check_holds_no_secret(const Axis *axis, GError **error)
{
    for (guint i = 0; i < axis->values->len; i++) {
        Value value = g_array_index(axis->values, Value, i);
        g_autofree char *sealed = value.type == VALUE_TEXT ? secrets_seal(value.text) : NULL;
        g_autofree char *name = sealed ? secrets_find_sealed(sealed) : NULL;
        if (name && g_regex_match_simple("TOKEN$|SECRET|PASSW|(API|ACCESS|PRIVATE)_?KEY", name,
                                         G_REGEX_CASELESS, 0))
            return fail_input(error,
                              "%s holds the value of %s, and parameters are stored (write ${%s} "
                              "in run or env instead)",
                              axis->param.name, name, name);
    }
    return true;
}

static bool check_no_secret_params(const GPtrArray *subspaces, GError **error)
{
    for (guint i = 0; i < subspaces->len && secrets_longest(); i++) {
        const GPtrArray *groups = ((const Subspace *)subspaces->pdata[i])->groups;
        for (guint k = 0; k < groups->len; k++) {
            const GArray *group = groups->pdata[k];
            for (guint a = 0; a < group->len; a++) {
                if (!check_holds_no_secret(&g_array_index(group, Axis, a), error))
                    return false;
            }
        }
    }
    return true;
}

static void protect_files(const Spec *spec)
{
    for (guint i = 0; i < spec->files->len; i++) {
        const SpecFile *file = spec->files->pdata[i];
        g_autofree char *path = file_path_from(spec->work_dir, file->path);
        protect_input(path);
    }
    g_autofree char *source = spec->file ? spec_find_source(spec, NULL) : NULL;
    if (source)
        protect_input(source);
}

Spec *spec_load_for_run(const RunConfig *config, const char *history, GPtrArray *kept_files,
                        GError **error)
{
    g_autofree char *path = history_default_path(history);
    Loader loader = {{read_run, find_problem}, config, path};
    SpecRequest request = config->spec;
    request.dir = config->dir;
    request.kept_files = NULL;
    request.pool_host = &loader.host;
    if (!restore_secrets(kept_files, &request, error))
        return NULL;
    request.kept_files = kept_files;
    g_autoptr(Spec) spec = spec_load(&request, error);
    if (!spec || !backend_check_spec(spec, error))
        return NULL;
    add_secrets(spec);
    if (!check_no_secret_params(spec->space->subspaces, error) ||
        !check_no_secret_params(spec->space->shapes, error))
        return NULL;
    protect_files(spec);
    return g_steal_pointer(&spec);
}
