/* Imports tables of parameters and times, as people, spreadsheets and Modular's kbench write them.
 * In Modular's, the column `spec` holds the parameters.
 *
 * The text is read twice. The first pass finds the header below any title, gives each column a
 * role, and looks for a number that shows the decimal mark. The second pass reads the rows. This
 * file follows that order: cells, then the header, then the rows. */
#include <math.h>
#include <string.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/number.h"
#include "base/point.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "base/value.h"
#include "import/import.h"

typedef enum {
    CSV_ROLE_TIME,
    CSV_ROLE_SAMPLES,
    CSV_ROLE_STATUS,
    CSV_ROLE_ERROR,
    CSV_ROLE_SPEC, /* this and the next two are only in Modular's CSV */
    CSV_ROLE_NAME,
    CSV_ROLE_MESH_INDEX,
    CSV_ROLE_PARAM, /* from here on, a role may have many columns */
    CSV_ROLE_METRIC,
    CSV_ROLE_NONE,
} CsvRole;

typedef struct {
    Param param; /* its name */
    CsvRole role;
    double scale; /* ms a unit, for times and samples; 0 if the name gives no unit */
} CsvColumn;

typedef struct {
    int count;
    int at[CSV_ROLE_PARAM]; /* the column that has each role, or -1 */
    CsvColumn columns[];
} CsvHeader;

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 128 };

/* Returns whether a cell stands for no number, as a blank, N/A or a dash does. */
static bool cell_is_blank(const char *cell)
{
    static const char *const blanks[] = {"",    "-",    "\u2013", "\u2014", "na",
                                         "n/a", "#n/a", "null",   "none"};
    for (size_t i = 0; i < G_N_ELEMENTS(blanks) && !g_ascii_isdigit(*cell); i++) {
        if (!g_ascii_strcasecmp(cell, blanks[i]))
            return true;
    }
    return false;
}

/* Returns the decimal mark that a number shows: '.' or ',', '?' for one like 1,234, or else 0. */
static char cell_decimal_mark(const char *cell)
{
    size_t size = strspn(cell, DIGITS ".,"), whole = strspn(cell, DIGITS);
    if (size == whole)
        return 0;
    size_t last = size - 1;
    while (g_ascii_isdigit(cell[last]))
        last--;
    if (last != whole)
        return cell[last] == cell[whole] ? '\0' : cell[last];
    if (whole && whole <= 3 && *cell != '0' && size == whole + 4)
        return cell[last] == ',' ? '?' : '\0';
    return cell[last];
}

/* Copies the cell with a decimal point and no grouping. */
static bool normalise(const char *cell, char mark, char plain[LONGEST_NUMBER])
{
    const char *decimal = strchr(cell, mark);
    size_t size = 0;
    for (const char *at = cell; *at; at++) {
        bool groups = *at == (mark == '.' ? ',' : '.');
        if (size == LONGEST_NUMBER - 1 ||
            (groups && (!decimal || at > decimal || strspn(at + 1, DIGITS) != 3)))
            return false;
        if (!groups)
            plain[size++] = (char)(*at == mark ? '.' : *at);
    }
    plain[size] = '\0';
    return true;
}

/* `mark` is the file's decimal mark. The other one may only group digits before it. */
static bool cell_number(const char *cell, char mark, double *number)
{
    char plain[LONGEST_NUMBER];
    return normalise(cell, mark, plain) && number_parse(plain, number);
}

/* Works like cell_number, with an optional unit. A bare number is in units of `scale` ms, and is
 * refused if that is 0. */
static bool cell_time(const char *cell, char mark, double scale, double *ms)
{
    char plain[LONGEST_NUMBER];
    if (!normalise(cell, mark, plain))
        return false;
    if (!number_parse(plain, ms))
        return units_parse_time(plain, "ms", ms);
    *ms *= scale;
    return scale > 0;
}

