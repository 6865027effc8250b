/* Keeps what references have given in a file that all workers of a run share, so that a worker
 * which replaces another, or serves another device, need not compute it again.
 *
 * The engine holds the file open without a name, so it goes when the run ends in any way. It is a
 * list of records that only grows. It is a cache: what cannot be written is left out. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Makes `path` the file of this worker's later calls. If it is NULL, nothing is kept. */
void answers_open(const char *path);

/* Waits until no other worker holds `key`. A worker that dies lets go of it. */
void answers_lock(uint64_t key);
void answers_unlock(uint64_t key);

/* Returns NULL if there is no such record. */
GBytes *answers_get(uint64_t key);
void answers_put(uint64_t key, GBytes *bytes);
