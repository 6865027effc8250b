#include "mesh/split.h"

#include "base/error.h"
#include "base/text.h"
#include "spec/problem.h"
#include "spec/weight.h"

static const char *without_dollar(const char *name)
{
    return name + (*name == '$');
}

static bool check_name(const Param *params, int count, const char *name, GError **error)
{
    g_autofree const char **known = g_new0(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        known[i] = params[i].name;
        if (!g_str_equal(known[i], name))
            continue;
        if (params[i].flags & PARAM_DERIVED && !param_is_weight(params[i]))
            return fail_input(error, "%s is derived; name the parameters that it comes from", name);
        return true;
    }
    g_autofree char *suggestion = text_suggestion(name, known);
    return fail_input(error, "no parameter is named %s%s", name, suggestion);
}

static bool check_names(const Param *params, int count, const char *key, const char *const *names,
                        GError **error)
{
    for (; names && *names; names++) {
        const char *name = without_dollar(*names);
        if (*name && !g_str_equal(name, PARAM_INPUT_ID) && !check_name(params, count, name, error))
            return fail_within(error, "%s", key);
    }
    return true;
}

static bool check_apart(const char *const *problem, const char *const *tune, GError **error)
{
    for (; tune && *tune; tune++) {
        if (problem_lists(problem, without_dollar(*tune)))
            return fail_input(error, "%s is in both problem and tune", *tune);
    }
    return true;
}

Split *split_new(const Param *params, int count, const char *const *problem,
                 const char *const *tune, GError **error)
{
    if (!check_names(params, count, "problem", problem, error) ||
        !check_names(params, count, "tune", tune, error) || !check_apart(problem, tune, error))
        return NULL;
    bool any_marked = false;
    for (int i = 0; i < count; i++)
        any_marked |= problem_is_marked(&params[i]);

    Split *split = g_new(Split, 1);
    *split = (Split){g_new0(char *, count + 1), .guessed = !problem && !tune, .plain = true};
    for (int i = 0, taken = 0; i < count; i++) {
        if (params[i].flags & PARAM_DERIVED)
            continue;
        if (problem_has(&params[i], problem, tune, any_marked))
            split->problem[taken++] = g_strdup(params[i].name);
        else
            split->plain = false;
    }
    return split;
}

Split *split_copy(const Split *split)
{
    Split *copy = g_memdup2(split, sizeof *split);
    copy->problem = g_strdupv(split->problem);
    return copy;
}

void split_free(Split *split)
{
    if (split)
        g_strfreev(split->problem);
    g_free(split);
}

bool split_is_problem(const Split *split, const char *name)
{
    return g_str_equal(name, PARAM_INPUT_ID) ||
           problem_lists((const char *const *)split->problem, name);
}

uint64_t split_problem_key(const Split *split, const Point *point)
{
    uint64_t key = 0;
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (split_is_problem(split, binding->param.name))
            key += binding_key(binding->param.name, binding->value);
    }
    return key;
}
