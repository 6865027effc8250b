/* The arguments that belong to one config rather than to its problem: scratch arrays, local memory,
 * null pointers, structs and tensor maps. A workspace joins them to a problem's buffers, and every
 * launch goes through it.
 *
 * A scratch array has margins like any other. Before a checked launch it is poisoned, so that a
 * kernel cannot count on what an earlier launch left. One with a `fill` is restored instead, and
 * before every timed launch too. */
#pragma once

#include "worker/buffers.h"
#include "worker/protocol.h"

typedef struct Workspace Workspace;

/* `buffers` and `entry` must outlive it. */
Workspace *workspace_new(Buffers *buffers, const KernelEntry *entry, GError **error);
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Returns the entry's module, as Backend.load does. */
void *workspace_load(const Workspace *workspace, GError **error);
/* Restores the scratch arrays that have a fill, and may poison the others. */
bool workspace_prepare(Workspace *workspace, bool poisons, GError **error);
/* Tells whether it has such a fill. */
bool workspace_restores(const Workspace *workspace);
/* Launches the entry as Backend.launch does. */
bool workspace_launch(Workspace *workspace, void *module, int times, double *ms, GError **error);
/* Checks the margins of the problem's arrays and of its own. */
bool workspace_check_margins(Workspace *workspace, GError **error);
