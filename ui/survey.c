#include "ui/survey.h"

#include <math.h>

#include "base/units.h"
#include "ui/terms.h"

/* In seconds. Some meshes would take days to count. */
static const double slice_time = 0.01, count_budget = 10;

Survey *survey_new(const Source *source, GStrv terms, GError **error)
{
    g_autoptr(Survey) survey = g_new0(Survey, 1);
    survey->source = source;
    survey->terms = terms ? g_strdupv(terms) : g_new0(char *, 1);
    survey->points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    survey->count_time = count_budget;
    survey->mesh = source_mesh(source, terms, error);
    survey->split = survey->mesh ? source_split(source, survey->mesh, error) : NULL;
    survey->filter = survey->split ? terms_compile(survey->mesh, terms, error) : NULL;
    if (!survey->filter)
        return NULL;
    survey->cursor = mesh_cursor_new(survey->mesh);
    survey->count = mesh_count_new(survey->mesh, true);
    survey->census = census_new(survey->mesh, survey->split);
    survey->counted = MESH_BUSY;
    survey_restock(survey);
    return g_steal_pointer(&survey);
}

void survey_free(Survey *survey)
{
    g_clear_pointer(&survey->stock, stock_free);
    g_clear_pointer(&survey->census, census_free);
    g_clear_pointer(&survey->count, mesh_count_free);
    g_clear_pointer(&survey->cursor, mesh_cursor_free);
    g_clear_pointer(&survey->filter, filter_free);
    g_clear_pointer(&survey->split, split_free);
    g_clear_pointer(&survey->mesh, mesh_free);
    g_ptr_array_unref(survey->points);
    g_strfreev(survey->terms);
    g_free(survey->error);
    g_free(survey);
}

void survey_restock(Survey *survey)
{
    g_clear_pointer(&survey->stock, stock_free);
    survey->stock = stock_new(survey->source->plan, survey->mesh);
}

static void list_next(Survey *survey, GError **error)
{
    const Point *point;
    MeshStep step = mesh_cursor_next(survey->cursor, &point, error);
    if (step == MESH_END || step == MESH_FAILED)
        g_clear_pointer(&survey->cursor, mesh_cursor_free);
    if (step == MESH_POINT)
        g_ptr_array_add(survey->points, point_copy(point));
}

static bool is_listing(const Survey *survey, size_t wanted)
{
    return survey->cursor && survey->points->len < MIN(wanted, SURVEY_LIMIT);
}

bool survey_is_counting(const Survey *survey)
{
    return survey->counted == MESH_BUSY && survey->count_time > 0;
}

void survey_toggle_count(Survey *survey)
{
    survey->count_time = survey_is_counting(survey) ? 0 : INFINITY;
}

bool survey_step(Survey *survey, size_t wanted)
{
    bool has_work = is_listing(survey, wanted) || survey_is_counting(survey);
    g_autoptr(GError) error = NULL;
    double start = clock_now();
    while (is_listing(survey, wanted) && clock_now() - start < slice_time)
        list_next(survey, &error);

    if (!error && survey_is_counting(survey)) {
        start = clock_now();
        survey->counted = mesh_count_step(survey->count, &error);
        survey->count_time -= clock_now() - start;
    }
    if (error && !survey->error)
        survey->error = g_strdup(error->message);
    return census_step(survey->census) || has_work || stock_step(survey->stock);
}
