/* Writes a run's events as plain lines. That is how they appear in a pipe, and in the log of a
 * Slurm task. */
#pragma once

#include <stdio.h>

#include "engine/events.h"

/* Writes "kbench: TEXT", made safe for a terminal. */
void event_log_note(FILE *out, const char *text);
/* Writes nothing for EVENT_PROGRESS. */
void event_log_write(FILE *out, const Event *event);
/* Returns a listener that writes notes and results, and with `verbose` also commands. */
Listener event_log_listener(FILE *out, bool verbose);
