#include "spec/csv_table.h"

#include <math.h>
#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/numeral.h"
#include "base/text.h"
#include "spec/values.h"

typedef struct {
    Spec *spec;
    const char *path;
    CsvText table;
    GPtrArray *groups;
    ColumnFilter *wants;
    void *context;
    GStrv headings; /* NULL before the first row */
    GArray *header; /* of Param, with no name if the column is not read */
    CsvNumbers *numbers;
    int row_count; /* below the header */
    int line;      /* of the row that failed; 0 if the text is no CSV */
    bool has_warned;
} Loader;

/* Counts the cells up to the last that is not empty. */
static int count_filled(char **cells, int count)
{
    while (count && !*cells[count - 1])
        count--;
    return count;
}

/* A title has one cell, and is no name of the spec's. */
static bool is_header(void *space, char **cells, int count, G_GNUC_UNUSED int line)
{
    if (g_str_has_prefix(cells[0], "sep=") || (*cells[0] == '#' && cells[0][1]))
        return false;
    return count_filled(cells, count) > 1 || space_find_similar(space, cells[0]);
}

bool csv_table_find(const Spec *spec, const SpecFile *file, CsvText *table, GError **error)
{
    if (!csv_check_text(file->text, error))
        return fail_within(error, "%s", file->path);
    if (!csv_find_row(file->text, is_header, spec->space, table))
        *table = csv_text(file->text);
    return true;
}

static bool has_heading(char **cells, const char *name)
{
    for (; *cells; cells++) {
        if (g_str_equal(*cells + (**cells == '$'), name))
            return true;
    }
    return false;
}

static bool read_heading(Loader *loader, char **cells, int column, GHashTable *seen, GError **error)
{
    const char *heading = csv_unguarded(cells[column]);
    if (value_is_number(value_from_cell(heading)))
        return fail_input(error, "%s is no name (the first row names the parameters)", heading);
    Param param;
    bool is_named = space_parse_param(heading, &param, NULL);
    const char *written = param.name;
    const Param *similar = space_find_similar(loader->spec->space, written);
    if (similar && !has_heading(cells, similar->name))
        param.name = similar->name;
    /* A first column without a name numbers the rows. */
    bool is_for_people = (!column && !*heading) || (!similar && csv_heading_is_remark(heading));
    if (is_for_people || !loader->wants(loader->context, &param))
        param.name = NULL;
    else if (!is_named)
        return space_parse_param(heading, &param, error);
    else if (!g_hash_table_add(seen, (void *)param.name))
        return fail_input(error, "%s is given twice (with or without $, it is one name)",
                          param.name);
    else if (param.name != written)
        spec_warn(loader->spec, "%s:%d: the column %s is read as the spec's %s", loader->path,
                  loader->line, written, param.name);
    g_array_append_val(loader->header, param);
    return true;
}

/* Tells whether a heading is several names, of which the spec has one. */
static bool joins_names(const Loader *loader, const char *heading)
{
    g_auto(GStrv) words = g_strsplit_set(heading, " :", -1);
    if (g_strv_length(words) < 2 || space_find_similar(loader->spec->space, heading))
        return false;
    for (char **word = words; *word; word++) {
        if (**word && space_find_similar(loader->spec->space, *word))
            return true;
    }
    return false;
}

static bool read_header(Loader *loader, char **cells, int count, GError **error)
{
    if (count == 1 && joins_names(loader, cells[0]))
        return fail_input(error, "\"%s\" is one cell (put commas between the cells)", cells[0]);
    loader->headings = g_strdupv(cells);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree bool *measured = g_new0(bool, count);
    for (int i = 0; i < count; i++) {
        if (!read_heading(loader, cells, i, seen, error))
            return false;
        double scale;
        measured[i] = csv_heading_time(cells[i], &scale) && scale > 0;
    }
    loader->numbers = csv_numbers_new(loader->table, measured, count);
    return true;
}

static bool is_read(const Loader *loader, int column)
{
    return g_array_index(loader->header, Param, column).name != NULL;
}

/* Returns whether the spec gives a parameter values, all of them integers. */
static bool takes_integers(const Space *space, const char *name)
{
    bool is_given = false;
    for (unsigned i = 0; i < space->subspaces->len; i++) {
        const Subspace *subspace = space->subspaces->pdata[i];
        const Axis *axis =
            subspace->groups->len ? group_find(subspace->groups->pdata[0], name) : NULL;
        for (unsigned k = 0; axis && k < axis->values->len; k++) {
            if (g_array_index(axis->values, Value, k).type != VALUE_INT)
                return false;
            is_given = true;
        }
    }
    return is_given;
}

/* A benchmark would read only the start of such text, and take 4k for 4. */
static bool stands_for_number(const char *cell)
{
    return csv_cell_is_blank(cell) ||
           g_regex_match_simple("^[\\d.]+ ?([kmg]i?b?$|(\\*\\*?|\\^|<<|_) ?\\d)", cell,
                                G_REGEX_CASELESS, 0);
}

