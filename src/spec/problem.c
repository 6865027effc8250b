#include "spec/problem.h"

bool problem_lists(const char *const *names, const char *name)
{
    for (; names && *names; names++) {
        if (g_str_equal(*names + (**names == '$'), name))
            return true;
    }
    return false;
}

bool problem_is_marked(const Param *param)
{
    return g_str_has_prefix(param->name, "TUNE_") && !(param->flags & PARAM_DERIVED);
}

static bool looks_like_problem(const Param *param)
{
    static const char *const patterns[] = {"m",       "n",       "k",       "b",    "h",
                                           "w",       "batch*",  "*shape*", "dim*", "*_len",
                                           "*_heads", "*dtype*", "num_gpus"};
    g_autofree char *name = g_ascii_strdown(param->name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    }
    return param->flags & (PARAM_RUNTIME | PARAM_SHAPE);
}

bool problem_has(const Param *param, const char *const *problem, const char *const *tune,
                 bool any_marked)
{
    if (g_str_equal(param->name, PARAM_INPUT_ID))
        return true;
    if (problem)
        return problem_lists(problem, param->name);
    if (g_str_equal(param->name, PARAM_CUSTOM))
        return false;
    if (tune)
        return !problem_lists(tune, param->name);
    return any_marked ? !problem_is_marked(param) : looks_like_problem(param);
}
