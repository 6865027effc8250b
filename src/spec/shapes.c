#include "spec/shapes.h"

#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/csv_table.h"
#include "spec/problem.h"
#include "spec/tunableop.h"

bool shapes_are_table(const SpecFile *file)
{
    g_autofree char *lower = g_ascii_strdown(file->path, -1);
    return g_str_has_suffix(lower, ".csv") || g_str_has_suffix(lower, ".tsv") ||
           tunableop_recognise(file->text);
}

typedef struct {
    const Spec *spec;
    const char *time; /* the heading that makes it a table of results; or NULL */
    GString *taken;   /* the names of the columns that are read */
} Choice;

static const Param *find_own(const Spec *spec, const char *name)
{
    const Param *param = space_find_similar(spec->space, name);
    return param && g_str_equal(param->name, name) ? param : NULL;
}

static bool find_time(void *self, char **cells, int count, G_GNUC_UNUSED int line,
                      G_GNUC_UNUSED GError **error)
{
    Choice *choice = self;
    bool has_status = csv_find_column(cells, "status") >= 0;
    for (int i = 0; i < count && !choice->time; i++) {
        double scale;
        TimeName fit = csv_heading_time(cells[i], &scale);
        bool is_time = scale > 0 || has_status || !g_ascii_strcasecmp(cells[i], "time") ||
                       !g_ascii_strcasecmp(cells[i], "runtime");
        if (fit && is_time && *cells[i] != '$' &&
            !space_find_similar(choice->spec->space, cells[i]))
            choice->time = text_intern(cells[i]);
    }
    return false;
}

static bool take(Choice *choice, const Param *column)
{
    g_string_append_printf(choice->taken, "%s%s", choice->taken->len ? ", " : "", column->name);
    return true;
}

static bool wants_any(void *choice, Param *column)
{
    return take(choice, column);
}

static bool has_marked(const Spec *spec)
{
    for (unsigned i = 0; i < spec->space->subspaces->len; i++) {
        const Subspace *subspace = spec->space->subspaces->pdata[i];
        const GArray *group = subspace->groups->len ? subspace->groups->pdata[0] : NULL;
        for (unsigned k = 0; group && k < group->len; k++) {
            if (problem_is_marked(&g_array_index(group, Axis, k).param))
                return true;
        }
    }
    return false;
}

/* Of results, only the problem is a shape. Their configs would replace those that are to be tuned.
 */
static bool wants_problem(void *self, Param *column)
{
    Choice *choice = self;
    const Spec *spec = choice->spec;
    const Param *own = find_own(spec, column->name);
    const char *const *problem = (const char *const *)spec->problem;
    bool is_problem =
        own ? problem_has(own, problem, (const char *const *)spec->tune, has_marked(spec))
            : problem_has(column, problem, NULL, false);
    return is_problem && !g_str_equal(column->name, PARAM_INPUT_ID) && take(choice, column);
}

/* Names such as lda and op would become macros of a source that may use them otherwise. */
static bool wants_gemm(void *self, Param *column)
{
    static const char *const sizes[] = {"M", "N", "K", NULL};
    Choice *choice = self;
    return g_strv_contains(sizes, column->name) || find_own(choice->spec, column->name) ||
           problem_lists((const char *const *)choice->spec->problem, column->name);
}

static void drop_repeats(Subspace *subspace)
{
    g_autoptr(GPtrArray) rows = subspace->groups;
    subspace->groups = csv_table_distinct(rows);
}

static bool read_tunableop(Choice *choice, Spec *spec, Subspace *subspace, const SpecFile *file,
                           GError **error)
{
    CsvText table;
    g_autofree char *text = tunableop_make_table(file->text, &table, error);
    if (!text)
        return fail_within(error, "%s", file->path);
    if (!csv_table_read(spec, subspace->groups, file->path, table, wants_gemm, choice, error))
        return false;
    drop_repeats(subspace);
    return true;
}

static bool read_table(Choice *choice, Spec *spec, Subspace *subspace, const SpecFile *file,
                       GError **error)
{
    CsvText table;
    if (!csv_table_find(spec, file, &table, error))
        return false;
    csv_each_row(table, find_time, choice, NULL);
    if (!csv_table_read(spec, subspace->groups, file->path, table,
                        choice->time ? wants_problem : wants_any, choice, error))
        return false;
    if (!choice->time)
        return true;
    if (!choice->taken->len)
        return fail_input(
            error,
            "%s:%d: it holds results (%s), and no column of it is known to be a shape "
            "(name those under the spec's problem)",
            file->path, table.line, choice->time);
    spec_warn(spec, "%s holds results (%s), so the shapes are only its %s", file->path,
              choice->time, choice->taken->str);
    drop_repeats(subspace);
    return true;
}

bool shapes_read_table(Spec *spec, Subspace *subspace, const SpecFile *file, GError **error)
{
    g_autoptr(GString) taken = g_string_new(NULL);
    Choice choice = {.spec = spec, .taken = taken};
    bool ok = tunableop_recognise(file->text) ? read_tunableop(&choice, spec, subspace, file, error)
                                              : read_table(&choice, spec, subspace, file, error);
    if (ok && !subspace->groups->len)
        return fail_input(error, "%s:1: no shapes (give a row of names, then a row a shape)",
                          file->path);
    return ok;
}

static GHashTable *list_names(const Subspace *shapes)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (unsigned g = 0; g < shapes->groups->len; g++) {
        const GArray *group = shapes->groups->pdata[g];
        for (unsigned i = 0; i < group->len; i++)
            g_hash_table_add(names, (void *)g_array_index(group, Axis, i).param.name);
    }
    for (unsigned i = 0; i < shapes->derived->len; i++)
        g_hash_table_add(names, (void *)g_array_index(shapes->derived, Derived, i).param.name);
    return names;
}

/* Returns the name of a parameter of the spec's own problem, or NULL. */
static const char *find_own_size(const Spec *spec)
{
    bool any_marked = has_marked(spec);
    for (unsigned i = 0; i < spec->space->subspaces->len; i++) {
        const Subspace *subspace = spec->space->subspaces->pdata[i];
        const GArray *group = subspace->groups->len ? subspace->groups->pdata[0] : NULL;
        for (unsigned k = 0; group && k < group->len; k++) {
            const Param *param = &g_array_index(group, Axis, k).param;
            if (problem_has(param, (const char *const *)spec->problem,
                            (const char *const *)spec->tune, any_marked))
                return param->name;
        }
    }
    return NULL;
}

static gboolean is_known(void *name, G_GNUC_UNUSED void *value, void *data)
{
    const Spec *spec = data;
    const char *text = ((const SpecFile *)spec->files->pdata[0])->text;
    return text_mentions(text, strlen(text), name) || find_own(spec, name);
}

void shapes_warn_if_foreign(Spec *spec, const Subspace *shapes, const char *path)
{
    g_autoptr(GHashTable) names = list_names(shapes);
    const char *size = find_own_size(spec);
    if (size && !g_hash_table_find(names, is_known, spec))
        spec_warn(spec,
                  "%s has none of the spec's names, so it only adds parameters, and every shape "
                  "has the spec's own %s",
                  path, size);
}

bool shapes_check_names(const Spec *spec, const Subspace *shapes, const char *path, GError **error)
{
    g_autoptr(GHashTable) names = list_names(shapes);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);) {
        const Param *similar = space_find_similar(spec->space, name);
        if (similar && !g_hash_table_contains(names, similar->name))
            return fail_input(error, "%s: %s would leave the spec's %s as it is (spell them alike)",
                              path, (const char *)name, similar->name);
    }
    return true;
}
