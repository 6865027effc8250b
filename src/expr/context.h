/* The context of one parse or evaluation: its memory arena, its budget of work and its first error.
 *
 * Throughout src/expr, a function that returns a Value returns VALUE_MISSING to stop the
 * evaluation. If `error` is set, the evaluation failed; if not, it reached a name that has no
 * value. */
#pragma once

#include <stdalign.h>

#include "base/value.h"

enum {
    MAX_NESTING = 200,
    MAX_TEXT_BYTES = 1 << 20,
    MAX_MEMORY_BYTES = 128 << 20,
    /* A step is about one node of the tree. Counting them, and not seconds, gives a spec the same
     * meaning on every machine. */
    MAX_STEPS = 50 * 1000 * 1000,
    /* Printing or reading a float costs this many steps. */
    STEPS_FOR_DIGITS = 150,
};

/* A context points into itself, so it must not be moved after context_start. */
typedef struct {
    GError *error;
    bool refused; /* the error is ours: Python would have gone on */
    int64_t steps_left;
    char *free_at, *free_end;
    size_t allocated;
    GSList *blocks;
    alignas(8) char first_block[512]; /* so that most rules never touch the heap */
} ExprContext;

static inline void context_start(ExprContext *context)
{
    context->error = NULL;
    context->refused = false;
    context->steps_left = MAX_STEPS;
    context->free_at = context->first_block;
    context->free_end = context->first_block + sizeof context->first_block;
    context->allocated = 0;
    context->blocks = NULL;
}

static inline void context_clear(ExprContext *context)
{
    if (context->blocks)
        g_slist_free_full(context->blocks, g_free);
    if (context->error)
        g_error_free(context->error);
}

static inline bool stopped(Value value)
{
    return value.type == VALUE_MISSING;
}

/* Sets an error where Python would raise an exception. Only the first error is kept. */
Value context_raise(ExprContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets an error where Python would go on, because of one of our limits or a feature that we
 * lack. */
Value context_refuse(ExprContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
Value context_overflow(ExprContext *context);

/* Charges steps to the budget. It returns false after any error, so a loop that calls it needs no
 * other check. */
bool context_spend(ExprContext *context, int64_t steps);
/* Fails if a recursion that is `depth` lists deep is past MAX_NESTING. */
bool context_may_descend(ExprContext *context, int depth);
bool context_has_room(ExprContext *context, size_t count, size_t size);
/* The memory lasts until context_clear. The result is never NULL: past the limit this only sets the
 * error, so call context_has_room first for a size that the user chose. */
void *context_alloc(ExprContext *context, size_t size);

/* Returns strlen, and charges its cost to the budget. */
size_t context_strlen(ExprContext *context, const char *text);
bool context_text_fits(ExprContext *context, size_t size);
/* Returns a copy of the text that lasts until context_clear. */
Value context_text(ExprContext *context, const char *bytes, size_t size);
/* Appends a code point, or sets an error if our text cannot hold it. */
void context_append_character(ExprContext *context, GString *out, int64_t code);