/* Returns a parameter's value, or VALUE_MISSING for an empty cell. */
static Value cell_value(const char *cell, char mark)
{
    double number;
    if (!*cell)
        return value_missing();
    if (csv_unguarded(cell) != cell)
        return value_text(cell + 1);
    if (g_str_equal(cell, "TRUE") || g_str_equal(cell, "FALSE"))
        return value_bool(*cell == 'T');
    if (mark == ',' && strchr(cell, ',') && cell_number(cell, mark, &number))
        return value_float(number);
    return value_from_cell(cell);
}

/* A Fit says how well a column's name suits a role. Our own export puts a dot before a name of ours
 * that a parameter has taken. */
typedef enum { FIT_NONE, FIT_WITHOUT_UNIT, FIT_WITH_UNIT, FIT_OURS, FIT_DOTTED } Fit;

static const char *const role_names[CSV_ROLE_PARAM] = {
    "time_ms", "samples_ms", "status", "error", "spec", "name", "mesh_idx",
};

/* Matches names such as "Time (us)", "met [s]" and "latency_ns". */
static Fit fit_with_unit(const char *name, const char *words, double *scale)
{
    g_autofree char *pattern =
        g_strdup_printf("^(?:%s)(?:[ _/(\\[-]+(?:in )?([^ )\\]]+)[)\\]]?)?$", words);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, name, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 2)
        return FIT_NONE;
    if (!*parts[1])
        return FIT_WITHOUT_UNIT;
    /* In time_min, the last word is more likely a statistic than a unit. */
    *scale = g_str_has_suffix(name, "_min") ? 0 : units_time_scale(parts[1]);
    return *scale > 0 ? FIT_WITH_UNIT : FIT_NONE;
}

static Fit fit_role(const char *name, CsvRole role, double *scale)
{
    *scale = 1;
    if (!g_ascii_strcasecmp(name + (*name == '.'), role_names[role]))
        return *name == '.' ? FIT_DOTTED : FIT_OURS;
    *scale = 0;
    if (role == CSV_ROLE_TIME)
        return fit_with_unit(name, "time|met|runtime|duration|latency|elapsed|median", scale);
    bool are_samples =
        role == CSV_ROLE_SAMPLES && fit_with_unit(name, "samples", scale) == FIT_WITH_UNIT;
    return are_samples ? FIT_WITH_UNIT : FIT_NONE;
}

/* Returns whether a row names a column of times or samples. */
static bool csv_header_fits(char **cells, int count)
{
    double scale;
    for (int i = 0; i < count; i++) {
        if (fit_role(cells[i], CSV_ROLE_TIME, &scale) ||
            fit_role(cells[i], CSV_ROLE_SAMPLES, &scale))
            return true;
    }
    return false;
}

static bool find_role(CsvHeader *header, CsvRole role, GError **error)
{
    Fit best = FIT_NONE;
    int rival = -1;
    for (int i = 0; i < header->count; i++) {
        double scale;
        Fit fit = fit_role(header->columns[i].param.name, role, &scale);
        if (fit > best) {
            best = fit;
            rival = -1;
            header->at[role] = i;
            header->columns[i].scale = scale;
        } else if (fit && fit == best) {
            rival = i;
        }
    }
    if (!best)
        return true;
    CsvColumn *column = &header->columns[header->at[role]];
    column->role = role;
    return rival < 0 ||
           fail_input(error, "both \"%s\" and \"%s\" could be %s; keep or rename one",
                      column->param.name, header->columns[rival].param.name, role_names[role]);
}

static bool name_columns(CsvHeader *header, char **cells, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < header->count; i++) {
        const char *name = csv_unguarded(cells[i]);
        Param param = {text_intern(name + (*name == '$')), *name == '$' ? PARAM_RUNTIME : 0};
        header->columns[i] = (CsvColumn){param, CSV_ROLE_NONE, 0};
        if (*param.name && !g_hash_table_add(seen, (char *)param.name))
            return fail_input(error, "two columns are named %s", param.name);
    }
    return true;
}

