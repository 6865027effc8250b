#include "cli/command.h"

#include <stdarg.h>

#include "base/text.h"

void command_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = text_printable(message, true);
    fprintf(stderr, "kbench: %s\n", printable);
}

static void print_note(G_GNUC_UNUSED void *context, const char *text)
{
    command_note("%s", text);
}

const Notes command_notes = {print_note, NULL};
