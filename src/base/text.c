#include "base/text.h"

#include <pthread.h>
#include <string.h>

#include "base/error.h"
#include "base/spawn.h"

const char *text_intern(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GStringChunk *strings;
    pthread_mutex_lock(&lock);
    if (!strings)
        strings = g_string_chunk_new(4096);
    const char *interned = g_string_chunk_insert_const(strings, text);
    pthread_mutex_unlock(&lock);
    return interned;
}

/* Returns the bytes as UTF-8 that is yet to be validated. UTF-16 that cannot be converted to its
 * end is cut at the fault, where it gets a byte that is invalid in UTF-8. */
static GString *to_utf8(const char *bytes, size_t size)
{
    bool has_utf16_mark =
        size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    if (!has_utf16_mark)
        return g_string_new_len(bytes, (gssize)size);
    GString *text = g_string_new(NULL);
    g_string_set_size(text, size / 2 * 3); /* two bytes of UTF-16 need at most three of UTF-8 */
    char *in = (char *)bytes, *out = text->str;
    size_t room = text->len;
    GIConv converter = g_iconv_open("UTF-8", "UTF-16");
    if ((gintptr)converter != -1) {
        g_iconv(converter, &in, &size, &out, &room);
        g_iconv_close(converter);
    }
    g_string_truncate(text, out - text->str);
    return size ? g_string_append_c(text, '\xff') : text;
}

