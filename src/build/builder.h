/* Gets a point's binary from the cache, or else compiles it there. */
#pragma once

#include "build/cache.h"
#include "build/compile_command.h"
#include "build/compile_server.h"
#include "build/file_hash.h"

typedef struct {
    const CompileCommand *compile;
    CacheQuery query;
    double timeout; /* seconds */
    const Cancel *cancel;
    CompileServer *compile_server;
} Builder;

/* A failed compilation is returned as a Build too. NULL means that the build was cancelled or, if
 * `error` is set, that the cache cannot be written, the run's version of a source cannot be had or
 * the system cannot start another process. The build's `inputs` are recorded among the run's
 * sources. Any thread may call this. */
Build *builder_build(const Builder *builder, const Point *point, GError **error);

/* Finds the newest build of this point from the same sources, whichever machine made it. With
 * `no_compiler`, builder_build does only this. */
Build *builder_find_prebuilt(const CompileCommand *compile, const Point *point, GError **error);
