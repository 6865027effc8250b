/* Reads and writes files and folders. Every error names the path and the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Reads all of a file or pipe, and adds a NUL. More than `limit` bytes is an error. */
char *file_read(const char *path, size_t limit, size_t *size, GError **error);
/* Reads from a pipe until it is closed. */
char *file_read_descriptor(int fd);
/* Reads a file that a person saved, and decodes it with text_decode. Use file_read for source code,
 * which must reach its compiler as the bytes that it is. */
char *file_read_text(const char *path, size_t limit, GError **error);

/* An Output is written to a temporary file and then renamed, so it appears whole or not at all. */
typedef struct {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* NULL where `path` is a device or a pipe, which is written directly */
} Output;

/* This is for a path that the user chose, so a history or an input of the command is refused (see
 * base/protect.h). A NULL `path`, or "-", is standard output. */
Output *output_new(const char *path, GError **error);
bool output_commit(Output *output, GError **error);
/* Frees the Output, and discards what was not committed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Writes a whole file in the same way, but replaces whatever is there. */
bool file_write(const char *path, const char *bytes, size_t size, GError **error);
/* The copy keeps the mode and the modification time. */
bool file_copy(const char *from, const char *to, GError **error);

/* Makes a folder and any missing parents. */
bool folder_make(const char *path, GError **error);
/* Fails if the disk of `path` is full, or if the `log` of a failed child says that a disk was full.
 * The log matters because the child may have deleted what it could not finish. */
bool folder_check_space(const char *path, const char *log, GError **error);
/* Removes a file, or a folder and all in it. Links are not followed. */
void file_remove_tree(const char *path);
/* Returns the sorted names in a folder, or an empty list if it cannot be read. */
GStrv folder_list(const char *path);

/* Resolves a relative `path` against `folder`, or against the working directory if that is NULL. */
char *file_path_from(const char *folder, const char *path);
/* Returns `path` with its links followed, or as it is if it does not exist. */
char *file_real_path(const char *path);
/* Tells whether `path` is `folder` or lies below it, going by their text alone. */
bool file_is_within(const char *path, const char *folder);
/* Returns a file's absolute path with no . or .. in it. Links stay, unless a .. may follow one. */
char *file_plain_path(const char *path);
/* Turns `text` into a file name with no separator, no leading dot and at most 200 bytes. A text
 * that had to be changed ends in its hash, so two texts never get the same name. */
char *file_safe_name(const char *text);
