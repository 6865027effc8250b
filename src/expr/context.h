/* The memory, the budget of work and the first error of one parse or evaluation.
 *
 * Throughout this folder, a function that returns a Value returns VALUE_MISSING to stop the
 * evaluation: with `error` set it failed, and without it it reached a missing name. */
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
    /* What printing or reading a float costs. */
    STEPS_FOR_DIGITS = 150,
};

/* Must not be moved once started. */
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

/* Python would raise an exception here. Only the first error is kept. */
Value context_raise(ExprContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Python would go on, but we do not. */
Value context_refuse(ExprContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
Value context_overflow(ExprContext *context);

/* False after any error, so a loop that spends needs no other check. */
bool context_spend(ExprContext *context, int64_t steps);
/* For a walk that is `depth` lists deep. */
bool context_may_descend(ExprContext *context, int depth);
bool context_has_room(ExprContext *context, size_t count, size_t size);
/* Lasts until context_clear. Never NULL: past the limit it only sets the error, so ask
 * context_has_room first for a size that the user chose. */
void *context_alloc(ExprContext *context, size_t size);

/* strlen, paid for. */
size_t context_strlen(ExprContext *context, const char *text);
bool context_text_fits(ExprContext *context, size_t size);
/* Text that lasts until context_clear. */
Value context_text(ExprContext *context, const char *bytes, size_t size);
/* Appends a code point, if text can hold it. */
void context_append_character(ExprContext *context, GString *out, int64_t code);
