/* Helpers for the tests of db/. Each test runs in an empty folder of its own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "db/attempts.h"
#include "db/results.h"
#include "db/writer.h"

#define DB "h.db"
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

History *must_open(HistoryMode mode);
/* Starts and commits a live run called gemm, made from `dir`. */
Writer *start_run(History *history, const char *dir);
void finish_run(Writer *writer, RunState state);
/* Records the result of the point N=`n`, which is a timeout if `ms` is NAN. */
bool put_time(Writer *writer, int n, double ms, GError **error);

/* Runs `script` on DB as another program would, and returns the last row's first column. */
char *ask_sqlite(const char *script);
void assert_sqlite(const char *script, const char *expected);
/* Clears the error. */
void assert_failure(GError **error, int exit_status, const char *part_of_message);
