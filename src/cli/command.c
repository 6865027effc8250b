#include "cli/command.h"

#include <stdarg.h>

#include "core/event_log.h"

void command_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    event_log_note(stderr, message);
}

static void print_note(G_GNUC_UNUSED void *context, const char *text)
{
    command_note("%s", text);
}

const Notes command_notes = {print_note, NULL};
