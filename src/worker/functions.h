/* Calls the Python functions that a spec names as its `inputs`, `reference` and `check`, whatever
 * the kernel's back end is. An array of addresses has one for each of `launch->args`: that of a
 * scalar's bytes, or of an array's elements on the host. */
#pragma once

#include "worker/protocol.h"

/* Tells whether the kernel is a Python function, or its inputs come from one. */
static inline bool functions_give_arguments(const Launch *launch, const Backend *backend)
{
    return launch->inputs || backend->makes_inputs;
}

/* Says which problem the other functions, and the launches of a Python kernel, are about. It is
 * called for each request, and does nothing if the launch needs no Python. A Python kernel's
 * reference, of whatever kind, becomes a REFERENCE_PYTHON. */
bool functions_select(Launch *launch, const Backend *backend, GError **error);

/* Calls `launch->inputs`. Each argument that it names gets FILL_GIVEN with its `data` and `count`,
 * or becomes a scalar. For a Python kernel it adds those arguments, and the outputs that the
 * reference returns. One with no `inputs` gets the arrays that its reference holds, as FILL_FOUND.
 * `unchecked` is set if such a kernel rules out some checks, beside new values. */
bool functions_make_inputs(Launch *launch, const Backend *backend, const char **unchecked,
                           GError **error);

/* Calls `launch->inputs` under another seed, and sets the element of `values` for each argument
 * that it gives. It sets none unless they are other values, in arrays of the same sizes. */
bool functions_redraw_inputs(const Launch *launch, GBytes **values, GError **error);

/* Calls `launch->reference`, and stores what it returns in the `out` and `inout` arrays. */
bool functions_answer(const Launch *launch, void *const *arrays, GError **error);

/* Calls `launch->check`, and sets `mismatch` to one line if it refuses the outputs. Only outputs
 * have addresses in `got` and `want`. `inputs` are the values that the launch started from. */
bool functions_judge(const Launch *launch, const void *const *got, const void *const *want,
                     const void *const *inputs, char **mismatch, GError **error);
