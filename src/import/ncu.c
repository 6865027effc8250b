/* The CSV of Nsight Compute. Its details page has a row for each metric of each launch. Its raw
 * page has a row of units and then a row for each launch. Each launch is one result, since launches
 * of one kernel may have had different arguments. */
#include <math.h>
#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/numeral.h"
#include "base/units.h"
#include "import/import.h"

static const char raw_duration[] = "gpu__time_duration.sum";

typedef struct {
    Table *table;
    GStrv header, units;
    int count;
    int name, unit, value; /* columns of the details page, or -1 */
    char mark;             /* the decimal mark; 0 while it is unknown */
    ImportRow *launch;     /* the one that is being read, or NULL */
    char *key;             /* the cells that identify it */
    bool has_time;
} Reader;

static bool is_header(G_GNUC_UNUSED void *context, char **cells, int count, G_GNUC_UNUSED int line)
{
    if (csv_find_column(cells, "Kernel Name") < 0)
        return false;
    if (csv_find_column(cells, "Metric Name") >= 0)
        return true;
    return count > 1 && !g_ascii_strcasecmp(*cells, "ID") &&
           (csv_find_column(cells, "Process ID") >= 0 || csv_find_column(cells, raw_duration) >= 0);
}

static bool recognises(const ImportSource *source)
{
    CsvText rows;
    return !source->starts_as_json && csv_find_row(source->text, is_header, NULL, &rows);
}

static bool is_value_column(const Reader *reader, int column)
{
    return reader->name >= 0 ? column == reader->value
                             : strstr(reader->header[column], "__") != NULL;
}

/* ncu groups thousands as the locale does. Returns false once the mark is known. */
static bool find_mark(void *self, char **cells, int count, G_GNUC_UNUSED int line,
                      G_GNUC_UNUSED GError **error)
{
    Reader *reader = self;
    if (!reader->header) {
        reader->header = g_strdupv(cells);
        reader->count = count;
        reader->name = csv_find_column(cells, "Metric Name");
        reader->unit = csv_find_column(cells, "Metric Unit");
        reader->value =
            MAX(csv_find_column(cells, "Metric Value"), csv_find_column(cells, "Average"));
    }
    for (int i = 0; i < MIN(count, reader->count) && !reader->mark; i++) {
        Numeral numeral = numeral_scan(cells[i]);
        if (is_value_column(reader, i) && !*numeral.end)
            reader->mark = numeral.mark;
    }
    return !reader->mark;
}

static double read_number(const Reader *reader, const char *cell, double time_scale)
{
    Numeral numeral = numeral_scan(cell);
    if (numeral.end == cell || *numeral.end)
        return NAN;
    /* Nanoseconds are whole. */
    bool is_fraction = reader->mark ? numeral.separator == reader->mark
                                    : numeral.separator == '.' && time_scale != 1e-6;
    return numeral.is_unclear && is_fraction ? numeral.value / 1000 : numeral.value;
}

/* ncu scales each value by itself, so Kbyte and Mbyte must become one unit. */
static const char *drop_prefix(const char *unit, double *value)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (!prefix || !(g_str_has_prefix(unit + 1, "byte") || g_str_has_prefix(unit + 1, "hz")))
        return unit;
    *value *= pow(1000, (double)(prefix - prefixes + 1));
    return unit + 1;
}

static bool add_metric(Reader *reader, const char *name, const char *unit, const char *cell,
                       GError **error)
{
    double scale = units_time_scale(unit), value = read_number(reader, cell, scale);
    if (!g_ascii_strcasecmp(name, "Duration") || !g_ascii_strcasecmp(name, raw_duration)) {
        reader->has_time = true;
        reader->launch->result.time_ms = value * scale;
        return scale > 0 || fail_input(error, "the unit of %s, \"%s\", is no time", name, unit);
    }
    if (scale > 0) {
        value *= scale;
        unit = "ms";
    }
    unit = drop_prefix(unit, &value);
    g_autofree char *label = *unit ? g_strdup_printf("%s (%s)", name, unit) : g_strdup(name);
    if (*name)
        import_row_measure(reader->launch, label, value);
    return true;
}