static bool is_for_remarks(const char *name)
{
    return g_regex_match_simple("^(remark|comment|note)s?$", name, G_REGEX_CASELESS, 0);
}

/* Parameters stand before the time and metrics after it, unless nothing stands before it. */
static void assign_the_rest(CsvHeader *header)
{
    int time = header->at[header->at[CSV_ROLE_TIME] < 0 ? CSV_ROLE_SAMPLES : CSV_ROLE_TIME],
        params = 0;
    bool is_modular = header->at[CSV_ROLE_SPEC] >= 0;
    for (int i = 0; i < header->count; i++) {
        CsvColumn *column = &header->columns[i];
        const char *name = column->param.name;
        if (column->role != CSV_ROLE_NONE || !*name || (i > time && is_for_remarks(name)) ||
            (is_modular &&
             (!g_ascii_strcasecmp(name, "iters") || !g_ascii_strcasecmp(name, "kbench_filter"))))
            continue;
        params += i < time;
        bool is_metric =
            is_modular || (i > time && (params || header->at[CSV_ROLE_SAMPLES] == time + 2));
        column->role = is_metric ? CSV_ROLE_METRIC : CSV_ROLE_PARAM;
        if (is_metric && *name == '.')
            column->param.name = text_intern(name + 1);
    }
}

static bool has_modular_time(const CsvHeader *header)
{
    int time = header->at[CSV_ROLE_TIME];
    return time >= 0 && !g_ascii_strncasecmp(header->columns[time].param.name, "met", 3);
}

/* The row must pass csv_header_fits. The caller frees the result with g_free. */
static CsvHeader *csv_header_new(char **cells, int count, GError **error)
{
    g_autofree CsvHeader *header = g_malloc(sizeof(CsvHeader) + count * sizeof(CsvColumn));
    header->count = count;
    for (CsvRole role = 0; role < CSV_ROLE_PARAM; role++)
        header->at[role] = -1;
    if (!name_columns(header, cells, error))
        return NULL;
    for (CsvRole role = 0; role < CSV_ROLE_PARAM; role++) {
        bool applies =
            role < CSV_ROLE_SPEC ||
            (role == CSV_ROLE_SPEC ? has_modular_time(header) : header->at[CSV_ROLE_SPEC] >= 0);
        if (applies && !find_role(header, role, error))
            return NULL;
    }
    /* Our own tables have no such column, so there it is a parameter or a metric. */
    if (header->at[CSV_ROLE_ERROR] >= 0 &&
        header->at[CSV_ROLE_SAMPLES] == header->at[CSV_ROLE_TIME] + 2) {
        header->columns[header->at[CSV_ROLE_ERROR]].role = CSV_ROLE_NONE;
        header->at[CSV_ROLE_ERROR] = -1;
    }
    assign_the_rest(header);
    return g_steal_pointer(&header);
}

enum { MOST_TITLE_ROWS = 50 };

typedef struct {
    Table *table;
    CsvHeader *header; /* NULL until the header */
    int header_line;
    char mark;         /* the decimal mark; in the first pass, as cell_decimal_mark gives it */
    GPtrArray *known;  /* for each column, a map of its cells' text to TableCell */
    GHashTable *ranks; /* Modular's: what the ranks of one result share, to its row */
    GArray *cells, *samples, *metrics; /* of the row at hand */
} Loader;

/* Returns "" for a column that the table or the row lacks. */
static const char *cell_of(const Loader *loader, char **cells, int count, CsvRole role)
{
    int column = loader->header->at[role];
    return column >= 0 && column < count ? cells[column] : "";
}

static void trim(char **cells)
{
    static const char hard_space[] = "\u00a0";
    for (; *cells; cells++) {
        for (char *at = *cells; (at = strstr(at, hard_space));) {
            *at = ' ';
            memmove(at + 1, at + 2, strlen(at + 2) + 1);
        }
        g_strstrip(*cells);
    }
}

