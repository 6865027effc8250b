#include "plan/bounds.h"

#include "base/text.h"
#include "base/words.h"

int bounds_budget(const Run *run, int usual)
{
    const char *text = run_fact(run, FACT_BUDGET);
    if (g_strcmp0(text, "auto") == 0)
        return BUDGET_AUTO;
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : usual;
}

GStrv bounds_terms(const Run *run)
{
    const char *text = run_fact(run, FACT_BOUNDS);
    GStrv terms = text ? text_split_words(text, NULL) : NULL;
    return terms ? terms : g_new0(char *, 1);
}

Mesh *bounds_narrow(const Mesh *mesh, const RunConfig *config, const char *const *terms,
                    GError **error)
{
    g_autoptr(GPtrArray) filters = words_new();
    words_add_all(filters, (const char **)config->filters);
    words_add_all(filters, terms);
    MeshOptions options = {(GStrv)words_lend(filters), config->part, config->parts,
                           mesh_limits(mesh)};
    return mesh_new(mesh_spec(mesh), &options, error);
}
