#include "ui/study.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "ui/listing.h"

static GStrv or_none(GStrv terms)
{
    static char *none[] = {NULL};
    return terms ? terms : none;
}

int study_find_varying(const Study *study, const char *name)
{
    guint at;
    bool found = name && g_ptr_array_find_with_equal_func(study->varying, name, g_str_equal, &at);
    return found ? (int)at : -1;
}

static void list_varying(Study *study, const GArray *rows)
{
    const Table *table = study->ranking->table;
    study->varying = g_ptr_array_new();
    for (guint i = 0; i < study->importance->len; i++)
        g_ptr_array_add(study->varying, (char *)((Importance *)study->importance->pdata[i])->name);
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (study_find_varying(study, name) < 0 && select_varies(table, rows, i))
            g_ptr_array_add(study->varying, (char *)name);
    }
}

Study *study_new(const Ranking *ranking, GStrv terms, GError **error)
{
    g_autoptr(GArray) rows = listing_select(ranking, terms, error);
    if (!rows)
        return NULL;
    Study *study = g_rc_box_new(Study);
    *study =
        (Study){ranking, g_strdupv(or_none(terms)), rows->len, importance_measure(ranking, rows),
                .groups = failures_explain(ranking->table, rows)};
    list_varying(study, rows);
    return study;
}

Study *study_ref(Study *study)
{
    return g_rc_box_acquire(study);
}

static void clear(void *data)
{
    Study *study = data;
    g_strfreev(study->terms);
    g_ptr_array_unref(study->importance);
    g_ptr_array_unref(study->groups);
    g_ptr_array_unref(study->varying);
}

void study_unref(Study *study)
{
    g_rc_box_release_full(study, clear);
}

bool study_is_of(const Study *study, const Ranking *ranking, GStrv terms)
{
    return study->ranking == ranking &&
           g_strv_equal((const char *const *)study->terms, (const char *const *)or_none(terms));
}
