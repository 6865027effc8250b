/* Captures a child's output in bounded memory, by keeping only its beginning and its end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* This is called for every line, also for those that are not kept. Long lines are cut short. */
typedef void LineFunc(void *context, const char *line);

/* A zeroed Capture is empty and ready for use. */
typedef struct {
    GString *head, *tail, *line;
    uint64_t dropped;
    bool keeps_secrets; /* What is kept is only parsed, and never stored or shown. */
    LineFunc *on_line;  /* or NULL */
    void *context;
} Capture;

void capture_add(Capture *capture, const char *bytes, size_t size);
/* Returns what was kept, as valid UTF-8 with secrets hidden, and leaves the capture empty. */
char *capture_finish(Capture *capture);