/* Finds the header, and stops at the first number that shows the decimal mark. */
static bool scan_row(void *self, char **cells, int count, int line, GError **error)
{
    Loader *loader = self;
    trim(cells);
    if (!loader->header) {
        if (!csv_header_fits(cells, count))
            return line < MOST_TITLE_ROWS;
        loader->header_line = line;
        loader->header = csv_header_new(cells, count, error);
        return loader->header || fail_within(error, "line %d", line);
    }
    for (int i = 0; i < MIN(count, loader->header->count); i++) {
        CsvRole role = loader->header->columns[i].role;
        char mark = cell_decimal_mark(cells[i]);
        if (mark &&
            (role == CSV_ROLE_TIME || role == CSV_ROLE_SAMPLES || role == CSV_ROLE_METRIC)) {
            loader->mark = mark;
            if (mark != '?')
                return false;
        }
    }
    return true;
}

static bool fail_number(const Loader *loader, int column, const char *cell, GError **error)
{
    const CsvColumn *of = &loader->header->columns[column];
    const char *cause = of->role == CSV_ROLE_METRIC
                            ? "is no number; a parameter's column must stand before the time's"
                            : "is no time";
    double number;
    if (cell_number(cell, loader->mark, &number))
        cause = "has no unit; name the column time_ms, or time (us) and the like";
    else if (cell_number(cell, loader->mark == '.' ? ',' : '.', &number))
        cause = "may have a decimal mark or a thousands separator; write all numbers with one "
                "decimal mark and no separator";
    return fail_input(error, "%s: \"%s\" %s", of->param.name, cell, cause);
}

