/* The commands of kbench. Each has a file of its own, and a place in the list in main.c. */
#pragma once

#include "base/notes.h"
#include "core/options.h"

typedef struct {
    const char *name;
    const char *operands; /* for --help: "[RUN] [FILTER...]" */
    const char *summary;
    OptionUsers user;
    /* Returns the exit status. If it sets `error`, main prints that and takes its status. */
    int (*run)(const Options *options, GError **error);
} Command;

extern const Command command_best, command_check, command_code, command_convert, command_devices,
    command_diff, command_gc, command_import, command_mesh, command_new, command_plot,
    command_resume, command_rm, command_run, command_runs, command_show, command_stop, command_tag,
    command_trace, command_triton, command_why;

extern const Command command_bisect, command_retune, command_doctor, command_steer, command_trend,
    command_try;

/* Prints "kbench: MESSAGE" on standard error, made safe for a terminal. */
void command_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints the notes of library code with command_note. */
extern const Notes command_notes;
