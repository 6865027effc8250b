/* Shortens builds with PoCL, the OpenCL driver for CPUs.
 *
 * PoCL compiles a kernel to machine code once for each work-group size, and calls each result a
 * variant. A program binary normally holds only a generic variant, which no launch uses: the first
 * launch compiles the variant for its own block, in the worker, while the device is locked. So
 * pocl_specialise has the build compile the variant that will be launched.
 *
 * That would double the cost of a build, since PoCL still compiles the generic variant unless its
 * cache has one. So the compile server builds an empty kernel once, and keeps that kernel's generic
 * variant loaded as a placeholder. Each later build gets a cache folder of its own, in which the
 * placeholder appears to be the generic variant.
 *
 * All this relies on how PoCL lays out its cache. Where the layout differs, nothing fails, and PoCL
 * simply does all of the work. */
#pragma once

#include <stdbool.h>

/* Tells whether this is the version of PoCL's compiler for the CPU, which survives a fork. */
bool pocl_is_compiler(const char *version);

/* Makes binaries hold the variant for this launch. Sizes are like "16x8x1", and `grid` may be NULL.
 * PoCL reads the setting only once in a process. */
void pocl_specialise(const char *block, const char *grid);

/* Makes this new folder PoCL's cache until the next call. The first call must come before PoCL is
 * loaded. */
void pocl_work_in(const char *folder);

/* Call the first of these once the cache holds the binary of one empty kernel, to keep its generic
 * variant as the placeholder. Call the second once a later cache holds one built program, and that
 * program's binary is left without a generic variant. */
void pocl_keep_placeholder(const char *kernel);
void pocl_skip_generic(const char *kernel);

/* Returns a digest of the machine code in one of PoCL's binaries, or NULL for any other file. */
char *pocl_digest_code(const char *binary);
