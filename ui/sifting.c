#include "ui/sifting.h"

#include "ui/listing.h"

/* With more results than this, in several problems, a run opens on its winners. */
enum { MANY_RESULTS = 20 };

static void find_problems(Sifting *sifting)
{
    const Ranking *ranking = sifting->ranking;
    sifting->problems = g_array_new(false, false, sizeof(guint32));
    sifting->problem = -1;
    g_autofree bool *seen = g_new0(bool, ranking->problem_count + 1);
    for (guint i = 0; i < sifting->rows->len; i++) {
        guint32 row = select_at(sifting->rows, i), problem = ranking->problem[row];
        if (seen[problem])
            continue;
        seen[problem] = true;
        if (sifting->chosen.one_problem && problem == ranking->problem[sifting->chosen.problem_row])
            sifting->problem = (int)sifting->problems->len;
        g_array_append_val(sifting->problems, row);
    }
}

static void keep_problem(const Ranking *ranking, GArray *rows, guint32 problem)
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = g_array_index(rows, guint32, i);
        if (ranking->problem[row] == problem)
            g_array_index(rows, guint32, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

bool sifting_is_cover(const Sifting *sifting)
{
    return sifting->winners && sifting->chosen.show == SHOW_COVER;
}

static void narrow(Sifting *sifting, bool filtered)
{
    const Ranking *ranking = sifting->ranking;
    Choices *chosen = &sifting->chosen;
    find_problems(sifting);
    bool many = !filtered && sifting->problems->len > 1 && sifting->rows->len > MANY_RESULTS &&
                ranking->table->run->ok > 0;
    sifting->winners = sifting->problem < 0 && !ranking->split->plain &&
                       (chosen->show == SHOW_FITTING ? many : chosen->show != SHOW_ALL);
    if (sifting_is_cover(sifting))
        covering_apply(&chosen->covering, ranking, sifting->rows);
    else if (sifting->winners)
        select_top(ranking, sifting->rows, 1);
    if (sifting->problem >= 0)
        keep_problem(ranking, sifting->rows, ranking->problem[chosen->problem_row]);
}

bool sifting_work_out(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    Sifting *sifting = data;
    const Choices *chosen = &sifting->chosen;
    sifting->ranking = *rankings;
    sifting->chosen.one_problem &= chosen->problem_row < sifting->ranking->size;
    sifting->rows = listing_select(sifting->ranking, terms, error);
    if (!sifting->rows)
        return false;
    narrow(sifting, terms && *terms);
    if (chosen->by != SORT_RANK || chosen->descending)
        select_sort(sifting->ranking, sifting->rows, chosen->by, chosen->column,
                    chosen->descending);
    return true;
}

void sifting_free(void *data)
{
    Sifting *sifting = data;
    g_clear_pointer(&sifting->rows, g_array_unref);
    g_clear_pointer(&sifting->problems, g_array_unref);
    g_free(sifting);
}
