#include "core/run_filter.h"

#include "analysis/select.h"
#include "base/words.h"
#include "core/query.h"
#include "export/export.h"
#include "mesh/filter.h"

enum { ID, NAME, STATE, TAG, TAGS, POINTS, OK, FAILED, HOST, COMMIT, FIELD_COUNT };

static const FilterColumn fields[FIELD_COUNT] = {
    {"id", true, false},   {"name", true, false},   {"state", true, false}, {"tag", true, false},
    {"tags", true, false}, {"points", true, false}, {"ok", true, false},    {"failed", true, false},
    {"host", true, false}, {"commit", true, false},
};

static Value text_or_missing(const char *text)
{
    return text ? value_text(text) : value_missing();
}

/* A run has a row for each of its tags. */
static Value look_up(const void *context, size_t tag, int field)
{
    const Run *run = context;
    const Value values[FIELD_COUNT] = {
        [ID] = value_int(run->id),
        [NAME] = text_or_missing(run->name),
        [STATE] = value_text(run_state_name(run->state)),
        [TAG] = text_or_missing(run->tags[tag]),
        [TAGS] = text_or_missing(run->tags[tag]),
        [POINTS] = value_int(export_point_count(run)),
        [OK] = value_int(run->ok),
        [FAILED] = value_int(run->failed),
        [HOST] = text_or_missing(run_fact(run, FACT_HOST)),
        [COMMIT] = text_or_missing(run_fact(run, FACT_COMMIT)),
    };
    return values[field];
}

static bool fields_match(const Run *run, const char *const *terms)
{
    g_autoptr(Filter) filter = filter_new(terms, fields, FIELD_COUNT, NULL);
    bool matches = filter && filter_matches(filter, look_up, run, 0);
    for (size_t tag = 1; filter && !matches && tag < g_strv_length(run->tags); tag++)
        matches = filter_matches(filter, look_up, run, tag);
    return matches;
}

/* A parameter of the same name wins, as everywhere. */
static bool is_on_fields(const char *term, const Table *table)
{
    g_autoptr(Filter) filter = filter_new((const char *[]){term, NULL}, fields, FIELD_COUNT, NULL);
    for (int i = 0; filter && *term != '.' && i < FIELD_COUNT; i++) {
        if (filter_reads_column(filter, i) && table_find_param(table, fields[i].name) >= 0)
            return false;
    }
    return filter != NULL;
}

/* Sets `holds`. `mistake` is set instead where the filter does not fit the run. */
static bool test_run(History *history, const Run *run, const Options *options, bool *holds,
                     GError **mistake, GError **error)
{
    g_autoptr(Ranked) ranked = query_rank_run(history, run->id, options, error);
    if (!ranked)
        return false;
    g_auto(GStrv) terms = query_filters(options, 0);
    g_autoptr(GPtrArray) on_fields = words_new();
    g_autoptr(GPtrArray) on_points = words_new();
    for (char **term = terms; *term; term++)
        words_add(is_on_fields(*term, ranked->table) ? on_fields : on_points, *term);
    g_autoptr(GArray) rows = select_rows(ranked->ranking, words_lend(on_points), mistake);
    *holds = rows && (rows->len || !on_points->len) && fields_match(run, words_lend(on_fields));
    return true;
}

bool run_filter_apply(History *history, GPtrArray *runs, const Options *options, GError **error)
{
    g_autoptr(GError) newest_mistake = NULL;
    bool fits_any = !runs->len;
    for (guint i = runs->len; i--;) {
        g_autoptr(GError) mistake = NULL;
        bool holds;
        if (!test_run(history, runs->pdata[i], options, &holds, &mistake, error))
            return false;
        fits_any |= !mistake;
        if (!newest_mistake)
            newest_mistake = g_steal_pointer(&mistake);
        if (!holds)
            g_ptr_array_remove_index(runs, i);
    }
    if (!fits_any)
        g_propagate_error(error, g_steal_pointer(&newest_mistake));
    return fits_any;
}
