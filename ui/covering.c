#include "ui/covering.h"

#include <math.h>

#include "base/error.h"
#include "core/options.h"
#include "ui/format.h"

bool covering_parse(Covering *covering, const char *text, GError **error)
{
    const char *args[] = {g_str_has_suffix(text, "%") ? "--within" : "--cover", text, NULL};
    g_autoptr(Options) options = options_parse(args, FOR_BEST, NULL);
    if (!options || !(options->cover || options->within > 0))
        return fail_input(error, "'%s' is neither a number of configs nor a share such as 3%%",
                          text);
    covering->goal = (CoverGoal){options->cover, options->cover ? 0 : 1 + options->within};
    return true;
}

void covering_apply(Covering *covering, const Ranking *ranking, GArray *rows)
{
    g_autoptr(Cover) cover = cover_new(ranking, rows, covering->goal);
    *covering = (Covering){covering->goal, cover->configs->len, 0, cover->worst, cover->exact};
    g_array_set_size(rows, 0);
    for (guint i = 0; i < cover->problems->len; i++) {
        const CoverProblem *problem = cover_problem(cover, i);
        if (problem->row == NO_ROW)
            covering->missed++;
        else
            g_array_append_val(rows, problem->row);
    }
}

void covering_format(GString *out, const Covering *covering)
{
    format_part(out, "cover of ");
    format_count(out, covering->configs, "config");
    if (covering->missed)
        g_string_append_printf(out, ", %u left out", covering->missed);
    if (covering->configs && isfinite(covering->worst)) {
        g_string_append(out, ", worst ");
        format_number(out, covering->worst);
        g_string_append(out, "×");
    }
    if (!covering->exact)
        g_string_append(out, ", maybe not the best");
}

void covering_add_words(const Covering *covering, GStrvBuilder *words)
{
    char share[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(share, sizeof share, "%g", (covering->goal.within - 1) * 100);
    g_autofree char *word = covering->goal.most
                                ? g_strdup_printf("--cover=%zu", covering->goal.most)
                                : g_strdup_printf("--within=%s%%", share);
    g_strv_builder_add(words, word);
}
