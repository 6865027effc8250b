#include "ui/widgets/pager.h"

#include <string.h>

#include "base/text.h"

enum { TAB_STOP = 8, NOT_WRAPPED = G_MININT };

typedef struct {
    const char *label; /* may be NULL */
    const char *text;  /* printable */
    size_t length;     /* in bytes */
    Style style;
    bool heading;
    size_t right; /* where the second text of a pair starts; 0 unless it is a pair */
} Line;

struct Pager {
    GStringChunk *strings;
    const char *title, *command;
    const void *owner;
    int label_width;
    Style label_style;
    GArray *lines; /* Line, as they were added */
    GArray *rows;  /* Line, wrapped to `width` */
    int width;
    int max_rows;        /* the most rows that one line may take; 0 for no limit */
    const char *pattern; /* may be NULL */
    size_t match_row;    /* the row of the current match */
    Scroll scroll;       /* its cursor is the top row */
};

static const char *store(Pager *pager, const char *text)
{
    return text ? g_string_chunk_insert(pager->strings, text) : NULL;
}

Pager *pager_new(const char *title, int label_width)
{
    Pager *pager = g_new0(Pager, 1);
    pager->strings = g_string_chunk_new(4096);
    pager->title = store(pager, title);
    pager->label_width = label_width;
    pager->label_style = STYLE_GOOD;
    pager->lines = g_array_new(false, false, sizeof(Line));
    pager->rows = g_array_new(false, false, sizeof(Line));
    pager->width = NOT_WRAPPED;
    return pager;
}

void pager_free(Pager *pager)
{
    g_string_chunk_free(pager->strings);
    g_array_unref(pager->lines);
    g_array_unref(pager->rows);
    g_free(pager);
}

static char *expand_tabs(const char *line)
{
    GString *out = g_string_new(NULL);
    int column = 0;
    for (; *line; line++) {
        do {
            g_string_append_c(out, *line == '\t' ? ' ' : *line);
            column += (*line & 0xc0) != 0x80;
        } while (*line == '\t' && column % TAB_STOP);
    }
    return g_string_free(out, false);
}

static void add_line(Pager *pager, Line line)
{
    g_array_append_val(pager->lines, line);
    pager->width = NOT_WRAPPED;
}

void pager_add(Pager *pager, const char *label, Style style, const char *text)
{
    if (!text)
        return;
    g_autofree char *printable = g_strchomp(text_printable(text, true));
    label = store(pager, label);
    for (char *rest = printable; rest;) {
        g_autofree char *expanded = expand_tabs(strsep(&rest, "\n"));
        Line line = {label, store(pager, expanded), strlen(expanded), .style = style};
        add_line(pager, line);
        label = label ? "" : NULL;
    }
}

void pager_add_pair(Pager *pager, Style style, const char *left, const char *right)
{
    g_autofree char *first = text_printable(left, false), *second = text_printable(right, false);
    g_autofree char *both = g_strconcat(first, " ", second, NULL);
    add_line(pager,
             (Line){NULL, store(pager, both), strlen(both), style, .right = strlen(first) + 1});
}

void pager_add_heading(Pager *pager, const char *heading)
{
    if (pager->lines->len)
        pager_add(pager, NULL, STYLE_PLAIN, "");
    Line line = {.text = store(pager, heading), .heading = true};
    add_line(pager, line);
}

void pager_set_label_style(Pager *pager, Style style)
{
    pager->label_style = style;
}

void pager_set_command(Pager *pager, const char *command)
{
    pager->command = store(pager, command);
}

void pager_set_owner(Pager *pager, const void *owner)
{
    pager->owner = owner;
}

const void *pager_owner(const Pager *pager)
{
    return pager->owner;
}

const char *pager_command(const Pager *pager)
{
    return pager->command;
}

/* Returns how many bytes of `line` go in its first row. It breaks at a space, unless that wastes
 * half of the row. */
static size_t first_row_length(const Line *line, int width)
{
    size_t length = draw_fit(line->text, MAX(width, 2));
    if (length >= line->length)
        return line->length;
    const char *space = memrchr(line->text, ' ', length);
    size_t to_space = space ? (size_t)(space - line->text) + 1 : 0;
    return to_space > length / 2 ? to_space : length;
}

static void wrap_line(Pager *pager, Line line)
{
    int width = pager->width - (line.label ? pager->label_width : 0);
    int rows = 0;
    do {
        Line row = line;
        row.length =
            ++rows == pager->max_rows || line.right ? line.length : first_row_length(&line, width);
        g_array_append_val(pager->rows, row);
        line.text += row.length;
        line.length -= row.length;
        line.label = line.label ? "" : NULL;
    } while (line.length);
}