static bool read_value(Loader *loader, int column, const char *cell, Value *value, GError **error)
{
    const char *name = g_array_index(loader->header, Param, column).name;
    if (!csv_numbers_read_value(loader->numbers, column, cell, value, error))
        return fail_within(error, "%s", loader->headings[column]);
    /* pandas writes 256 as 256.0 in a column with a gap, and a spreadsheet may write 2.56E+02. */
    if (value->type == VALUE_FLOAT && value->f == floor(value->f) && fabs(value->f) < 0x1p53 &&
        takes_integers(loader->spec->space, name))
        *value = value_int((int64_t)value->f);
    if (value->type != VALUE_TEXT || csv_unguarded(cell) != cell)
        return true;
    if (stands_for_number(cell) && takes_integers(loader->spec->space, name))
        return fail_input(error, "%s: \"%s\" is no whole number (write it out, as in 4096)",
                          loader->headings[column], cell);
    *value = values_read_word(cell);
    Numeral numeral = numeral_scan(cell);
    if (numeral.separator && !*numeral.end && !loader->has_warned) {
        spec_warn(loader->spec,
                  "%s:%d: %s is read as the text %s (write thousands with no separator)",
                  loader->path, loader->line, cell, cell);
        loader->has_warned = true;
    }
    return true;
}

static bool is_unit(const char *cell)
{
    return g_regex_match_simple("^([([].*[])]|[-#%]|units?|count|n/a|[kmg]?i?b|bytes?|bits?|px|"
                                "[mun]?s|(element|elem|item|row|col|column|token|thread|pixel)s?)$",
                                cell, G_REGEX_CASELESS, 0);
}

/* Counts the cells of the first row that are words, in columns whose other cells are all numbers.
 * Returns 0 if the row has a number. */
static int count_odd_words(Loader *loader, char **cells, int count, bool *are_units)
{
    int words = 0;
    *are_units = true;
    for (int i = 0; i < count; i++) {
        if (strpbrk(cells[i], G_CSET_DIGITS))
            return 0;
        if (!is_read(loader, i) || !*cells[i] || values_read_word(cells[i]).type != VALUE_TEXT ||
            !csv_numbers_count(loader->numbers, i))
            continue;
        words++;
        *are_units &= is_unit(cells[i]);
    }
    return words;
}

static bool read_cells(Loader *loader, char **cells, int count, GError **error)
{
    if (count > (int)loader->header->len)
        return fail_input(error,
                          "%d cells, but the header has %u (the names must be in the first row)",
                          count, loader->header->len);
    if (csv_cell_is_total(cells[0]) && csv_numbers_count(loader->numbers, 0))
        return fail_input(error, "\"%s\" sums up other rows; remove that row", cells[0]);
    bool are_units = false;
    int odd_words = loader->row_count++ ? 0 : count_odd_words(loader, cells, count, &are_units);
    if (odd_words && are_units)
        return true;
    if (odd_words > 1)
        return fail_input(error, "it has words where the other rows have numbers (if they are "
                                 "units, remove the row; if they are values, move it down)");
    GArray *group = group_new();
    g_ptr_array_add(loader->groups, group);
    for (int i = 0; i < count; i++) {
        if (!*cells[i] || !is_read(loader, i))
            continue;
        Value value;
        if (!read_value(loader, i, cells[i], &value, error))
            return false;
        g_autoptr(GArray) values = values_of_one(value);
        group_add(group, g_array_index(loader->header, Param, i), values);
    }
    return true;
}

static bool read_row(void *context, char **cells, int count, int line, GError **error)
{
    Loader *loader = context;
    int filled = count_filled(cells, count);
    if (!filled || g_str_has_prefix(cells[0], "sep=")) /* Excel's hint */
        return true;
    loader->line = line;
    bool ok = true;
    if (!loader->headings)
        ok = read_header(loader, cells, filled, error);
    else if (count < (int)loader->header->len)
        ok = fail_input(error, "only %d of the header's %u cells", count, loader->header->len);
    else if (!g_strv_equal((const char **)cells, (const char **)loader->headings))
        ok = read_cells(loader, cells, filled, error); /* Joined files repeat their header. */
    if (ok)
        loader->line = 0;
    return ok;
}

bool csv_table_read(Spec *spec, GPtrArray *groups, const char *path, CsvText table,
                    ColumnFilter *wants, void *context, GError **error)
{
    g_autoptr(GArray) header = g_array_new(false, false, sizeof(Param));
    Loader loader = {spec, path, table, groups, wants, context, .header = header};
    bool ok = csv_each_row(table, read_row, &loader, error);
    g_strfreev(loader.headings);
    csv_numbers_free(loader.numbers);
    if (ok)
        return true;
    return loader.line ? fail_within(error, "%s:%d", path, loader.line)
                       : fail_within(error, "%s", path);
}

/* These two take groups whose axes have one value each, in any order. */
static unsigned hash_point(const void *data)
{
    const GArray *group = data;
    uint64_t key = 0;
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        key += binding_key(axis->param.name, g_array_index(axis->values, Value, 0));
    }
    return (unsigned)key;
}

static gboolean equal_points(const void *a, const void *b)
{
    const GArray *first = a, *second = b;
    for (unsigned i = 0; i < first->len; i++) {
        const Axis *axis = &g_array_index(first, Axis, i);
        const Axis *other = group_find(second, axis->param.name);
        if (!other || !value_equal(g_array_index(axis->values, Value, 0),
                                   g_array_index(other->values, Value, 0)))
            return false;
    }
    return first->len == second->len;
}

GPtrArray *csv_table_distinct(const GPtrArray *rows)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_point, equal_points);
    GPtrArray *distinct = group_list_new();
    for (unsigned i = 0; i < rows->len; i++) {
        if (g_hash_table_add(seen, rows->pdata[i]))
            g_ptr_array_add(distinct, g_array_ref(rows->pdata[i]));
    }
    return distinct;
}
