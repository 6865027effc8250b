#include "base/gzip.h"

#include <errno.h>

#include "base/error.h"
#include "base/protect.h"
#include "base/units.h"

gzFile gzip_open(const char *path, GError **error)
{
    protect_input(path);
    gzFile file = gzopen(path, "rbe");
    if (!file)
        fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
    return file;
}

size_t gzip_read(gzFile file, char *buffer, unsigned size, const char **cause)
{
    int got = gzread(file, buffer, size);
    if (got > 0)
        return got;
    int code;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        *cause = g_strerror(errno);
    else if (code == Z_BUF_ERROR)
        *cause = "the gzip data is cut short";
    else if (code != Z_OK)
        *cause = "the gzip data is damaged";
    return 0;
}

char *gzip_read_file(const char *path, size_t limit, size_t *size, GError **error)
{
    gzFile file = gzip_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(GString) bytes = g_string_new(NULL);
    const char *cause = NULL;
    char buffer[65536];
    size_t got;
    while (bytes->len <= limit && (got = gzip_read(file, buffer, sizeof buffer, &cause)))
        g_string_append_len(bytes, buffer, (gssize)got);
    gzclose(file);
    if (cause) {
        fail_input(error, "%s: cannot read: %s", path, cause);
        return NULL;
    }
    if (bytes->len > limit) {
        g_autofree char *most = units_format_bytes((double)limit);
        fail_input(error, "%s: larger than the limit of %s", path, most);
        return NULL;
    }
    *size = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), false);
}
