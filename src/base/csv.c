#include "base/csv.h"

#include <csv.h>
#include <string.h>

#include "base/error.h"

static char find_separator(const char *text)
{
    enum { LINES = 20 };
    static const char separators[] = ",;\t|";
    /* The true separator is on the most lines. Where that is a tie the header decides, since
     * the rows below it may hold decimal commas. */
    int lines_with[4] = {0}, on_first[4] = {0}, line = 0, first = -1;
    bool quoted = false, seen[4] = {false};
    for (; *text && line < LINES; text++) {
        const char *found = strchr(separators, *text);
        quoted ^= *text == '"';
        if (!quoted && *text == '\n') {
            memset(seen, 0, sizeof seen);
            line++;
        } else if (!quoted && found) {
            size_t i = found - separators;
            first = first < 0 ? line : first;
            on_first[i] += line == first;
            lines_with[i] += !seen[i];
            seen[i] = true;
        }
    }
    int best = 0;
    for (int i = 1; i < 4; i++) {
        if (lines_with[i] > lines_with[best] ||
            (lines_with[i] == lines_with[best] && on_first[i] > on_first[best]))
            best = i;
    }
    return separators[best];
}

CsvText csv_text(const char *text)
{
    return (CsvText){text, 1, find_separator(text)};
}

bool csv_is_json(const char *text)
{
    return g_regex_match_simple(
        "\\s*(\\{|\\[\\s*([\\[\\]{\"]|-?[0-9][0-9.e+-]*\\s*(,|\\]\\s*$)|null|true|false))", text,
        G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}

bool csv_check_text(const char *text, GError **error)
{
    if (csv_is_json(text))
        return fail_input(error, "it is JSON, not a table");
    if (g_regex_match_simple("\\s*<(\\?xml|!doctype|html)", text,
                             G_REGEX_ANCHORED | G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return fail_input(error, "it is XML or HTML, not a table");
    return true;
}

typedef struct {
    CsvRowFunc *on_row;
    void *context;
    GError **error;
    GStringChunk *texts;
    GPtrArray *cells;
    int line;
    bool has_text, failed;
} Reader;

static void trim(char *cell)
{
    static const char hard_space[] = "\u00a0";
    for (char *at = cell; (at = strstr(at, hard_space));) {
        *at = ' ';
        memmove(at + 1, at + 2, strlen(at + 2) + 1);
    }
    g_strstrip(cell);
}

static void take_cell(void *bytes, size_t size, void *self)
{
    Reader *reader = self;
    char *cell = g_string_chunk_insert_len(reader->texts, size ? bytes : "", (gssize)size);
    trim(cell);
    g_ptr_array_add(reader->cells, cell);
    reader->has_text |= *cell != '\0';
}

static void take_row(G_GNUC_UNUSED int terminator, void *self)
{
    Reader *reader = self;
    int count = (int)reader->cells->len;
    g_ptr_array_add(reader->cells, NULL);
    if (reader->has_text && !reader->failed)
        reader->failed = !reader->on_row(reader->context, (char **)reader->cells->pdata, count,
                                         reader->line, reader->error);
    reader->has_text = false;
    g_ptr_array_set_size(reader->cells, 0);
    if (reader->line % 64 == 0)
        g_string_chunk_clear(reader->texts);
}

/* libcsv would also trim tabs, even where they separate. */
static int is_space(unsigned char c)
{
    return c == ' ';
}

bool csv_each_row(CsvText csv, CsvRowFunc *on_row, void *context, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(16384);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    Reader reader = {on_row, context, error, texts, cells, csv.line - 1, false, false};
    const char *text = csv.text;
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT_FINI);
    csv_set_delim(&parser, csv.separator);
    csv_set_space_func(&parser, is_space);
    while (*text && !reader.failed) {
        const char *end = strchrnul(text, '\n');
        end += *end != '\0';
        reader.line++;
        if (csv_parse(&parser, text, end - text, take_cell, take_row, &reader) !=
            (size_t)(end - text))
            reader.failed =
                !fail_input(error, "line %d: %s", reader.line, csv_strerror(csv_error(&parser)));
        text = end;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, take_cell, take_row, &reader) != 0 && !reader.failed)
        reader.failed = !fail_input(error, "line %d: a quote is left open", reader.line);
    csv_free(&parser);
    return !reader.failed;
}

typedef struct {
    CsvRowTest *test;
    void *context;
    int line;
    bool passes;
} RowSearch;

static bool test_first_row(void *self, char **cells, int count, G_GNUC_UNUSED int line,
                           G_GNUC_UNUSED GError **error)
{
    RowSearch *search = self;
    search->passes = search->test(search->context, cells, count, search->line);
    return false;
}

static const char *skip_lines(const char *text, int count)
{
    for (; count > 0 && *text; count--) {
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    return text;
}

bool csv_find_row(const char *text, CsvRowTest *test, void *context, CsvText *found)
{
    enum { MOST_LINES = 5000, LINES_OF_ROW = 8 };
    for (int line = 1; *text && line <= MOST_LINES; line++, text = skip_lines(text, 1)) {
        if (text[strspn(text, " \t,;|\"")] == '\n')
            continue;
        g_autofree char *window = g_strndup(text, skip_lines(text, LINES_OF_ROW) - text);
        CsvText rows = {window, line, find_separator(window)};
        RowSearch search = {test, context, line, false};
        csv_each_row(rows, test_first_row, &search, NULL);
        if (search.passes) {
            *found = (CsvText){text, line, rows.separator};
            return true;
        }
    }
    return false;
}

int csv_find_column(char **header, const char *name)
{
    for (int i = 0; header[i]; i++) {
        if (g_ascii_strcasecmp(header[i], name) == 0)
            return i;
    }
    return -1;
}

static bool keep_row(void *rows, char **cells, G_GNUC_UNUSED int count, G_GNUC_UNUSED int line,
                     G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(rows, g_strdupv(cells));
    return true;
}

GPtrArray *csv_read_rows(const char *text, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    if (!csv_check_text(text, error) || !csv_each_row(csv_text(text), keep_row, rows, error))
        return NULL;
    return g_steal_pointer(&rows);
}

void csv_append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, '"');
}

void csv_append_text(GString *out, const char *text)
{
    /* Text that already begins with apostrophes gets one more, so that a reader can undo this. */
    char first = text[strspn(text, "' ")];
    g_autofree char *guarded =
        first && strchr("=+-@\t\r", first) ? g_strconcat("'", text, NULL) : NULL;
    text = guarded ? guarded : text;
    if (strpbrk(text, ",;\"\t\r\n") || *text == ' ' || g_str_has_suffix(text, " "))
        csv_append_quoted(out, text);
    else
        g_string_append(out, text);
}

const char *csv_unguarded(const char *cell)
{
    char first = cell[strspn(cell, "' ")];
    return cell + (*cell == '\'' && first && strchr("=+-@\t\r", first));
}
