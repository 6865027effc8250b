#include "report/bisect.h"

#include <inttypes.h>

#include "analysis/compare.h"
#include "base/json.h"
#include "base/words.h"
#include "report/trend.h"

static void step_clear(void *data)
{
    BisectStep *step = data;
    commit_free(step->commit);
    commit_free(step->base);
    g_free(step->reason);
}

Bisection *bisection_new(bool finds_faster)
{
    Bisection *bisection = g_new(Bisection, 1);
    *bisection =
        (Bisection){finds_faster, g_array_new(false, false, sizeof(BisectStep)),
                    .skipped = g_ptr_array_new_with_free_func((GDestroyNotify)commit_free)};
    g_array_set_clear_func(bisection->steps, step_clear);
    return bisection;
}

void bisection_free(Bisection *bisection)
{
    if (!bisection)
        return;
    g_array_unref(bisection->steps);
    g_ptr_array_unref(bisection->skipped);
    g_free(bisection);
}

char *bisect_describe_step(const BisectStep *step)
{
    if (step->reason)
        return g_strdup_printf("%s is skipped: %s", step->commit->short_hash, step->reason);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s against %s: %s", step->commit->short_hash, step->base->short_hash,
                    step->verdict);
    if (step->points)
        g_string_append_printf(out, " at %zu point%s", step->points, step->points == 1 ? "" : "s");
    g_string_append(out, step->points ? ", overall " : ", ");
    comparison_append_percent(out, step->ratio);
    if (isfinite(step->low) && isfinite(step->high)) {
        comparison_append_percent(g_string_append(out, " ("), step->low);
        comparison_append_percent(g_string_append(out, " to "), step->high);
        g_string_append_c(out, ')');
    }
    return g_string_free(out, false);
}

GStrv bisect_describe(const Bisection *bisection)
{
    const BisectStep *answer = bisection_answer(bisection);
    const Commit *commit = answer->commit;
    GPtrArray *lines = words_new();
    words_add_printf(lines, "%s %s the first %s commit: %s", commit->short_hash,
                     bisection_is_certain(bisection) ? "is" : "may be",
                     bisection_direction(bisection), commit->subject);
    g_autofree char *day = trend_format_day(commit->date);
    words_add_printf(lines, "by %s, on %s", commit->author, day);
    g_autofree char *step = bisect_describe_step(answer);
    words_add_printf(lines, "%s; `kbench diff %" PRId64 " %" PRId64 "` has the points", step,
                     answer->runs[bisection->finds_faster], answer->runs[!bisection->finds_faster]);
    if (!bisection->is_confirmed)
        words_add(lines, "The change may have built up over several commits.");
    for (guint i = 0; i < bisection->skipped->len; i++) {
        const Commit *skipped = bisection->skipped->pdata[i];
        words_add_printf(lines, "It may also be %s, which could not be measured: %s",
                         skipped->short_hash, skipped->subject);
    }
    return words_finish(lines);
}

static void append_step(GString *out, const BisectStep *step)
{
    json_put_text(out, "commit", step->commit->hash);
    json_put_text(out, "subject", step->commit->subject);
    json_put_text(out, "base", step->base->hash);
    json_put_text(out, "verdict", step->verdict);
    json_put_value(out, "ratio", value_float(step->ratio));
    json_append_key(out, "ci");
    if (isnan(step->low))
        g_string_append(out, "null");
    else
        json_append_numbers(out, (double[]){step->low, step->high}, 2);
    if (step->reason)
        json_put_text(out, "reason", step->reason);
}

static void print_json(FILE *out, const Bisection *bisection)
{
    g_autoptr(GString) text = g_string_new("{");
    append_step(text, bisection_answer(bisection));
    json_put_value(text, "certain", value_bool(bisection_is_certain(bisection)));
    g_autoptr(GPtrArray) skipped = words_new();
    for (guint i = 0; i < bisection->skipped->len; i++)
        words_add(skipped, ((const Commit *)bisection->skipped->pdata[i])->hash);
    json_append_key(text, "skipped");
    json_append_texts(text, words_lend(skipped));
    json_append_key(text, "steps");
    g_string_append_c(text, '[');
    for (guint i = 0; i < bisection->steps->len; i++) {
        g_string_append(text, i ? ", {" : "{");
        append_step(text, &g_array_index(bisection->steps, BisectStep, i));
        g_string_append_c(text, '}');
    }
    fprintf(out, "%s]}\n", text->str);
}

void bisect_print(FILE *out, Format format, const Bisection *bisection)
{
    if (format_is_json(format)) {
        print_json(out, bisection);
        return;
    }
    g_auto(GStrv) lines = bisect_describe(bisection);
    for (char **line = lines; *line; line++)
        format_print_line(out, format, line == lines ? EMPHASIS_STRONG : EMPHASIS_PLAIN, *line);
}
