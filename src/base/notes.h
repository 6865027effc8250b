/* Notes are remarks for the user that are not errors, such as "no result matches the filter".
 * Library code hands them to the front end, which decides how to show them. */
#pragma once

#include <glib.h>

typedef struct {
    void (*show)(void *context, const char *text);
    void *context;
} Notes;

/* If `notes` is NULL, the note is dropped. */
void notes_add(const Notes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
