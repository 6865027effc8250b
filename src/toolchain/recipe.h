/* How a spec's points are built: the command for each, and the key that it is cached under. */
#pragma once

#include "spec/spec.h"
#include "toolchain/digest.h"
#include "toolchain/kernel.h"
#include "toolchain/toolchain.h"

/* All is lent, and must outlive the recipe. */
typedef struct {
    const Spec *spec;
    const char *source; /* absolute; NULL if the spec has no file */
    const Point *names; /* a point that has every parameter */
    const CompilerFlags *flags;
    const char *cache;
    const char *const *depends; /* paths */
    Digests *digests;
    bool no_compiler; /* nothing will be compiled, so it is not looked for and there is no key */
    const KernelTarget *kernel; /* NULL for a program */
} RecipeRequest;

/* It does not change, so threads may share it. */
typedef struct {
    RecipeRequest request;
    const Toolchain *toolchain; /* NULL if the source's language is unknown */
    bool custom;                /* the spec's own `build` */
    bool direct;                /* its first word is a C compiler, not a script or make */
    char *include;
    char *compiler;      /* the first line of its --version; NULL if it has none */
    bool compiler_stays; /* it is run through a Standby */
    char *identity;      /* the digest of all that every point shares */
    GPtrArray *files;    /* with `output`: the paths to copy into each build's folder */
    char *folder_digest; /* of those */
} Recipe;

Recipe *recipe_new(const RecipeRequest *request, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* The file that `point` is built from; NULL if there is none. */
const char *recipe_source(const Recipe *recipe, const Point *point);
/* The words that build `point` as `out`. `listing` is as in a Compilation. */
GStrv recipe_command(const Recipe *recipe, const Point *point, const char *out,
                     const char *listing);
/* Where that command runs, for a build in the cache folder `folder`; NULL for our own folder. */
char *recipe_work_dir(const Recipe *recipe, const char *folder);
/* Where it leaves the binary. */
char *recipe_binary(const Recipe *recipe, const char *folder);
/* The command, with {defines} in place of any point's. */
char *recipe_describe(const Recipe *recipe);

char *recipe_key(const Recipe *recipe, const Point *point);
/* A choice among the flags that shape a binary has a bit for each. */
enum { RECIPE_FLAG_COUNT = 5, RECIPE_ALL_FLAGS = (1 << RECIPE_FLAG_COUNT) - 1 };
/* Whether every flag of the choice was given. */
bool recipe_has_flags(const Recipe *recipe, unsigned choice);
/* A key that is the same on any machine: of the sources, the defines and the chosen flags. */
char *recipe_portable_key(const Recipe *recipe, const Point *point, unsigned choice);
