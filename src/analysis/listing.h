/* Reads listings of generated code: counts their instructions, and lines up two of them. */
#pragma once

#include <glib.h>

/* The stages of compilation, from first to last. */
typedef enum {
    CODE_TTIR,
    CODE_TTGIR,
    CODE_LLIR,
    CODE_PTX,
    CODE_ASM, /* the host's */
    CODE_AMDGCN,
    CODE_SASS,
    CODE_LEVEL_COUNT,
} CodeLevel;

/* These are "ttir" and so on, and then NULL. */
extern const char *const code_level_names[CODE_LEVEL_COUNT + 1];

typedef struct {
    char *text;
    const char *operation; /* interned; NULL unless the line is an instruction */
} ListingLine;

typedef struct {
    const char *operation;
    guint counts[2]; /* in each listing */
} MixEntry;

#define NO_LINE G_MAXUINT

typedef struct {
    guint lines[2]; /* of each listing; one may be NO_LINE */
} LinePair;

/* Returns a GArray of ListingLine, whose texts are printable and have no tabs. */
GArray *listing_parse(const char *text, CodeLevel level);
/* Returns a GArray of MixEntry, the largest difference first. `other` may be NULL, and the
 * commonest then comes first. */
GArray *listing_mix(const GArray *lines, const GArray *other);
/* Returns a GArray of LinePair in which as many lines as possible face the same operation. */
GArray *listing_align(const GArray *left, const GArray *right);