static bool read_samples(Loader *loader, int column, char *cell, GError **error)
{
    char *rest = NULL;
    for (char *word = strtok_r(cell, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        double ms;
        if (!cell_time(word, loader->mark, loader->header->columns[column].scale, &ms))
            return fail_number(loader, column, word, error);
        g_array_append_val(loader->samples, ms);
    }
    return true;
}

/* Some tools write the failure in place of the time. */
static bool read_time(Loader *loader, int column, const char *cell, Result *result, GError **error)
{
    return cell_time(cell, loader->mark, loader->header->columns[column].scale, &result->time_ms) ||
           import_parse_status(cell, &result->status) || fail_number(loader, column, cell, error);
}

/* A benchmark's own columns, which Modular's CSV passes on, may hold text. */
static bool read_metric(Loader *loader, int column, const char *cell, GError **error)
{
    Metric metric = {loader->header->columns[column].param.name, 0};
    if (!cell_number(cell, loader->mark, &metric.value))
        return (loader->ranks && !cell_decimal_mark(cell)) ||
               fail_number(loader, column, cell, error);
    g_array_append_val(loader->metrics, metric);
    return true;
}

static void read_param(Loader *loader, int column, const char *text)
{
    GHashTable *known = loader->known->pdata[column];
    TableCell *cell = g_hash_table_lookup(known, text);
    if (!cell) {
        Binding binding = {loader->header->columns[column].param, cell_value(text, loader->mark)};
        cell = g_new(TableCell, 1);
        *cell = table_make_cell(loader->table, &binding);
        g_hash_table_insert(known, g_strdup(text), cell);
    }
    if (cell->value)
        g_array_append_val(loader->cells, *cell);
}

/* Reads a label such as gemm/BM=32/$M=256. A slash only begins a parameter where NAME= follows
 * it. */
static bool read_spec(Loader *loader, const char *spec, GError **error)
{
    static GRegex *start;
    if (g_once_init_enter(&start))
        g_once_init_leave(&start, g_regex_new("/(\\$?)([^/=$]+)=", 0, 0, NULL));
    g_auto(GStrv) parts = g_regex_split(start, spec, 0);
    if (!*parts)
        return fail_input(error, "its spec is empty");
    Run *run = loader->table->run;
    run->stem = run->stem ? run->stem : g_strdup(*parts);
    for (char **part = parts + 1; *part; part += 3) {
        Binding binding = {{text_intern(part[1]), *part[0] ? PARAM_RUNTIME : 0},
                           value_from_cell(part[2] ? part[2] : "")};
        TableCell cell = table_make_cell(loader->table, &binding);
        for (guint i = 0; i < loader->cells->len; i++) {
            if (g_array_index(loader->cells, TableCell, i).param == cell.param)
                return fail_input(error, "its spec gives %s twice", part[1]);
        }
        g_array_append_val(loader->cells, cell);
        if (!part[2])
            break;
    }
    return true;
}

static bool read_cell(Loader *loader, int column, char *cell, Result *result, GError **error)
{
    CsvRole role = loader->header->columns[column].role;
    if (role == CSV_ROLE_PARAM) {
        read_param(loader, column, cell);
        return true;
    }
    if (role == CSV_ROLE_SPEC)
        return read_spec(loader, cell, error);
    if (cell_is_blank(cell))
        return true;
    switch (role) {
    case CSV_ROLE_TIME:
        return read_time(loader, column, cell, result, error);
    case CSV_ROLE_SAMPLES:
        return read_samples(loader, column, cell, error);
    case CSV_ROLE_METRIC:
        return read_metric(loader, column, cell, error);
    case CSV_ROLE_STATUS:
        return import_parse_status(cell, &result->status) ||
               fail_input(error, "\"%s\" is no status, such as ok, build-failed or run-failed",
                          cell);
    case CSV_ROLE_ERROR:
        result->error = csv_unguarded(cell);
        return true;
    default: /* A first column without a name numbers the rows. */
        return !column || *loader->header->columns[column].param.name ||
               fail_input(error, "column %d holds \"%s\" but has no name", column + 1, cell);
    }
}

/* The rows of several ranks give one result: the slowest, or one without a time. */
static bool merge_rank(Loader *loader, char **cells, int count, Result result)
{
    char *key = g_strjoin("\n", cell_of(loader, cells, count, CSV_ROLE_MESH_INDEX),
                          cell_of(loader, cells, count, CSV_ROLE_NAME),
                          cell_of(loader, cells, count, CSV_ROLE_SPEC), NULL);
    void *found;
    if (!g_hash_table_lookup_extended(loader->ranks, key, NULL, &found)) {
        g_hash_table_insert(loader->ranks, key, GSIZE_TO_POINTER(table_size(loader->table)));
        return false;
    }
    g_free(key);
    size_t row = GPOINTER_TO_SIZE(found);
    const Row *kept = table_row(loader->table, row);
    import_normalise(&result, row);
    if (kept->status == STATUS_OK && !(result.time_ms <= kept->time_ms))
        table_put_cells(loader->table, row, &result, (const TableCell *)loader->cells->data,
                        (int)loader->cells->len);
    return true;
}

static bool check_shape(const Loader *loader, char **cells, int count, GError **error)
{
    static const char *const sums[] = {"total", "totals", "grand total", "subtotal"};
    const CsvHeader *header = loader->header;
    while (count > header->count && !*cells[count - 1])
        count--;
    bool too_few = false;
    for (int i = count; i < header->count; i++)
        too_few |= header->columns[i].role == CSV_ROLE_TIME ||
                   header->columns[i].role == CSV_ROLE_PARAM ||
                   header->columns[i].role == CSV_ROLE_SPEC;
    if (too_few || count > header->count)
        return fail_input(error, "it has %d cells, and the header %d", count, header->count);
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        if (!g_ascii_strcasecmp(*cells, sums[i]) &&
            !*cell_of(loader, cells, count, CSV_ROLE_STATUS))
            return fail_input(error, "\"%s\" sums up other rows; remove that row", *cells);
    }
    return true;
}

