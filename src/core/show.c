#include "core/show.h"

#include "analysis/front.h"
#include "analysis/select.h"
#include "base/error.h"
#include "core/export.h"

static void note_surprises(const Ranked *ranked, const ShowRequest *request)
{
    const Query *query = &request->query;
    const Run *run = ranked->table->run;
    if (!ranked->ranking->size)
        notes_add(query->notes, "the run has no results");
    else if (!ranked->rows->len)
        notes_add(query->notes, "no result matches the filter");
    else if (run->ok && !query->rank.metric && ranking_lacks_objective(ranked->ranking))
        notes_add(query->notes, "no result has the objective, %s, so they are ranked by time",
                  objective_name(run->objective));
    /* A table for people says this itself, and other tools' formats have no ranks. */
    const OutputFormat *format = request->format;
    if (!format_is_for_people(format->layout) && !(format->flags & OUTPUT_IS_FOREIGN))
        query_note_guess(ranked->ranking, query->notes);
}

static bool keep_front(Ranked *ranked, GError **error)
{
    if (ranked->ranking->split->plain)
        return fail_input(error, "no parameter is known to be tunable; name them with --tune");
    GArray *front = front_select(ranked->ranking, ranked->rows, error);
    if (!front)
        return false;
    g_array_unref(ranked->rows);
    ranked->rows = front;
    return front->len || fail_work(error, "there is no Pareto front: no result has a rank");
}

static Ranked *choose_rows(History *history, const ShowRequest *request, GError **error)
{
    g_autoptr(Ranked) ranked = query_load(history, &request->query, error);
    if (!ranked)
        return NULL;
    if (request->logs && !ranked->table->run->id) {
        fail_input(error, "--logs: only a run in the history has them");
        return NULL;
    }
    /* Until a run has results, it has no names to check a filter against. */
    const char *const *filters = ranked->ranking->size ? request->query.filters : NULL;
    ranked->rows = select_rows(ranked->ranking, filters, error);
    if (!ranked->rows)
        return NULL;
    note_surprises(ranked, request);
    if (request->pareto && !keep_front(ranked, error))
        return NULL;
    if (request->top)
        select_top(ranked->ranking, ranked->rows, request->top);
    return g_steal_pointer(&ranked);
}

static OutputRequest make_output(History *history, const Ranked *ranked, const ShowRequest *request)
{
    return (OutputRequest){.format = request->format,
                           .ranking = ranked->ranking,
                           .rows = ranked->rows,
                           .history = history,
                           .logs = request->logs};
}

bool show_print(FILE *out, History *history, const ShowRequest *request, GError **error)
{
    g_autoptr(Ranked) ranked = choose_rows(history, request, error);
    if (!ranked)
        return false;
    OutputRequest output = make_output(history, ranked, request);
    return request->format->write(out, &output, error);
}

bool show_save(const char *path, History *history, const ShowRequest *request, GError **error)
{
    g_autoptr(Ranked) ranked = choose_rows(history, request, error);
    if (!ranked)
        return false;
    if (request->format->append && path && !g_str_equal(path, "-"))
        return export_append(path, request->format, ranked->table, ranked->rows,
                             request->query.notes, error);
    OutputRequest output = make_output(history, ranked, request);
    return export_save(path, &output, error);
}
