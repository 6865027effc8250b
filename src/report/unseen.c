#include "report/unseen.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "base/json.h"
#include "report/best.h"

char *unseen_describe(const Selector *selector, UnseenRule rule)
{
    const Unseen *unseen = &selector->unseen[rule];
    int shapes = unseen->judged + unseen->unmeasured + unseen->failed + unseen->unserved;
    GString *text = g_string_new("Slowdown on unseen shapes: ");
    g_autofree char *mean = best_format_slowdown(unseen_mean(unseen)),
                    *worst = best_format_slowdown(unseen_worst(unseen));
    const char *bound = unseen->cut_off ? "at least " : "";
    if (isnan(unseen_mean(unseen)))
        g_string_append(text, "not known");
    else
        g_string_append_printf(text, "mean %s%s, worst %s%s", bound, mean, bound, worst);
    if (shapes < 2)
        return g_string_free(g_string_append(text, ", since there is no shape to leave out."),
                             false);
    g_string_append_printf(text, ", by leaving out each of %d shapes", shapes);
    if (unseen->failed)
        g_string_append_printf(text, "; %d got a config that fails there", unseen->failed);
    if (unseen->cut_off)
        g_string_append_printf(text, "; %d got a config that was cut off there", unseen->cut_off);
    if (unseen->unserved)
        g_string_append_printf(text, "; %d got no config", unseen->unserved);
    if (unseen->unmeasured)
        g_string_append_printf(text, "; %d got a config that was not measured there",
                               unseen->unmeasured);
    return g_string_free(g_string_append_c(text, '.'), false);
}

char *unseen_describe_next(const Selector *selector, UnseenRule rule)
{
    g_autoptr(Point) next = selector_tune_next(selector, rule);
    g_autofree char *name = next ? point_describe(next) : NULL;
    return name ? g_strdup_printf("Tune next: %s", name) : NULL;
}

static void append_figures(GString *out, const Unseen *unseen)
{
    json_append_key(out, "mean");
    json_append_number(out, unseen_mean(unseen));
    json_append_key(out, "worst");
    json_append_number(out, unseen_worst(unseen));
    json_put_value(out, "judged", value_int(unseen->judged));
    json_put_value(out, "cut_off", value_int(unseen->cut_off));
    json_put_value(out, "failed", value_int(unseen->failed));
    json_put_value(out, "unserved", value_int(unseen->unserved));
    json_put_value(out, "unmeasured", value_int(unseen->unmeasured));
}

void unseen_append_json(GString *out, const Selector *selector)
{
    static const char *const readers[UNSEEN_RULE_COUNT] = {[UNSEEN_NEAREST] = "nearest",
                                                           [UNSEEN_NEAREST_TOKENS] = "vllm",
                                                           [UNSEEN_NEXT_TOKENS] = "tuning-yaml",
                                                           [UNSEEN_TIMED] = "triton"};
    json_append_key(out, "unseen_slowdown");
    append_figures(g_string_append_c(out, '{'), &selector->unseen[UNSEEN_SELECT]);
    for (UnseenRule rule = UNSEEN_NEAREST; rule < UNSEEN_RULE_COUNT; rule++) {
        json_append_key(out, readers[rule]);
        append_figures(g_string_append_c(out, '{'), &selector->unseen[rule]);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
    json_append_key(out, "tune_next");
    g_autoptr(Point) next = selector_tune_next(selector, UNSEEN_SELECT);
    if (next)
        result_append_params(out, next);
    else
        g_string_append(out, "null");
}
