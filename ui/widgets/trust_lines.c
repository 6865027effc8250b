#include "ui/widgets/trust_lines.h"

#include "backends/python/triton.h"
#include "report/cells.h"
#include "report/results.h"

static bool is_interpreted(const Ranking *ranking)
{
    for (size_t row = 0; row < ranking->size; row++) {
        if (table_row(ranking->table, row)->status == STATUS_OK)
            return row_has_flag(table_row(ranking->table, row), FLAG_INTERPRETED);
    }
    return false;
}

GArray *trust_lines_new(const Ranking *ranking)
{
    GArray *trust = results_describe_trust(ranking);
    if (is_interpreted(ranking)) {
        TrustLine line = {g_strdup("interpreted: these times say nothing about a GPU"), true};
        g_array_prepend_val(trust, line);
    }
    return trust;
}

void trust_lines_draw(const GArray *trust, Rect *area)
{
    int lines_left = area->height / 4;
    Rect line = {0};
    for (guint i = 0; i < trust->len; i++) {
        const TrustLine *next = &g_array_index(trust, TrustLine, i);
        bool fits = draw_width(SEPARATOR) + draw_width(next->text) <= line.width;
        if (!fits && lines_left > 0) {
            line = rect_inset(rect_take_top(area, 1));
            lines_left--;
        } else if (line.height) {
            draw_text(&line, STYLE_DIM, SEPARATOR);
        }
        if (line.height)
            draw_text(&line, next->is_warning ? STYLE_BAD : STYLE_DIM, next->text);
    }
}
