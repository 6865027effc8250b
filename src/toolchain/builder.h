/* Gets a point's binary: from the cache, or else by compiling it there. */
#pragma once

#include "toolchain/cache.h"
#include "toolchain/pins.h"
#include "toolchain/recipe.h"
#include "toolchain/standby.h"

typedef struct {
    const Recipe *recipe;
    CacheQuery query;
    double timeout; /* seconds */
    const Cancel *cancel;
    Pins *pins;
    Standby *standby;
} Builder;

/* A build that fails is a Build like any other. NULL means that it was cancelled or, with
 * `error`, that the cache cannot be written or a source has changed. Any thread may call it. */
Build *builder_build(const Builder *builder, const Point *point, GError **error);

/* The newest build of this point from the same sources, whichever machine made it. This is all
 * that builder_build does for a recipe without a compiler. */
Build *builder_find_prebuilt(const Recipe *recipe, const Point *point, GError **error);
