#include "base/csv_cells.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/numeral.h"
#include "base/units.h"
#include "base/words.h"

/* Headings. */

static bool is_among(const char *word, const char *list)
{
    g_autofree char *padded = g_strconcat(" ", word, " ", NULL);
    return strstr(list, padded) != NULL;
}

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || (unsigned char)c > 127;
}

/* Splits "GPU Time (sec)" or "DurationNs" into words in lower case, without those that only fill
 * in, as in "time per call in ms". */
static GPtrArray *split_heading(const char *heading)
{
    GPtrArray *words = words_new();
    while (*heading) {
        size_t size = is_word_byte(*heading);
        while (size && is_word_byte(heading[size]) &&
               !(g_ascii_islower(heading[size - 1]) && g_ascii_isupper(heading[size]) &&
                 g_ascii_islower(heading[size + 1])))
            size++;
        g_autofree char *word = g_ascii_strdown(heading, (gssize)size);
        if (size && !is_among(word, " in per iter iteration op call "))
            words_add(words, word);
        heading += MAX(size, 1);
    }
    return words;
}

static TimeName rate_words(char **words, guint count)
{
    int times = 0, medians = 0, means = 0, devices = 0;
    for (guint i = 0; i < count; i++) {
        if (is_among(words[i], " min max std stdev stddev sd var err error ci p10 p20 p25 p75 p80 "
                               "p90 p95 p99 compile compilation build setup init warmup start end "
                               "limit budget overhead ref reference baseline "))
            return TIME_NAME_NONE;
        times += is_among(words[i], " time met runtime duration latency elapsed ");
        medians += is_among(words[i], " median med p50 ");
        means += is_among(words[i], " mean avg average ");
        devices +=
            is_among(words[i], " gpu device cuda kernel exec execution computation run real ");
    }
    if (count == 1 && (times || g_str_equal(*words, "median")))
        return TIME_NAME_PLAIN;
    if (times + medians + means + devices < (int)count)
        return times ? TIME_NAME_LOOSE : TIME_NAME_NONE;
    return means ? TIME_NAME_MEAN : TIME_NAME_DEVICE;
}

TimeName csv_heading_time(const char *heading, double *scale)
{
    *scale = 0;
    g_autoptr(GPtrArray) list = split_heading(heading);
    char **words = (char **)list->pdata;
    if (!list->len || strpbrk(heading, ":="))
        return TIME_NAME_NONE;
    /* Outside brackets, min is a statistic, and m, h and d are dimensions. */
    double unit = units_time_scale(words[list->len - 1]);
    if (unit <= 0 || (unit > 1000 && !strpbrk(heading, "([")))
        return list->len == 1 && rate_words(words, 1) == TIME_NAME_PLAIN ? TIME_NAME_WITHOUT_UNIT
                                                                         : TIME_NAME_NONE;
    *scale = unit;
    if (list->len > 1)
        return rate_words(words, list->len - 1);
    /* S, NS and the like are names of parameters. */
    bool is_name = strlen(heading) == 1 || (strlen(heading) == 2 && g_ascii_isupper(*heading));
    return is_name || unit < 1e-6 ? TIME_NAME_NONE : TIME_NAME_UNIT;
}

/* Cells. */

static bool is_any_of(const char *cell, const char *const *texts)
{
    for (; *texts && !g_ascii_isdigit(*cell); texts++) {
        if (!g_ascii_strcasecmp(cell, *texts))
            return true;
    }
    return false;
}

bool csv_cell_is_blank(const char *cell)
{
    static const char *const blanks[] = {"",    "-",    "\u2013", "\u2014", "na",
                                         "n/a", "#n/a", "null",   "none",   NULL};
    return is_any_of(cell, blanks);
}

bool csv_cell_is_total(const char *cell)
{
    static const char *const sums[] = {"total", "totals", "grand total", "subtotal", NULL};
    return is_any_of(cell, sums);
}

bool csv_heading_is_remark(const char *heading)
{
    static const char *const names[] = {"remark", "remarks", "comment", "comments",
                                        "note",   "notes",   NULL};
    return is_any_of(heading, names);
}

double csv_cell_time_unit(const char *cell)
{
    cell += *cell == '(' || *cell == '[';
    g_autofree char *unit = g_strndup(cell, strcspn(cell, ")]"));
    return units_time_scale(unit);
}

/* Numbers. The decimal mark is found first, from the first cell that proves it. The rest is needed
 * only for a cell like 1,024, so the whole table is surveyed when one is met. */

typedef struct {
    int numbers;
    bool has_fraction;
    bool has_plain;     /* a number with no separator */
    bool has_thousands; /* a separator that can part nothing else, as in 1,024 or 1,234.5 */
} ColumnSurvey;

struct CsvNumbers {
    CsvText table;
    int count;
    char mark;
    bool mark_is_proved;
    ColumnSurvey *columns; /* NULL before the survey */
};

typedef struct {
    const CsvNumbers *numbers;
    const bool *measured;
    char by_measured, by_others;
    bool has_unclear_comma;
} MarkSearch;

static bool find_mark(void *self, char **cells, int count, int line, G_GNUC_UNUSED GError **error)
{
    MarkSearch *search = self;
    const CsvNumbers *numbers = search->numbers;
    for (int i = 0; line > numbers->table.line && i < MIN(count, numbers->count); i++) {
        if (!strpbrk(cells[i], ".,"))
            continue;
        Numeral numeral = numeral_scan(cells[i]);
        if (search->measured && search->measured[i]) {
            search->has_unclear_comma |= numeral.is_unclear && numeral.separator == ',';
            search->by_measured = numeral.mark;
            if (numeral.mark)
                return false;
        } else if (numeral.mark && !*numeral.end && search->by_others != ',') {
            /* Where commas part the cells, a parameter such as 16,8 is a list. */
            if (numeral.mark == '.' || numeral.separator || numbers->table.separator != ',')
                search->by_others = numeral.mark;
        }
    }
    return true;
}

