/* Makes a test case: one set of inputs, with what the reference gives on it and how far from that a
 * kernel may be. */
#pragma once

#include "worker/tolerance.h"

/* What the reference did to one argument. It is stored as plain bytes. */
typedef struct {
    Survey survey;
    OutputScale scale;
    double rtol, outliers;
    bool is_changed; /* it is an input, but the reference wrote to it */
    double seconds;  /* that the reference took */
} Findings;

typedef struct {
    Image *input; /* NULL if a launch starts from poison */
    Expected expected;
    Findings findings;
} CaseArg;

typedef struct {
    InputSet set;
    guint count;
    CaseArg args[];
} TestCase;

/* Makes the inputs. Those that do not vary are shared with `usual`, which is NULL for that set. */
TestCase *test_case_new(const Launch *launch, InputSet set, const TestCase *usual, GError **error);
void test_case_free(TestCase *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestCase, test_case_free)

/* Loads the inputs that a launch may have changed, and poisons the outputs. */
bool test_case_load(const TestCase *test, Buffers *buffers, GError **error);

static inline bool is_output(const LaunchArg *arg)
{
    return arg->role == ROLE_OUT || arg->role == ROLE_INOUT;
}

/* Fills in what is expected, from the run's stored answers or else by running the reference. It may
 * overwrite `buffers`. */
bool reference_answer(const Launch *launch, Buffers *buffers, TestCase *test, const TestCase *usual,
                      GError **error);

/* This is called with a set's id before the reference runs on it, and with -1 afterwards. */
extern void (*reference_on_set)(int id);