/* Drops a byte order mark and turns CR LF and CR into LF, in place. */
static char *normalise_lines(char *text)
{
    const char *from = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
    char *to = text;
    for (; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

static void refuse(char *text, size_t fault, GError **error)
{
    const char *cause = text[fault] ? "it is not UTF-8 text, nor UTF-16 with a byte order mark"
                                    : "it holds a zero byte, so it is UTF-32, UTF-16 without a "
                                      "byte order mark, or not a text file";
    text[fault] = '\0';
    size_t line = 1;
    for (const char *at = normalise_lines(text); *at; at++)
        line += *at == '\n';
    fail_input(error, "line %zu: %s; save it as UTF-8", line, cause);
}

char *text_decode(const char *bytes, size_t size, GError **error)
{
    g_autoptr(GString) text = to_utf8(bytes, size);
    const char *end;
    if (g_utf8_validate_len(text->str, text->len, &end))
        return normalise_lines(g_string_free(g_steal_pointer(&text), false));
    refuse(text->str, end - text->str, error);
    return NULL;
}

char *text_decode_escaping(const char *bytes, size_t size)
{
    g_autoptr(GString) text = to_utf8(bytes, size);
    GString *out = g_string_sized_new(text->len);
    const char *at = text->str, *end = text->str + text->len, *fault;
    while (!g_utf8_validate_len(at, end - at, &fault)) {
        g_string_append_len(out, at, fault - at);
        g_string_append_printf(out, "\\x%02x", (unsigned char)*fault);
        at = fault + 1;
    }
    g_string_append_len(out, at, end - at);
    return normalise_lines(g_string_free(out, false));
}

static bool changes_direction(gunichar c)
{
    return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void text_append_printable(GString *out, const char *text, bool keep_lines)
{
    while (*text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if (c >= (gunichar)-2) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        const char *next = g_utf8_next_char(text);
        if (g_unichar_iscntrl(c) && !(keep_lines && (c == '\n' || c == '\t')))
            g_string_append_printf(out, "\\x%02x", c);
        else if (changes_direction(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_len(out, text, next - text);
        text = next;
    }
}

char *text_printable(const char *text, bool keep_lines)
{
    GString *out = g_string_new(NULL);
    text_append_printable(out, text, keep_lines);
    return g_string_free(out, false);
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c < 0x300)
            width++;
        else if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

enum { LONGEST_NAME = 63 };

/* Counts the edits between two names. A swap of neighbours counts as one, and letter case as
 * none. */
static int edit_distance(const char *a, const char *b)
{
    int n = (int)strnlen(a, LONGEST_NAME), m = (int)strnlen(b, LONGEST_NAME);
    int d[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= n; i++) {
        for (int j = 0; j <= m; j++) {
            if (!i || !j) {
                d[i][j] = i + j;
                continue;
            }
            int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[n][m];
}

/* Returns -1 unless exactly one name begins with the first `length` bytes of `name`. */
static int find_by_prefix(const char *name, size_t length, const char *const *names)
{
    int found = -1, matches = 0;
    for (int i = 0; names[i]; i++) {
        if (!g_ascii_strncasecmp(names[i], name, length)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

int text_find_name(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++) {
        if (g_str_equal(names[i], name))
            return i;
    }
    int found = find_by_prefix(name, strlen(name) + 1, names);
    return found < 0 ? find_by_prefix(name, strlen(name), names) : found;
}

char *text_suggestion(const char *name, const char *const *names)
{
    const char *nearest = NULL;
    int least = MIN((int)(strlen(name) + 1) / 3, 3) + 1;
    for (; names && *names; names++) {
        int distance = edit_distance(name, *names);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest ? g_strdup_printf(" (did you mean %s?)", nearest) : g_strdup("");
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

bool text_mentions(const char *bytes, size_t size, const char *name)
{
    const char *end = bytes + size;
    size_t length = strlen(name);
    for (const char *at = bytes; length && (at = memmem(at, end - at, name, length)); at++) {
        if ((at == bytes || !is_in_name(at[-1])) && (at + length == end || !is_in_name(at[length])))
            return true;
    }
    return false;
}

static bool is_plain_word(const char *word)
{
    for (const char *at = word; *at; at++) {
        if (!g_ascii_isalnum(*at) && !strchr("_-+=/.,:@%", *at))
            return false;
    }
    return *word;
}

/* Returns the length of the ${NAME} that a mark at `at` comes before, or 0. */
static size_t marked_variable(const char *at)
{
    if (!g_str_has_prefix(at, TEXT_VARIABLE_MARK "${"))
        return 0;
    size_t length = strspn(at + 3, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");
    return at[3 + length] == '}' ? length + 3 : 0;
}

static char *quote_word(const char *word)
{
    if (!strstr(word, TEXT_VARIABLE_MARK "${"))
        return g_shell_quote(word);
    GString *out = g_string_new("\"");
    for (const char *at = word; *at; at++) {
        size_t length = marked_variable(at);
        if (length)
            g_string_append_len(out, at + 1, (gssize)length);
        else if (*at == '!')
            g_string_append(out, "\"'!'\"");
        else
            g_string_append_printf(out, "%s%c", strchr("\"$`\\", *at) ? "\\" : "", *at);
        at += length;
    }
    return g_string_free(g_string_append_c(out, '"'), false);
}

char *text_join_words(const char *const *words)
{
    GString *out = g_string_new(NULL);
    for (; *words; words++) {
        if (!out->len && g_str_equal(*words, SPAWN_SELF)) {
            g_string_append(out, "kbench");
            continue;
        }
        g_autofree char *quoted = is_plain_word(*words) ? NULL : quote_word(*words);
        if (out->len)
            g_string_append_c(out, ' ');
        g_string_append(out, quoted ? quoted : *words);
    }
    return g_string_free(out, false);
}

GStrv text_split_words(const char *text, GError **error)
{
    if (!text[strspn(text, " \t\r\n")])
        return g_new0(char *, 1);
    GStrv words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        fail_input(error, "cannot split into words (is a quote left open?): %s", text);
    return words;
}

static char *copy_line(const char *start, const char *end)
{
    enum { LONGEST_LINE = 300 };
    g_autofree char *line = g_strstrip(g_utf8_make_valid(start, end - start));
    return g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), LONGEST_LINE));
}

char *text_last_line(const char *text)
{
    const char *end = text + strlen(text);
    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    const char *start = end;
    while (start > text && start[-1] != '\n')
        start--;
    return copy_line(start, end);
}

char *text_telling_line(const char *log)
{
    /* A linker's own complaint, like that of ptxas, comes before the compiler's "error: ld returned
     * 1". */
    static const char *const signs[] = {"undefined reference",
                                        "cannot find -l",
                                        "error   :",
                                        "fatal   :",
                                        "error:",
                                        "error #",
                                        "assertion",
                                        NULL};
    if (strstr(log, "Traceback (most recent call last)"))
        return text_last_line(log);
    for (const char *const *sign = signs; *sign; sign++) {
        const char *start = strcasestr(log, *sign);
        if (!start)
            continue;
        while (start > log && start[-1] != '\n')
            start--;
        return copy_line(start, strchrnul(start, '\n'));
    }
    return text_last_line(log);
}

bool text_has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        size_t own = strcspn(at, " ");
        if (own == length && strncmp(at, word, length) == 0)
            return true;
        at += own;
    }
    return false;
}
