#include "expr/context.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { BLOCK_BYTES = 4096, BYTES_A_STEP = 4 };

G_GNUC_PRINTF(3, 0)
static void set_error(ExprContext *context, bool refused, const char *format, va_list arguments)
{
    if (context->error)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = text_printable(message, false);
    fail_input(&context->error, "%s", printable);
    context->refused = refused;
}

Value context_raise(ExprContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(context, false, format, arguments);
    va_end(arguments);
    return value_missing();
}

Value context_refuse(ExprContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(context, true, format, arguments);
    va_end(arguments);
    return value_missing();
}

Value context_overflow(ExprContext *context)
{
    return context_refuse(context, "integer overflow: the result does not fit in 64 bits");
}

bool context_spend(ExprContext *context, int64_t steps)
{
    if (steps > context->steps_left)
        context_refuse(context, "too much work: the limit is %d steps an expression", MAX_STEPS);
    else
        context->steps_left -= steps;
    return !context->error;
}

bool context_may_descend(ExprContext *context, int depth)
{
    if (depth > MAX_NESTING)
        context_refuse(context, "nested too deeply: the limit is %d levels", MAX_NESTING);
    return !context->error;
}

bool context_has_room(ExprContext *context, size_t count, size_t size)
{
    size_t bytes;
    if (!g_size_checked_mul(&bytes, count, size) || bytes > MAX_MEMORY_BYTES ||
        context->allocated + bytes > MAX_MEMORY_BYTES)
        context_refuse(context, "too large: the limit is %d MiB of memory an expression",
                       MAX_MEMORY_BYTES >> 20);
    return !context->error;
}

static char *add_block(ExprContext *context, size_t size)
{
    context_has_room(context, 1, size);
    context->allocated += size;
    context->blocks = g_slist_prepend(context->blocks, g_malloc(size));
    return context->blocks->data;
}

void *context_alloc(ExprContext *context, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(context->free_end - context->free_at)) {
        if (size > BLOCK_BYTES / 4)
            return add_block(context, size);
        context->free_at = add_block(context, BLOCK_BYTES);
        context->free_end = context->free_at + BLOCK_BYTES;
    }
    context->free_at += size;
    return context->free_at - size;
}

size_t context_strlen(ExprContext *context, const char *text)
{
    size_t size = strlen(text);
    context_spend(context, (int64_t)size / BYTES_A_STEP);
    return size;
}

bool context_text_fits(ExprContext *context, size_t size)
{
    if (size > MAX_TEXT_BYTES)
        context_refuse(context, "text too long: the limit is %d MiB", MAX_TEXT_BYTES >> 20);
    return !context->error;
}

Value context_text(ExprContext *context, const char *bytes, size_t size)
{
    if (!context_text_fits(context, size) ||
        !context_spend(context, 8 + (int64_t)size / BYTES_A_STEP))
        return value_missing();
    char *text = context_alloc(context, size + 1);
    *(char *)mempcpy(text, bytes, size) = '\0';
    return (Value){.type = VALUE_TEXT, .text = text};
}

void context_append_character(ExprContext *context, GString *out, int64_t code)
{
    if (code < 0 || code > 0x10ffff)
        context_raise(context, "%" G_GINT64_FORMAT " is no character's number", code);
    else if (code == 0 || !g_unichar_validate((gunichar)code))
        context_refuse(context, "the character U+%04X is not supported", (unsigned)code);
    else
        g_string_append_unichar(out, (gunichar)code);
}
