#include "mesh/filter_terms.h"

#include <string.h>

#include "base/words.h"

/* A term lists the chosen values unless they are more than this, and more than half. It then lists
 * the excluded ones. */
enum { SHORT_LIST = 8 };

static bool reads_back(const char *term)
{
    g_auto(GStrv) terms = filter_split_line(term, NULL);
    return terms && terms[0] && !terms[1] && g_str_equal(terms[0], term);
}

/* Returns a term such as NAME=VALUE, with the value in quotes if it would be misread without. */
static char *make_term(const char *lead, const char *value)
{
    g_autofree char *plain = g_strconcat(lead, value, NULL);
    if (*value && !strpbrk(value, " =") && reads_back(plain))
        return g_steal_pointer(&plain);
    const char *quote = strchr(value, '\'') ? "\"" : "'";
    return g_strconcat(lead, quote, value, quote, NULL);
}

char *filter_terms_to_line(GStrv terms)
{
    GString *line = g_string_new(NULL);
    for (; terms && *terms; terms++) {
        const char *quote = strchr(*terms, '"') ? "'" : "\"";
        if ((reads_back(*terms) && !strchr(*terms, ' ')) || strchr(*terms, *quote))
            quote = "";
        g_string_append_printf(line, "%s%s%s%s", line->len ? " " : "", quote, *terms, quote);
    }
    return g_string_free(line, false);
}

Filter *filter_terms_compile(const Mesh *mesh, GStrv terms, GError **error)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    g_autofree FilterColumn *columns = g_new0(FilterColumn, count);
    for (int i = 0; i < count; i++)
        columns[i].name = params[i].name;
    return filter_new((const char *const *)terms, columns, count, error);
}

/* Returns whether `term` selects values of `param` alone. Such a term, and no other, rules out a
 * missing value. */
static bool picks_values(const Mesh *mesh, char *term, int param)
{
    g_autoptr(Filter) filter = filter_terms_compile(mesh, (char *[]){term, NULL}, NULL);
    return filter && !filter_allows(filter, param, value_missing());
}

/* Adds terms that list the chosen values if `side` is true, and that exclude the others if it is
 * false. */
static void add_list(GPtrArray *terms, const char *name, const Value *values, int count,
                     const bool *chosen, bool side)
{
    g_autofree char *lead = g_strconcat(name, side ? "=" : "!=", NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (chosen[i] != side)
            continue;
        g_autofree char *text = value_to_string(values[i]);
        g_autofree char *alone = make_term(lead, text);
        if (strpbrk(alone, ",'\""))
            words_add(terms, alone);
        else
            g_string_append_printf(list, "%s%s", list->len ? "," : "", list->len ? text : alone);
    }
    if (list->len)
        words_add(terms, list->str);
}

GStrv filter_terms_choose(const Mesh *mesh, GStrv terms, int param, const bool *chosen)
{
    g_autoptr(GPtrArray) result = words_new();
    for (; *terms; terms++) {
        if (!picks_values(mesh, *terms, param))
            words_add(result, *terms);
    }
    int count, kept = 0;
    const char *name = mesh_params(mesh, &count)[param].name;
    const Value *values = mesh_param_values(mesh, param, &count);
    for (int i = 0; i < count; i++)
        kept += chosen[i];
    if (kept < count)
        add_list(result, name, values, count, chosen, kept <= MAX(SHORT_LIST, count / 2));
    return words_finish(g_steal_pointer(&result));
}

GStrv filter_terms_bind(GStrv terms, const char *binding)
{
    size_t prefix = strcspn(binding, "=") + 1;
    g_autoptr(GPtrArray) result = words_new();
    for (; *terms; terms++) {
        if (strncmp(*terms, binding, prefix) != 0 || (*terms)[prefix] == '=')
            words_add(result, *terms);
    }
    g_autofree char *lead = g_strndup(binding, prefix);
    g_autofree char *added = make_term(lead, binding + prefix);
    words_add(result, added);
    return words_finish(g_steal_pointer(&result));
}
