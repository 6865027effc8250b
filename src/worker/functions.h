/* Calls the Python functions that a spec names as its `inputs`, `reference` and `check`, whatever
 * the kernel's back end is. An array of addresses has one for each of `launch->args`: that of a
 * scalar's bytes, or of an array's elements on the host. */
#pragma once

#include "worker/protocol.h"

/* Calls `launch->inputs`. Each argument that it names gets FILL_GIVEN, with its `data`, `count` and
 * `shape`. For a back end that `makes_inputs`, it adds those arguments. */
bool functions_make_inputs(Launch *launch, GError **error);

/* Calls `launch->reference`, and stores what it returns in the `out` and `inout` arrays. */
bool functions_answer(const Launch *launch, void *const *arrays, GError **error);

/* Calls `launch->check`, and sets `mismatch` to one line if it refuses the outputs. Only outputs
 * have addresses here. */
bool functions_judge(const Launch *launch, const void *const *got, const void *const *want,
                     char **mismatch, GError **error);
