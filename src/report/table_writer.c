#include "report/table_writer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

enum { HELD_ROWS = 5000 };

/* A column's name and, for people, its width and alignment. */
typedef struct {
    char *name;
    int width;
    bool right;
} Heading;

/* A row for people, with its text already escaped. */
typedef struct {
    GPtrArray *cells;
    bool ends_in_remark;
    Emphasis style;
} Line;

struct TableWriter {
    FILE *out;
    Format format;
    GArray *headings; /* of Heading */
    bool begun;       /* the header has been written */
    guint filled;     /* how many cells the current row has */
    GString *text;    /* the current row, in CSV or JSON */
    GString *cell;    /* scratch space for one cell */
    Line line;        /* the current row, in a table or Markdown */
    GArray *held;     /* of Line: the rows that wait for the widths to be known */
};

bool format_parse(const char *name, Format *format, GError **error)
{
    static const char *const names[] = {"table", "csv", "json", "jsonl", "markdown"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        *format = (Format)i;
        if (!name || !g_ascii_strcasecmp(name, names[i]))
            return true;
    }
    return fail_input(error, "--format: %s is not one of table, csv, json, jsonl and markdown",
                      name);
}

bool format_is_for_people(Format format)
{
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}

bool format_is_json(Format format)
{
    return format == FORMAT_JSON || format == FORMAT_JSONL;
}

ColumnUse format_column_use(Format format)
{
    if (format_is_for_people(format))
        return IN_TEXT;
    return format_is_json(format) ? IN_JSON : IN_CSV;
}

static bool shows_colour(FILE *out)
{
    const char *refused = g_getenv("NO_COLOR"), *terminal = g_getenv("TERM");
    return !(refused && *refused) && terminal && !g_str_equal(terminal, "dumb") &&
           isatty(fileno(out));
}

static void print_styled(FILE *out, Emphasis style, const char *text)
{
    static const char *const codes[] = {[EMPHASIS_STRONG] = "1",
                                        [EMPHASIS_FAINT] = "2",
                                        [EMPHASIS_GOOD] = "1;34",
                                        [EMPHASIS_BAD] = "33",
                                        [EMPHASIS_ACCENT] = "1"};
    if (style != EMPHASIS_PLAIN && shows_colour(out))
        fprintf(out, "\033[%sm%s\033[0m\n", codes[style], text);
    else
        fprintf(out, "%s\n", text);
}

/* An underscore within a word means nothing to Markdown, and names are full of them. */
static bool is_markup(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]<>|&~$", *at) || (*at == '#' && at == text);
}