CsvNumbers *csv_numbers_new(CsvText table, const bool *measured, int count)
{
    CsvNumbers *numbers = g_new(CsvNumbers, 1);
    *numbers = (CsvNumbers){.table = table, .count = count};
    MarkSearch search = {.numbers = numbers, .measured = measured};
    csv_each_row(table, find_mark, &search, NULL);
    numbers->mark = (char)(search.by_measured ? search.by_measured : search.by_others);
    numbers->mark_is_proved = numbers->mark != '\0';
    /* Spreadsheets separate with semicolons where the comma is the decimal mark. */
    if (!numbers->mark)
        numbers->mark = search.has_unclear_comma && table.separator == ';' ? ',' : '.';
    return numbers;
}

void csv_numbers_free(CsvNumbers *numbers)
{
    if (numbers)
        g_free(numbers->columns);
    g_free(numbers);
}

static bool survey_row(void *self, char **cells, int count, int line, G_GNUC_UNUSED GError **error)
{
    CsvNumbers *numbers = self;
    for (int i = 0; line > numbers->table.line && i < MIN(count, numbers->count); i++) {
        Numeral numeral = numeral_scan(cells[i]);
        if (numeral.end == cells[i] || (*numeral.end && *numeral.end != '%'))
            continue;
        ColumnSurvey *column = &numbers->columns[i];
        bool has_fraction = numeral.mark && strchr(cells[i], numeral.mark);
        column->numbers++;
        column->has_fraction |= has_fraction;
        column->has_plain |= !numeral.separator;
        if (numeral.separator && numeral.separator != numbers->mark)
            column->has_thousands |= has_fraction || fmod(fabs(numeral.value), 1000) < 100;
    }
    return true;
}

static const ColumnSurvey *survey(CsvNumbers *numbers, int column)
{
    g_assert(column < numbers->count);
    if (!numbers->columns) {
        numbers->columns = g_new0(ColumnSurvey, numbers->count);
        csv_each_row(numbers->table, survey_row, numbers, NULL);
    }
    return &numbers->columns[column];
}

int csv_numbers_count(CsvNumbers *numbers, int column)
{
    return survey(numbers, column)->numbers;
}

/* Among fractions such as 0,5, the number 1.234 may have been typed with the other mark. */
static bool may_have_thousands(CsvNumbers *numbers, int column)
{
    if (!numbers->mark_is_proved)
        return false;
    const ColumnSurvey *found = survey(numbers, column);
    return !found->has_fraction || found->has_thousands ||
           (numbers->mark == '.' && numbers->table.separator == ',');
}

const char *csv_numbers_scan(CsvNumbers *numbers, int column, const char *cell, double *number)
{
    const char *end;
    *number = number_scan(cell, &end);
    if (end > cell && !*end && (numbers->mark == '.' || !strchr(cell, '.')))
        return end;
    Numeral numeral = numeral_scan(cell);
    *number = numeral.value;
    if (numeral.end == cell || (numeral.mark && numeral.mark != numbers->mark))
        return NULL;
    if (numeral.is_unclear && numeral.separator == numbers->mark)
        *number /= 1000;
    else if (numeral.is_unclear && !may_have_thousands(numbers, column))
        return NULL;
    return numeral.end;
}

bool csv_numbers_read(CsvNumbers *numbers, int column, const char *cell, double *number)
{
    const char *end = csv_numbers_scan(numbers, column, cell, number);
    return end && !*end;
}

static Value whole_value(double number)
{
    return fabs(number) < 0x1p53 ? value_int((int64_t)number) : value_float(number);
}

/* Returns whether nothing says what the point or the comma of 1.024 or 1,024 is. */
static bool is_open_question(const CsvNumbers *numbers, Numeral numeral)
{
    if (!numeral.is_unclear || numbers->mark_is_proved)
        return false;
    char separator = numbers->table.separator;
    return separator == ';' || (separator != ',' && numeral.separator == ',');
}

bool csv_numbers_read_value(CsvNumbers *numbers, int column, const char *cell, Value *value,
                            GError **error)
{
    if (csv_unguarded(cell) != cell) {
        *value = value_text(csv_unguarded(cell));
        return true;
    }
    if (g_str_equal(cell, "TRUE") || g_str_equal(cell, "FALSE")) {
        *value = value_bool(*cell == 'T');
        return true;
    }
    *value = value_from_cell(cell);
    Numeral numeral = numeral_scan(cell);
    if (numeral.end == cell || *numeral.end)
        return true;
    if (is_open_question(numbers, numeral))
        return fail_input(error, "\"%s\" " CSV_UNCLEAR_NUMBER, cell);
    if (numeral.is_unclear && numeral.separator == numbers->mark) {
        *value = value_float(numeral.value / 1000);
    } else if (numeral.mark && strchr(cell, numeral.mark)) {
        if (numeral.mark == numbers->mark)
            *value = value_float(numeral.value);
    } else if (numeral.separator == '.') {
        if (numbers->mark == ',')
            *value = whole_value(numeral.value);
    } else if (numeral.separator == '\'' ||
               (numeral.separator && survey(numbers, column)->has_thousands)) {
        *value = whole_value(numeral.value);
    } else if (numeral.separator && survey(numbers, column)->has_plain) {
        return fail_input(error,
                          "\"%s\" may be a list or one number; write thousands with no separator, "
                          "and a list in brackets",
                          cell);
    }
    return true;
}
