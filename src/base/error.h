/* Errors travel up as GError, and only main or the status line prints them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define KBENCH_ERROR (error_domain())

/* An error's code is the exit status that it leads to. */
typedef enum {
    EXIT_DONE = 0,
    EXIT_WORK = 1,
    EXIT_INPUT = 2,
    EXIT_REGRESSION = 3,
    EXIT_UNDECIDED = 4,
    EXIT_INTERRUPTED = 130,
} ExitStatus;

GQuark error_domain(void);

/* Each sets `error`, which may be NULL, and returns false: `return fail_input(error, ...)`. */
bool fail_input(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_work(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "CONTEXT: " before the message of an error that is already set. Returns false. */
bool fail_within(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

int error_exit_status(const GError *error);