static void end_launch(Reader *reader)
{
    if (reader->launch)
        import_row_put(reader->launch, reader->table);
    g_clear_pointer(&reader->launch, import_row_free);
    g_clear_pointer(&reader->key, g_free);
}

static const char *cell_of(const Reader *reader, char **cells, int count, const char *heading)
{
    int column = csv_find_column(reader->header, heading);
    return column >= 0 && column < count ? cells[column] : "";
}

static void find_launch(Reader *reader, char **cells, int count)
{
    static const char *const names[][2] = {
        {"ID", "ID"}, {"Kernel Name", "kernel"}, {"Grid Size", "grid"}, {"Block Size", "block"}};
    g_autoptr(GString) key = g_string_new(cell_of(reader, cells, count, "Process ID"));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(key, "\n%s", cell_of(reader, cells, count, names[i][0]));
    bool is_blank = !key->str[strspn(key->str, "\n")];
    if (reader->launch && (is_blank || g_str_equal(key->str, reader->key)))
        return;
    end_launch(reader);
    reader->key = g_strdup(key->str);
    reader->launch = import_row_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *cell = cell_of(reader, cells, count, names[i][0]);
        if (*cell)
            import_row_bind(reader->launch, names[i][1], value_from_cell(cell));
    }
}

static bool read_raw_row(Reader *reader, char **cells, int count, GError **error)
{
    if (count < reader->count)
        return fail_input(error, "it has %d cells, and the header %d", count, reader->count);
    if (!reader->units) {
        reader->units = g_strdupv(cells);
        return !**cells || fail_input(error, "expected the row of units below the header");
    }
    if (!**cells)
        return true;
    find_launch(reader, cells, count);
    for (int i = 0; i < reader->count; i++) {
        const char *name = reader->header[i];
        if (is_value_column(reader, i) && !g_str_has_prefix(name, "device__attribute") &&
            !add_metric(reader, name, reader->units[i], cells[i], error))
            return false;
    }
    end_launch(reader);
    return true;
}

static bool read_details_row(Reader *reader, char **cells, int count, GError **error)
{
    if (count <= MAX(reader->name, MAX(reader->unit, reader->value)))
        return fail_input(error, "it has %d cells, and the header %d", count, reader->count);
    if (csv_cell_is_total(*cells))
        return fail_input(error, "\"%s\" sums up other rows; remove that row", *cells);
    if (!*cells[reader->name])
        return true;
    find_launch(reader, cells, count);
    return add_metric(reader, cells[reader->name], cells[reader->unit], cells[reader->value],
                      error);
}

static bool read_row(void *self, char **cells, int count, int line, GError **error)
{
    Reader *reader = self;
    if (g_str_has_prefix(*cells, "==") || is_header(NULL, cells, count, line))
        return true;
    bool ok = reader->name < 0 ? read_raw_row(reader, cells, count, error)
                               : read_details_row(reader, cells, count, error);
    return ok || fail_within(error, "line %d", line);
}

static bool read_launches(Reader *reader, CsvText rows, GError **error)
{
    csv_each_row(rows, find_mark, reader, NULL);
    if (!reader->header || (reader->name >= 0 && (reader->unit < 0 || reader->value < 0)))
        return fail_input(error, "line %d: Metric Unit or Metric Value is missing", rows.line);
    if (!csv_each_row(rows, read_row, reader, error))
        return false;
    return reader->has_time ||
           fail_input(error, "this profile of Nsight Compute has no Duration (add %s to --metrics)",
                      raw_duration);
}

static bool read_profile(const ImportSource *source, Table *table, GError **error)
{
    CsvText rows;
    csv_find_row(source->text, is_header, NULL, &rows);
    Reader reader = {.table = table};
    bool ok = read_launches(&reader, rows, error);
    end_launch(&reader);
    g_strfreev(reader.header);
    g_strfreev(reader.units);
    run_set_fact(table->run, FACT_MEASURE, "ncu");
    import_leave_unranked(table);
    return ok;
}

const Importer importer_ncu = {.name = "ncu", .recognises = recognises, .read = read_profile};
