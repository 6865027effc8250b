#include "ui/views/insight_model.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/interactions.h"
#include "analysis/roofline.h"
#include "ui/widgets/results_table.h"

int insight_find_name(GPtrArray *names, const char *name)
{
    guint at;
    return name && g_ptr_array_find_with_equal_func(names, name, g_str_equal, &at) ? (int)at : -1;
}

static Overview *overview_new(const Ranking *ranking, GStrv terms, GError **error)
{
    GArray *rows = results_table_select(ranking, terms, error);
    if (!rows)
        return NULL;
    GArray *starts = g_array_new(false, false, sizeof(guint32));
    for (guint32 i = 0; i < rows->len; i++) {
        if (!i || (!ranking->split->plain && ranking->problem[select_at(rows, i)] !=
                                                 ranking->problem[select_at(rows, i - 1)]))
            g_array_append_val(starts, i);
    }
    g_array_append_val(starts, rows->len);
    Overview *overview = g_rc_box_new(Overview);
    *overview = (Overview){ranking, terms ? g_strdupv(terms) : g_new0(char *, 1), rows, starts,
                           failures_explain(ranking->table, rows)};
    return overview;
}

static void overview_clear(void *data)
{
    Overview *overview = data;
    g_strfreev(overview->terms);
    g_array_unref(overview->rows);
    g_array_unref(overview->starts);
    g_ptr_array_unref(overview->groups);
}

static bool overview_matches(const Overview *overview, const Ranking *ranking, GStrv terms)
{
    return overview && overview->ranking == ranking &&
           (terms ? g_strv_equal((const char *const *)overview->terms, (const char *const *)terms)
                  : !*overview->terms);
}

static GPtrArray *list_varying(const Table *table, const Focus *focus)
{
    GPtrArray *names = g_ptr_array_new();
    /* A switch makes a poor side of a heat map, so those come after the other tuned parameters. */
    for (int switches = 0; switches <= 1; switches++) {
        for (guint i = 0; i < focus->importance->len; i++) {
            const Importance *param = focus->importance->pdata[i];
            if ((table_param(table, param->param)->values->len == 3) == switches)
                g_ptr_array_add(names, (char *)param->name);
        }
    }
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (insight_find_name(names, name) < 0 && select_varies(table, focus->rows, i))
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

static Focus *focus_new(const Overview *overview, guint first, guint end)
{
    const Table *table = overview->ranking->table;
    Focus *focus = g_rc_box_new(Focus);
    *focus = (Focus){first, end, g_array_new(false, false, sizeof(guint32)),
                     .peaks = roofline_peaks(table->run)};
    if (end > first)
        g_array_append_vals(focus->rows, &g_array_index(overview->rows, guint32, first),
                            end - first);
    focus->standings = standings_new(overview->ranking, focus->rows);
    focus->importance = importance_measure(focus->standings);
    focus->interactions = interactions_find(focus->standings, focus->importance);
    focus->varying = list_varying(table, focus);
    focus->figures = scatter_list_figures(focus->standings, focus->importance);
    focus->roofline = roofline_new(focus->standings, focus->peaks, NULL);
    return focus;
}

static void focus_clear(void *data)
{
    Focus *focus = data;
    g_array_unref(focus->rows);
    standings_free(focus->standings);
    g_ptr_array_unref(focus->importance);
    g_array_unref(focus->interactions);
    g_ptr_array_unref(focus->varying);
    g_ptr_array_unref(focus->figures);
    g_clear_pointer(&focus->roofline, scatter_free);
}

static void drop_focus(InsightModel *model)
{
    if (model->focus)
        g_rc_box_release_full(g_steal_pointer(&model->focus), focus_clear);
}

static void drop_overview(InsightModel *model)
{
    drop_focus(model);
    if (model->overview)
        g_rc_box_release_full(g_steal_pointer(&model->overview), overview_clear);
}

InsightModel *insight_model_new(InsightChoice choice, const InsightModel *previous)
{
    InsightModel *model = g_new0(InsightModel, 1);
    model->choice = choice;
    if (previous) {
        model->overview = g_rc_box_acquire(previous->overview);
        model->focus = g_rc_box_acquire(previous->focus);
    }
    return model;
}

void insight_model_free(void *data)
{
    InsightModel *model = data;
    g_clear_pointer(&model->grid, pair_grid_free);
    g_clear_pointer(&model->scatter, scatter_free);
    g_free(model->scatter_error);
    drop_overview(model);
    g_free(model);
}

static void choose_focus(InsightModel *model)
{
    const Overview *overview = model->overview;
    InsightChoice *used = &model->used;
    guint count = insight_model_problems(model), first = 0, end = overview->rows->len;
    used->all_problems = model->choice.all_problems && count > 1;
    used->problem = model->choice.problem < count ? model->choice.problem : 0;
    if (count && !used->all_problems) {
        first = select_at(overview->starts, used->problem);
        end = select_at(overview->starts, used->problem + 1);
    }
    if (model->focus && model->focus->first == first && model->focus->end == end)
        return;
    drop_focus(model);
    model->focus = focus_new(overview, first, end);
}

static int find_param(const Table *table, const char *name)
{
    int param = 0;
    while (!g_str_equal(table_param(table, param)->param.name, name))
        param++;
    return param;
}

static void make_grid(InsightModel *model)
{
    const Focus *focus = model->focus;
    const char **names = model->used.heat;
    for (int axis = 0; axis < GRID_AXES; axis++) {
        bool varies = insight_find_name(focus->varying, model->choice.heat[axis]) >= 0;
        names[axis] = varies ? model->choice.heat[axis] : NULL;
    }
    for (int axis = 0; axis < GRID_AXES; axis++) {
        for (guint i = 0; i < focus->varying->len && !names[axis]; i++) {
            if (g_strcmp0(focus->varying->pdata[i], names[!axis]) != 0)
                names[axis] = focus->varying->pdata[i];
        }
    }
    const Table *table = model->overview->ranking->table;
    if (names[GRID_ACROSS] && names[GRID_DOWN])
        model->grid =
            pair_grid_new(focus->standings, focus->rows, find_param(table, names[GRID_ACROSS]),
                          find_param(table, names[GRID_DOWN]));
}

static void make_scatter(InsightModel *model)
{
    const Focus *focus = model->focus;
    const char **chosen = model->choice.scatter;
    g_autoptr(GError) error = NULL;
    if (chosen[SCATTER_X])
        model->scatter =
            scatter_new(focus->standings, chosen[SCATTER_X], chosen[SCATTER_Y], &error);
    if (error)
        model->scatter_error = g_strdup(error->message);
    if (!model->scatter && focus->figures->len > 1)
        model->scatter =
            scatter_new(focus->standings, focus->figures->pdata[1], focus->figures->pdata[0], NULL);
    for (int axis = 0; model->scatter && axis < SCATTER_AXES; axis++)
        model->used.scatter[axis] = text_intern(model->scatter->axes[axis].name);
}

bool insight_model_compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    InsightModel *model = data;
    if (!overview_matches(model->overview, rankings[0], terms)) {
        Overview *overview = overview_new(rankings[0], terms, error);
        if (!overview)
            return false;
        drop_overview(model);
        model->overview = overview;
    }
    choose_focus(model);
    make_grid(model);
    make_scatter(model);
    return true;
}
