#include "worker/npy.h"

#include <string.h>
#include <zlib.h>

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

/* A .npz file is a ZIP archive of .npy files. These are offsets in its last record, in an entry of
 * its directory, and in the header before a member. */
enum { END_SIZE = 22, END_COUNT = 10, END_DIRECTORY = 16 };
enum { ENTRY_SIZE = 46, ENTRY_METHOD = 10, ENTRY_CRC = 16, ENTRY_PACKED = 20, ENTRY_UNPACKED = 24 };
enum { ENTRY_LENGTHS = 28, ENTRY_MEMBER = 42, MEMBER_SIZE = 30, MEMBER_LENGTHS = 26 };

typedef struct {
    const char *bytes;
    size_t size;
} Archive;

/* Reads a little-endian number, which is zero if it lies past the end. */
static size_t number_at(Archive archive, size_t offset, size_t width)
{
    size_t number = 0;
    for (size_t i = 0; offset + width <= archive.size && i < width; i++)
        number |= (size_t)(unsigned char)archive.bytes[offset + i] << 8 * i;
    return number;
}

/* Returns the offset of the directory's entry for `file`, or zero with `error` set. */
static size_t find_entry(Archive archive, const char *file, bool or_only, GError **error)
{
    size_t end = archive.size >= END_SIZE ? archive.size - END_SIZE : 0;
    while (end && memcmp(archive.bytes + end, "PK\5\6", 4) != 0)
        end--;
    size_t count = end ? number_at(archive, end + END_COUNT, 2) : 0;
    size_t entry = number_at(archive, end + END_DIRECTORY, 4);
    for (size_t i = 0; i < count; i++) {
        size_t length = number_at(archive, entry + ENTRY_LENGTHS, 2);
        if (!entry || entry + ENTRY_SIZE + length > end)
            count = 0;
        else if ((or_only && count == 1) ||
                 (length == strlen(file) &&
                  !memcmp(archive.bytes + entry + ENTRY_SIZE, file, length)))
            return entry;
        entry += ENTRY_SIZE + length + number_at(archive, entry + ENTRY_LENGTHS + 2, 2) +
                 number_at(archive, entry + ENTRY_LENGTHS + 4, 2);
    }
    if (count)
        fail_input(error, "it holds no %s", file);
    else
        fail_input(error, "it is not a .npz file of arrays, of under 2 GiB");
    return 0;
}

static bool inflate_all(const char *from, size_t packed, char *to, size_t size)
{
    z_stream stream = {
        .next_in = (Bytef *)from, .avail_in = packed, .next_out = (Bytef *)to, .avail_out = size};
    bool is_done = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                   inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    return is_done;
}

static char *unpack(Archive archive, size_t entry, size_t *size, GError **error)
{
    size_t member = number_at(archive, entry + ENTRY_MEMBER, 4);
    size_t start = member + MEMBER_SIZE + number_at(archive, member + MEMBER_LENGTHS, 2) +
                   number_at(archive, member + MEMBER_LENGTHS + 2, 2);
    size_t packed = number_at(archive, entry + ENTRY_PACKED, 4);
    *size = number_at(archive, entry + ENTRY_UNPACKED, 4);
    g_autofree char *bytes = start + packed <= archive.size ? g_try_malloc0(*size + 1) : NULL;
    bool is_whole = bytes != NULL;
    if (is_whole && number_at(archive, entry + ENTRY_METHOD, 2) == Z_DEFLATED)
        is_whole = inflate_all(archive.bytes + start, packed, bytes, *size);
    else if (is_whole)
        memcpy(bytes, archive.bytes + start, MIN(packed, *size));
    if (is_whole && crc32(0, (Bytef *)bytes, *size) == number_at(archive, entry + ENTRY_CRC, 4))
        return g_steal_pointer(&bytes);
    fail_input(error, "it is damaged, or holds an array of 2 GiB or more");
    return NULL;
}

void *npz_read(const char *path, const char *name, bool or_only, Dtype type, size_t *count,
               GError **error)
{
    size_t size;
    g_autofree char *whole = file_read(path, G_MAXSSIZE, &size, error);
    if (!whole)
        return NULL;
    Archive archive = {whole, size};
    g_autofree char *file = g_strconcat(name, ".npy", NULL);
    size_t entry = find_entry(archive, file, or_only, error);
    g_autofree char *bytes = entry ? unpack(archive, entry, &size, error) : NULL;
    void *array = bytes ? parse(bytes, size, type, count, error) : NULL;
    if (!array)
        fail_within(error, "%s", path);
    return array;
}
