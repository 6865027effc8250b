#include "expr/machine.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { BLOCK_BYTES = 4096, BYTES_A_STEP = 4 };

G_GNUC_PRINTF(3, 0)
static void set_error(Machine *machine, bool refused, const char *format, va_list arguments)
{
    if (machine->error)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = text_printable(message, false);
    fail_input(&machine->error, "%s", printable);
    machine->refused = refused;
}

Value machine_raise(Machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(machine, false, format, arguments);
    va_end(arguments);
    return value_missing();
}

Value machine_refuse(Machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(machine, true, format, arguments);
    va_end(arguments);
    return value_missing();
}

Value machine_overflow(Machine *machine)
{
    return machine_refuse(machine, "integer overflow: the result does not fit in 64 bits");
}

bool machine_spend(Machine *machine, int64_t steps)
{
    if (steps > machine->steps_left)
        machine_refuse(machine, "too much work: the limit is %d steps an expression", MAX_STEPS);
    else
        machine->steps_left -= steps;
    return !machine->error;
}

bool machine_may_descend(Machine *machine, int depth)
{
    if (depth > MAX_NESTING)
        machine_refuse(machine, "nested too deeply: the limit is %d levels", MAX_NESTING);
    return !machine->error;
}

bool machine_has_room(Machine *machine, size_t count, size_t size)
{
    size_t bytes;
    if (!g_size_checked_mul(&bytes, count, size) || bytes > MAX_MEMORY_BYTES ||
        machine->allocated + bytes > MAX_MEMORY_BYTES)
        machine_refuse(machine, "too large: the limit is %d MiB of memory an expression",
                       MAX_MEMORY_BYTES >> 20);
    return !machine->error;
}

static char *add_block(Machine *machine, size_t size)
{
    machine_has_room(machine, 1, size);
    machine->allocated += size;
    machine->blocks = g_slist_prepend(machine->blocks, g_malloc(size));
    return machine->blocks->data;
}

void *machine_alloc(Machine *machine, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(machine->free_end - machine->free_at)) {
        if (size > BLOCK_BYTES / 4)
            return add_block(machine, size);
        machine->free_at = add_block(machine, BLOCK_BYTES);
        machine->free_end = machine->free_at + BLOCK_BYTES;
    }
    machine->free_at += size;
    return machine->free_at - size;
}

size_t machine_measure(Machine *machine, const char *text)
{
    size_t size = strlen(text);
    machine_spend(machine, (int64_t)size / BYTES_A_STEP);
    return size;
}

bool machine_text_fits(Machine *machine, size_t size)
{
    if (size > MAX_TEXT_BYTES)
        machine_refuse(machine, "text too long: the limit is %d MiB", MAX_TEXT_BYTES >> 20);
    return !machine->error;
}

Value machine_text(Machine *machine, const char *bytes, size_t size)
{
    if (!machine_text_fits(machine, size) ||
        !machine_spend(machine, 8 + (int64_t)size / BYTES_A_STEP))
        return value_missing();
    char *text = machine_alloc(machine, size + 1);
    *(char *)mempcpy(text, bytes, size) = '\0';
    return (Value){.type = VALUE_TEXT, .text = text};
}

void machine_append_character(Machine *machine, GString *out, int64_t code)
{
    if (code < 0 || code > 0x10ffff)
        machine_raise(machine, "%" G_GINT64_FORMAT " is no character's number", code);
    else if (code == 0 || !g_unichar_validate((gunichar)code))
        machine_refuse(machine, "the character U+%04X is not supported", (unsigned)code);
    else
        g_string_append_unichar(out, (gunichar)code);
}
