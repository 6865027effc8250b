#include "core/run_filter.h"

#include "analysis/select.h"
#include "base/words.h"
#include "core/query.h"
#include "mesh/filter.h"
#include "report/runs.h"

typedef struct {
    const GArray *columns; /* of Column */
    const Run *run;
} RunFields;

/* The filter sees a run as one row for each of its tags. */
static Value look_up(const void *context, size_t tag, int index)
{
    const RunFields *fields = context;
    return column_value(&(CellRef){column_at(fields->columns, index), fields->run, tag});
}

static bool fields_match(const Run *run, const char *const *terms)
{
    g_autoptr(GArray) columns = runs_columns(IN_FILTER);
    g_autoptr(Filter) filter = select_filter_new(columns, terms, NULL);
    RunFields fields = {columns, run};
    bool matches = filter && filter_matches(filter, look_up, &fields, 0);
    for (size_t tag = 1; filter && !matches && tag < g_strv_length(run->tags); tag++)
        matches = filter_matches(filter, look_up, &fields, tag);
    return matches;
}

/* As in every filter, a parameter hides a field of the same name, unless the term begins with a
 * dot. */
static bool is_about_fields(const char *term, const Table *table)
{
    g_autoptr(GArray) columns = runs_columns(IN_FILTER);
    g_autoptr(Filter) filter = select_filter_new(columns, (const char *[]){term, NULL}, NULL);
    for (int i = 0; filter && *term != '.' && i < (int)columns->len; i++) {
        if (filter_reads_column(filter, i) &&
            table_find_param(table, column_at(columns, i)->name) >= 0)
            return false;
    }
    return filter != NULL;
}

bool run_filter_test(History *history, int64_t run, const char *const *terms, RunMatch *match,
                     GError **error)
{
    *match = (RunMatch){0};
    g_autoptr(Ranked) ranked = query_load(history, &(Query){.id = run}, error);
    if (!ranked)
        return false;
    g_autoptr(GPtrArray) on_fields = words_new();
    g_autoptr(GPtrArray) on_results = words_new();
    g_auto(GStrv) parts = filter_split_words(terms);
    for (char **term = parts; *term; term++)
        words_add(is_about_fields(*term, ranked->table) ? on_fields : on_results, *term);
    g_autoptr(GArray) rows = select_rows(ranked->ranking, words_lend(on_results), &match->misfit);
    bool results_match = rows && (rows->len || !on_results->len);
    match->matches = results_match && fields_match(ranked->table->run, words_lend(on_fields));
    match->reads_fields = on_fields->len > 0;
    return true;
}

bool run_filter_apply(History *history, GPtrArray *runs, const char *const *terms, GError **error)
{
    g_autoptr(GError) newest_misfit = NULL;
    bool fits_any = !runs->len;
    for (guint i = runs->len; i-- > 0;) {
        const Run *run = runs->pdata[i];
        RunMatch match;
        if (!run_filter_test(history, run->id, terms, &match, error))
            return false;
        g_autoptr(GError) misfit = match.misfit;
        if (!misfit)
            fits_any = true;
        if (!newest_misfit)
            newest_misfit = g_steal_pointer(&misfit);
        if (!match.matches)
            g_ptr_array_remove_index(runs, i);
    }
    if (!fits_any)
        g_propagate_error(error, g_steal_pointer(&newest_misfit));
    return fits_any;
}

char *run_filter_fields_key(const Run *run)
{
    GString *key = g_string_new(NULL);
    g_autoptr(GArray) columns = runs_columns(IN_FILTER);
    for (guint i = 0; i < columns->len; i++) {
        Value value = column_value(&(CellRef){column_at(columns, i), run, 0});
        if (value.type != VALUE_MISSING)
            value_append(key, value);
        g_string_append_c(key, '\n');
    }
    for (char **tag = run->tags; *tag; tag++)
        g_string_append_printf(key, "%s\n", *tag);
    return g_string_free(key, false);
}
