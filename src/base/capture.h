/* A child's output in bounded memory: its head and its tail. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Sees every line, those between head and tail too. Long lines are cut short. */
typedef void LineFunc(void *context, const char *line);

/* All zero is an empty capture. */
typedef struct {
    GString *head, *tail, *line;
    uint64_t dropped;
    LineFunc *on_line; /* or NULL */
    void *context;
} Capture;

void capture_add(Capture *capture, const char *bytes, size_t size);
/* What was kept, as valid UTF-8. The capture is empty again. */
char *capture_finish(Capture *capture);
