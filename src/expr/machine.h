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
} Machine;

static inline void machine_start(Machine *machine)
{
    machine->error = NULL;
    machine->refused = false;
    machine->steps_left = MAX_STEPS;
    machine->free_at = machine->first_block;
    machine->free_end = machine->first_block + sizeof machine->first_block;
    machine->allocated = 0;
    machine->blocks = NULL;
}

static inline void machine_clear(Machine *machine)
{
    if (machine->blocks)
        g_slist_free_full(machine->blocks, g_free);
    if (machine->error)
        g_error_free(machine->error);
}

static inline bool stopped(Value value)
{
    return value.type == VALUE_MISSING;
}

/* Python would raise an exception here. Only the first error is kept. */
Value machine_raise(Machine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Python would go on, but we do not. */
Value machine_refuse(Machine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
Value machine_overflow(Machine *machine);

/* False after any error, so a loop that spends needs no other check. */
bool machine_spend(Machine *machine, int64_t steps);
/* For a walk that is `depth` lists deep. */
bool machine_may_descend(Machine *machine, int depth);
bool machine_has_room(Machine *machine, size_t count, size_t size);
/* Lasts until machine_clear. Never NULL: past the limit it only sets the error, so ask
 * machine_has_room first for a size that the user chose. */
void *machine_alloc(Machine *machine, size_t size);

/* strlen, paid for. */
size_t machine_measure(Machine *machine, const char *text);
bool machine_text_fits(Machine *machine, size_t size);
/* Text that lasts until machine_clear. */
Value machine_text(Machine *machine, const char *bytes, size_t size);
/* Appends a code point, if text can hold it. */
void machine_append_character(Machine *machine, GString *out, int64_t code);
