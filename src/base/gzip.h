/* Reads files that may be compressed with gzip. zlib passes any other file through unchanged. */
#pragma once

#include <glib.h>
#include <zlib.h>

/* The caller closes the file with gzclose. The error names the path. */
gzFile gzip_open(const char *path, GError **error);
/* Returns how many bytes it read. It returns 0 at the end of the file, and also after a fault, for
 * which it sets `cause` to a static message. */
size_t gzip_read(gzFile file, char *buffer, unsigned size, const char **cause);

/* Works like file_read. `limit` applies to the unpacked bytes. */
char *gzip_read_file(const char *path, size_t limit, size_t *size, GError **error);
