#include "worker/npy.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "worker/dtype.h"

#define MAGIC "\x93NUMPY"
enum { VERSION_AT = 6, LENGTH_AT = 8, LONGEST_PREFIX = 12 };

/* Returns the header, which is the text of a Python dict, and sets `data` to the elements'
 * offset. */
static char *find_header(const char *bytes, size_t size, size_t *data)
{
    if (size < LONGEST_PREFIX || !g_str_has_prefix(bytes, MAGIC))
        return NULL;
    size_t width = bytes[VERSION_AT] == 1 ? 2 : 4, length = 0;
    for (size_t i = 0; i < width; i++)
        length |= (size_t)(unsigned char)bytes[LENGTH_AT + i] << 8 * i;
    *data = LENGTH_AT + width + length;
    return *data <= size ? g_strndup(bytes + LENGTH_AT + width, length) : NULL;
}

/* Returns what the only group of `pattern` matches in the value of `key`. */
static char *find_field(const char *header, const char *key, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool read_type(const char *header, Dtype *type, GError **error)
{
    g_autofree char *code = find_field(header, "descr", "['\"][<|=]?([iufb][1248])['\"]");
    g_autofree char *name =
        code ? g_strdup_printf("%c%d", code[0] == 'b' ? 'u' : code[0], 8 * (code[1] - '0')) : NULL;
    return (name && dtype_parse(name, type)) ||
           fail_input(error, "its elements are not little-endian integers or floats");
}

static bool check_shape(const char *header, size_t count, GError **error)
{
    g_autofree char *shape = find_field(header, "shape", "\\(([0-9L, ]*)\\)");
    g_autofree char *by_columns = find_field(header, "fortran_order", "(True)");
    if (!shape)
        return fail_input(error, "its header has no shape");
    if (by_columns)
        return fail_input(error, "it is in Fortran order (save numpy.ascontiguousarray of it)");
    double promised = 1;
    for (char *at = shape; *(at += strspn(at, "L, "));)
        promised *= (double)g_ascii_strtoull(at, &at, 10);
    if (promised != (double)count)
        return fail_input(error, "its shape is (%s), but it holds %zu elements", shape, count);
    return count || fail_input(error, "it is empty");
}

static void *convert(Dtype from, const void *stored, Dtype to, size_t count, GError **error)
{
    g_autofree void *array = g_malloc_n(count, dtype_size(to));
    for (size_t i = 0; i < count; i++) {
        double number = dtype_array_get(from, stored, i);
        bool is_whole = !dtype_is_float(from) && number < 0x1p63;
        Value value = is_whole ? value_int((int64_t)dtype_array_get_bits(from, stored, i))
                               : value_float(number);
        if (!dtype_array_can_hold(to, value)) {
            fail_input(error, "element %zu is %g, which %s cannot hold", i, number, dtype_name(to));
            return NULL;
        }
        dtype_array_set(to, array, i, value);
    }
    return g_steal_pointer(&array);
}

static void *parse(const char *bytes, size_t size, Dtype type, size_t *count, GError **error)
{
    size_t data = 0;
    Dtype stored = type;
    g_autofree char *header = find_header(bytes, size, &data);
    if (!header)
        fail_input(error, "it is not a .npy file");
    if (!header || !read_type(header, &stored, error))
        return NULL;
    *count = (size - data) / dtype_size(stored);
    if (!check_shape(header, *count, error))
        return NULL;
    g_autofree void *aligned = g_memdup2(bytes + data, size - data);
    return stored == type ? g_steal_pointer(&aligned)
                          : convert(stored, aligned, type, *count, error);
}

void *npy_read(const char *path, Dtype type, size_t *count, GError **error)
{
    size_t size;
    g_autofree char *bytes = file_read(path, G_MAXSSIZE, &size, error);
    void *array = bytes ? parse(bytes, size, type, count, error) : NULL;
    if (bytes && !array)
        fail_within(error, "%s", path);
    return array;
}
