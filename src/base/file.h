/* Files and folders. Every error names the path and the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* All of a file or pipe, with a NUL added. More than `limit` bytes is an error. */
char *file_read(const char *path, size_t limit, size_t *size, GError **error);
/* All that comes on a pipe until it is closed. */
char *file_read_descriptor(int fd);
/* As file_read, through text_decode. */
char *file_read_text(const char *path, size_t limit, GError **error);

/* A file that appears whole or not at all. */
typedef struct {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* NULL where `path` is a device or a pipe, which is written directly */
} Output;

/* A NULL `path`, or "-", is standard output. */
Output *output_new(const char *path, GError **error);
bool output_commit(Output *output, GError **error);
/* Discards what was not committed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

bool file_write(const char *path, const char *bytes, size_t size, GError **error);
/* Keeps the mode and the modification time. */
bool file_copy(const char *from, const char *to, GError **error);

/* With its parents. */
bool folder_make(const char *path, GError **error);
/* Fails if its disk is full, or if the `log` of a child that failed says that one was: the child
 * may have deleted what it could not finish. */
bool folder_check_space(const char *path, const char *log, GError **error);
/* A file, or a folder and all in it. Links are not followed. */
void file_remove_tree(const char *path);
/* The names in a folder, sorted; none if it cannot be read. */
GStrv folder_list(const char *path);

/* `path` as seen from `folder`, or from the working directory if that is NULL. */
char *file_path_from(const char *folder, const char *path);
/* `text` as one part of a path: no separator, no leading dot, at most 200 bytes. Texts that
 * had to be changed end in their hash, so two never get one name. */
char *file_safe_name(const char *text);
