/* The check of a kernel, for every back end. docs/checking.md describes the method.
 *
 * A Problem holds the buffers that all configs of one problem are launched on, and its test cases
 * (worker/reference.h). A launch is checked by loading a case, which poisons the outputs, and
 * afterwards comparing the margins, the outputs and the inputs. The usual case is the one that is
 * timed, and the timed launches are checked like any other (worker/timing.h). The other cases go
 * into the same buffers afterwards, so a kernel that has kept its answer fails on them.
 *
 * A wrong kernel is reported as the error BACKEND_WRONG. */
#pragma once

#include "worker/reference.h"
#include "worker/workspace.h"

typedef struct Problem Problem;

/* A problem whose arrays take no more than this is quick to check, and keeps all its cases in
 * memory. */
enum { SMALL_PROBLEM_BYTES = 32 << 20 };

/* Estimates the bytes that the launch's problem takes on the host and the device together. */
double problem_estimate_bytes(const Launch *launch);

/* The launch's arguments must be complete. The problem keeps them. `unchecked` is a constant that
 * names the checks which they rule out, or NULL. */
Problem *problem_new(const Backend *backend, const Launch *launch, const char *unchecked,
                     GError **error);
void problem_free(Problem *problem);
Buffers *problem_buffers(const Problem *problem);

/* One config on one problem, for the length of a request. */
typedef struct {
    const Launch *launch; /* with the problem's own `args` */
    Problem *problem;
    Workspace *workspace;
    void *module;
    double max_error;   /* on the usual case */
    bool is_conclusive; /* it has passed a case on which it could have failed */
    bool is_abridged;   /* some cases were left out, since the reference is slow */
} Check;

/* Runs the reference if it must, and loads the usual case. */
bool check_begin(Check *check, GError **error);
/* Makes the buffers ready for another launch on the usual case. Only a launch for which the outputs
 * were poisoned can be checked. */
bool check_prepare(Check *check, bool poisons, GError **error);
/* Tells whether that must restore an array, so that a launch cannot simply be repeated. */
bool check_restores(const Check *check);
bool check_launch(Check *check, int times, double *ms, GError **error);
/* Checks what one launch has left on the usual case. */
bool check_results(Check *check, GError **error);
/* Launches and checks the kernel on every other case. */
bool check_other_cases(Check *check, GError **error);

/* Tells whether the problem is so small, and the kernel so quick, that every config can have the
 * whole check. */
bool check_is_cheap(const Check *check, double ms);
/* Lists the checks that were ruled out, for Reply.unchecked. */
char *check_list_omissions(const Check *check);
