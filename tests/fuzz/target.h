/* A fuzz target is linked with libFuzzer by `make fuzz`, and with replay.c by `make check`.
 * Besides surviving, a reader must give either an answer or an error. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes the input to a file, for a reader that takes a path. The working directory is a scratch
 * folder. */
static inline void write_input(const char *name, const uint8_t *data, size_t size)
{
    if (!g_file_set_contents_full(name, (const char *)data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  0600, NULL))
        g_error("cannot write %s", name);
}
