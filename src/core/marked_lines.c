#include "core/marked_lines.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

enum { FILE_LIMIT = 256 << 20 };

typedef struct {
    char *text;
    size_t size;
    const char *encoding; /* NULL unless the file is UTF-16 */
    size_t start, stop;   /* of the lines between the markers */
} Source;

static void source_clear(Source *source)
{
    g_free(source->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

static bool read_source(Source *source, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s: not a regular file", path);
    source->text = file_read(path, FILE_LIMIT, &source->size, error);
    if (!source->text)
        return false;
    source->encoding = g_str_has_prefix(source->text, "\xff\xfe")   ? "UTF-16LE"
                       : g_str_has_prefix(source->text, "\xfe\xff") ? "UTF-16BE"
                                                                    : NULL;
    if (!source->encoding)
        return true;
    g_autofree char *bytes = source->text;
    source->text = g_convert(bytes, (gssize)source->size, "UTF-8", source->encoding, NULL,
                             &source->size, NULL);
    return source->text || fail_input(error, "%s: it is marked as UTF-16, but is not", path);
}

/* Sets the offsets of the one line that holds `marker`, and of the line after it. A line that holds
 * the other marker only speaks of them, unless that is a part of this one. */
static bool find_line(const Source *source, const char *path, const char *marker, const char *other,
                      size_t found[2], GError **error)
{
    int count = 0;
    for (size_t at = 0, next; at < source->size; at = next) {
        const char *line = source->text + at, *newline = memchr(line, '\n', source->size - at);
        next = newline ? (size_t)(newline + 1 - source->text) : source->size;
        if (!memmem(line, next - at, marker, strlen(marker)) ||
            (!strstr(marker, other) && memmem(line, next - at, other, strlen(other))))
            continue;
        found[0] = at;
        found[1] = next;
        count++;
    }
    if (count > 1)
        return fail_input(
            error,
            "%s: %d lines have %s (give each table markers of its own, with --begin and --end)",
            path, count, marker);
    return count || fail_input(error, "%s: no line has %s", path, marker);
}

static bool find_lines(Source *source, const MarkedLines *lines, const char *text, GError **error)
{
    g_assert(source->text);
    source->stop = source->size;
    if (!lines->begin)
        return true;
    if (!*lines->begin || !*lines->end || g_str_equal(lines->begin, lines->end))
        return fail_input(error, "--begin and --end must be two different texts");
    if (strstr(text, lines->begin) || strstr(text, lines->end))
        return fail_input(
            error, "the export itself has a marker in it, so choose others with --begin and --end");
    size_t begin[2] = {0}, end[2] = {0};
    if (!find_line(source, lines->path, lines->begin, lines->end, begin, error) ||
        !find_line(source, lines->path, lines->end, lines->begin, end, error))
        return false;
    if (lines->is_python_module && g_ascii_isspace(source->text[begin[0]]))
        return fail_input(error,
                          "%s: %s is indented, but this export belongs at the top level of a "
                          "module (--template fills in a block)",
                          lines->path, lines->begin);
    source->start = begin[1];
    source->stop = end[0];
    return source->start <= source->stop ||
           fail_input(error, "%s: %s comes before %s", lines->path, lines->end, lines->begin);
}

/* Which way lines end is not a change, since git and editors convert them. */
static bool is_current(const Source *source, const char *text)
{
    g_autoptr(GString) old =
        g_string_new_len(source->text + source->start, (gssize)(source->stop - source->start));
    g_string_replace(old, "\r\n", "\n", 0);
    return old->len == strlen(text) && g_str_equal(old->str, text);
}

/* The file is replaced by a new one, which its own permissions would not prevent. */
static bool check_writable(const char *path, GError **error)
{
    struct stat info;
    return (stat(path, &info) == 0 && info.st_mode & 0222 && access(path, W_OK) == 0) ||
           fail_work(error, "%s: cannot write: the file is read-only", path);
}

bool marked_lines_write(const MarkedLines *lines, const char *text, GError **error)
{
    g_auto(Source) source = {0};
    if (!read_source(&source, lines->path, error) || !find_lines(&source, lines, text, error))
        return false;
    if (is_current(&source, text))
        return true;
    if (!check_writable(lines->path, error))
        return false;
    g_autoptr(GString) whole = g_string_new(text);
    if (source.start > 1 && source.text[source.start - 2] == '\r')
        g_string_replace(whole, "\n", "\r\n", 0);
    g_string_prepend_len(whole, source.text, (gssize)source.start);
    g_string_append_len(whole, source.text + source.stop, (gssize)(source.size - source.stop));
    if (!source.encoding)
        return file_write(lines->path, whole->str, whole->len, error);
    size_t size;
    g_autofree char *bytes =
        g_convert(whole->str, (gssize)whole->len, source.encoding, "UTF-8", NULL, &size, NULL);
    return bytes ? file_write(lines->path, bytes, size, error)
                 : fail_input(error, "%s: the export cannot be written as UTF-16", lines->path);
}

bool marked_lines_check(const MarkedLines *lines, const char *text, GError **error)
{
    g_auto(Source) source = {0};
    bool is_absent = !lines->begin && !g_file_test(lines->path, G_FILE_TEST_EXISTS);
    if (!is_absent &&
        (!read_source(&source, lines->path, error) || !find_lines(&source, lines, text, error)))
        return false;
    if (!is_absent && is_current(&source, text))
        return true;
    g_set_error(error, KBENCH_ERROR, EXIT_REGRESSION,
                "%s is out of date (the same command without --check rewrites it)", lines->path);
    return false;
}
