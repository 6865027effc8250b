#include "base/notes.h"

#include <stdarg.h>

void notes_add(const Notes *notes, const char *format, ...)
{
    if (!notes)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    notes->show(notes->context, text);
}
