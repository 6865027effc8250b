/* Gets a point's binary: from the cache, or else by compiling it there. */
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
    Pins *pins;
    CompileServer *compile_server;
} Builder;

/* A build that fails is a Build like any other. NULL means that it was cancelled or, with
 * `error`, that the cache cannot be written or a source has changed. Any thread may call it. */
Build *builder_build(const Builder *builder, const Point *point, GError **error);

/* The newest build of this point from the same sources, whichever machine made it. This is all
 * that builder_build does for a recipe without a compiler. */
Build *builder_find_prebuilt(const CompileCommand *compile, const Point *point, GError **error);
