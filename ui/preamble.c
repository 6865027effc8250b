#include "ui/preamble.h"

#include "ui/format.h"
#include "ui/page.h"

enum { SIDE_MARGIN = 6, MOST_FINDING_ROWS = 5 };

static int side_width(const Ranking *side)
{
    const char *commit = run_fact(side->table->run, FACT_COMMIT);
    g_autoptr(GString) text = g_string_new(commit);
    format_run(text, side->table->run);
    return draw_width(text->str) + SIDE_MARGIN;
}

static void draw_side(Rect *line, const char *name, const Ranking *side)
{
    const Run *run = side->table->run;
    const char *commit = run_fact(run, FACT_COMMIT);
    g_autoptr(GString) text = g_string_new(NULL);
    format_run(text, run);
    draw_format(line, STYLE_KEY, "%s ", name);
    draw_text(line, STYLE_BOLD, text->str);
    if (run->state != RUN_DONE)
        draw_format(line, STYLE_BAD, " %s", run_state_name(run->state));
    draw_format(line, STYLE_DIM, " %s   ", commit ? commit : "");
}

static void format_difference(GString *out, const Difference *difference)
{
    g_autofree char *change = difference_describe(difference, "→");
    format_part(out, "%s %s", difference->name, change);
}

static void add_findings(Page *page, const Lineup *lineup, int other)
{
    const Comparison *comparison = lineup_comparison(lineup, other);
    g_autofree char *summary = comparison_summary(comparison, SEPARATOR);
    if (g_str_has_prefix(summary, "B "))
        *summary = *lineup_letter(other);
    g_autoptr(GString) text = g_string_new(summary);
    g_string_replace(text, "x ", "× ", 1);
    page_add(page, NULL, STYLE_PLAIN, text->str);

    g_autoptr(GString) differs = g_string_new(NULL);
    for (guint i = 0; i < comparison->differences->len; i++)
        format_difference(differs, comparison->differences->pdata[i]);
    if (differs->len)
        page_add(page, NULL, STYLE_BAD, g_string_prepend(differs, "differs: ")->str);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (GStrv warning = warnings; *warning; warning++)
        page_add(page, NULL, STYLE_BAD, *warning);
}

void preamble_draw(const Lineup *lineup, const char *note, Rect *area)
{
    int others = lineup_others(lineup), most = area->height / (2 * others + 1);
    Rect line = rect_inset(rect_take_top(area, 1));
    draw_right(&line, STYLE_DIM, note);
    draw_side(&line, "A", lineup_comparison(lineup, 0)->base);
    for (int i = 0; i < others; i++) {
        if (others > 1 ||
            (most > 2 && side_width(lineup_comparison(lineup, i)->other) > line.width))
            line = rect_inset(rect_take_top(area, 1));
        draw_side(&line, lineup_letter(i), lineup_comparison(lineup, i)->other);
        g_autoptr(Page) page = page_new(NULL, 0);
        add_findings(page, lineup, i);
        page_squeeze(page, area->width, MIN(most, MOST_FINDING_ROWS));
        page_draw(page, rect_take_top(area, MIN(page_height(page, area->width), most)));
    }
}
