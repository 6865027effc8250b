#include "ui/further.h"

Further *further_new(const Ranking *base, const Ranking *other, const CompareOptions *options,
                     GError **error)
{
    Comparison *comparison = comparison_new(base, other, options, error);
    if (!comparison)
        return NULL;
    Further *further = g_new(Further, 1);
    *further = (Further){comparison, g_new(guint32, base->size)};
    for (size_t row = 0; row < base->size; row++)
        further->places[row] = NO_ROW;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        guint32 row = g_array_index(comparison->pairs, Pair, i).base_row;
        if (row != NO_ROW)
            further->places[row] = i;
    }
    return further;
}

void further_free(void *further)
{
    comparison_free(((Further *)further)->comparison);
    g_free(((Further *)further)->places);
    g_free(further);
}

const Pair *further_pair(const Further *further, guint32 base_row)
{
    guint32 place = base_row == NO_ROW ? NO_ROW : further->places[base_row];
    return place == NO_ROW ? NULL : &g_array_index(further->comparison->pairs, Pair, place);
}
