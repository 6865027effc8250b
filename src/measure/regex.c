/* `measure: lines` with a regex, whose first group is the time.
 *
 * The lines that match are samples of one benchmark only if they are alike apart from what varies
 * between repetitions: counters, clock times and other measurements. Lines that differ in more are
 * refused, unless the group `name` says which benchmark each belongs to. */
#include "measure/regex.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "base/words.h"
#include "measure/line_time.h"

enum { MOST_NAMES = 10000 };

/* This matches what varies between repetitions, or else, in its group, a word that should not. */
#define WORD                                                                                       \
    "(?:\\b(?:it|iter|iters|iterations?|runs?|reps?|repeat|repetition|step|trial|try|sample|"      \
    "epoch|round|pass|loop|i|pid|rank|seed)|#)[\\W_]{0,3}\\d+(?:/\\d+)?"                           \
    "|\\d{4}-\\d\\d-\\d\\dT?|\\d+:\\d\\d(?::\\d\\d)?(?:[.,]\\d+)?Z?"                               \
    "|\\d+(?:\\.\\d+(?:e[-+]?\\d+)?|e[-+]\\d+)(?:\\h?[\\pL/]+(?![\\w=:]))?"                        \
    "|\\d+\\h?(?:[mun\u00b5]?s|\\pL+/s|\\pL?flops|cycles|iter\\w*)\\b"                             \
    "|(\\w+)"

static bool is_integer(const char *word)
{
    return !word[strspn(word, G_CSET_DIGITS)];
}

/* After the time, a number that is no part of a name is taken for another measurement. */
static void add_words(GPtrArray *words, const char *text, size_t length, bool follows_time)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern,
                          g_regex_new(WORD, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(pattern, text, (gssize)length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start, end;
        if (!g_match_info_fetch_pos(match, 1, &start, &end) || start < 0)
            continue;
        g_autofree char *word = g_strndup(text + start, end - start);
        bool is_in_name = start > 0 && strchr("/<=", text[start - 1]);
        if (!follows_time || !is_integer(word) || is_in_name)
            words_add(words, word);
    }
}

/* A line may begin with a bare number that counts the lines. */
static bool counts_on(const char *earlier, const char *later)
{
    double before, after;
    return is_integer(earlier) && number_parse(earlier, &before) && number_parse(later, &after) &&
           after == before + 1;
}

static bool are_alike(GStrv earlier, GStrv later)
{
    if (*earlier && *later && counts_on(*earlier, *later))
        return g_strv_equal((const char **)earlier + 1, (const char **)later + 1);
    return g_strv_equal((const char **)earlier, (const char **)later);
}

static void check_same_benchmark(MeasureParser *parser, const char *line, const char *time,
                                 const char *after)
{
    GPtrArray *list = words_new();
    add_words(list, line, time - line, false);
    add_words(list, after, strlen(after), true);
    g_auto(GStrv) earlier = parser->words;
    parser->words = words_finish(list);
    if (!earlier) {
        parser->first_line = text_last_line(line);
    } else if (!are_alike(earlier, parser->words)) {
        g_autofree char *shown = text_last_line(line);
        measure_parser_refuse(parser,
                              "the regex of measure matches different benchmarks, \"%s\" and "
                              "\"%s\" (narrow it, or capture each one's name with (?<name>...))",
                              parser->first_line, shown);
    }
}

/* Returns whether the digits on the two sides of `at` belong to one number. A comma that the regex
 * itself has matched parts two cells. */
static bool joins_digits(const char *line, int at, bool was_matched)
{
    if (at < 1 || !g_ascii_isdigit(line[at - 1]) || !line[at] || !g_ascii_isdigit(line[at + 1]))
        return false;
    return line[at] == '.' || (!was_matched && strchr(",':_", line[at]));
}

static bool is_part_of_number(const char *line, const GMatchInfo *match, int start, int end)
{
    int first, last;
    g_match_info_fetch_pos(match, 0, &first, &last);
    if (start > 0 && g_ascii_isdigit(line[start - 1]) && strchr(G_CSET_DIGITS ".", line[start]))
        return true;
    if (joins_digits(line, start - 1, first < start))
        return true;
    bool is_exponent = start > 2 && g_ascii_isdigit(line[start - 3]) &&
                       g_ascii_tolower(line[start - 2]) == 'e' && strchr("+-", line[start - 1]);
    bool has_fraction = memchr(line + start, '.', end - start) != NULL;
    const char *number_end;
    number_scan(line + start, &number_end);
    bool goes_on = number_end > line + end && g_ascii_isdigit(number_end[-1]);
    return is_exponent || goes_on || (!has_fraction && joins_digits(line, end, last > end));
}

/* The line's own unit wins over the spec's. `*after` is left past the time and its unit. */
static double read_time(const Measure *measure, const char *start, const char **after)
{
    const char *end;
    double ms = line_read_time(start, &end);
    if (end > start && (end >= *after || !g_ascii_isalnum(*end))) {
        *after = end;
        return ms;
    }
    g_autofree char *group = g_strchomp(g_strndup(start, *after - start));
    double number = line_read_number(group, &end);
    if (end == group || *end)
        return NAN;
    return number * (measure->unit_ms > 0 ? measure->unit_ms : 1);
}

static Reading *find_named(MeasureParser *parser, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, MEASURE_NAME_GROUP);
    if (!name || !*g_strstrip(name))
        return parser->reading;
    Reading *reading = measure_find_reading(parser->named, name);
    if (reading)
        return reading;
    if (parser->named->len == MOST_NAMES) {
        measure_parser_refuse(parser, "the regex of measure finds more than %d names", MOST_NAMES);
        return parser->reading;
    }
    reading = reading_new(name);
    g_ptr_array_add(parser->named, reading);
    return reading;
}

void measure_regex_take_line(MeasureParser *parser, const char *line)
{
    const GRegex *regex = parser->measure->regex;
    int name_group = g_regex_get_string_number(regex, MEASURE_NAME_GROUP);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (parser->refusal || !g_regex_match(regex, line, 0, &match) ||
        !g_match_info_fetch_pos(match, name_group == 1 ? 2 : 1, &start, &end) || start < 0)
        return;
    while (start < end && g_ascii_isspace(line[start]))
        start++;
    const char *after = line + end;
    double ms = read_time(parser->measure, line + start, &after);
    if (isnan(ms) || is_part_of_number(line, match, start, end)) {
        g_autofree char *shown = text_last_line(line);
        measure_parser_refuse(parser, "the regex of measure finds no whole time in \"%s\"", shown);
        return;
    }
    if (name_group < 0)
        check_same_benchmark(parser, line, line + start, after);
    measure_add_sample(name_group < 0 ? parser->reading : find_named(parser, match), ms);
}