int pager_height(Pager *pager, int width)
{
    if (pager->width != width - 2) {
        pager->width = width - 2;
        g_array_set_size(pager->rows, 0);
        for (guint i = 0; i < pager->lines->len; i++)
            wrap_line(pager, g_array_index(pager->lines, Line, i));
    }
    return (int)pager->rows->len;
}

void pager_squeeze(Pager *pager, int width, int height)
{
    for (int rows = height; rows > 0 && pager_height(pager, width) > height; rows--) {
        pager->max_rows = rows;
        pager->width = NOT_WRAPPED;
    }
}

void pager_move(Pager *pager, Motion motion)
{
    scroll_move(&pager->scroll, motion);
}

/* Returns the offset of the first match that starts in `row` at or after `from`, or else the row's
 * length. A match may continue into the next row. */
static size_t find_in_row(const Pager *pager, const Line *row, size_t from)
{
    size_t length = pager->pattern ? strlen(pager->pattern) : 0;
    for (; length && from < row->length; from++) {
        if (g_ascii_strncasecmp(row->text + from, pager->pattern, length) == 0)
            return from;
    }
    return row->length;
}

static bool search_from(Pager *pager, size_t start, bool backwards)
{
    size_t count = pager->rows->len;
    for (size_t i = 0; i < count; i++) {
        size_t at = (backwards ? start + count - i : start + i) % count;
        const Line *row = &g_array_index(pager->rows, Line, at);
        if (find_in_row(pager, row, 0) < row->length) {
            pager->match_row = at;
            pager->scroll.cursor = at - MIN(at, pager->scroll.page / 4);
            return true;
        }
    }
    return false;
}

bool pager_search(Pager *pager, const char *text)
{
    pager->pattern = *text ? store(pager, text) : NULL;
    return search_from(pager, pager->scroll.cursor, false);
}

bool pager_search_again(Pager *pager, bool backwards)
{
    return search_from(pager,
                       backwards ? pager->match_row + pager->rows->len - 1 : pager->match_row + 1,
                       backwards);
}

bool pager_is_searched(const Pager *pager)
{
    return pager->pattern != NULL;
}

static void draw_part(Rect *line, Style style, const Line *row, size_t from, size_t to)
{
    g_autofree char *text = g_strndup(row->text + from, to - from);
    draw_text(line, style, text);
}

static void draw_matches(const Pager *pager, const Line *row, Rect line, bool is_current)
{
    for (size_t at = 0; at < row->length;) {
        size_t match = find_in_row(pager, row, at);
        draw_part(&line, row->style, row, at, match);
        at = match < row->length ? MIN(match + strlen(pager->pattern), row->length) : match;
        draw_part(&line, is_current ? STYLE_CURSOR : STYLE_HEADING, row, match, at);
    }
}

static void draw_row(const Pager *pager, const Line *row, Rect line)
{
    if (row->heading) {
        draw_rule(line, row->text);
        return;
    }
    line = rect_inset(line);
    if (row->label) {
        Rect label = rect_take_left(&line, pager->label_width);
        rect_take_right(&label, 1);
        draw_text(&label, pager->label_style, row->label);
    }
    bool is_current = (size_t)(row - (const Line *)pager->rows->data) == pager->match_row;
    if (row->right) {
        Line left = {.text = row->text, .length = row->right - 1, .style = row->style};
        draw_matches(pager, &left, rect_take_left(&line, line.width / 2 - 1), is_current);
        draw_text(&line, STYLE_DIM, "│ ");
    }
    Line rest = {
        .text = row->text + row->right, .length = row->length - row->right, .style = row->style};
    draw_matches(pager, &rest, line, is_current);
}

static void draw_title(const Pager *pager, Rect line)
{
    const Scroll *scroll = &pager->scroll;
    g_autofree char *place = g_strdup_printf("  lines %zu-%zu of %u", scroll->cursor + 1,
                                             scroll->cursor + scroll->page, pager->rows->len);
    draw_right(&line, STYLE_DIM, scroll->count > 1 ? place : "");
    draw_text(&line, STYLE_BOLD, pager->title);
}

void pager_draw(Pager *pager, Rect area)
{
    Rect title = rect_take_top(&area, pager->title != NULL);
    int hidden = pager_height(pager, area.width) - area.height;
    pager->scroll.count = (size_t)MAX(hidden, 0) + 1;
    scroll_fit(&pager->scroll, area.height);
    if (pager->title)
        draw_title(pager, rect_inset(title));
    for (size_t i = pager->scroll.cursor; i < pager->rows->len && area.height > 0; i++)
        draw_row(pager, &g_array_index(pager->rows, Line, i), rect_take_top(&area, 1));
}