static char *escape(Format format, const char *text)
{
    g_autofree char *printable = text_printable(text, false);
    if (format != FORMAT_MARKDOWN)
        return g_steal_pointer(&printable);
    GString *out = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (is_markup(printable, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

void format_print_line(FILE *out, Format format, Emphasis style, const char *text)
{
    g_autofree char *safe = escape(format, text);
    if (format == FORMAT_MARKDOWN && *safe)
        fprintf(out, style == EMPHASIS_STRONG ? "**%s**\n\n" : "%s\n\n", safe);
    else if (format != FORMAT_MARKDOWN)
        print_styled(out, style, safe);
}

void format_print_block(FILE *out, Format format, const char *text)
{
    g_autofree char *safe = g_strchomp(text_printable(text, true));
    for (char *rest = safe; rest;)
        fprintf(out, "    %s\n", strsep(&rest, "\n"));
    if (format == FORMAT_MARKDOWN)
        fputc('\n', out);
}

static void heading_clear(void *heading)
{
    g_free(((Heading *)heading)->name);
}

static Line line_new(void)
{
    return (Line){.cells = g_ptr_array_new_with_free_func(g_free)};
}

static void line_clear(void *line)
{
    g_ptr_array_unref(((Line *)line)->cells);
}

TableWriter *table_writer_new(FILE *out, Format format)
{
    TableWriter *writer = g_new(TableWriter, 1);
    *writer = (TableWriter){.out = out,
                            .format = format,
                            .text = g_string_new(NULL),
                            .cell = g_string_new(NULL),
                            .line = line_new()};
    writer->headings = g_array_new(false, false, sizeof(Heading));
    g_array_set_clear_func(writer->headings, heading_clear);
    writer->held = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(writer->held, line_clear);
    return writer;
}

void table_writer_free(TableWriter *writer)
{
    if (!writer)
        return;
    g_array_unref(writer->headings);
    g_array_unref(writer->held);
    g_string_free(writer->text, true);
    g_string_free(writer->cell, true);
    line_clear(&writer->line);
    g_free(writer);
}

static Heading *heading_at(const TableWriter *writer, guint index)
{
    g_assert(index < writer->headings->len);
    return &g_array_index(writer->headings, Heading, index);
}

void table_writer_add_column(TableWriter *writer, const char *name)
{
    bool for_people = format_is_for_people(writer->format);
    Heading heading = {.name = for_people ? escape(writer->format, name) : g_strdup(name)};
    if (for_people)
        heading.width = MAX(text_width(heading.name), writer->format == FORMAT_MARKDOWN ? 3 : 0);
    g_array_append_val(writer->headings, heading);
}

void table_writer_add_columns(TableWriter *writer, const GArray *columns)
{
    for (guint i = 0; i < columns->len; i++)
        table_writer_add_column(writer, column_at(columns, i)->title);
}

static void put_for_people(TableWriter *writer, const char *text, bool right)
{
    Heading *heading = heading_at(writer, writer->filled++);
    char *safe = escape(writer->format, text ? text : "");
    g_ptr_array_add(writer->line.cells, safe);
    heading->right |= right;
    if (!writer->line.ends_in_remark)
        heading->width = MAX(heading->width, text_width(safe));
}

/* Starts a cell of CSV or JSON, and returns the text to append it to. */
static GString *begin_cell(TableWriter *writer)
{
    const Heading *heading = heading_at(writer, writer->filled++);
    if (format_is_json(writer->format)) {
        if (!writer->text->len)
            g_string_append_c(writer->text, '{');
        json_append_key(writer->text, heading->name);
    } else if (writer->filled > 1) {
        g_string_append_c(writer->text, ',');
    }
    return writer->text;
}

void table_writer_put_text(TableWriter *writer, const char *text)
{
    if (format_is_for_people(writer->format))
        put_for_people(writer, text, false);
    else if (format_is_json(writer->format))
        json_append_text(begin_cell(writer), text);
    else
        csv_append_text(begin_cell(writer), text ? text : "");
}

void table_writer_put_value(TableWriter *writer, Value value)
{
    if (value.type == VALUE_TEXT) {
        table_writer_put_text(writer, value.text);
    } else if (format_is_for_people(writer->format)) {
        g_autofree char *text = value_to_string(value);
        put_for_people(writer, text, value.type == VALUE_INT || value.type == VALUE_FLOAT);
    } else if (writer->format == FORMAT_CSV) {
        value_append(begin_cell(writer), value);
    } else if (value.type == VALUE_MISSING) {
        writer->filled++;
    } else {
        json_append_value(begin_cell(writer), value);
    }
}

void table_writer_put_number(TableWriter *writer, double number)
{
    if (isnan(number))
        table_writer_put_text(writer, NULL);
    else
        table_writer_put_value(writer, value_float(number));
}

void table_writer_put_numbers(TableWriter *writer, const double *numbers, size_t count)
{
    if (format_is_json(writer->format)) {
        json_append_numbers(begin_cell(writer), numbers, count);
        return;
    }
    column_write_numbers(g_string_truncate(writer->cell, 0), numbers, count, false);
    table_writer_put_text(writer, writer->cell->str);
}

void table_writer_take_figure(TableWriter *writer, char *text)
{
    if (format_is_for_people(writer->format))
        put_for_people(writer, text, true);
    else
        table_writer_put_text(writer, text);
    g_free(text);
}

void table_writer_put_remark(TableWriter *writer, const char *text)
{
    writer->line.ends_in_remark = true;
    table_writer_put_text(writer, text);
}

static bool put_formatted(TableWriter *writer, const CellRef *at)
{
    CellText cell = {.text = g_string_truncate(writer->cell, 0)};
    column_format(at, &cell);
    if (cell.spans)
        table_writer_put_remark(writer, cell.text->str);
    else
        put_for_people(writer, cell.text->str, !at->column->left);
    return !cell.spans;
}

bool table_writer_put_cell(TableWriter *writer, const CellRef *at)
{
    const Column *column = at->column;
    if (format_is_for_people(writer->format) && column->format)
        return put_formatted(writer, at);
    if (format_is_json(writer->format)) {
        column_append_json(at, begin_cell(writer));
    } else if (column->write) {
        column->write(at, g_string_truncate(writer->cell, 0), false);
        table_writer_put_text(writer, writer->cell->str);
    } else {
        table_writer_put_value(writer, column_value(at));
    }
    return true;
}

void table_writer_put_cells(TableWriter *writer, const GArray *columns, const void *source,
                            size_t row)
{
    for (guint i = 0; i < columns->len; i++) {
        if (!table_writer_put_cell(writer, &(CellRef){column_at(columns, i), source, row}))
            break;
    }
}

void table_writer_style_row(TableWriter *writer, Emphasis style)
{
    writer->line.style = style;
}

static void append_padded(GString *out, const char *text, int width, bool right)
{
    int padding = MAX(width - text_width(text), 0);
    g_string_append_printf(out, "%*s%s%*s", right ? padding : 0, "", text, right ? 0 : padding, "");
}

static void print_line(const TableWriter *writer, const Line *line)
{
    bool markdown = writer->format == FORMAT_MARKDOWN;
    g_autoptr(GString) out = g_string_new(markdown ? "| " : "");
    for (guint i = 0; i < writer->headings->len; i++) {
        const Heading *heading = heading_at(writer, i);
        bool is_remark = line->ends_in_remark && i + 1 == line->cells->len;
        const char *text = i < line->cells->len ? line->cells->pdata[i] : "";
        append_padded(out, text, heading->width, heading->right && !is_remark);
        g_string_append(out, markdown ? " | " : "  ");
    }
    print_styled(writer->out, markdown ? EMPHASIS_PLAIN : line->style, g_strchomp(out->str));
}

static void print_markdown_rule(const TableWriter *writer)
{
    for (guint i = 0; i < writer->headings->len; i++) {
        const Heading *heading = heading_at(writer, i);
        g_autofree char *dashes = g_strnfill(heading->width - 1, '-');
        fprintf(writer->out, "| %s%c ", dashes, heading->right ? ':' : '-');
    }
    fputs("|\n", writer->out);
}

static void print_header_for_people(const TableWriter *writer)
{
    Line line = {g_ptr_array_new(), .style = EMPHASIS_FAINT};
    for (guint i = 0; i < writer->headings->len; i++)
        g_ptr_array_add(line.cells, heading_at(writer, i)->name);
    print_line(writer, &line);
    line_clear(&line);
    if (writer->format == FORMAT_MARKDOWN)
        print_markdown_rule(writer);
}

static void print_csv_header(const TableWriter *writer)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < writer->headings->len; i++) {
        g_string_append(out, i ? "," : "");
        csv_append_text(out, heading_at(writer, i)->name);
    }
    fprintf(writer->out, "%s\n", out->str);
}

static void begin(TableWriter *writer)
{
    if (writer->begun)
        return;
    writer->begun = true;
    if (format_is_for_people(writer->format))
        print_header_for_people(writer);
    else if (writer->format == FORMAT_CSV)
        print_csv_header(writer);
    else if (writer->format == FORMAT_JSON)
        fputc('[', writer->out);
}

static void print_held(TableWriter *writer)
{
    begin(writer);
    for (guint i = 0; i < writer->held->len; i++)
        print_line(writer, &g_array_index(writer->held, Line, i));
    g_array_set_size(writer->held, 0);
}

static void print_for_programs(TableWriter *writer)
{
    while (writer->filled < writer->headings->len)
        table_writer_put_value(writer, value_missing());
    if (format_is_json(writer->format))
        g_string_append(writer->text, writer->text->len ? "}" : "{}");
    if (writer->format == FORMAT_JSON)
        g_string_prepend(writer->text, writer->begun ? ",\n" : "\n");
    else
        g_string_append_c(writer->text, '\n');
    begin(writer);
    fwrite(writer->text->str, 1, writer->text->len, writer->out);
    g_string_truncate(writer->text, 0);
}

void table_writer_end_row(TableWriter *writer)
{
    if (format_is_for_people(writer->format)) {
        g_array_append_val(writer->held, writer->line);
        writer->line = line_new();
        if (writer->held->len == HELD_ROWS)
            print_held(writer);
    } else {
        print_for_programs(writer);
    }
    writer->filled = 0;
}

void table_writer_finish(TableWriter *writer)
{
    bool has_rows = writer->begun;
    print_held(writer);
    if (writer->format == FORMAT_JSON)
        fputs(has_rows ? "\n]\n" : "]\n", writer->out);
    else if (writer->format == FORMAT_MARKDOWN)
        fputc('\n', writer->out);
}