static bool read_row(Loader *loader, char **cells, int count, GError **error)
{
    Result result = {.status = STATUS_OK, .stage = STAGE_MEASURED, .time_ms = NAN};
    g_array_set_size(loader->cells, 0);
    g_array_set_size(loader->samples, 0);
    g_array_set_size(loader->metrics, 0);
    for (int i = 0; i < MIN(count, loader->header->count); i++) {
        if (!read_cell(loader, i, cells[i], &result, error))
            return false;
    }
    result.samples = (const double *)loader->samples->data;
    result.sample_count = (int)loader->samples->len;
    result.metrics = (const Metric *)loader->metrics->data;
    result.metric_count = (int)loader->metrics->len;
    if (result.sample_count && cell_is_blank(cell_of(loader, cells, count, CSV_ROLE_TIME)))
        result.time_ms = stats_median(result.samples, result.sample_count);
    if (g_str_equal(cell_of(loader, cells, count, CSV_ROLE_NAME), "build"))
        result.status = STATUS_BUILT;
    if (!loader->ranks || !merge_rank(loader, cells, count, result))
        import_put_cells(loader->table, result, (const TableCell *)loader->cells->data,
                         (int)loader->cells->len);
    return true;
}

/* Files that were joined repeat their header. */
static bool is_blank_or_header(const Loader *loader, char **cells, int count)
{
    bool blank = true, is_header = count == loader->header->count;
    for (int i = 0; i < count && (blank || is_header); i++) {
        blank = blank && !*cells[i];
        is_header = is_header && g_str_has_suffix(cells[i], loader->header->columns[i].param.name);
    }
    return blank || is_header;
}

static bool load_row(void *self, char **cells, int count, int line, GError **error)
{
    Loader *loader = self;
    trim(cells);
    return line <= loader->header_line || is_blank_or_header(loader, cells, count) ||
           (check_shape(loader, cells, count, error) && read_row(loader, cells, count, error)) ||
           fail_within(error, "line %d", line);
}

/* Only in our own layout is it certain that what follows the time was measured. */
static void note_metrics(const Loader *loader)
{
    const CsvHeader *header = loader->header;
    if (loader->ranks || header->at[CSV_ROLE_SAMPLES] == header->at[CSV_ROLE_TIME] + 2)
        return;
    g_autoptr(GString) note = g_string_new(NULL);
    for (int i = 0; i < header->count; i++) {
        if (header->columns[i].role == CSV_ROLE_METRIC)
            g_string_append_printf(
                note, "%s%s", note->len ? ", " : "read as metrics, since they follow the time: ",
                header->columns[i].param.name);
    }
    run_set_fact(loader->table->run, FACT_ASSUMED, note->len ? note->str : NULL);
}

static bool load(Loader loader, const char *text, char separator, GError **error)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(TableCell));
    loader.cells = cells;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    loader.samples = samples;
    g_autoptr(GArray) metrics = metrics_new();
    loader.metrics = metrics;
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (int i = 0; i < loader.header->count; i++)
        g_ptr_array_add(known, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
    loader.known = known;
    loader.ranks = loader.header->at[CSV_ROLE_SPEC] < 0 ? NULL : ranks;
    note_metrics(&loader);
    return csv_each_row(text, separator, load_row, &loader, error);
}

static bool read_table(const ImportSource *source, Table *table, GError **error)
{
    Loader loader = {.table = table};
    char separator = csv_find_separator(source->text);
    GError *fault = NULL;
    csv_each_row(source->text, separator, scan_row, &loader, &fault);
    g_autofree CsvHeader *header = loader.header;
    if (fault) {
        g_propagate_error(error, fault);
        return false;
    }
    if (!header)
        return fail_input(error, "it is not JSON, nor a table with a column of times such as "
                                 "time_ms or \"time (us)\"");
    /* Spreadsheets separate with semicolons where the comma is the decimal mark. */
    loader.mark = loader.mark == ',' || (loader.mark == '?' && separator == ';') ? ',' : '.';
    return load(loader, source->text, separator, error);
}

static bool is_not_json(const ImportSource *source)
{
    return !source->starts_as_json;
}

const Importer importer_csv = {"csv", is_not_json, read_table};
