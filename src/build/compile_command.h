/* Makes the command that builds each point of a spec, and the keys under which it is cached. */
#pragma once

#include "build/lang/kernel.h"
#include "build/lang/toolchain.h"
#include "build/run_inputs.h"
#include "build/work_tree.h"
#include "spec/spec.h"

/* Everything here is borrowed, and must outlive the CompileCommand. */
typedef struct {
    const Spec *spec;
    const char *source; /* absolute; NULL if the spec has no file */
    const Point *names; /* a point that has every parameter */
    const CompilerFlags *flags;
    const char *cache;
    const char *const *depends; /* paths */
    Digests *digests;
    RunInputs *sources;
    bool no_compiler; /* nothing will be compiled, so it is not looked for and there is no key */
    const KernelTarget *kernel; /* NULL for a program */
    const char *arch;           /* as in Compilation */
    bool library;               /* The program is built as a shared library. */
} CompileRequest;

/* Threads may share it. */
typedef struct {
    CompileRequest request;
    const Toolchain *toolchain; /* NULL if the source's language is unknown */
    bool custom;                /* the spec's own `build` */
    char *include;
    char *compiler;   /* the first line of its --version; NULL if it has none */
    bool uses_server; /* its compiler runs through a CompileServer */
    char *identity;   /* the digest of all that every point shares */

    /* What its builds share. */
    ManifestChecker *checker;
    WrittenFiles *written;
    WorkTrees *trees; /* NULL unless the spec has `output` */
} CompileCommand;

CompileCommand *compile_command_new(const CompileRequest *request, GError **error);
void compile_command_free(CompileCommand *compile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompileCommand, compile_command_free)

/* Returns the file that `point` is built from, or NULL if there is none. */
const char *compile_command_source(const CompileCommand *compile, const Point *point);
/* Returns the digest of a file as the run knows it. */
const char *compile_command_digest(const CompileCommand *compile, const char *path);

typedef enum {
    WORDS_TO_COMPARE, /* Points with equal words share a build. */
    WORDS_TO_RUN,     /* These may also hint at the point's launch. */
    WORDS_TO_SHOW,    /* ${NAME} stays as it was written. */
} WordsUse;

/* Returns the words that build `point` as `out`. */
GStrv compile_command_words(const CompileCommand *compile, const Point *point, const char *out,
                            WordsUse use);
/* Returns the folder that the command runs in, or that its work trees are copies of. */
const char *compile_command_work_dir(const CompileCommand *compile);
/* Returns the path at which the command leaves the binary. */
char *compile_command_binary(const CompileCommand *compile, const char *folder);
/* Tells whether a binary is a shared library in a program's place. One that an earlier run built
 * may be, whatever the request says. `compile` may be NULL. */
bool compile_command_made_library(const CompileCommand *compile, const char *binary);
/* Returns the command as text, with {defines} in place of a point's defines. */
char *compile_command_describe(const CompileCommand *compile);

char *compile_command_key(const CompileCommand *compile, const Point *point);
/* A `choice` is a set of the command line's flags that shape a binary, with a bit for each. */
enum { COMPILE_FLAG_COUNT = 5, COMPILE_ALL_FLAGS = (1 << COMPILE_FLAG_COUNT) - 1 };
/* Tells whether every flag of the choice was given. */
bool compile_command_has_flags(const CompileCommand *compile, unsigned choice);
/* Returns a key that is the same on any machine. It covers the sources, the defines and the chosen
 * flags. */
char *compile_command_portable_key(const CompileCommand *compile, const Point *point,
                                   unsigned choice);
