#include "analysis/multi_compare.h"

#include "analysis/select.h"

static guint32 *find_places(const Comparison *comparison)
{
    guint32 *places = g_new(guint32, comparison->base->size + 1);
    for (size_t row = 0; row < comparison->base->size; row++)
        places[row] = NO_ROW;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        guint32 row = g_array_index(comparison->pairs, Pair, i).base_row;
        if (row != NO_ROW)
            places[row] = i;
    }
    return places;
}

static GArray *rows_of(const MultiCompare *multi, bool base)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < multi->pairs->len; i++) {
        const Pair *pair = multi_compare_pair(multi, i, 0);
        guint32 row = base ? pair->base_row : pair->new_row;
        if (row != NO_ROW)
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Winners are shown with all that was tuned, even what they have in common. */
/* A parameter may have one value in each run, and yet tell their rows apart. */
static bool differs(const Ranking *side, const GArray *rows, const Ranking *other,
                    const GArray *other_rows, const char *name)
{
    return rows->len && other_rows->len &&
           !value_equal(table_value_named(side->table, select_at(rows, 0), name),
                        table_value_named(other->table, select_at(other_rows, 0), name));
}

static void add_params(MultiCompare *multi, const Ranking *side, const GArray *rows,
                       const Ranking *other, const GArray *other_rows, bool problem, bool winners)
{
    for (int i = 0; i < (int)side->table->params->len; i++) {
        const ParamColumn *column = table_param(side->table, i);
        const char *name = column->param.name;
        if (split_is_problem(side->split, name) != problem ||
            g_ptr_array_find_with_equal_func(multi->params, name, g_str_equal, NULL))
            continue;
        bool few = winners || rows->len < 2;
        if ((few ? column->values->len > 2 : select_varies(side->table, rows, i)) ||
            differs(side, rows, other, other_rows, name))
            g_ptr_array_add(multi->params, (char *)name);
    }
}

MultiCompare *multi_compare_new(const Ranking *const *rankings, const CompareOptions *options,
                                GError **error)
{
    g_autoptr(MultiCompare) multi = g_new0(MultiCompare, 1);
    multi->comparisons = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    multi->places = g_ptr_array_new_with_free_func(g_free);
    multi->params = g_ptr_array_new();
    for (const Ranking *const *other = rankings + 1; *other; other++) {
        Comparison *comparison = comparison_new(*rankings, *other, options, error);
        if (!comparison)
            return NULL;
        g_ptr_array_add(multi->places, multi->comparisons->len ? find_places(comparison) : NULL);
        g_ptr_array_add(multi->comparisons, comparison);
    }
    const Comparison *first = multi_compare_comparison(multi, 0);
    multi->pairs = g_array_ref(first->pairs);
    g_autoptr(GArray) base_rows = rows_of(multi, true);
    g_autoptr(GArray) other_rows = rows_of(multi, false);
    for (int problem = 1; problem >= 0; problem--) {
        add_params(multi, first->other, other_rows, first->base, base_rows, problem, options->best);
        add_params(multi, first->base, base_rows, first->other, other_rows, problem, options->best);
    }
    return g_steal_pointer(&multi);
}

void multi_compare_free(MultiCompare *multi)
{
    g_clear_pointer(&multi->pairs, g_array_unref);
    g_ptr_array_unref(multi->comparisons);
    g_ptr_array_unref(multi->places);
    g_ptr_array_unref(multi->params);
    g_free(multi);
}

const char *multi_compare_letter(int other)
{
    static const char *const letters[] = {"B", "C", "D", "E", "F", "G", "H"};
    return letters[other];
}

const Pair *multi_compare_pair(const MultiCompare *multi, size_t row, int other)
{
    const Pair *pair = &g_array_index(multi->pairs, Pair, row);
    if (other == 0)
        return pair;
    const guint32 *places = multi->places->pdata[other];
    guint32 place = pair->base_row == NO_ROW ? NO_ROW : places[pair->base_row];
    const GArray *pairs = multi_compare_comparison(multi, other)->pairs;
    return place == NO_ROW ? NULL : &g_array_index(pairs, Pair, place);
}
