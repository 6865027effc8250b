/* The Python process that a worker drives. It makes arrays, calls, waits and times, and judges
 * nothing. Its code is python/kbench/_child.
 *
 * A worker has at most one, which starts with the first request. Requests and replies are lines of
 * JSON, and arrays lie in memory that the two processes share. If the child crashes, the worker
 * ends in the same way, so that the engine sees one process. */
#pragma once

#include "backends/backend.h"
#include "base/json_read.h"

/* Says where the child's script is. */
void python_set_script(const char *path);

/* Begins a request, as a JSON object that is still open. */
GString *python_request_new(const char *op);
/* Sends a request, and returns its reply. */
json_object *python_ask(GString *request, GError **error);
/* Returns false once the child has lost its device, or has leaked too much memory. */
bool python_is_usable(void);

typedef struct {
    char *data;
    size_t bytes;
    int64_t offset; /* in the shared file; it also names the region */
} SharedRegion;

/* A new region holds zeros. */
SharedRegion *python_region_new(size_t bytes, GError **error);
void python_region_free(SharedRegion *region);

/* These add to a request. */
void python_put_function(GString *request, const char *key, const KernelEntry *entry);
/* Adds an argument to an open list. An array lies at `start` in `region`; with no region, only its
 * declaration is added. `is_dirty` says that it has been written since the last launch. */
void python_append_arg(GString *request, const LaunchArg *arg, const SharedRegion *region,
                       size_t start, bool is_dirty);
