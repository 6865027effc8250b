/* The SHA-256 of the files that a run depends on, each read once. Any thread may ask. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DIGEST_ABSENT "absent"

typedef struct Digests Digests;

Digests *digests_new(void);
void digests_free(Digests *digests);

/* In hex and interned, or DIGEST_ABSENT. It is read again if it has changed. */
const char *digests_of(Digests *digests, const char *path);

/* Adds `text` to a key, so that no two lists of texts give the same one. */
void digest_add(GChecksum *key, const char *text);
/* Adds a file's path and content. */
void digest_add_file(GChecksum *key, Digests *digests, const char *path);
/* Adds where a program really is, with its size and date: compilers are too large to read. */
void digest_add_program(GChecksum *key, const char *path);
/* 128 bits in hex. */
char *digest_finish(GChecksum *key);
